"""Step I: LinLBP's posteriors for the values to hide, advanced one round at a time (Eq. 12)."""

from dataclasses import dataclass, replace

import numpy as np

from shieldgraph.attackers.baselines.beliefs import signs
from shieldgraph.attackers.propagation.linlbp import LinLBP
from shieldgraph.defences.protocol import Request
from shieldgraph.model import Floats, Graph, Ints, Labels


@dataclass(frozen=True, eq=False)
class Posteriors:
    model: LinLBP
    weight: float
    """That of the unedited graph, as the equations take w to be constant."""
    columns: list[tuple[Labels, int]]
    """Each value that someone wants hidden, with the public labels of its attribute."""
    secrets: Labels
    """The columns that each target wants hidden."""
    scores: Floats
    """By column and user."""

    @classmethod
    def priors(cls, request: Request) -> Posteriors:
        """p = q, for the LinLBP on the panel, or else the default one."""
        model = LinLBP.among(request.panel.attackers)
        columns: list[tuple[Labels, int]] = []
        holders: list[Ints] = []
        for name, secrets in request.secrets.items():
            columns += [(request.panel.view.public[name], value) for value in secrets.by_frequency]
            holders += [secrets.users[secrets.values == value] for value in secrets.by_frequency]
        numbers = np.repeat(np.arange(len(columns)), [len(users) for users in holders])
        wanted = Labels.from_pairs(request.graph.user_count, len(columns), np.concatenate(holders), numbers)
        return cls(model, model.rule(request.graph).gain, columns, wanted, _priors(model, columns))

    def advanced(self, graph: Graph) -> Posteriors:
        priors = _priors(self.model, self.columns)
        return replace(self, scores=self.model.advanced(graph, self.weight, priors.T, self.scores.T).T)

    @property
    def evaded(self) -> int:
        """How many secrets LinLBP now takes to be false."""
        return int(np.count_nonzero(self.scores[self.secrets.values, self.secrets.users] < 0))


def _priors(model: LinLBP, columns: list[tuple[Labels, int]]) -> Floats:
    return np.stack([(model.theta * signs(public, value)).astype(np.float32) for public, value in columns])
