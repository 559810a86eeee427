"""The cheapest edits that hide each user from the whole panel, whether or not anyone else follows theirs."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.arrays import Mask
from shieldgraph.attackers.scene import Observation
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.minimal.messages import World
from shieldgraph.defences.minimal.rounds import replan
from shieldgraph.defences.protocol import Advice, Brief, Secrets, holders
from shieldgraph.plans import Plans


@dataclass(frozen=True)
class Minimal:
    """Plan, run the attackers on the edited graph, and repair the plans that failed, until none does."""

    margin: float = 0.03
    """The share by which a decoy is planned to lead, since the planner's messages are estimates."""
    repairs: int = 6
    """How often a user's plan may fail before it is withdrawn."""
    name: str = "minimal"

    def advise(self, brief: Brief) -> Advice:
        scene, secrets = brief.scene, brief.secrets
        ledger, alone = Ledger.open(scene.graph, brief.limits), World.of(scene, scene.before)
        hiding = holders(tuple(attribute.private for attribute in scene.attributes))
        safe = tuple(
            attribute.private.of(ranking.concealed(attribute.private))
            for attribute, ranking in zip(scene.attributes, scene.before.rankings, strict=True)
        )
        plans, seen = Plans.none(), scene.before
        failures = np.zeros(scene.graph.user_count, np.int8)
        waiting = _at_risk(seen, secrets)
        while waiting.any():
            margins = np.column_stack([np.full(len(failures), self.margin), self.margin * (1 + 2 * failures)])
            kept = tuple(told | guarded for told, guarded in zip(secrets, safe, strict=True))
            worlds = (alone,) if seen is scene.before else (alone, World.of(scene, seen))
            plans = plans.of(failures <= self.repairs)
            hopeful = waiting & (failures <= self.repairs)
            plans = replan(scene, worlds, ledger, plans, kept, hiding & ~holders(secrets), hopeful, margins)
            del worlds, seen  # The next observation is as large.
            seen = scene.after(plans.edits)
            planned = plans.lengths(len(failures)) > 0
            lost = waiting & ~planned
            failures[lost] = self.repairs + 1
            if brief.newly_exposed:
                secrets = tuple(old | new for old, new in zip(secrets, brief.newly_exposed(seen), strict=True))
            waiting = _at_risk(seen, secrets) & (planned | (failures <= self.repairs))
            failures[waiting] += 1
        return Advice(plans, secrets)


def _at_risk(seen: Observation, secrets: Secrets) -> Mask:
    at_risk = np.zeros(seen.graph.user_count, bool)
    for ranking, truth in zip(seen.rankings, secrets, strict=True):
        users = np.flatnonzero(truth.labelled)
        at_risk[users] |= ~ranking.of(users).concealed(truth)
    return at_risk
