"""An edited graph in the making, whose changes are journalled so that a move can be tried and taken back."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shieldgraph.arrays import NONE, Floats, Ints, Mask
from shieldgraph.compiled import inner
from shieldgraph.defences.ledger import Ledger
from shieldgraph.graph import place_in_row

LOSS_WEIGHT = 4
"""A lost friend too many weighs as much as this many edits too many, since keeping one takes several."""

_USER = np.dtype([(name, np.int32) for name in ("group", "size", "twin", "edits_left", "losses_left", "mark")])
_FLIP = np.dtype([("user", "i4"), ("other", "i4"), ("times", "i8"), ("place", "i8"), ("mirror", "i8")])
_TALLY = np.dtype([("flips", "i8"), ("overdraft", "i8"), ("mark", "i8"), ("random", "u8")])
_JOURNAL = 1 << 17


class Draft(NamedTuple):
    """Every user is in a group, if only of one. Two groups are linked, all with all, or wholly apart.

    A link always holds a friendship of the unedited graph, so `cut` and the groups say everything.
    """

    indptr: Ints
    indices: Ints
    cut: Mask
    """Beside `indices`: whether the friendship is removed."""
    users: NDArray[Any]
    """`twin` leads round the group, and `group` is one of its members. Room may go negative."""
    journal: NDArray[Any]
    """The pairs flipped by the move on trial. A move that fills it must be taken back."""
    tally: NDArray[Any]
    circle: Ints
    scores: Floats

    @classmethod
    def open(cls, ledger: Ledger, random: np.random.Generator) -> Draft:
        users, tally = np.zeros(len(ledger.edits_left), _USER), np.zeros(1, _TALLY)
        users["group"] = users["twin"] = np.arange(len(users))
        users["size"], users["edits_left"], users["losses_left"] = 1, ledger.edits_left, ledger.losses_left
        tally["random"] = random.integers(2**63)
        return cls(
            ledger.indptr,
            ledger.indices,
            np.zeros(len(ledger.indices), bool),
            users,
            np.empty(_JOURNAL, _FLIP),
            tally,
            np.empty(len(users), np.int64),
            np.empty(len(users)),
        )


@inner
def chance(draft: Draft) -> float:
    """Uniform between 0 and 1, from Knuth's MMIX generator."""
    tally = draft.tally[0]
    tally.random = tally.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (float(tally.random >> np.uint64(12)) + 0.5) / 2.0**52


@inner
def overdraft(edits_left: int, losses_left: int) -> int:
    return max(0, -edits_left) + LOSS_WEIGHT * max(0, -losses_left)


@inner
def list_circle(draft: Draft, member: int, listed: bool) -> int:
    """Give the friends of a group a fresh mark, put them in `circle` if `listed`, and count them."""
    users, tally, count, user = draft.users, draft.tally[0], 0, member
    tally.mark = tally.mark % (2**31 - 1) + 1
    for _ in range(users[member].size):
        for place in range(draft.indptr[user], draft.indptr[user + 1]):
            friend = draft.indices[place]
            while not draft.cut[place] and users[friend].mark != tally.mark:
                users[friend].mark = tally.mark
                if listed:
                    draft.circle[count] = friend
                count += 1
                friend = users[friend].twin
        user = users[user].twin
    return count


@inner
def flip(draft: Draft, member: int, other: int, linked: bool) -> None:
    """Make `other` a friend of all of a group, or of none; the opposite must hold now."""
    users, tally, user = draft.users, draft.tally[0], member
    for _ in range(users[member].size):
        if tally.flips == len(draft.journal):
            return
        entry = draft.journal[tally.flips]
        tally.flips += 1
        place = place_in_row(draft.indptr, draft.indices, user, other)
        friends = place < draft.indptr[user + 1] and draft.indices[place] == other
        entry.user, entry.other, entry.times, entry.place = user, other, 1 if linked != friends else -1, NONE
        if friends:
            entry.place, entry.mirror = place, place_in_row(draft.indptr, draft.indices, other, user)
        tally.overdraft += _book(users, draft.cut, entry)
        user = users[user].twin


@inner
def flip_groups(draft: Draft, member: int, other: int, linked: bool) -> None:
    for _ in range(draft.users[other].size):
        flip(draft, member, other, linked)
        other = draft.users[other].twin


@inner
def take_back(draft: Draft) -> None:
    """Undo the journalled flips; the caller puts users back in their groups."""
    for index in range(draft.tally[0].flips - 1, -1, -1):
        entry = draft.journal[index]
        entry.times = -entry.times
        _book(draft.users, draft.cut, entry)


@inner
def regroup(users: NDArray[Any], user: int, host: int) -> None:
    """Move `user` into the group of `host`, or into one of their own if that is themselves."""
    last = user
    while users[last].twin != user:
        last = users[last].twin
    users[last].twin = users[user].twin
    _label(users, last, users[last].size - 1)
    users[user].twin = user
    users[user].twin, users[host].twin = users[host].twin, user
    _label(users, host, 1 if host == user else users[host].size + 1)


@inner
def _label(users: NDArray[Any], member: int, size: int) -> None:
    user = member
    for _ in range(size):
        users[user].group, users[user].size = member, size
        user = users[user].twin


@inner
def _book(users: NDArray[Any], cut: Mask, entry: Any) -> int:
    """Charge or refund an edit at both ends, and say how much their overdraft grew."""
    growth, removal = 0, entry.place != NONE
    if removal:
        cut[entry.place] = cut[entry.mirror] = entry.times > 0
    for end in (users[entry.user], users[entry.other]):
        growth -= overdraft(end.edits_left, end.losses_left)
        end.edits_left -= entry.times
        end.losses_left -= entry.times * removal
        growth += overdraft(end.edits_left, end.losses_left)
    return growth
