"""A graph under the eyes of the panel, as it is and as it would be after some edits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from shieldgraph.arrays import Mask
from shieldgraph.attackers import PANEL
from shieldgraph.attackers.protocol import Attacker
from shieldgraph.attackers.ranking import DEPTH, Ranking, rank
from shieldgraph.attributes import Attribute, Labels
from shieldgraph.graph import Edits, Graph
from shieldgraph.workers import Threads, Workers


@dataclass(frozen=True, eq=False)
class Observation:
    """The result of really running the panel on a graph."""

    graph: Graph
    rankings: tuple[Ranking, ...]
    """One for each attribute, over all users."""

    def concealed(self, attribute: int, truth: Labels) -> Mask:
        """For each user, whether they are in `truth` and hidden from the whole panel."""
        users = np.flatnonzero(truth.labelled)
        concealed = np.zeros(truth.user_count, bool)
        concealed[users] = self.rankings[attribute].of(users).concealed(truth)
        return concealed

    def at_risk(self, truths: Sequence[Labels]) -> Mask:
        """For each user, whether any of their values, given by attribute, is not hidden."""
        return np.logical_or.reduce([truth.labelled & ~self.concealed(at, truth) for at, truth in enumerate(truths)])


@dataclass(frozen=True, eq=False)
class Scene:
    graph: Graph
    attributes: tuple[Attribute, ...]
    panel: tuple[Attacker, ...] = PANEL
    workers: Workers = field(default_factory=Threads)
    _latest: dict[bytes, Observation] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def before(self) -> Observation:
        return self._observe(self.graph)

    def after(self, edits: Edits) -> Observation:
        """The latest answer is kept, since a method's last check and the residual ask the same question."""
        if not len(edits):
            return self.before
        key = edits.keys.tobytes()
        if key not in self._latest:
            self._latest.clear()
            self._latest[key] = self._observe(self.graph.edited(edits))
        return self._latest[key]

    def _observe(self, graph: Graph) -> Observation:
        depth = min(DEPTH, max(len(attribute.values) for attribute in self.attributes))
        return Observation(
            graph,
            tuple(rank(self.panel, graph, each.public, depth=depth, workers=self.workers) for each in self.attributes),
        )
