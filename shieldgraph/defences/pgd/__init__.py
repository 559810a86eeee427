"""Wang and Gong's attack on LinLBP by projected gradient descent (2019, Eqs. 12 to 19)."""

from collections import defaultdict
from dataclasses import dataclass
from math import inf

import numpy as np

from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.pgd.posteriors import Posteriors
from shieldgraph.defences.pgd.projection import project
from shieldgraph.defences.pgd.shortlist import Search, Shortlist
from shieldgraph.defences.protocol import Advice, Defence, Request
from shieldgraph.model import Floats, Ints, Labels, Plans, among, offsets, pair_keys
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.progress import track

PAPERS_WEIGHT = 0.05


@dataclass(frozen=True)
class PGD(Defence):
    """Minimises the cost of the edits plus λ times the sum of the advised users' posteriors for their secrets.

    It plans against LinLBP alone, and keeps spending after a user is hidden.
    """

    multiplier: float = 1000.0
    """λ at the paper's weight. The gradient holds only λw, which is kept the same whatever LinLBP's own w is."""
    rate: float = 0.1
    """η."""
    inner_rounds: int = 4
    outer_rounds: int = 10
    cutoff: float | None = None
    """Round entries above this to 1; the paper's is 0.5. By default a row keeps as many as its entries add up to."""
    both_ends: bool = True
    """Whether K also holds for the users whom targets pick. Eqs. 16 to 19 project only the targets' own rows."""

    def __post_init__(self) -> None:
        if not (0 < self.multiplier < inf and 0 < self.rate < inf):
            raise Refusal(f"--lambda and --eta must be positive numbers, not {self.multiplier} and {self.rate}.")
        if self.cutoff is not None and not 0 <= self.cutoff < 1:
            raise Refusal(f"--cutoff must be at least 0 and below 1, not {self.cutoff}.")

    def advise(self, request: Request) -> Advice:
        graph, plans = request.graph, Plans.none()
        if not (len(request.advised) and request.limits.budget):
            return Advice(plans, request.secrets)
        posteriors = Posteriors.priors(request)
        evaded: list[int] = []
        for _ in track(range(self.outer_rounds), "Descending the gradient", self.outer_rounds):
            posteriors = posteriors.advanced(graph.edited(plans.edits))
            evaded.append(posteriors.evaded)
            if evaded[-3:] == [evaded[-1]] * 3:  # The FNR has stood still for two rounds.
                break
            plans = self._replan(request, posteriors, plans)
        return Advice(plans, request.secrets)

    def _replan(self, request: Request, posteriors: Posteriors, previous: Plans) -> Plans:
        """Step II. For K to hold at both ends, targets choose in turn among the users who still have room."""
        graph, limits, targets = request.graph, request.limits, posteriors.secrets.labelled
        ledger, starts, rows = Ledger.open(graph, limits), offsets(previous.lengths(graph.user_count)), {}
        own_edits, own_losses = ledger.edits_left.copy(), ledger.losses_left.copy()
        for columns, users in _by_secrets(posteriors.secrets).items():
            harms = self.multiplier * PAPERS_WEIGHT * posteriors.scores[list(columns)].sum(axis=0, dtype=np.float64)
            search = Search(graph, limits, ledger, own_losses, targets, harms, self.rate)
            for user in users:
                held = np.sort(previous.friends[starts[user] : starts[user + 1]])
                rows[user] = row = self._descend(user, search.shortlist(user, held), held, int(own_edits[user]))
                if self.both_ends:  # A target's edits are all in their own row, which has its own limit.
                    ledger.edits_left[row] -= 1
                    ledger.losses_left[row] -= among(row, graph.friends(user))
        lengths = [len(row) for row in rows.values()]
        wishes = Plans.from_steps(np.repeat(list(rows), lengths), np.concatenate(list(rows.values())))
        # A pair of targets stands only if both want it.
        _, pairs, wishers = np.unique(pair_keys(wishes.users, wishes.friends), return_inverse=True, return_counts=True)
        return wishes.where(~targets[wishes.friends] | (wishers[pairs] == 2))

    def _descend(self, user: int, shortlist: Shortlist, held: Ints, budget: int) -> Ints:
        """Eqs. 16 and 17 for one row, then its largest entries."""
        others, pulls = shortlist
        row: Floats = among(others, held).astype(np.float64)
        for _ in range(self.inner_rounds):
            row = project(row + pulls, budget)
        # Candidates that are about as good as each other share K thinly, so none need reach a cutoff.
        count = round(row.sum()) if self.cutoff is None else np.count_nonzero(row.round(9) > self.cutoff)
        return others[np.lexsort((tie_order(user, others), -pulls, -row.round(9)))[: min(count, budget)]]


def tie_order(user: int, others: Ints) -> Ints:
    """Each target's own. A clamped detector ties many users, and a few whom all targets picked would turn positive."""
    return (others.astype(np.uint64) + np.uint64(1)) * np.uint64((2 * user + 1) * 0x9E3779B97F4A7C15 % 2**64)


def _by_secrets(secrets: Labels) -> dict[tuple[int, ...], list[int]]:
    groups = defaultdict(list)
    for user in np.flatnonzero(secrets.labelled).tolist():
        groups[tuple(secrets.values[secrets.indptr[user] : secrets.indptr[user + 1]].tolist())].append(user)
    return groups
