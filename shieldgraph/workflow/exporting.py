"""Results out of the store, as tables and files."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from shieldgraph.errors import Refusal
from shieldgraph.report.tables import write_table
from shieldgraph.store import summaries
from shieldgraph.store.tables import read_view
from shieldgraph.workflow.session import Session

TABLES = ("exposure", "edits", "residual")


def table(session: Session, name: str, number: int | None) -> pa.Table:
    run = summaries.run(session.db, number)
    if name not in TABLES:
        raise Refusal(f"There is no table {name!r}; choose from {', '.join(TABLES)}.")
    if name == "exposure":
        if not summaries.audits(session.db):
            raise Refusal(f"{session.path} has no audit yet; `shieldgraph audit` makes one.")
        return read_view(session.db, name, None)
    if run is None:
        raise Refusal(f"{session.path} has no advice yet; `shieldgraph recommend` makes some.")
    return read_view(session.db, name, run["run"])


def export(session: Session, what: str, file: Path, number: int | None) -> dict[str, Any]:
    run = summaries.run(session.db, number)
    protected = session.protected(file)
    if what == "graph":
        rows = _export_graph(session, run, file, protected)
    else:
        written = table(session, what, number)
        write_table(written, file, protected)
        rows = len(written)
    sources = list(summaries.audits(session.db).values()) if what == "exposure" else [run] if run else []
    return {
        "file": str(file),
        "rows": rows,
        "run": run["run"] if run and what != "exposure" else None,
        "outdated": any(source["outdated"] for source in sources),
    }


def _export_graph(session: Session, run: dict[str, Any] | None, file: Path, protected: list[Path]) -> int:
    from shieldgraph.report.graphs import write_graph
    from shieldgraph.store.runs import load_plans

    graph = session.stored.graph
    if run:
        graph = graph.edited(load_plans(session.stored, run["run"]).edits)
    write_graph(session.stored.ids, graph, file, protected)
    return graph.friendship_count
