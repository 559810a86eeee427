"""Changes to a draft that keep every group's members exact twins."""

import numpy as np

from shieldgraph.compiled import inner, wide
from shieldgraph.defences.blend.costs import Weights
from shieldgraph.defences.blend.draft import Draft, chance, flip, list_circle, may_be_friends, regroup, strain
from shieldgraph.defences.blend.tariff import Tariff, fee
from shieldgraph.graph import in_row

# Typed, since a function is compiled again for each constant that it is called with.
_LINK, _PART, _ADDITION, _REMOVAL = np.array([True, False, False, True])


@inner
def leave(draft: Draft, user: int) -> None:
    """Leave `user` alone and friendless; their group gives up the friends that it had only through them."""
    users, count, rest = draft.users, list_circle(draft, user, wide(0)), wide(draft.users[user].twin)
    regroup(users, user, user)
    flip(draft, user, count, _PART)
    if rest != user:
        list_circle(draft, rest, count)
        lost = wide(0)
        for index in range(count):
            draft.circle[lost] = draft.circle[index]
            lost += users[draft.circle[index]].mark != draft.tally[0].mark
        flip(draft, rest, lost, _PART)


@inner
def join(draft: Draft, user: int, host: int) -> None:
    """Give a friendless `user` the friends of `host`, and a place in their group."""
    flip(draft, user, list_circle(draft, host, wide(0)), _LINK)
    regroup(draft.users, user, host)


@inner
def win_back(draft: Draft, tariff: Tariff, weights: Weights, user: int) -> None:
    """Link the group to the user's lost friends, cheapest first: as many as they must keep, and any that pay."""
    users, start = draft.users, draft.indptr[user]
    scores = draft.scores[: draft.indptr[user + 1] - start]
    for index in range(len(scores)):
        friend, scores[index] = wide(draft.indices[start + index]), np.inf
        if draft.cut[start + index] and users[friend].group != users[user].group:
            # Chance, never a row number, breaks ties.
            scores[index] = _link_cost(draft, tariff, weights, user, friend) - weights.temperature * chance(draft)
    for _ in range(len(scores)):
        best = 0
        for index in range(len(scores)):
            if scores[index] < scores[best]:
                best = index
        if scores[best] >= (np.inf if users[user].losses_left < 0 else 0):
            return
        scores[best] = np.inf
        if draft.cut[start + best]:
            friend = draft.indices[start + best]
            for index in range(users[friend].size):
                draft.circle[index] = friend = users[friend].twin
            flip(draft, user, wide(users[friend].size), _LINK)


@inner
def _link_cost(draft: Draft, tariff: Tariff, weights: Weights, user: int, friend: int) -> float:
    """An estimate of linking the groups of two former friends; the trial counts and prices every edit."""
    users, add, remove = draft.users, tariff.add, tariff.remove
    if not tariff.flat:
        add = fee(tariff, wide(users[user].twin), wide(users[friend].twin), _ADDITION)
        remove = fee(tariff, user, friend, _REMOVAL)
    size, regained = wide(users[user].size), wide(1)
    for _ in range(size - 1):
        user = wide(users[user].twin)
        regained += may_be_friends(users, user, friend) and in_row(draft.indptr, draft.indices, user, friend)
    growth = strain(users[friend], size - 2 * regained, -regained)
    for _ in range(users[friend].size - 1):
        friend = wide(users[friend].twin)
        growth += strain(users[friend], size, wide(0))
    return add * (size * users[friend].size - regained) - remove * regained + weights.overdraft * growth
