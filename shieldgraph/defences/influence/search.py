"""Choose one target's edits: shortlist candidates by a cheap estimate, then rank them by their exact influence."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np

from shieldgraph.defences.influence.objective import Objective, Signal, influence
from shieldgraph.defences.influence.pools import Pools
from shieldgraph.defences.ledger import Ledger, has_room, spend
from shieldgraph.model import NONE, Floats, Graph, Ints, Mask, among, distinct
from shieldgraph.options import MOST_LAYERS
from shieldgraph.runtime.compiled import compiled
from shieldgraph.runtime.errors import Refusal

NO_USERS = np.empty(0, np.int32)
_POOL_FACTOR = 4  # Pools are ranked without knowing the target's own value, so more are drawn than are kept.
_NOISE = 1e-12  # A gain below this is rounding.


@dataclass(frozen=True)
class Strategy:
    layers: int = 2
    iterative: bool = True
    """Whether the candidates are ranked again after each edit, or once."""
    enough: float = inf
    """A plan ends when the influence passes this."""
    spare: int = 12
    """How many more additions, and removals, are shortlisted than a plan can take."""

    def __post_init__(self) -> None:
        if not 1 <= self.layers <= MOST_LAYERS:
            raise Refusal(f"--layers must be at least 1 and at most {MOST_LAYERS}, not {self.layers}.")


class Candidates(NamedTuple):
    users: Ints
    signs: Ints
    """+1 to befriend, −1 to leave."""
    prices: Floats
    paid: Mask
    """Whether the ledger has already been charged for the pair."""

    def take(self, chosen: Ints | Mask) -> Candidates:
        return Candidates(self.users[chosen], self.signs[chosen], self.prices[chosen], self.paid[chosen])


class Search:
    """Plans on the unedited graph, one target at a time, and charges each edit to the ledger."""

    def __init__(self, graph: Graph, signal: Signal, strategy: Strategy, ledger: Ledger, eligible: Mask) -> None:
        """Only `eligible` users are proposed as new friends."""
        self._graph, self._strategy, self._ledger = graph, strategy, ledger
        self._eligible = eligible & ledger.suggestible & np.isfinite(ledger.user_factors)
        self._objective = Objective.from_signal(graph, signal, strategy.layers)
        self._pools = Pools(self._objective, self._eligible)

    def extend(
        self,
        target: int,
        own: Ints,
        decoy: int,
        steps: int,
        plan: Ints = NO_USERS,
        paid: Callable[[int, Ints], Mask] | None = None,
    ) -> Ints:
        """`plan` with up to `steps` more edits that favour `decoy` over the `own` values.

        With `NONE` for a decoy there are only removals. `paid` says which of the target's pairs are already charged.
        """
        strategy, friends = self._strategy, self._graph.friends(target)
        self._objective.aim(NO_USERS if decoy == NONE else np.array([decoy]), own)
        size = steps + strategy.spare
        users = distinct(np.concatenate([friends, self._strangers(target, decoy, _POOL_FACTOR * size + len(plan))]))
        users = users[~among(users, np.sort(plan))]
        candidates = Candidates(
            users,
            _signs(users, friends),
            self._ledger.prices(np.full(len(users), target), users),
            paid(target, users) if paid else np.zeros(len(users), bool),
        )
        candidates = self._shortlist(candidates, size)
        others = np.concatenate([plan, candidates.users[:steps]])
        length = _choose(
            self._objective,
            self._ledger,
            target,
            candidates,
            np.zeros(len(candidates.users)),
            others,
            _signs(others, friends),
            len(plan),
            strategy.iterative,
            float(strategy.enough),
        )
        return others[:length]

    def _strangers(self, target: int, decoy: int, count: int) -> Ints:
        ledger = self._ledger
        if decoy == NONE:
            return NO_USERS
        if ledger.friends_of_friends:
            sources = [self._graph.friends(friend) for friend in self._graph.friends(target)]
        else:
            sources = [self._pools.strongest(decoy, count, ledger.edits_left)]
        # A pair with a listed cost may be a bargain however weak its other end.
        listed = ledger.listed_friends[ledger.listed_indptr[target] : ledger.listed_indptr[target + 1]]
        users = np.concatenate([listed, *sources])
        return users[self._eligible[users]]

    def _shortlist(self, candidates: Candidates, size: int) -> Candidates:
        """Strangers who lean to the decoy and friends who lean away, by what they would send in one step."""
        users, signs, prices, paid = candidates
        own, around = self._objective.leanings(users)
        useful = (signs * own > 0) & np.isfinite(prices) & (paid | _with_room(self._ledger, candidates))
        promise = signs * around / (self._graph.degrees[users] + 1 + (signs > 0)) / prices
        order = np.flatnonzero(useful)[np.argsort(-promise[useful], kind="stable")]
        return candidates.take(np.concatenate([order[signs[order] == sign][:size] for sign in (1, -1)]))


def _signs(users: Ints, friends: Ints) -> Ints:
    return np.where(among(users, friends), -1, 1)


def _with_room(ledger: Ledger, candidates: Candidates) -> Mask:
    room = np.empty(len(candidates.users), bool)
    _find_room(ledger, candidates, room)
    return room


@compiled
def _find_room(ledger: Ledger, candidates: Candidates, room: Mask) -> None:
    for place in range(len(room)):
        room[place] = has_room(ledger, np.int64(candidates.users[place]), candidates.signs[place] < 0)


@compiled
def _choose(
    objective: Objective,
    ledger: Ledger,
    target: int,
    candidates: Candidates,
    gains: Floats,
    others: Ints,
    signs: Ints,
    given: int,
    iterative: bool,
    enough: float,
) -> int:
    """Fill `others` and `signs`, after the `given` first ones, with the edits that gain most for their price.

    `gains` comes as zeros, one for each candidate. Returns the plan's length.
    """
    length = given
    while True:
        reached = influence(objective, target, others[:length], signs[:length])
        if length == len(others) or reached > enough:
            return length
        best, best_gain = NONE, _NOISE
        for place in range(len(gains)):
            sign = candidates.signs[place]
            if gains[place] == -inf or not (candidates.paid[place] or has_room(ledger, target, sign < 0)):
                continue
            if iterative or length == given:
                others[length], signs[length] = candidates.users[place], sign
                after = influence(objective, target, others[: length + 1], signs[: length + 1])
                gains[place] = (after - reached) / candidates.prices[place]
            if gains[place] > best_gain:
                best, best_gain = place, gains[place] + _NOISE
        if best == NONE:
            return length
        others[length], signs[length], gains[best] = candidates.users[best], candidates.signs[best], -inf
        if not candidates.paid[best]:
            spend(ledger, target, np.int64(others[length]), signs[length] < 0, np.int64(1))
        length += 1
