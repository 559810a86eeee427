"""The cheapest edits that hide each user from the whole panel, whether or not anyone else follows theirs."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.minimal.messages import World
from shieldgraph.defences.minimal.rounds import replan
from shieldgraph.defences.protocol import Advice, Brief, holders
from shieldgraph.plans import Plans


@dataclass(frozen=True)
class Minimal:
    """Plan, run the attackers on the edited graph, and repair the plans that failed, until none does."""

    repairs: int = 6
    """How often a user's plan may fail before it is withdrawn."""
    name: str = "minimal"

    def advise(self, brief: Brief) -> Advice:
        scene, secrets = brief.scene, brief.secrets
        ledger, alone = Ledger.open(scene.graph, brief.limits), World.of(scene, scene.before)
        hiding = holders(tuple(attribute.private for attribute in scene.attributes))
        plans, seen = Plans.none(), scene.before
        failures = np.zeros(scene.graph.user_count, np.int8)
        waiting = seen.at_risk(secrets)
        while waiting.any():
            worlds = (alone,) if seen is scene.before else (alone, World.of(scene, seen))
            plans = plans.of(failures <= self.repairs)
            hopeful = waiting & (failures <= self.repairs)
            plans = replan(scene, worlds, ledger, plans, secrets, hiding & ~holders(secrets), hopeful, failures)
            del worlds, seen  # The next observation is as large.
            seen = scene.after(plans.edits)
            planned = plans.lengths(len(failures)) > 0
            lost = waiting & ~planned
            failures[lost] = self.repairs + 1
            if brief.newly_exposed:
                secrets = tuple(old | new for old, new in zip(secrets, brief.newly_exposed(seen), strict=True))
            waiting = seen.at_risk(secrets) & (planned | (failures <= self.repairs))
            failures[waiting] += 1
        return Advice(plans, secrets)
