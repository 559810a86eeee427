"""A plan is given once. New decoys each month would spend K again, and what the months share would be the truth."""

import numpy as np

from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.protocol import Request
from shieldgraph.model import EarlierAdvice, Mask, Plans, holders, mask_of


def carried_on(request: Request, ledger: Ledger, same_method: bool) -> tuple[Plans, Mask, Mask]:
    """The steps that are still to take; who has a plan already; and whose still stands."""
    earlier, count = request.earlier if same_method else EarlierAdvice.none(), request.graph.user_count
    waiting, planned = earlier.waiting.for_users(holders(request.secrets)), mask_of(earlier.steps.plans.users, count)
    return waiting.where(ledger.admits(waiting.users, waiting.friends)), planned, planned & np.logical_not(earlier.worn)
