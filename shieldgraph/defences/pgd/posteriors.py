"""Step I: LinLBP's posteriors for the values to hide, advanced one round at a time (Eq. 12)."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from shieldgraph.arrays import Floats, Ints
from shieldgraph.attackers.beliefs import signs
from shieldgraph.attackers.kernel import Sources, System
from shieldgraph.attackers.lanes import LANES
from shieldgraph.attackers.linlbp import CLAMP, LinLBP
from shieldgraph.attributes import Labels
from shieldgraph.defences.protocol import Brief
from shieldgraph.graph import Graph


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
    def priors(cls, brief: Brief) -> Posteriors:
        """p = q, for the LinLBP on the scene's panel, or else the default one."""
        scene = brief.scene
        model = next((attacker for attacker in scene.panel if isinstance(attacker, LinLBP)), LinLBP())
        columns: list[tuple[Labels, int]] = []
        holders: list[Ints] = []
        for attribute, secrets in zip(scene.attributes, brief.secrets, strict=True):
            columns += [(attribute.public, value) for value in secrets.by_frequency]
            holders += [secrets.users[secrets.values == value] for value in secrets.by_frequency]
        numbers = np.repeat(np.arange(len(columns)), [len(users) for users in holders])
        wanted = Labels.from_pairs(scene.graph.user_count, len(columns), np.concatenate(holders), numbers)
        return cls(model, model.relay(scene.graph).gain, columns, wanted, _priors(model, columns))

    def advanced(self, graph: Graph) -> Posteriors:
        gains, scores = np.full(graph.user_count, self.weight, np.float32), np.empty_like(self.scores)
        limit = np.inf if self.model.weight is None else CLAMP
        for at in range(0, len(scores), LANES):
            part = slice(at, at + LANES)
            system = System(graph, gains, Sources.dense(_priors(self.model, self.columns[part]).T), limit=limit)
            scores[part] = system.iterate(1, Sources.dense(self.scores[part].T).block()).T[: len(scores) - at]
        return replace(self, scores=scores)

    @property
    def evaded(self) -> int:
        """How many secrets LinLBP now takes to be false."""
        return int(np.count_nonzero(self.scores[self.secrets.values, self.secrets.users] < 0))


def _priors(model: LinLBP, columns: list[tuple[Labels, int]]) -> Floats:
    return np.stack([(model.theta * signs(public, value)).astype(np.float32) for public, value in columns])
