"""What happens when the program is told to stop."""

import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

_STOPS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGQUIT")]
_unfinished: list[Path] = []


def stop_when_told() -> None:
    """A container's first process ignores any signal that it has no handler for, until it is killed."""
    for number in _STOPS if os.getpid() == 1 else ():
        signal.signal(number, _stop)


@contextmanager
def removed_on_stop(file: Path) -> Iterator[None]:
    """The file goes if a signal ends the program during the block. A program that has its own handler keeps it."""
    _unfinished.append(file)
    try:
        with _handled([each for each in _STOPS if signal.getsignal(each) == signal.SIG_DFL], _stop):
            yield
    finally:
        _unfinished.remove(file)


@contextmanager
def stops_held_back() -> Iterator[None]:
    """For work that must not be left half done. A signal takes effect once the block has ended."""
    received: list[int] = []
    numbers = [each for each in (*_STOPS, signal.SIGINT) if signal.getsignal(each) is not None]
    try:
        with _handled(numbers, lambda number, _: received.append(number)):
            yield
    finally:
        for number in received:
            if signal.getsignal(number) == signal.SIG_DFL:
                _stop(number, None)
            signal.raise_signal(number)


@contextmanager
def _handled(numbers: Iterable[int], handler: Callable[[int, object], None]) -> Iterator[None]:
    with ExitStack() as undo:
        for number in numbers if threading.current_thread() is threading.main_thread() else ():
            undo.callback(signal.signal, number, signal.signal(number, handler))
        yield


def _stop(number: int, _: object) -> None:
    for file in _unfinished:
        file.unlink(missing_ok=True)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # A container's first process survives that, and must not go on without its files.
