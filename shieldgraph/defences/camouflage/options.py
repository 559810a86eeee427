"""The edits that a user could make next, and what each would take off the surrogate's lead."""

from typing import NamedTuple

import numpy as np

from shieldgraph.defences.chance import roll, walk
from shieldgraph.defences.ledger import Ledger, fits, price
from shieldgraph.defences.limits import NEVER
from shieldgraph.evidence.ties.kinds import Marks, Surroundings, fetch, known_friends, mark_user, paths_to, unmark
from shieldgraph.evidence.ties.sums import as_vectors, worth
from shieldgraph.model import NONE, Floats, Ints, Mask, in_row, way_between
from shieldgraph.runtime.compiled import compiled, inner, wide

_WALKS = 48
UNDOING = 2.0
"""The appeal of taking an edit back, which also shortens the plan."""
OPEN, BLIND_DROP, BLIND_ADD, BARRED = range(4)
"""An edit with someone who shows no value must be chosen blind to that value."""


class Movers(NamedTuple):
    users: Ints
    candidates: Ints
    leads: Floats
    excesses: Floats
    """How much of each lead stands between the user and the aim."""
    slopes: Floats
    in_circles: Mask
    """Whether they may add or take back anyone, public or not: their decoys are too many to guess."""
    blind_edits: bool
    """Whether anyone else who shows no value comes into question."""
    may_add: Mask
    """Whether they can send the requests for one more friend."""
    acceptances: Floats
    """From a stranger, and with a mutual friend."""
    starts: Ints
    edited: Ints
    """From `starts`: the other ends of their own edits so far."""
    dice: Ints


class Options(NamedTuple):
    """One row an edit, by mover."""

    starts: Ints
    others: Ints
    groups: Ints
    gains: Floats
    appeals: Floats


def weigh_options(common: tuple[Surroundings, Ledger, Mask, int], movers: Movers) -> Options:
    around, ledger, public, value_count = common
    users = movers.users
    lists = (starts[users + 1] - starts[users] for starts in (around.indptr, ledger.listed_indptr))
    size = int(sum(each.sum() for each in lists)) + len(movers.edited) + _WALKS * len(users)
    options = Options(
        np.zeros(len(users) + 1, np.int64),
        np.empty(size, np.int32),
        np.empty(size, np.int8),
        *np.empty((2, size), np.float32),
    )
    marks = Marks.sized(len(public), value_count, movers.candidates.shape[1])
    movers = movers._replace(slopes=as_vectors(movers.slopes), dice=movers.dice.copy())
    _weigh_all(around, ledger, public, movers, marks, np.full(len(public), NONE, np.int32), options)
    return options


@compiled
def _weigh_all(
    around: Surroundings, ledger: Ledger, public: Mask, movers: Movers, marks: Marks, listed_for: Ints, options: Options
) -> None:
    """A user's own edits come first, then their friends, the pairs with a listed cost, and a few users nearby."""
    indptr, indices, dice, count = around.indptr, around.indices, movers.dice, wide(0)
    for row, user in enumerate(movers.users):
        listed_for[user] = user
        for other in movers.edited[movers.starts[row] : movers.starts[row + 1]]:
            count = _list(options, listed_for, user, wide(other), count)
        own = count
        for other in indices[indptr[user] : indptr[user + 1]]:
            count = _list(options, listed_for, user, wide(other), count)
        for other in ledger.listed_friends[ledger.listed_indptr[user] : ledger.listed_indptr[user + 1]]:
            count = _list(options, listed_for, user, wide(other), count)
        ends = options.others[count : count + _WALKS]
        for step in range(2 + movers.in_circles[row]):  # In step, so that they wait for memory together.
            for at in range(_WALKS):
                steps = wide(step < 2 or roll(dice) < 0.5)
                ends[at] = walk(indptr, indices, dice, wide(ends[at]) if step else user, steps)
        for other in ends:
            count = _list(options, listed_for, user, wide(other), count)
        options.starts[row + 1] = count
        mark_user(around, marks, user, movers.candidates[row])
        fetch(around, marks, options.others[options.starts[row] : count])
        for place in range(options.starts[row], count):
            _admit(ledger, public, marks, options, user, place, movers.in_circles[row], place < own)
            if options.groups[place] != OPEN and not movers.blind_edits:
                options.groups[place] = BARRED
            other = wide(options.others[place])
            if place >= own and not paths_to(marks, other) & 1:  # What needs nobody's consent is preferred.
                options.appeals[place] *= movers.may_add[row] * movers.acceptances[min(known_friends(marks, other), 1)]
            if options.groups[place] != BARRED:
                if paths_to(marks, other) & 1:
                    way = way_between(indptr, indices, around.ways, user, other)
                else:  # As it was, if this takes back its removal.
                    way = way_between(ledger.indptr, ledger.indices, ledger.ways, user, other)
                gain = worth(around, marks, movers.slopes[row], user, other, way)
                options.gains[place] = gain if paths_to(marks, other) & 1 else -gain
        unmark(marks, movers.candidates[row])


@inner
def _list(options: Options, listed_for: Ints, user: int, other: int, count: int) -> int:
    if listed_for[other] == user:
        return count
    options.others[count], listed_for[other] = other, user
    return count + 1


@inner
def _admit(
    ledger: Ledger, public: Mask, marks: Marks, options: Options, user: int, place: int, in_circles: bool, own: bool
) -> None:
    other = wide(options.others[place])
    friend, real = paths_to(marks, other) & 1 == 1, in_row(ledger.indptr, ledger.indices, user, other)
    blind = not (public[other] or (in_circles and not real))
    if friend != real:  # Only a user's own edit can be taken back, and none that was made blind.
        allowed, options.appeals[place] = own and not blind, UNDOING
    else:
        cost = price(ledger, user, other, real)
        allowed = cost < NEVER and fits(ledger, user, other, real)
        options.appeals[place] = (min(ledger.add_cost, ledger.remove_cost, ledger.follower_cost) / cost) ** 2
    options.groups[place] = BARRED if not allowed else OPEN if not blind else BLIND_DROP if real else BLIND_ADD
