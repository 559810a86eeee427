"""Changes to a grouping that keep every group's members exact twins."""

import numpy as np

from shieldgraph.defences.blend.costs import Weights
from shieldgraph.defences.blend.grouping import Grouping, flip, list_circle, may_be_friends, regroup, strain
from shieldgraph.defences.blend.prices import Prices, fee
from shieldgraph.defences.chance import roll
from shieldgraph.model import in_row
from shieldgraph.runtime.compiled import inner, wide

# Typed, since a function is compiled again for each constant that it is called with.
_LINK, _PART, _ADDITION, _REMOVAL = np.array([True, False, False, True])


@inner
def leave(grouping: Grouping, user: int) -> None:
    """Leave `user` alone and friendless; their group gives up the friends that it had only through them."""
    users, count, rest = grouping.users, list_circle(grouping, user, wide(0)), wide(grouping.users[user].twin)
    regroup(users, user, user)
    flip(grouping, user, count, _PART)
    if rest != user:
        list_circle(grouping, rest, count)
        lost = wide(0)
        for index in range(count):
            grouping.circle[lost] = grouping.circle[index]
            lost += users[grouping.circle[index]].mark != grouping.tally[0].mark
        flip(grouping, rest, lost, _PART)


@inner
def join(grouping: Grouping, user: int, host: int) -> None:
    """Give a friendless `user` the friends of `host`, and a place in their group."""
    flip(grouping, user, list_circle(grouping, host, wide(0)), _LINK)
    regroup(grouping.users, user, host)


@inner
def win_back(grouping: Grouping, prices: Prices, weights: Weights, user: int) -> None:
    """Link the group to the user's lost friends, cheapest first: as many as they must keep, and any that pay."""
    users, start = grouping.users, grouping.indptr[user]
    scores = grouping.scores[: grouping.indptr[user + 1] - start]
    for index in range(len(scores)):
        friend, scores[index] = wide(grouping.indices[start + index]), np.inf
        if grouping.cut[start + index] and users[friend].group != users[user].group:
            # Chance, never a row number, breaks ties.
            scores[index] = _link_cost(grouping, prices, weights, user, friend) - weights.temperature * roll(
                grouping.dice
            )
    for _ in range(len(scores)):
        best = 0
        for index in range(len(scores)):
            if scores[index] < scores[best]:
                best = index
        if scores[best] >= (np.inf if users[user].losses_left < 0 else 0):
            return
        scores[best] = np.inf
        if grouping.cut[start + best]:
            friend = grouping.indices[start + best]
            for index in range(users[friend].size):
                grouping.circle[index] = friend = users[friend].twin
            flip(grouping, user, wide(users[friend].size), _LINK)


@inner
def _link_cost(grouping: Grouping, prices: Prices, weights: Weights, user: int, friend: int) -> float:
    """An estimate of linking the groups of two former friends; the trial counts and prices every edit."""
    users, add, remove = grouping.users, prices.add, prices.remove
    if not prices.flat:
        add = fee(prices, wide(users[user].twin), wide(users[friend].twin), _ADDITION)
        remove = fee(prices, user, friend, _REMOVAL)
    size, regained = wide(users[user].size), wide(1)
    for _ in range(size - 1):
        user = wide(users[user].twin)
        regained += may_be_friends(users, user, friend) and in_row(grouping.indptr, grouping.indices, user, friend)
    growth = strain(users[friend], size - 2 * regained, -regained)
    for _ in range(users[friend].size - 1):
        friend = wide(users[friend].twin)
        growth += strain(users[friend], size, wide(0))
    return add * (size * users[friend].size - regained) - remove * regained + weights.overdraft * growth
