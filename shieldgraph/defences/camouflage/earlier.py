"""A plan is given once. New decoys each month would spend K again, and what the months share would be the truth."""

from typing import NamedTuple

import numpy as np

from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.protocol import Request
from shieldgraph.model import EarlierAdvice, Mask, Plans, holders, mask_of


class Start(NamedTuple):
    ledger: Ledger
    """Before any of `waiting`."""
    waiting: Plans
    """The steps that are still to take."""
    planned: Mask
    """Who has a plan already."""
    settled: Mask
    """Whose still stands."""


def carried_on(request: Request, same_method: bool) -> Start:
    """From the plans of earlier snapshots, and on a second try from those of the first that worked."""
    earlier, graph, standing = request.earlier if same_method else EarlierAdvice.none(), request.graph, request.standing
    ledger, kept = Ledger.open(graph, request.limits), standing.planned(graph.user_count)
    ledger.edits_left[:] -= standing.unfilled(graph)
    waiting = _waiting(earlier, request, ledger).for_users(holders(request.secrets) & ~kept)
    waiting = waiting.where(ledger.after(standing.plans.edits).admits(waiting.users, waiting.friends))
    planned = mask_of(earlier.steps.plans.users, graph.user_count)
    settled = planned & np.logical_not(earlier.worn)
    return Start(ledger, Plans.joined([standing.plans, waiting]), planned | kept, settled | kept)


def _waiting(earlier: EarlierAdvice, request: Request, ledger: Ledger) -> Plans:
    """Anyone on a list stands for its open places, so long as they can still be asked."""
    waiting, lists = earlier.waiting, earlier.lists
    from_lists = np.isin(waiting.users, lists.users) & ~request.graph.are_friends(waiting.users, waiting.friends)
    allowed = np.isfinite(ledger.prices(lists.requests.users, lists.friends))
    lists = lists.keeping(allowed & (ledger.edits_left[lists.friends] > 0))
    return Plans.joined([waiting.where(~from_lists), lists.requests.where(lists.within_need)])
