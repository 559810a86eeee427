"""One sweep of simulated annealing over who is grouped with whom, and which friends each group keeps."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shieldgraph.arrays import NONE, Ints
from shieldgraph.compiled import compiled, inner, wide
from shieldgraph.defences.blend.costs import Weights, edit_cost, group_cost
from shieldgraph.defences.blend.draft import Draft, chance, regroup, take_back
from shieldgraph.defences.blend.mix import Mix
from shieldgraph.defences.blend.moves import join, leave, win_back
from shieldgraph.defences.blend.proposals import could_fit, pick_host, pick_ousted
from shieldgraph.defences.blend.tariff import Tariff


@compiled
def sweep(draft: Draft, mix: Mix, tariff: Tariff, weights: Weights, movers: Ints, hosts: Ints, budget: int) -> None:
    """Try one move for each of the movers."""
    users = draft.users
    for user in movers:
        host, ousted = pick_host(draft, mix, user, hosts), wide(NONE)
        if users[host].group != users[user].group:
            ousted = pick_ousted(draft, mix, user, host)
            if ousted != NONE:
                host = wide(users[ousted].twin)
            if not (could_fit(draft, user, host, budget) and could_fit(draft, host, user, budget)):
                continue
        elif users[user].size == 1:
            continue
        _try_move(draft, mix, tariff, weights, user, host, ousted)


@inner
def _try_move(draft: Draft, mix: Mix, tariff: Tariff, weights: Weights, user: int, host: int, ousted: int) -> None:
    """The user joins the host's group, from which `ousted`, if anyone, goes to the user's."""
    users, home = draft.users, wide(draft.users[user].twin)
    refuge = ousted if home == user else home

    allowance = _cost_of_both(users, mix, weights, user, host) - weights.temperature * np.log(chance(draft))
    _seat(users, user, host, ousted, refuge)
    allowance -= _cost_of_both(users, mix, weights, user, user if refuge == NONE else refuge)
    _seat(users, user, home, ousted, host)
    if host != user and allowance < -weights.named / 2:
        return  # A worse mix of values is hardly ever worth its savings, and edits are slow to count.

    draft.tally[0].flips = draft.tally[0].overdraft = 0
    founding = host != user and users[host].size == 1
    leave(draft, user)
    if founding:
        leave(draft, host)  # Someone alone has all their friends, and must thin them out too.
    if ousted != NONE:
        leave(draft, ousted)
        join(draft, ousted, refuge)
    join(draft, user, host)
    win_back(draft, tariff, weights, user)
    if founding:
        win_back(draft, tariff, weights, host)
    if refuge != NONE:
        win_back(draft, tariff, weights, refuge if ousted == NONE else ousted)
    if edit_cost(draft, tariff, weights) > allowance:
        take_back(draft)
        _seat(users, user, home, ousted, host)


@inner
def _seat(users: NDArray[Any], user: int, host: int, other: int, others_host: int) -> None:
    regroup(users, user, host)
    if other != NONE:
        regroup(users, other, others_host)


@inner
def _cost_of_both(users: NDArray[Any], mix: Mix, weights: Weights, member: int, other: int) -> float:
    cost = group_cost(users, mix, weights, member)
    return cost if users[member].group == users[other].group else cost + group_cost(users, mix, weights, other)
