"""When a risk is exposure. It stands apart from the scale so that stored rows can be read without NumPy."""

from typing import Any


def is_exposed(risk: Any, min_risk: float) -> Any:
    """For a risk or an array of them. A risk of zero exposes nobody, whatever the limit."""
    return risk >= max(min_risk, 1e-9)
