"""The limits applied to one graph: what each edit costs, and how much room each user has left."""

from typing import NamedTuple

import numpy as np

from shieldgraph.defences.limits import NEVER, Limits
from shieldgraph.model import (
    NONE,
    Edits,
    Floats,
    Graph,
    Ints,
    Mask,
    Plans,
    Steps,
    end_counts,
    in_row,
    mutual_friends,
    offsets,
    ordered_keys,
    pair_ends,
    pair_keys,
    place_in_row,
    way_between,
)
from shieldgraph.model.graph import BOTH, IN, OUT
from shieldgraph.model.steps import ADD, REMOVE, REMOVE_FOLLOWER
from shieldgraph.runtime.compiled import compiled, wide


class Ledger(NamedTuple):
    """Plain arrays, so that compiled planners ask the same `price`, `has_room` and `spend` as everyone else."""

    indptr: Ints
    indices: Ints
    ways: Ints
    listed_indptr: Ints
    listed_friends: Ints
    listed_costs: Floats
    user_factors: Floats
    suggestible: Mask
    bands: Ints
    add_cost: float
    remove_cost: float
    follower_cost: float
    spread: float
    seed: int
    friends_of_friends: bool
    edits_left: Ints
    losses_left: Ints

    @classmethod
    def open(cls, graph: Graph, limits: Limits) -> Ledger:
        users, costs = graph.user_count, limits.costs
        added, removed = (limits.taken[limits.taken.actions == action].plans.edits.keys for action in (ADD, REMOVE))
        pairs, first = np.unique(np.concatenate([added, removed, costs.pairs]), return_index=True)
        pair_costs = np.append(np.full(len(added) + len(removed), NEVER), costs.pair_costs)[first]
        gained, lost = end_counts(added, users), end_counts(removed, users)
        rows, columns = np.concatenate([pair_ends(pairs), pair_ends(pairs)[::-1]], axis=1)
        order = np.lexsort((columns, rows))
        factors = np.ones(users, np.float32) if costs.user_factors is None else costs.user_factors.astype(np.float32)
        factors[limits.not_touched] = NEVER
        suggestible = np.ones(users, bool)
        suggestible[limits.not_suggested] = False
        return cls(
            graph.indptr,
            graph.indices,
            graph.ways,
            offsets(np.bincount(rows, minlength=users)),
            columns[order],
            np.tile(pair_costs, 2)[order],
            factors,
            suggestible,
            np.zeros(users, np.int32) if limits.bands is None else limits.bands.astype(np.int32),
            float(costs.add),
            float(costs.remove),
            float(costs.remove_follower or costs.remove),
            float(costs.spread),
            costs.seed,
            limits.friends_of_friends,
            (limits.budget - gained - lost).clip(0).astype(np.int32),
            ((graph.degrees - gained + lost) * limits.max_loss + 1e-9 - lost).clip(0).astype(np.int32),
        )

    def prices(self, users: Ints, friends: Ints) -> Floats:
        """The cost to each user of flipping the friendship beside them; `NEVER` where it is not allowed."""
        prices = np.empty(len(users))
        _prices(self, np.array(users, np.int32), np.array(friends, np.int32), prices)
        return prices

    def step_prices(self, steps: Steps) -> Floats:
        """Steps that edit no friendship are free."""
        prices, edits = np.zeros(len(steps)), steps[steps.aimed_at("friend")]
        ways = np.where(edits.adds, 0, np.where(edits.actions == REMOVE_FOLLOWER, IN, OUT))
        found = np.empty(len(edits))
        _step_prices(self, np.array(edits.users, np.int32), np.array(edits.targets, np.int32), ways, found)
        prices[steps.aimed_at("friend")] = found
        return prices

    def after(self, edits: Edits) -> Ledger:
        """A copy with these edits spent; room goes negative where they break a limit."""
        ledger = self._replace(edits_left=self.edits_left.copy(), losses_left=self.losses_left.copy())
        ledger.charge(edits)
        return ledger

    def charge(self, edits: Edits) -> None:
        low, high = edits.pairs()
        _spend_all(self, low, high)
        if len(self.ways) and edits.requests:  # Two users who begin to follow each other take a step each.
            twice = (edits.ways(low, high) == BOTH) & ~Graph(self.indptr, self.indices).are_friends(low, high)
            _spend_all(self, low[twice], high[twice])

    def admits(self, users: Ints, friends: Ints) -> Mask:
        """Which of these steps are allowed and fit, first come first served. A repeated pair is spent once."""
        keys = pair_keys(users, friends)
        if len(self.ways):
            linked = Graph(self.indptr, self.indices).are_friends(users, friends)
            keys = np.where(linked, keys, ordered_keys(users, friends))
        _, pair = np.unique(keys, return_inverse=True)
        taken, admitted = np.zeros(len(users), bool), np.zeros(len(users), bool)
        _admit(self.after(Edits.none()), np.array(users, np.int32), np.array(friends, np.int32), pair, taken, admitted)
        return admitted

    def breaches(self, plans: Plans) -> dict[str, int]:
        """How often these plans break each limit; empty if they keep them all."""
        spent = self.after(plans.edits)
        counts = {
            "barred_steps": np.isinf(self.prices(plans.users, plans.friends)),
            "users_over_budget": spent.edits_left < 0,
            "users_over_max_loss": spent.losses_left < 0,
        }
        return {limit: int(broken.sum()) for limit, broken in counts.items() if broken.any()}


