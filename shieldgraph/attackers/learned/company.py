"""The company that users keep: which values their friends point to, summed over each kind of friendship."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from shieldgraph.attackers.learned.kinds import (
    CROWD,
    KIND_COUNT,
    KINDS,
    MISSING,
    Marks,
    Surroundings,
    describe,
    known_friends,
    likeness,
    mark_user,
)
from shieldgraph.attackers.learned.pointers import POINTER_COUNT, POINTERS, SEEMING
from shieldgraph.model import NONE, Floats, Ints
from shieldgraph.runtime.compiled import compiled, inner, wide

CIRCLE_SIZE = "circle size"
_LEAST_LIKENESS = 0.02


class Company(NamedTuple):
    """Of some users' candidates."""

    sums: Floats
    """By user, candidate, pointer and kind."""
    most: Floats
    """By user, candidate and kind: the most that one friend who seems to hold it adds."""
    sizes: Floats
    """By user and candidate: the friends whose likeliest value it is."""

    @classmethod
    def of(cls, around: Surroundings, users: Ints, candidates: Ints, value_count: int) -> Company:
        company = cls(
            np.zeros((*candidates.shape, POINTER_COUNT, KIND_COUNT), np.float32),
            np.zeros((*candidates.shape, KIND_COUNT), np.float32),
            np.zeros(candidates.shape, np.float32),
        )
        _add_up(around, Marks.sized(len(around.advised), value_count), np.array(users, np.int64), candidates, company)
        return company

    def features(self) -> dict[str, Floats]:
        tables = {
            **dict(zip(POINTERS, np.moveaxis(np.sqrt(self.sums), 2, 0), strict=True)),
            "typical": self.sums[:, :, SEEMING] / (self.sums[:, :, SEEMING, :1] + 0.1),
            "most": self.most,
        }
        own, others = self.sizes[:, :, None], self.sizes[:, None]
        return {
            **{f"{kind}: {name}": table[:, :, at] for name, table in tables.items() for at, kind in enumerate(KINDS)},
            CIRCLE_SIZE: self.sizes,
            "circle size against the largest": self.sizes / (others.max(axis=2) + 0.1),
            "circles of the same size": ((own == others) & (own > 0)).sum(axis=2),
            "larger circles": (own < others).sum(axis=2),
        }


@compiled
def _add_up(around: Surroundings, marks: Marks, users: Ints, candidates: Ints, company: Company) -> None:
    values, amounts, _ = around.pointers
    for row, user in enumerate(users):
        mark_user(around, marks, user, candidates[row], wide(1))
        for friend in around.indices[around.indptr[user] : around.indptr[user + 1]]:
            describe(around, marks, user, wide(friend))
            marks.kinds[MISSING], circle = 0, marks.places[values[friend, SEEMING, 0]]
            company.sizes[row, circle] += circle != NONE
            for pointer in range(POINTER_COUNT):
                for place in range(values.shape[2]):
                    at, amount = marks.places[values[friend, pointer, place]], amounts[friend, pointer, place]
                    if at != NONE:
                        for kind in range(KIND_COUNT):
                            company.sums[row, at, pointer, kind] += amount * marks.kinds[kind]
                        for kind in range(KIND_COUNT * (pointer == SEEMING)):
                            company.most[row, at, kind] = max(company.most[row, at, kind], amount * marks.kinds[kind])
        _add_missing(around, marks, user, company.sums[row])
        mark_user(around, marks, user, candidates[row], wide(-1))


@inner
def _add_missing(around: Surroundings, marks: Marks, user: int, sums: Floats) -> None:
    """A dropped friend still shares many friends with the user. This uses up the marks."""
    indptr, indices, (values, amounts, _) = around.indptr, around.indices, around.pointers
    for friend in indices[indptr[user] : indptr[user + 1]]:
        if indptr[friend + 1] - indptr[friend] > CROWD:
            continue
        for other in indices[indptr[friend] : indptr[friend + 1]]:
            mutual = known_friends(marks, wide(other))
            if mutual < 2 or marks.paths[other] & 1 or other == user:
                continue
            marks.paths[other] = 0
            weight = likeness(mutual, indptr[other + 1] - indptr[other] + 1, indptr[user + 1] - indptr[user] + 1)
            for pointer in range(POINTER_COUNT * (weight > _LEAST_LIKENESS)):
                for place in range(values.shape[2]):
                    at = marks.places[values[other, pointer, place]]
                    if at != NONE:
                        sums[at, pointer, MISSING] += weight * amounts[other, pointer, place]
