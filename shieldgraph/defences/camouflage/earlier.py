"""A plan is given once. New decoys each month would spend K again, and what the months share would be the truth."""

import numpy as np

from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.protocol import Request
from shieldgraph.model import Mask, Plans, holders, mask_of

_FEWEST_NEW, _SHARE_NEW = 3, 0.2


def carried_on(request: Request, ledger: Ledger, same_method: bool) -> tuple[Plans, Mask, Mask]:
    """The steps that are still to take; who has a plan already; and whose is not worn away by new friends.

    Wear goes by their number alone: if it went by their values, to get more steps would be a sign.
    """
    earlier, degrees = request.earlier, request.graph.degrees
    if not same_method or earlier.new_friends is None:
        return Plans.none(), np.zeros(len(degrees), bool), np.zeros(len(degrees), bool)
    waiting, planned = earlier.waiting.of(holders(request.secrets)), mask_of(earlier.steps.plans.users, len(degrees))
    worn = earlier.new_friends >= np.maximum(_FEWEST_NEW, _SHARE_NEW * degrees)
    return waiting.where(ledger.admits(waiting.users, waiting.friends)), planned, planned & ~worn
