"""One sweep of simulated annealing over who is grouped with whom, and which friends each group keeps."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shieldgraph.defences.blend.costs import Weights, edit_cost, group_cost
from shieldgraph.defences.blend.group_values import GroupValues
from shieldgraph.defences.blend.grouping import Grouping, regroup, take_back
from shieldgraph.defences.blend.moves import join, leave, win_back
from shieldgraph.defences.blend.prices import Prices
from shieldgraph.defences.blend.proposals import could_fit, pick_host, pick_ousted
from shieldgraph.defences.chance import roll
from shieldgraph.model import NONE, Ints
from shieldgraph.runtime.compiled import compiled, inner, wide


@compiled
def sweep(
    grouping: Grouping, held: GroupValues, prices: Prices, weights: Weights, movers: Ints, hosts: Ints, budget: int
) -> None:
    """Try one move for each of the movers."""
    users = grouping.users
    for user in movers:
        host, ousted = pick_host(grouping, held, user, hosts), wide(NONE)
        if users[host].group != users[user].group:
            ousted = pick_ousted(grouping, held, user, host)
            if ousted != NONE:
                host = wide(users[ousted].twin)
            if not (could_fit(grouping, user, host, budget) and could_fit(grouping, host, user, budget)):
                continue
        elif users[user].size == 1:
            continue
        _try_move(grouping, held, prices, weights, user, host, ousted)


@inner
def _try_move(
    grouping: Grouping, held: GroupValues, prices: Prices, weights: Weights, user: int, host: int, ousted: int
) -> None:
    """The user joins the host's group, from which `ousted`, if anyone, goes to the user's."""
    users, home = grouping.users, wide(grouping.users[user].twin)
    refuge = ousted if home == user else home

    allowance = _cost_of_both(users, held, weights, user, host) - weights.temperature * np.log(roll(grouping.dice))
    _seat(users, user, host, ousted, refuge)
    allowance -= _cost_of_both(users, held, weights, user, user if refuge == NONE else refuge)
    _seat(users, user, home, ousted, host)
    if host != user and allowance < -weights.named / 2:
        return  # A worse mix of values is hardly ever worth its savings, and edits are slow to count.

    grouping.tally[0].flips = grouping.tally[0].overdraft = 0
    founding = host != user and users[host].size == 1
    leave(grouping, user)
    if founding:
        leave(grouping, host)  # Someone alone has all their friends, and must thin them out too.
    if ousted != NONE:
        leave(grouping, ousted)
        join(grouping, ousted, refuge)
    join(grouping, user, host)
    win_back(grouping, prices, weights, user)
    if founding:
        win_back(grouping, prices, weights, host)
    if refuge != NONE:
        win_back(grouping, prices, weights, refuge if ousted == NONE else ousted)
    if edit_cost(grouping, prices, weights) > allowance:
        take_back(grouping)
        _seat(users, user, home, ousted, host)


@inner
def _seat(users: NDArray[Any], user: int, host: int, other: int, others_host: int) -> None:
    regroup(users, user, host)
    if other != NONE:
        regroup(users, other, others_host)


@inner
def _cost_of_both(users: NDArray[Any], held: GroupValues, weights: Weights, member: int, other: int) -> float:
    cost = group_cost(users, held, weights, member)
    return cost if users[member].group == users[other].group else cost + group_cost(users, held, weights, other)
