"""Why a user is out of reach, found by lifting the limits one after another."""

from dataclasses import replace
from typing import Any

from shieldgraph.defences.limits import Limits
from shieldgraph.defences.minimal import Minimal
from shieldgraph.defences.protocol import Brief


def obstacle(brief: Brief, user: int) -> dict[str, Any]:
    """`cause`, and the `budget` with which the user could then hide by acting alone, as the attackers confirmed."""
    limits = brief.limits
    ample = max(limits.budget, 64 + 4 * int(brief.scene.graph.degrees[user]))
    lifted = {
        "other_users": limits,
        "budget": replace(limits, budget=ample),
        "allowed_edits": Limits(ample, limits.max_loss),
        "max_loss": Limits(ample, max_loss=1.0),
    }
    for cause, looser in lifted.items():
        plans = Minimal().advise(replace(brief, limits=looser)).plans
        if not brief.scene.after(plans.edits).at_risk(brief.secrets)[user]:
            return {"cause": cause, "budget": len(plans)}
    return {"cause": "no_decoy", "budget": None}
