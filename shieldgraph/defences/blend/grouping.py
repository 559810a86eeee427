"""An edited graph in the making, whose changes are journalled so that a move can be tried and taken back."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shieldgraph.defences.chance import dice_from
from shieldgraph.defences.ledger import Ledger
from shieldgraph.model import NONE, Floats, Ints, Mask, place_in_row
from shieldgraph.runtime.compiled import compiled, inner

LOSS_WEIGHT = 4
"""A lost friend too many weighs as much as this many edits too many, since keeping one takes several."""

_USER = np.dtype(
    [(name, "i4") for name in ("group", "size", "twin", "edits_left", "losses_left", "mark")]
    + [("pressure", "f4"), ("sieve", "u4")]
)
_FLIP = np.dtype([("user", "i4"), ("other", "i4"), ("times", "i8"), ("place", "i8"), ("mirror", "i8")])
_TALLY = np.dtype([("flips", "i8"), ("overdraft", "f8"), ("mark", "i8")])
_JOURNAL = 1 << 17


class Grouping(NamedTuple):
    """Every user is in a group, if only of one. Two groups are linked, all with all, or wholly apart.

    A link always holds a friendship of the unedited graph, so `cut` and the groups say everything.
    """

    indptr: Ints
    indices: Ints
    cut: Mask
    """Beside `indices`: whether the friendship is removed."""
    users: NDArray[Any]
    """`twin` leads round the group, and `group` is one of its members. Room may go negative, at a cost that
    `pressure` multiplies. `sieve` has a bit for each friend's row modulo 32, which tells most strangers at once."""
    journal: NDArray[Any]
    """The pairs flipped by the move on trial. A move that would overfill it gets an infinite overdraft."""
    tally: NDArray[Any]
    dice: Ints
    circle: Ints
    scores: Floats
    """Scratch space, as is `circle`."""

    @classmethod
    def open(cls, ledger: Ledger, random: np.random.Generator) -> Grouping:
        users, tally = np.zeros(len(ledger.edits_left), _USER), np.zeros(1, _TALLY)
        users["group"] = users["twin"] = np.arange(len(users))
        users["size"], users["edits_left"], users["losses_left"] = 1, ledger.edits_left, ledger.losses_left
        users["pressure"] = 1
        _fill_sieves(ledger.indptr, ledger.indices, users)
        return cls(
            ledger.indptr,
            ledger.indices,
            np.zeros(len(ledger.indices), bool),
            users,
            np.empty(_JOURNAL, _FLIP),
            tally,
            dice_from(random),
            np.empty(2 * len(users), np.int64),
            np.empty(len(users)),
        )


@inner
def strain(user: Any, edits: int, losses: int) -> float:
    """How much further these edits and lost friends would take a user beyond their limits, times their pressure."""
    over_budget = max(0, edits - user.edits_left) - max(0, -user.edits_left)
    over_loss = max(0, losses - user.losses_left) - max(0, -user.losses_left)
    return user.pressure * (over_budget + LOSS_WEIGHT * over_loss)


@inner
def may_be_friends(users: NDArray[Any], user: int, other: int) -> bool:
    return users[user].sieve >> (other & 31) & users[other].sieve >> (user & 31) & 1 == 1


@inner
def list_circle(grouping: Grouping, member: int, start: int) -> int:
    """Give a group's friends a fresh mark, list them in `circle` from `start`, and say where they end."""
    users, tally, stop, user = grouping.users, grouping.tally[0], start, member
    mark = tally.mark = tally.mark % (2**31 - 1) + 1
    for _ in range(users[member].size):
        for place in range(grouping.indptr[user], grouping.indptr[user + 1]):
            friend = grouping.indices[place]
            while not grouping.cut[place] and users[friend].mark != mark:
                users[friend].mark, grouping.circle[stop] = mark, friend
                stop += 1
                friend = users[friend].twin
        user = users[user].twin
    return stop


@inner
def flip(grouping: Grouping, member: int, count: int, linked: bool) -> None:
    """Make the first `count` of `circle` friends of all of a group, or of none; the opposite must hold now."""
    users, tally, user = grouping.users, grouping.tally[0], member
    flips, growth = tally.flips, 0.0
    if flips + count * users[member].size >= len(grouping.journal):
        tally.overdraft = np.inf
        return
    for _ in range(users[member].size):
        for index in range(count):
            other, entry = grouping.circle[index], grouping.journal[flips + index]
            entry.user, entry.other, entry.times, entry.place = user, other, 1 if linked else -1, NONE
            if may_be_friends(users, user, other):
                place = place_in_row(grouping.indptr, grouping.indices, user, other)
                if place < grouping.indptr[user + 1] and grouping.indices[place] == other:
                    entry.times, entry.place = -entry.times, place
                    entry.mirror = place_in_row(grouping.indptr, grouping.indices, other, user)
            growth += _book(users, grouping.cut, entry)
        flips += count
        user = users[user].twin
    tally.flips = flips
    tally.overdraft += growth


@inner
def take_back(grouping: Grouping) -> None:
    """Undo the journalled flips; the caller puts users back in their groups."""
    for index in range(grouping.tally[0].flips - 1, -1, -1):
        entry = grouping.journal[index]
        entry.times = -entry.times
        _book(grouping.users, grouping.cut, entry)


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
def _book(users: NDArray[Any], cut: Mask, entry: Any) -> float:
    """Charge or refund an edit at both ends, and say how much their overdraft grew."""
    times, losses = entry.times, 0
    if entry.place != NONE:
        cut[entry.place] = cut[entry.mirror] = times > 0
        losses = times
    return _charge(users[entry.user], times, losses) + _charge(users[entry.other], times, losses)


@inner
def _charge(user: Any, edits: int, losses: int) -> float:
    growth = strain(user, edits, losses)
    user.edits_left -= edits
    user.losses_left -= losses
    return growth


@compiled
def _fill_sieves(indptr: Ints, indices: Ints, users: NDArray[Any]) -> None:
    for user in range(len(users)):
        for place in range(indptr[user], indptr[user + 1]):
            users[user].sieve |= 1 << (indices[place] & 31)
