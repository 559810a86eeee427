"""Long work says how far it is; whoever called it decides whether to show that."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

type Display = Callable[[Iterable[Any], str, int | None], Iterable[Any]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)

compiling_listeners: list[Callable[[], None]] = []
"""Each is called once, from any thread, when code first has to be compiled."""


def track[Item](items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    display = _display.get()
    return display(items, label, total) if display else items


@contextmanager
def stage(label: str) -> Iterator[None]:
    """A step whose length is not known."""
    for _ in track([None], label):
        yield


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
