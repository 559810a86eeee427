"""Run attackers block by block, and keep each user's leading values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from shieldgraph.attackers.pooling import OWN_COLUMNS, Pooling, column_count
from shieldgraph.attackers.propagation.simd import BLOCK_WIDTH
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.model import NONE, Floats, Ints, Labels, Mask, PublicView, distinct, in_parts
from shieldgraph.runtime.allocator import return_freed_memory
from shieldgraph.runtime.compiled import compiled
from shieldgraph.runtime.progress import track
from shieldgraph.runtime.scratch import mapped_zeros
from shieldgraph.runtime.workers import Threads, Workers, default_threads

DEPTH = 6
_MOST_BLOCKS = 4
_MANY_USERS = 1 << 19
TIE = 2e-5
"""Scores closer than this share are equal: it is the precision of the solvers."""
CLEAR_LEAD = 1e-3
"""The share by which a decoy must lead, so that no other implementation's rounding can reverse it."""


@dataclass(frozen=True, eq=False)
class Ranking:
    """What some attackers make of some users, for one attribute."""

    attackers: tuple[str, ...]
    users: Ints
    values: Ints
    """By user, attacker and place: the leading values, then `NONE` where the evidence runs out."""
    scores: Floats
    """Beside `values`."""
    totals: Floats
    """By user and attacker: the sum of the scores of all values."""
    probed: Floats
    """By probe and attacker: the score of each pair that `rank` was asked for."""

    @property
    def guesses(self) -> Ints:
        return self.values[:, :, 0]

    def for_users(self, users: Ints) -> Ranking:
        """The rows of some of these users, without the probes."""
        rows = np.searchsorted(self.users, users.astype(self.users.dtype))  # Or numpy would convert all of ours.
        return Ranking(self.attackers, users, self.values[rows], self.scores[rows], self.totals[rows], self.probed[:0])

    def leaders(self) -> Ranking:
        """With the first place alone, which is far less to copy."""
        return replace(self, values=self.values[:, :, :1], scores=self.scores[:, :, :1])

    def by(self, attackers: Sequence[str]) -> Ranking:
        if tuple(attackers) == self.attackers:
            return self
        columns = [self.attackers.index(name) for name in attackers]
        return Ranking(tuple(attackers), self.users, *(part.take(columns, axis=1) for part in self._by_attacker))

    def beside(self, other: Ranking) -> Ranking:
        """With another's attackers, for the same users and no probes."""
        return Ranking(
            self.attackers + other.attackers,
            self.users,
            *map(np.hstack, zip(self._by_attacker, other._by_attacker, strict=True)),
        )

    @property
    def _by_attacker(self) -> tuple[Any, ...]:
        return self.values, self.scores, self.totals, self.probed

    def shares(self, values: Ints) -> Floats:
        """By user, each of their `values`, and attacker: the value's part of the total score, if it is listed."""
        shares = np.zeros((*values.shape, len(self.attackers)), np.float32)
        _look_up(self.values, self.scores, self.totals, values, shares)
        return shares

    def named(self, truth: Labels) -> Mask:
        """By user and attacker: whether the guess is one of the user's true values."""
        return truth.holds(self.users[:, None], self.guesses)

    def concealed(self, truth: Labels, lead: float = CLEAR_LEAD) -> Mask:
        """By user: whether every attacker has no evidence, or a decoy clearly ahead of every true value."""
        rivals = truth.holds(self.users[:, None, None], self.values)
        if self.values.shape[2] < truth.value_count:
            rivals[:, :, -1] = True  # A true value that is not listed may be just behind the last one.
        best = self.scores[:, :, 0]
        return ((best == 0) | (best > (1 + lead) * (self.scores * rivals).max(axis=2))).all(axis=1)


