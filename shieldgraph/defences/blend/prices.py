"""The ledger's prices in the search's unit, which is one ordinary edit."""

from typing import NamedTuple

import numpy as np

from shieldgraph.defences.ledger import Ledger, price
from shieldgraph.defences.limits import NEVER, Limits
from shieldgraph.model import Mask
from shieldgraph.runtime.compiled import compiled, inner

BARRED = 1e12
"""Finite, so that a barred edit that a move makes and then unmakes cancels out."""


class Prices(NamedTuple):
    ledger: Ledger
    may_join: Mask
    """Who may come to have a plan: a pair of two such users must be allowed in both."""
    unit: float
    flat: bool
    """Whether every addition weighs `add`, and every removal `remove`."""
    add: float
    remove: float

    @classmethod
    def from_ledger(cls, ledger: Ledger, limits: Limits, may_join: Mask) -> Prices:
        costs = limits.costs
        factors = ledger.user_factors[np.isfinite(ledger.user_factors)]
        unit = float(np.mean([cost for cost in (costs.add, costs.remove) if cost != NEVER]))
        unit *= (1 + costs.spread) / 2 * (float(np.median(factors)) if len(factors) else 1)
        even = (ledger.user_factors == 1).all() and costs.spread == 1 and not len(ledger.listed_costs)
        flat = bool(even and ledger.suggestible.all() and not limits.friends_of_friends and not ledger.bands.any())
        return cls(ledger, may_join, unit, flat, _weigh(ledger.add_cost, unit), _weigh(ledger.remove_cost, unit))


@inner
def fee(prices: Prices, user: int, other: int, removal: bool) -> float:
    """The weight of one edit. It is slow, so callers use `add` and `remove` where the prices is flat."""
    cost = 0.0
    for planner, friend in ((user, other), (other, user)):
        if prices.may_join[planner] and cost != NEVER:
            cost = price(prices.ledger, planner, friend, removal)
    return _weigh(cost, prices.unit)


@compiled
def _weigh(cost: float, unit: float) -> float:
    """Dear edits keep their order but weigh less than their price, or that alone could leave a user out."""
    if cost == NEVER:
        return BARRED
    return cost / unit if cost <= 2 * unit else 2 * (1 + np.log(cost / unit / 2))
