"""The search for groups, from the first grouping to the last free seat."""

import numpy as np

from shieldgraph.defences.blend.annealing import sweep
from shieldgraph.defences.blend.costs import Weights
from shieldgraph.defences.blend.group_values import GroupValues, review
from shieldgraph.defences.blend.grouping import Grouping
from shieldgraph.defences.blend.prices import Prices
from shieldgraph.defences.blend.schedule import closing, cooling, sweep_count
from shieldgraph.defences.blend.settle import friendships, settle
from shieldgraph.defences.chance import keyed_random
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.protocol import Request
from shieldgraph.model import NONE, Ints, Mask, Plans, Secrets, holders
from shieldgraph.runtime.progress import track

_REPAIRS = 25


class Search:
    """Works on one grouping in place, so that a late arrival disturbs few of the groups."""

    def __init__(self, request: Request, group_size: int | None) -> None:
        self.budget, self._group_size = request.limits.budget, group_size
        self._ledger, self._random = Ledger.open(request.graph, request.limits), keyed_random(request)
        self._grouping = Grouping.open(self._ledger, self._random)
        self._prices = Prices.from_ledger(self._ledger, request.limits, holders(request.secrets, request.private))
        self._most_friends = int(request.graph.degrees.max(initial=0))
        self._private, self._ceilings = request.private, [*request.ceilings.values()]
        self.take_on(request.secrets)

    def take_on(self, secrets: Secrets) -> None:
        # A guessed value may be wrong, so it is cover only for other guesses.
        known = [each.for_users(self._private.get(name, each).labelled) for name, each in secrets.items()]
        guessed = [each.for_users(~own.labelled) for each, own in zip(secrets.values(), known, strict=True)]
        self._held = GroupValues.from_secrets([*known, *filter(None, guessed)], self._group_size, self._ceilings)
        self._advised = np.flatnonzero(holders(secrets))
        self._secret_count = max(1, sum(np.count_nonzero(labels.labelled) for labels in secrets.values()))
        self._named_blindly = sum(labels.counts.max(initial=0) for labels in secrets.values())

    @property
    def left_out(self) -> Ints:
        return self._advised[~self._review()[0]]

    @property
    def budget_binds(self) -> bool:
        """Whether anyone could need more edits than the budget allows."""
        return self.budget < min(len(self._grouping.users), self._most_friends * self._held.largest)

    def anneal(self) -> None:
        """Form groups under soft limits, then harden the limits around whoever is still overdrawn."""
        users, advised = self._grouping.users, self._advised
        owners, places = friendships(self._ledger, advised)
        movers, affected = np.append(advised, owners), np.append(advised, self._ledger.indices[places])
        watched, sweeps = np.unique(affected), sweep_count(len(advised), bool(self._ceilings))
        for done in track(range(sweeps), "Forming groups", sweeps):
            weights = cooling(done / (sweeps - 1), self._review()[1], self._scale)
            self._sweep(advised, advised, weights)
            # Room at a hub is contested: its price rises until someone gives way, and falls when nobody wants it.
            change = np.where(self._overdrawn(watched), 1.2, 0.9) ** (100 / sweeps)
            users["pressure"][watched] = np.clip(users["pressure"][watched] * change, 1, 1000)
        for _ in range(_REPAIRS):
            involved = np.unique(movers[self._overdrawn(affected)])
            if not len(involved):
                break
            weights = weights._replace(overdraft=1.4 * weights.overdraft)
            self._sweep(involved.repeat(4), advised, weights)
        users["pressure"] = 1

    def seat(self, tries: int, given_up: Ints | None = None) -> None:
        """Find those left out a place if there is room, in a group or with one another."""
        for _ in range(tries):
            left_out = self.left_out
            movers = left_out if given_up is None else np.setdiff1d(left_out, given_up)
            if not len(movers):
                return
            hosts = np.append(self._advised, self._random.choice(left_out, len(self._advised) // 2))
            self._sweep(movers, hosts, closing(self._scale))

    def raise_budget(self, budget: int) -> None:
        self._grouping.users["edits_left"] += budget - self.budget
        self.budget = budget

    def result(self) -> tuple[Plans, Ints]:
        """The plans, and each user's group."""
        members, groups = self._advised[self._review()[0]], np.full(len(self._grouping.users), NONE, np.int32)
        groups[members] = self._grouping.users["group"][members]
        return settle(self._ledger, groups, self._grouping.cut, self._random)

    @property
    def _scale(self) -> float:
        return float(max(10, min(self.budget, 2 * self._most_friends)))

    def _sweep(self, movers: Ints, hosts: Ints, weights: Weights) -> None:
        movers = self._random.permutation(movers.astype(np.int64))
        sweep(self._grouping, self._held, self._prices, weights, movers, hosts, self.budget)

    def _review(self) -> tuple[Mask, float]:
        """Which advised users are covered, and the attacker's lead over the baseline."""
        covered = np.empty(len(self._advised), bool)
        named = review(self._grouping.users, self._held, self._advised, covered)
        return covered, (named - self._named_blindly) / self._secret_count

    def _overdrawn(self, users: Ints) -> Mask:
        return (self._grouping.users["edits_left"][users] < 0) | (self._grouping.users["losses_left"][users] < 0)