def rank(
    attackers: Sequence[Attacker],
    view: PublicView,
    attribute: str,
    users: Ints | None = None,
    *,
    depth: int = DEPTH,
    probes: Labels | None = None,
    workers: Workers | None = None,
) -> Ranking:
    """Rank the values for the sorted `users`, or for everyone. A tie goes to the commoner public value.

    `probes` are pairs among those users whose scores are wanted however low they rank. They are read off
    the attackers' results, so they may be private.
    """
    graph, public = view.graph, view.public[attribute]
    if graph.user_count > _MANY_USERS:  # A job's memory peaks here, and its blocks cannot reuse what is kept.
        return_freed_memory()
    rows = np.arange(graph.user_count, dtype=np.int32) if users is None else users
    shape = len(rows), len(attackers)
    ranking = Ranking(
        attackers=tuple(attacker.name for attacker in attackers),
        users=rows,
        values=mapped_zeros((*shape, depth), np.int32),
        scores=mapped_zeros((*shape, depth), np.float32),
        totals=mapped_zeros(shape, np.float32),
        probed=np.zeros((0 if probes is None else len(probes), len(attackers)), np.float32),
    )
    ranking.values.fill(NONE)
    pooling = Pooling.from_labels(graph, public) if any(each.pools for each in attackers) else None
    pooled = view.showing(attribute, pooling.pooled(public)) if pooling else view
    scorers = tuple(_evidence(each, pooled if each.pools else view, attribute, users) for each in attackers)
    probed = np.empty(0, np.int32) if probes is None else distinct(probes.users.copy())
    order = public.by_frequency
    # With many values a task takes several blocks and sends back only their leaders: far less to move and merge.
    own = in_parts(order, BLOCK_WIDTH * int(np.clip(len(order) // (8 * BLOCK_WIDTH), 1, _MOST_BLOCKS)))
    shared = in_parts(np.arange(column_count(graph, public), dtype=np.int32), BLOCK_WIDTH) if pooling else own
    pieces = [(at, part) for at, each in enumerate(attackers) for part in (shared if each.pools else own) if len(part)]
    parts = (workers or Threads()).map(_score, _Job(scorers, users, np.searchsorted(rows, probed), depth), pieces)

    def merge(index: int, values: Ints, part: _Part) -> None:
        if pooling and attackers[index].pools:
            if values[0] >= OWN_COLUMNS:
                _merge_pools(ranking, index, pooling, part.scores, values[0], probes)
                return
            values, part = order[values], part._replace(values=order[None, values])
        _merge(part.scores, part.values, index, ranking.values, ranking.scores, ranking.totals)
        ranking.totals[:, index] += part.unlisted
        if probes is not None:
            asked = np.flatnonzero(np.isin(probes.values, values))
            columns = (probes.values[asked, None] == values).argmax(axis=1)
            ranking.probed[asked, index] = part.probed[np.searchsorted(probed, probes.users[asked]), columns]

    for piece in track(pieces, "Running the attackers", len(pieces)):
        merge(*piece, next(parts))  # No name holds a block while the next is awaited.
    next(parts, None)  # Lets the workers tidy up.
    return ranking


def _merge_pools(
    ranking: Ranking, attacker: int, pooling: Pooling, pools: Floats, first: int, probes: Labels | None
) -> None:
    scores, values = pooling.dealt(pools, first, ranking.users), pooling.nearby[ranking.users]
    _merge(scores, values, attacker, ranking.values, ranking.scores, ranking.totals)
    ranking.totals[:, attacker] += np.maximum(pools.clip(0).sum(axis=1) - scores.sum(axis=1), 0)
    if probes is not None:
        rows = np.searchsorted(ranking.users, probes.users)
        ranking.probed[:, attacker] += (scores[rows] * (values[rows] == probes.values[:, None])).sum(axis=1)


def block_count(view: PublicView, attribute: str) -> int:
    """How many times the panel's attackers go over the graph for its values."""
    return -(-column_count(view.graph, view.public[attribute]) // BLOCK_WIDTH)


def depth_for(view: PublicView) -> int:
    """Deeper where users hold several values each, since their friends then point to many more."""
    return max(min(DEPTH * labels.usual_count, labels.value_count) for labels in view.public.values())


def bytes_a_user(attackers: int, depth: int, rankings: int) -> int:
    """The memory for keeping so many rankings, while making one."""
    blocks = (2 * min(default_threads(), attackers) + 1) * 4 * BLOCK_WIDTH
    return rankings * attackers * 8 * (depth + 1) + blocks


def _evidence(attacker: Attacker, view: PublicView, attribute: str, users: Ints | None) -> Scorer:
    """Logits become odds against each user's best value, so that every ranking has zero for no evidence."""
    scorer, values = attacker.prepare(view, attribute), view.public[attribute].by_frequency
    if attacker.zero_is_no_evidence or not len(values):
        return scorer
    blocks = in_parts(values, BLOCK_WIDTH)
    return partial(_odds, scorer, reduce(np.fmax, (np.fmax.reduce(scorer(block, users), axis=1) for block in blocks)))


def _odds(scorer: Scorer, best: Floats, values: Ints, users: Ints | None) -> Floats:
    with np.errstate(invalid="ignore"):
        scores = scorer(values, users)
        return np.nan_to_num(np.exp(np.where((scores == best[:, None]) & (scores > 0), 0, scores - best[:, None])))


class _Job(NamedTuple):
    scorers: tuple[Scorer, ...]
    users: Ints | None
    probed_rows: Ints
    depth: int


class _Part(NamedTuple):
    """One attacker's result for some values."""

    scores: Floats
    values: Ints
    """Beside `scores`, or one row that holds for all."""
    unlisted: Floats | float
    """For each row, the sum of the scores that are left out."""
    probed: Floats
    """Every score of the probed rows, so that no worker is told which of them is wanted."""


def _score(job: _Job, piece: tuple[int, Ints]) -> _Part:
    def blocks() -> Iterator[_Part]:
        for at in range(0, len(piece[1]), BLOCK_WIDTH):
            values = piece[1][at : at + BLOCK_WIDTH]
            scores = np.asarray(job.scorers[piece[0]](values, job.users), np.float32)
            yield _Part(scores, values[None].copy(), 0.0, scores[job.probed_rows, : len(values)])

    if len(piece[1]) <= BLOCK_WIDTH:
        return next(blocks())
    probed: list[Floats] = []
    for block in blocks():
        if not probed:
            shape = len(block.scores), 1, job.depth
            leaders, scores = np.full(shape, NONE, np.int32), np.zeros(shape, np.float32)
            totals = np.zeros(shape[:2], np.float32)
        _merge(block.scores, block.values, 0, leaders, scores, totals)
        probed.append(block.probed)
    return _Part(scores[:, 0], leaders[:, 0], np.maximum(totals - scores.sum(axis=2), 0)[:, 0], np.hstack(probed))


@compiled
def _merge(block: Floats, values: Ints, attacker: int, leaders: Ints, scores: Floats, totals: Floats) -> None:
    """Blocks arrive commonest value first, so a newcomer passes only those whom it really beats."""
    last, edge = leaders.shape[2] - 1, np.float32(1 + TIE)
    for row in range(len(block)):
        total, bar = np.float32(0), scores[row, attacker, last] * edge
        for column in range(values.shape[1]):
            score = max(block[row, column], np.float32(0))
            total += score
            if score > bar:
                place = last
                while place and score > scores[row, attacker, place - 1] * edge:
                    scores[row, attacker, place] = scores[row, attacker, place - 1]
                    leaders[row, attacker, place] = leaders[row, attacker, place - 1]
                    place -= 1
                scores[row, attacker, place], leaders[row, attacker, place] = (
                    score,
                    values[min(row, len(values) - 1), column],
                )
                bar = scores[row, attacker, last] * edge
        totals[row, attacker] += total


@compiled
def _look_up(leaders: Ints, scores: Floats, totals: Floats, values: Ints, shares: Floats) -> None:
    for row in range(len(values)):
        for attacker in range(leaders.shape[1]):
            for place in range(leaders.shape[2]):
                for at in range(values.shape[1]):
                    if leaders[row, attacker, place] == values[row, at] != NONE:
                        shares[row, at, attacker] = scores[row, attacker, place] / totals[row, attacker]
