"""The cheapest edits that hide each user from the whole panel, whether or not anyone else follows theirs."""

from dataclasses import dataclass, replace

import numpy as np

from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.minimal.messages import PanelState
from shieldgraph.defences.minimal.rounds import replan
from shieldgraph.defences.protocol import Advice, Defence, Request
from shieldgraph.model import Plans


@dataclass(frozen=True)
class Minimal(Defence):
    """Plan, run the attackers on the edited graph, and repair the plans that failed, until none does."""

    repairs: int = 6
    """How often a user's plan may fail before it is withdrawn."""

    def advise(self, request: Request) -> Advice:
        panel, secrets = request.panel, request.secrets
        ledger, alone = Ledger.open(panel.graph, request.limits), PanelState.of(panel, secrets)
        plans, seen = Plans.none(), panel
        failures = np.zeros(panel.graph.user_count, np.int8)
        waiting = seen.at_risk(secrets)
        while waiting.any():
            states = (alone,) if seen is panel else (alone, PanelState.of(seen, secrets))
            plans = plans.of(failures <= self.repairs)
            hopeful = waiting & (failures <= self.repairs)
            plans = replan(replace(request, secrets=secrets), states, ledger, plans, hopeful, failures)
            del states, seen  # The next rankings are as large.
            seen = panel.edited(plans.edits)
            planned = plans.lengths(len(failures)) > 0
            lost = waiting & ~planned
            failures[lost] = self.repairs + 1
            secrets = request.widened(secrets, plans.edits)
            waiting = seen.at_risk(secrets) & (planned | (failures <= self.repairs))
            failures[waiting] += 1
        return Advice(plans, secrets)
