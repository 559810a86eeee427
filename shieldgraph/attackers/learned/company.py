"""The company that users keep: which values their friends point to, summed over each kind of friendship.

Friendships that are made or kept on advice are of telling kinds. Nothing here sees a private value.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.evidence.link import LinkWeights
from shieldgraph.attackers.propagation.spreading import Spreading
from shieldgraph.attackers.propagation.vote import Vote
from shieldgraph.model import NONE, Floats, Graph, Ints, Mask, freeze
from shieldgraph.runtime.compiled import compiled, inner, wide

POINTERS = ("shown", "seeming", "their friends", "link")
"""The ways in which a friend points to a value: they show it, seem to hold it, know its holders, or weigh in `link`."""
KINDS = (
    "any",
    "advised",
    "vouched",
    "mutual",
    "near",
    "near for its size",
    "copied",
    "few friends",
    "many friends",
    "sought",
    "close",
    "hub",
)
SEEMING, KIND_COUNT, _POINTER_COUNT = POINTERS.index("seeming"), len(KINDS), len(POINTERS)
_CROWD = 256  # Sharing a friend who has more friends than this says little.


class Pointers(NamedTuple):
    values: Ints
    """By user, pointer and place: the leading values, then `NONE`."""
    amounts: Floats

    @classmethod
    def of(cls, attack: Attack, attribute: str) -> Pointers:
        public, depth, view = attack.view.public[attribute], attack.depth, attack.view
        spreading, vote, link = (attack.alone(attacker, attribute) for attacker in (Spreading(), Vote(), LinkWeights()))
        shown = np.full((public.user_count, 1, depth), NONE, np.int32)
        places = np.arange(len(public)) - public.indptr[public.users]
        shown[public.users[places < depth], 0, places[places < depth]] = public.values[places < depth]
        values = np.hstack([shown, spreading.values, vote.values, link.values])
        usual = np.sqrt(np.mean(link.scores[view.graph.degrees > 0, 0, 0] ** 2)) if len(view.graph.indices) else 1
        scaled = (
            spreading.scores / np.maximum(spreading.totals[:, :, None], np.float32(1e-30)),
            vote.scores / (vote.totals[:, :, None] + np.float32(0.5)),
            link.scores / np.float32(usual + 1e-9),
        )
        amounts = np.hstack([(shown != NONE).astype(np.float32), *scaled])
        for table in (values, amounts):
            table[public.labelled, SEEMING] = table[public.labelled, 0]
        freeze(values, amounts)
        return cls(values, amounts)


class Company(NamedTuple):
    """A graph as it is seen by an attacker who knows who was advised."""

    indptr: Ints
    indices: Ints
    advised: Mask
    advised_friends: Ints
    pointers: Pointers

    @classmethod
    def of(cls, graph: Graph, advised: Mask, pointers: Pointers) -> Company:
        counts = np.bincount(graph.friends_of(np.flatnonzero(advised)), minlength=len(advised)).astype(np.int32)
        return cls(graph.indptr, graph.indices, advised.copy(), counts, pointers)

    def sums(self, users: Ints, candidates: Ints, value_count: int) -> tuple[Floats, Floats]:
        """By user and candidate: the sums by pointer and kind, and by kind the most that one friend adds."""
        sums = np.zeros((*candidates.shape, len(POINTERS), len(KINDS)), np.float32)
        most = np.zeros((*candidates.shape, len(KINDS)), np.float32)
        _add_up(self, Marks.sized(len(self.advised), value_count), np.array(users, np.int64), candidates, sums, most)
        return sums, most

    def features(self, users: Ints, candidates: Ints, value_count: int) -> dict[str, Floats]:
        sums, most = self.sums(users, candidates, value_count)
        typical = sums[:, :, SEEMING] / (sums[:, :, SEEMING, :1] + 0.1)
        tables = {
            **dict(zip(POINTERS, np.moveaxis(np.sqrt(sums), 2, 0), strict=True)),
            "typical": typical,
            "most": most,
        }
        return {f"{kind}: {name}": table[:, :, at] for name, table in tables.items() for at, kind in enumerate(KINDS)}


class Marks(NamedTuple):
    """Working space that describes one user at a time."""

    paths: Ints
    """For everyone: twice the number of the user's friends whom they know, plus 1 if they are a friend."""
    places: Ints
    """For each value, a spare one and `NONE` itself: its place among the user's candidates, or `NONE`."""
    kinds: Floats

    @classmethod
    def sized(cls, user_count: int, value_count: int) -> Marks:
        return cls(
            np.zeros(user_count, np.int32), np.full(value_count + 2, NONE, np.int32), np.ones(len(KINDS), np.float32)
        )


@inner
def mark_user(company: Company, marks: Marks, user: int, candidates: Ints, sign: int) -> None:
    """Mark a user's surroundings (+1), or clear them (−1)."""
    indptr, indices = company.indptr, company.indices
    for place in range(len(candidates)):
        marks.places[candidates[place]] = place if sign > 0 else NONE
    for friend in indices[indptr[user] : indptr[user + 1]]:
        marks.paths[friend] += sign
        if indptr[friend + 1] - indptr[friend] <= _CROWD:
            for other in indices[indptr[friend] : indptr[friend + 1]]:
                marks.paths[other] += 2 * sign


@inner
def describe(company: Company, marks: Marks, user: int, other: int) -> None:
    """Fill `marks.kinds` for the marked user's friendship with `other`, as it is or as it would be."""
    start, stop, own = company.indptr[other], company.indptr[other + 1], marks.paths[other] & 1
    friends, mutual, near, copied = np.float32(stop - start + 1 - own), marks.paths[other] >> 1, 0, 0
    if friends <= _CROWD:
        mutual = 0
        for third in company.indices[start:stop]:
            paths = marks.paths[np.uint32(third)]
            shared = ((paths >> 1) - own) * (third != user)
            mutual, near, copied = mutual + (paths & 1), near + shared, max(copied, shared)
    kinds, one = marks.kinds, np.float32(1)
    kinds[1], kinds[2], kinds[3] = company.advised[other], mutual > 0, np.log(one + np.float32(mutual))
    kinds[4], kinds[5] = np.log(one + np.float32(near)) / 2, np.log(one + np.float32(near) / friends)
    kinds[6] = min(copied, 3) / 6 + copied / (company.indptr[user + 1] - company.indptr[user] + 1)
    kinds[7], kinds[8] = 2 / friends, np.log(friends) / 2
    kinds[10] = 4 * (mutual / (company.indptr[user + 1] - company.indptr[user] + 1)) ** 2
    kinds[11] = np.sqrt(friends) / 8
    kinds[9] = 2 * (company.advised_friends[other] - own * company.advised[user]) / friends


@compiled
def _add_up(company: Company, marks: Marks, users: Ints, candidates: Ints, sums: Floats, most: Floats) -> None:
    values, amounts = company.pointers
    for row, user in enumerate(users):
        mark_user(company, marks, user, candidates[row], wide(1))
        for friend in company.indices[company.indptr[user] : company.indptr[user + 1]]:
            describe(company, marks, user, wide(friend))
            for pointer in range(_POINTER_COUNT):
                for place in range(values.shape[2]):
                    at = marks.places[values[friend, pointer, place]]
                    if at != NONE:
                        for kind in range(KIND_COUNT):
                            amount = amounts[friend, pointer, place] * marks.kinds[kind]
                            sums[row, at, pointer, kind] += amount
                            if pointer == SEEMING:
                                most[row, at, kind] = max(most[row, at, kind], amount)
        mark_user(company, marks, user, candidates[row], wide(-1))
