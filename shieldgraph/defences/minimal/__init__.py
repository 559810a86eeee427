"""The cheapest edits that hide each user from the whole panel, whether or not anyone else follows theirs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.minimal.aims import aims
from shieldgraph.defences.minimal.messages import PanelState
from shieldgraph.defences.minimal.obstacles import find_obstacle
from shieldgraph.defences.minimal.rounds import replan
from shieldgraph.defences.protocol import Advice, Defence, Obstacle, Request
from shieldgraph.model import Plans, Secrets, holders


@dataclass(frozen=True)
class Minimal(Defence):
    """Plan, run the attackers on the edited graph, and repair the plans that failed, until none does."""

    repairs: int = 6
    """How often a user's plan may fail before it is withdrawn."""
    discreet: bool = True
    """Whether to pass over users who show no value: picking them for what they send would tell the reader theirs."""

    def advise(self, request: Request) -> Advice:
        panel, secrets = request.panel, request.secrets
        ledger, alone = Ledger.open(panel.graph, request.limits), PanelState.from_attack(panel, secrets)
        plans, seen = Plans.none(), panel
        failures, retreats = np.zeros((2, panel.graph.user_count), np.int16)
        waiting = seen.at_risk(secrets)
        while waiting.any():
            states = (alone,) if seen is panel else (alone, PanelState.from_attack(seen, secrets))
            plans = plans.for_users(failures <= self.repairs)
            waiting &= failures <= self.repairs
            while waiting.any():
                narrowed = _narrowed(request, secrets, aims(panel, secrets, retreats))
                plans = replan(narrowed, states, ledger, plans, waiting, failures, self.discreet)
                lost = waiting & (plans.lengths(len(failures)) == 0)
                retreats[lost] += 1
                waiting = lost & holders(aims(panel, secrets, retreats))
            del states, seen  # The next rankings are as large.
            seen = panel.edited(plans.edits)
            secrets = request.widened(secrets, plans.edits)
            waiting = seen.at_risk(aims(panel, secrets, retreats))
            waiting &= (plans.lengths(len(failures)) > 0) | (failures <= self.repairs)
            failures[waiting] += 1
        return Advice(plans, secrets)

    def obstacle(self, request: Request, user: int, notes: Mapping[str, float]) -> Obstacle:
        return find_obstacle(self, request, user)


def _narrowed(request: Request, secrets: Secrets, aimed_at: Secrets) -> Request:
    """A secret that is given up need not be guarded either."""
    private = {
        name: each.for_users(aimed_at[name].labelled | ~secrets[name].labelled)
        for name, each in request.private.items()
    }
    return replace(request, secrets=aimed_at, private=private)
