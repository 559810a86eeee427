"""The one propagation kernel: x = source + gain · (the sum of x over friends), for a block of values."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers.propagation.simd import (
    BLOCK_WIDTH,
    add_scaled,
    clip,
    load,
    peak,
    store,
    zero_block,
    zeros,
)
from shieldgraph.model import Floats, Graph, Ints, Labels
from shieldgraph.runtime.compiled import compiled
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.prefetch import CACHED, prefetch

MAX_SWEEPS = 500
_FAINTEST = np.float32(1e-12)  # Scores below this need not settle, or a long chain would take a sweep a link.
_LOOKAHEAD = 192  # Friends fetched ahead of the sum, to keep the memory bus busy.


@dataclass(frozen=True)
class Sources:
    """A block that is zero for most users: row `seats[u]` of `rows` is user u's. Row 0 is zero, the rest in order."""

    seats: Ints
    rows: Floats

    @classmethod
    def from_labels(cls, labels: Labels, values: Ints, strengths: Floats | None = None) -> Sources:
        """One column for each of `values`: 1, or the user's entry in `strengths`, where they hold it."""
        column_of = np.full(labels.value_count, -1)
        column_of[values] = np.arange(len(values))
        columns = column_of[labels.values]
        users, columns = labels.users[columns >= 0], columns[columns >= 0]
        seats = np.zeros(labels.user_count, np.int32)
        seats[users] = np.cumsum(np.diff(users, prepend=-1) != 0)
        rows = zero_block(len(users) + 1, len(values))
        rows[seats[users], columns] = 1 if strengths is None else strengths[users]
        return cls(seats, rows)

    @classmethod
    def dense(cls, columns: Floats) -> Sources:
        """From a users-by-columns array of at most `BLOCK_WIDTH` columns."""
        rows = zero_block(len(columns) + 1, columns.shape[1])
        rows[1:, : columns.shape[1]] = columns
        return cls(np.arange(1, len(rows), dtype=np.int32), rows)

    def block(self) -> Floats:
        block, users = zero_block(len(self.seats), self.rows.shape[1]), np.flatnonzero(self.seats != 0)
        block[users] = self.rows[1 : 1 + len(users)]
        return block


@dataclass(frozen=True)
class System:
    graph: Graph
    gains: Floats
    """A 32-bit factor for each user."""
    sources: Sources
    weights: Floats | None = None
    """A 32-bit factor for each entry of `graph.indices`."""
    limit: float = np.inf
    """Scores are held within ± this."""

    def sweep(
        self, old: Floats, new: Floats, stride: float = 1.0, tolerance: float = 0.0, users: range | None = None
    ) -> bool:
        """One round from `old` into `new`. Says whether every user moved by at most `tolerance` of their score."""
        graph, sources = self.graph, self.sources
        width, users = old.shape[1], range(graph.user_count) if users is None else users
        if old.shape != new.shape or not (sources.rows.shape[1] == width or sources.rows.shape == (1, BLOCK_WIDTH)):
            raise ValueError("The blocks and their sources differ in width.")
        arrays = graph.indptr, graph.indices, self.weights, self.gains, sources.seats, sources.rows, old, new
        settings = np.float32(stride), np.float32(self.limit), np.float32(tolerance)
        return _sweep(*arrays, users.start, users.stop, (0,) * width, *settings)

    def iterate(self, rounds: int, start: Floats | None = None, tolerance: float = 0.0) -> Floats:
        """Simultaneous updates, from the sources or from `start`, which is overwritten. Fewer, once they settle."""
        old = self.sources.block() if start is None else start
        new = zero_block(*old.shape)
        for _ in range(rounds):
            if self.sweep(old, new, tolerance=tolerance):
                return new
            old, new = new, old
        return old

    def solve(self, tolerance: float, stride: float = 1.0, sweeps: int | None = None) -> Floats:
        """The fixed point, by successive over-relaxation; or as near to it as so many `sweeps` get.

        Updating in place needs half the memory and far fewer sweeps than simultaneous rounds. It converges
        for any stride below 2, because the systems here are symmetric positive definite after scaling.
        """
        scores = self.sources.block()
        for done in range(MAX_SWEEPS):
            # A long stride amplifies rounding, which on a very large hub can keep it from settling.
            if self.sweep(scores, scores, stride if done < 40 else 1.0, tolerance) or done + 1 == sweeps:
                return scores
        raise Refusal(f"Propagation did not converge in {MAX_SWEEPS} sweeps, so its scores cannot be trusted.")


@compiled
def _sweep(
    indptr: Ints,
    indices: Ints,
    weights: Floats | None,
    gains: Floats,
    seats: Ints,
    sources: Floats,
    old: Floats,
    new: Floats,
    first: int,
    end: int,
    width: tuple[int, ...],
    stride: float,
    limit: float,
    tolerance: float,
) -> bool:
    last = np.uint64(max(len(indices) - 1, 0))
    settled, far = True, old.size > CACHED
    for user in range(first, end):
        received = zeros(width)
        if gains[user] != 0:
            # Unsigned positions spare numba's test for negative ones.
            for place in range(np.uint64(indptr[user]), np.uint64(indptr[user + 1])):
                if far:
                    prefetch(old, indices[min(place + np.uint64(_LOOKAHEAD), last)])
                weight = np.float32(1) if weights is None else weights[place]
                received = add_scaled(received, weight, load(old, indices[place], width))
        score = clip(add_scaled(load(sources, seats[user], width), gains[user], received), limit)
        step = add_scaled(score, -1, load(old, user, width))
        if settled and peak(step) > tolerance * (peak(score) + _FAINTEST):
            settled = False
        store(new, user, score if stride == 1 else add_scaled(score, stride - 1, step))
    return settled


def best_stride(radius: float) -> float:
    """Young's optimum, for a system whose simultaneous rounds shrink the error by the factor `radius`."""
    return 2 / (1 + (1 - radius**2) ** 0.5)


def one_round(graph: Graph, gain: float, sources: Floats, scores: Floats, limit: float) -> Floats:
    """One round of x = source + gain · (the sum of x over friends), for users-by-columns arrays of any width."""
    gains, result = np.full(graph.user_count, gain, np.float32), np.empty_like(scores)
    for at in range(0, scores.shape[1], BLOCK_WIDTH):
        part = np.s_[:, at : at + BLOCK_WIDTH]
        system = System(graph, gains, Sources.dense(sources[part]), limit=limit)
        result[part] = system.iterate(1, Sources.dense(scores[part]).block())[:, : scores.shape[1] - at]
    return result
