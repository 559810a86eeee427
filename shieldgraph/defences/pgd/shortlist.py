"""The few entries of a target's row that can survive the projection, found without writing the row out."""

from typing import NamedTuple

import numpy as np

from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.limits import Limits
from shieldgraph.defences.nearby import allows_strangers, nearby
from shieldgraph.defences.pgd.projection import level
from shieldgraph.model import Floats, Graph, Ints, Mask, among, distinct

_FIRST_LOOK = 256


class Shortlist(NamedTuple):
    others: Ints
    pulls: Floats
    """How far a gradient step moves each entry: −η times Eq. 18."""


class Search:
    """Serves, one after another, the targets who hide the same values and so want the same new friends.

    An entry that starts at 0 stays there unless its pull is above the projection's level, and further entries
    only raise that level. So strangers are read in the order of the most that their pull could be, until that
    is below the level of those read so far. The result is that of the whole row.
    """

    def __init__(
        self, graph: Graph, limits: Limits, ledger: Ledger, own_losses: Ints, targets: Mask, harms: Floats, rate: float
    ) -> None:
        """`harms` is what being friends with each user adds to the objective. `ledger` is read as it is spent."""
        self._graph, self._limits, self._ledger, self._harms, self._rate = graph, limits, ledger, harms, rate
        self._own_losses = own_losses  # The most removals in each row.
        self._shares = np.where(targets, 0.5, 1.0)  # Two targets each count half of their pair's cost.
        cheapest = ledger.add_cost * ledger.user_factors.astype(np.float64) * min(ledger.spread, 1)
        self._hopes = -rate * (self._shares * cheapest + harms)
        hopeful = np.flatnonzero((self._hopes > 0) & ledger.suggestible & allows_strangers(limits))
        self._queue = hopeful[np.argsort(-self._hopes[hopeful])]
        self._look = _FIRST_LOOK

    def shortlist(self, user: int, held: Ints) -> Shortlist:
        """`held` are the sorted entries that start at 1."""
        ledger = self._ledger
        listed = ledger.listed_friends[ledger.listed_indptr[user] : ledger.listed_indptr[user + 1]]
        known = [held, listed, nearby(self._graph, self._limits, user)]
        while True:
            strangers, unread = self._strangers()
            others, pulls = self._allowed(user, distinct(np.concatenate([*known, strangers])))
            bar = level(pulls, self._limits.budget)
            if unread <= bar:
                break
            self._look *= 2
        self._look = max(_FIRST_LOOK, 2 * int(np.count_nonzero(self._hopes[strangers] > bar)))
        alive = (pulls > bar) | among(others, held)
        return Shortlist(others[alive], pulls[alive])

    def _strangers(self) -> tuple[Ints, float]:
        """The head of the queue, and the best hope behind it. Users with no edits left leave the queue for good."""
        head = self._queue[: self._look]
        free = head[self._ledger.edits_left[head] > 0]
        self._queue = self._queue[len(head) - len(free) :]
        self._queue[: len(free)] = free
        return free, self._hopes[self._queue[len(free)]] if len(free) < len(self._queue) else 0.0

    def _allowed(self, user: int, others: Ints) -> Shortlist:
        ledger, removal = self._ledger, among(others, self._graph.friends(user))
        costs = self._shares[others] * ledger.prices(np.full(len(others), user), others)
        # The slope of |a − b| is 1 − 2a all through [0, 1]. Eq. 18's sign(b − a) is 0 where additions start.
        pulls = -self._rate * (costs + np.where(removal, -1, 1) * self._harms[others])
        allowed = np.isfinite(costs) & (ledger.edits_left[others] > 0) & ~(removal & (ledger.losses_left[others] <= 0))
        removals = np.flatnonzero(allowed & removal)
        allowed[removals[np.argsort(-pulls[removals], kind="stable")[self._own_losses[user] :]]] = False
        return Shortlist(others[allowed], pulls[allowed])
