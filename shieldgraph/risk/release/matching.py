"""Seeded graph matching, after Narayanan and Shmatikov (2009): pairs that are matched vouch for their friends.

To count witnesses stalls on a sparse graph, where most users have only one. So each is weighed by how unlikely it is
by chance, beside the user's number of friends and what they show, and one telling witness can be enough.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from shieldgraph.model import NONE, Floats, Ints, PublicView
from shieldgraph.runtime.compiled import compiled, inner
from shieldgraph.runtime.progress import track

_MOST_ROUNDS = 40
_SETTLED = 0.001  # The share of the matches that change in a round, at which it stops.
_CONTRADICTION = 1000.0  # In log odds. A package shows no false value.
_CROWD = 2000  # A witness with more friends says little, and takes long to ask.


class _Sides(NamedTuple):
    known_indptr: Ints
    known_indices: Ints
    known_values: Ints
    """By user and column."""
    indptr: Ints
    indices: Ints
    values: Ints
    surprises: Floats
    """Beside `values`: the log odds that it gives when both show the same."""
    known_share: float


class _Best(NamedTuple):
    """For each user of one side: the best of the other side, its score, and the runner-up's."""

    others: Ints
    scores: Floats
    runners_up: Floats

    @classmethod
    def none(cls, count: int) -> _Best:
        return cls(np.full(count, NONE, np.int32), *np.zeros((2, count), np.float32))


def matched(known: PublicView, package: PublicView, seeds: Ints, known_share: float) -> Ints:
    """For each user of the `known` view, their row in the package, or `NONE`. The `seeds` are in the same rows."""
    count, columns = package.graph.user_count, package.public

    def by_user(arrays: Iterable[Ints | Floats], kind: type) -> np.ndarray:
        return np.array([*arrays], kind).reshape(-1, count).T.copy()

    sides = _Sides(
        known.graph.indptr,
        known.graph.indices,
        by_user((known.public[name].first for name in columns), np.int32),
        package.graph.indptr,
        package.graph.indices,
        by_user((each.first for each in columns.values()), np.int32),
        by_user((-np.log(each.shares + 1e-9)[each.first] for each in columns.values()), np.float32),
        known_share,
    )
    rows, claims = np.full(count, NONE, np.int32), np.zeros(count, np.float32)
    rows[seeds], claims[seeds] = seeds, np.inf
    scratch = np.zeros(count, np.float32), np.empty(count, np.int32), np.zeros(count, np.int32)
    for _ in track(range(_MOST_ROUNDS), "Trying to recognise people", _MOST_ROUNDS):
        of_users, of_rows, earlier = _Best.none(count), _Best.none(count), rows
        _score_all(sides, rows, claims, of_users, of_rows, scratch)
        best = of_users.others
        clear = (best != NONE) & (of_rows.others[best] == np.arange(count))
        clear &= of_users.scores > np.maximum(of_users.runners_up, of_rows.runners_up[best])
        rows, claims = np.where(clear, best, NONE).astype(np.int32), np.zeros(count, np.float32)
        claims[best[clear]] = of_users.scores[clear]
        rows[seeds], claims[seeds] = seeds, np.inf
        if np.count_nonzero(rows != earlier) <= _SETTLED * np.count_nonzero(rows != NONE):
            break
    return rows


@compiled
def _score_all(
    sides: _Sides, rows: Ints, claims: Floats, of_users: _Best, of_rows: _Best, scratch: tuple[Floats, Ints, Ints]
) -> None:
    """`claims` are the scores with which rows were matched last time. Whoever has less on a row must look elsewhere."""
    (sums, reached, witnesses), indptr, ends = scratch, sides.indptr, len(sides.indices)
    for user in range(len(rows)):
        count = 0
        for friend in sides.known_indices[sides.known_indptr[user] : sides.known_indptr[user + 1]]:
            witness = rows[friend]
            if witness == NONE or indptr[witness + 1] - indptr[witness] > _CROWD:
                continue
            weight = np.log(ends / (indptr[witness + 1] - indptr[witness]))
            for row in sides.indices[indptr[witness] : indptr[witness + 1]]:
                if not witnesses[row]:
                    reached[count], sums[row] = row, 0
                    count += 1
                witnesses[row] += 1
                sums[row] += weight
        friends = sides.known_indptr[user + 1] - sides.known_indptr[user]
        for row in reached[:count]:
            degree = indptr[row + 1] - indptr[row]
            score = sums[row] - witnesses[row] * (np.log(degree) + 1) + _agreement(sides, user, row)
            expected = sides.known_share * degree
            score -= (friends - expected) ** 2 / (1 + expected + (expected / 6) ** 2)  # Edits change degrees too.
            witnesses[row] = 0
            if rows[user] == row or score > claims[row]:
                _offer(of_users, user, row, score)
        if of_users.others[user] != NONE:  # A user bids for one row only, or a hub would stand in everyone's way.
            _offer(of_rows, of_users.others[user], user, of_users.scores[user])


@inner
def _agreement(sides: _Sides, user: int, row: int) -> float:
    """A blank cell may have been withheld, so it says nothing. Any other must be the user's own."""
    total = 0.0
    for column in range(sides.values.shape[1]):
        value = sides.values[row, column]
        if value != NONE:
            total += sides.surprises[row, column] if value == sides.known_values[user, column] else -_CONTRADICTION
    return total


@inner
def _offer(best: _Best, own: int, other: int, score: float) -> None:
    if score > best.scores[own]:
        best.runners_up[own], best.scores[own], best.others[own] = best.scores[own], score, other
    elif score > best.runners_up[own]:
        best.runners_up[own] = score
