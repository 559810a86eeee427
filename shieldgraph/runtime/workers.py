"""Where independent pieces of work run. Results never depend on how many run at once."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import ClassVar, Protocol

from threadpoolctl import threadpool_limits

lazy from shieldgraph.runtime.scratch import same_scratch

_jobs: set[int] = set()
"""The threads that are running a job of `side_by_side`."""


class Shareable:
    """Large and immutable, so a cluster sends it to each worker once."""

    parts: ClassVar[tuple[str, ...]] = ()
    """Its arrays that tasks also hold apart from it."""


class Workers(Protocol):
    def map[Shared, Piece, Output](
        self, work: Callable[[Shared, Piece], Output], shared: Shared, pieces: Iterable[Piece]
    ) -> Iterator[Output]:
        """Yield `work(shared, piece)` for each piece, in order, holding only a few results at a time."""
        ...


def default_threads() -> int:
    """`SHIELDGRAPH_THREADS`, else the cores that this process may use."""
    asked = os.environ.get("SHIELDGRAPH_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def serial_blas() -> AbstractContextManager[object]:
    """A sum that BLAS shares between threads depends on their number.

    Jobs that run side by side have it set for them. To search the loaded libraries while another thread imports can
    hang for good, and the first job to finish would lift the limit for all.
    """
    return nullcontext() if threading.get_ident() in _jobs else threadpool_limits(1)


@dataclass(frozen=True)
class Threads:
    """This machine's cores."""

    count: int = field(default_factory=default_threads)

    def side_by_side[Piece, Output](self, work: Callable[[Piece], Output], pieces: Sequence[Piece]) -> list[Output]:
        """For a few long jobs that start threads themselves. Two run at once, and share the cores."""
        if self.count == 1 or threading.get_ident() in _jobs:
            with serial_blas():
                return [work(piece) for piece in pieces]

        def job(piece: Piece) -> Output:
            _jobs.add(threading.get_ident())
            try:
                return work(piece)
            finally:
                _jobs.discard(threading.get_ident())

        with serial_blas(), ThreadPoolExecutor(2, initializer=same_scratch()) as pool:
            return list(pool.map(job, pieces))

    def map[Shared, Piece, Output](
        self, work: Callable[[Shared, Piece], Output], shared: Shared, pieces: Iterable[Piece]
    ) -> Iterator[Output]:
        if (count := self.count // max(len(_jobs), 1)) <= 1:
            yield from (work(shared, piece) for piece in pieces)
            return
        pool = ThreadPoolExecutor(count, initializer=same_scratch())
        try:
            for future in in_order(lambda piece: pool.submit(work, shared, piece), pieces, count + 1):
                yield future.result()
        finally:
            pool.shutdown(cancel_futures=True)


def in_order[Piece, Output](start: Callable[[Piece], Output], pieces: Iterable[Piece], window: int) -> Iterator[Output]:
    """Yield what `start` returns for each piece, keeping `window` pieces started ahead."""
    started: deque[Output] = deque()
    for piece in pieces:
        started.append(start(piece))
        if len(started) >= window:
            yield started.popleft()
    while started:
        yield started.popleft()
