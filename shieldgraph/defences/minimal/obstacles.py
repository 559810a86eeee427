"""Why a user is out of reach, found by lifting the limits one after another."""

from dataclasses import dataclass, replace

from shieldgraph.defences.limits import Limits
from shieldgraph.defences.minimal import Minimal
from shieldgraph.defences.protocol import Request


@dataclass(frozen=True)
class Obstacle:
    cause: str
    budget: float | None
    """With which the user could then act alone: for `minimal` as the panel confirmed, and otherwise roughly."""


def find_obstacle(request: Request, user: int) -> Obstacle:
    limits = request.limits
    if not request.panel.at_risk(request.secrets)[user]:
        return Obstacle("not_the_panel", None)
    ample = max(limits.budget, 64 + 4 * int(request.graph.degrees[user]))
    lifted = {
        "other_users": limits,
        "budget": replace(limits, budget=ample),
        "allowed_edits": Limits(ample, limits.max_loss),
        "max_loss": Limits(ample, max_loss=1.0),
    }
    for cause, looser in lifted.items():
        plans = Minimal().advise(replace(request, limits=looser)).plans
        if not request.panel.edited(plans.edits).at_risk(request.secrets)[user]:
            return Obstacle(cause, len(plans))
    return Obstacle("no_decoy", None)
