"""Why a user is out of reach, found by lifting the limits one after another."""

from dataclasses import replace

from shieldgraph.defences.limits import Limits
from shieldgraph.defences.protocol import Defence, Obstacle, Request

_TEXTS = frozendict(
    {
        "other_users": "Alone, {} edits would fool the panel; the run had no room for them beside other plans.",
        "budget": "The budget is too small for this much evidence; a budget of {} would fool the panel.",
        "allowed_edits": "The edits that would fool the panel are ruled out; if any were allowed, {} would do.",
        "max_loss": "To fool the panel would take more friends than the run lets anyone lose, and a budget of {}.",
    }
)


def find_obstacle(method: Defence, request: Request, user: int) -> Obstacle:
    limits = request.limits
    if not request.panel.at_risk(request.secrets)[user]:
        return Obstacle(
            "not_the_panel",
            None,
            "The panel already guesses wrong, so there is no plan; the default method may have one.",
        )
    ample = max(limits.budget, 64 + 4 * int(request.graph.degrees[user]))
    lifted = {
        "other_users": limits,
        "budget": replace(limits, budget=ample),
        "allowed_edits": Limits(ample, limits.max_loss),
        "max_loss": Limits(ample, max_loss=1.0),
    }
    for cause, looser in lifted.items():
        plans = method.advise(replace(request, limits=looser)).plans
        if not request.panel.edited(plans.edits).at_risk(request.secrets)[user]:
            return Obstacle(cause, len(plans), _TEXTS[cause].format(len(plans)))
    return Obstacle("no_decoy", None, "No budget would do: too few public users hold any other value.")
