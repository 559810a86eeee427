"""What the surrogate sees of the users whose plans are being made, shard by shard."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shieldgraph.attackers.shortlist import shortlist
from shieldgraph.defences.camouflage.surrogate import Cases
from shieldgraph.evidence.ties.kinds import Surroundings
from shieldgraph.evidence.ties.pointers import SEEMING
from shieldgraph.evidence.ties.sums import TieSums
from shieldgraph.model import Floats, Ints, Labels, ranges
from shieldgraph.runtime.compiled import compiled, wide
from shieldgraph.runtime.workers import Workers

_CANDIDATES = 8
_SHARD = 1024


class Described(NamedTuple):
    users: Ints
    candidates: Ints
    cases: Cases


def described(
    around: Surroundings, public: Labels, secret: Labels, users: Ints, workers: Workers, random: np.random.Generator
) -> list[Described]:
    # A shard needs working space for every user of the graph, so on a large one it takes more of them.
    size = max(_SHARD, secret.user_count // _SHARD)
    shards = [
        _Shard.from_secret(secret, part, random) for part in np.array_split(users, 2 * -(-len(users) // (2 * size)))
    ]
    commonest = np.argsort(-public.counts, kind="stable")[: _CANDIDATES + 8].astype(np.int32)
    priors = np.log(np.append(secret.shares, 0) + 1e-3).astype(np.float32)
    found = workers.map(_describe, (around, commonest, public.value_count), shards)
    degrees = np.diff(around.indptr).astype(np.float32)
    return [
        Described(shard.users, candidates, Cases(sums, degrees[shard.users], priors[candidates]))
        for shard, (candidates, sums) in zip(shards, found, strict=True)
    ]


class _Shard(NamedTuple):
    users: Ints
    secret: Labels
    truths: Ints
    """For each user, the one of their values that this round is about."""

    @classmethod
    def from_secret(cls, secret: Labels, users: Ints, random: np.random.Generator) -> _Shard:
        starts, stops = secret.indptr[users], secret.indptr[users + 1]
        rows = ranges(starts, stops - starts)
        own = replace(secret, users=secret.users[rows], values=secret.values[rows])
        return cls(users, own, secret.values[random.integers(starts, stops)])


def _describe(common: tuple[Surroundings, Ints, int], shard: _Shard) -> tuple[Ints, Floats]:
    """Each user's candidates (a true value, then the false ones that friends point to most), and their sums."""
    (around, commonest, value_count), (users, secret, truths) = common, shard
    candidates = np.full((len(users), min(_CANDIDATES, value_count)), value_count, np.int32)
    candidates[:, 0] = truths
    starts = np.searchsorted(secret.users, np.append(users, secret.user_count))
    _find_rivals(around, users, starts, secret.values, commonest, np.zeros(value_count + 1), candidates)
    return candidates, TieSums.for_candidates(around, users, candidates, value_count).sums.reshape(
        *candidates.shape, -1
    )


@compiled
def _find_rivals(
    around: Surroundings, users: Ints, starts: Ints, truths: Ints, commonest: Ints, tally: Floats, candidates: Ints
) -> None:
    values, amounts, _ = around.pointers
    for row, user in enumerate(users):
        friends, filled = around.indices[around.indptr[user] : around.indptr[user + 1]], wide(0)
        for place in range(len(commonest)):
            tally[commonest[place]] = 1e-3 / (1 + place)
        for friend in friends:
            for place in range(values.shape[2]):
                tally[values[friend, SEEMING, place]] += amounts[friend, SEEMING, place]
        for value in truths[starts[row] : starts[row + 1]]:
            tally[value] = 0
        for value in commonest:
            filled = shortlist(candidates[row, 1:], tally, wide(value), filled)
        for friend in friends:
            for value in values[friend, SEEMING]:
                filled = shortlist(candidates[row, 1:], tally, wide(value), filled)
        for friend in friends:
            for value in values[friend, SEEMING]:
                tally[value] = 0