@compiled
def price(ledger: Ledger, user: int, other: int, removal: bool) -> float:
    way = way_between(ledger.indptr, ledger.indices, ledger.ways, user, other) if removal else wide(0)
    if way == BOTH:
        return _step_price(ledger, user, other, wide(OUT)) + _step_price(ledger, user, other, wide(IN))
    return _step_price(ledger, user, other, max(way, wide(removal)))


@compiled
def _step_price(ledger: Ledger, user: int, other: int, way: int) -> float:
    """Of ending a tie that goes this `way`, which for a friendship is `OUT`; or with 0, of making one."""
    cost, removal = (ledger.add_cost, ledger.remove_cost, ledger.follower_cost)[way], way > 0
    cost *= max(ledger.user_factors[user], ledger.user_factors[other])
    if user == other or cost == NEVER:
        return NEVER
    if not removal:
        if not ledger.suggestible[other] or ledger.bands[user] != ledger.bands[other] or ledger.bands[user] == NONE:
            return NEVER
        if ledger.friends_of_friends and not mutual_friends(ledger.indptr, ledger.indices, user, other):
            return NEVER
    place = place_in_row(ledger.listed_indptr, ledger.listed_friends, user, other)
    if place < ledger.listed_indptr[user + 1] and ledger.listed_friends[place] == other:
        return ledger.listed_costs[place]
    if ledger.spread != 1:
        cost *= 1 + (ledger.spread - 1) * _uniform(min(user, other), max(user, other), ledger.seed)
    return cost


@compiled
def has_room(ledger: Ledger, user: int, removal: bool) -> bool:
    return ledger.edits_left[user] > 0 and (not removal or ledger.losses_left[user] > 0)


@compiled
def fits(ledger: Ledger, user: int, other: int, removal: bool) -> bool:
    """Whether both ends have room."""
    room = min(ledger.edits_left[user], ledger.edits_left[other]) >= _step_count(ledger, user, other, removal)
    return room and has_room(ledger, user, removal) and has_room(ledger, other, removal)


@compiled
def _step_count(ledger: Ledger, user: int, other: int, removal: bool) -> int:
    return 1 + (removal and way_between(ledger.indptr, ledger.indices, ledger.ways, user, other) == BOTH)


@compiled
def spend(ledger: Ledger, user: int, other: int, removal: bool, times: int) -> None:
    """Charge both ends; `times` is −1 to refund."""
    steps = _step_count(ledger, user, other, removal)
    for end in (wide(user), wide(other)):
        ledger.edits_left[end] -= times * steps
        ledger.losses_left[end] -= times * removal


@compiled
def _uniform(lower: int, higher: int, seed: int) -> float:
    """SplitMix64, so that every pair has a cost although none is stored."""
    state = np.uint64(wide(lower) << 32 | higher) + np.uint64(seed + 1) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return float(state ^ state >> np.uint64(31)) / 2.0**64


@compiled
def _prices(ledger: Ledger, users: Ints, friends: Ints, prices: Floats) -> None:
    for step in range(len(users)):
        user, friend = wide(users[step]), wide(friends[step])
        prices[step] = price(ledger, user, friend, in_row(ledger.indptr, ledger.indices, user, friend))


@compiled
def _step_prices(ledger: Ledger, users: Ints, friends: Ints, ways: Ints, prices: Floats) -> None:
    for step in range(len(users)):
        prices[step] = _step_price(ledger, wide(users[step]), wide(friends[step]), wide(ways[step]))


@compiled
def _spend_all(ledger: Ledger, users: Ints, friends: Ints) -> None:
    for step in range(len(users)):
        user, friend = wide(users[step]), wide(friends[step])
        spend(ledger, user, friend, in_row(ledger.indptr, ledger.indices, user, friend), wide(1))


@compiled
def _admit(ledger: Ledger, users: Ints, friends: Ints, pair: Ints, taken: Mask, admitted: Mask) -> None:
    for step in range(len(users)):
        user, friend = wide(users[step]), wide(friends[step])
        removal = in_row(ledger.indptr, ledger.indices, user, friend)
        if price(ledger, user, friend, removal) == NEVER:
            continue
        if not taken[pair[step]] and fits(ledger, user, friend, removal):
            spend(ledger, user, friend, removal, wide(1))
            taken[pair[step]] = True
        admitted[step] = taken[pair[step]]
