from pathlib import Path
from typing import Any

from shieldgraph.workflow.session import Session


def report(session: Session, file: Path, number: int | None) -> dict[str, Any]:
    return {}
