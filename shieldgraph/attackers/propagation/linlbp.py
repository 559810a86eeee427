"""Linearised loopy belief propagation (Wang and Gong 2019, Eqs. 1 to 3), one value against the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from shieldgraph.attackers.propagation.kernel import Sources, System, best_stride, one_round
from shieldgraph.attackers.propagation.messages import MessageRule, Propagating, Propagation, asked_part
from shieldgraph.attackers.propagation.spectral_radius import spectral_radius
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.model import Floats, Graph, Ints, Labels, PublicView

CLAMP = 0.5
_RADIUS = 0.5  # The default w, times the largest eigenvalue.
_STRIDE = best_stride(_RADIUS)


@dataclass(frozen=True)
class LinLBP(Propagating):
    """p = q + wAp, with q = +θ for public holders of the value and −θ for the other public users.

    Its score is p less `floor`, the p of a value that nobody holds: the order is that of p, and zero is no
    evidence. By default w is half the largest weight that converges. A fixed `weight` may diverge, so it
    selects the rule of the authors' code, p ← clamp(p + q + 2wAp) within ±0.5, for so many `rounds`.
    """

    weight: float | None = None
    theta: float = 0.5
    rounds: int = 10
    tolerance: float = 1e-6
    sweeps: int | None = None

    @staticmethod
    def among(attackers: Sequence[Attacker]) -> LinLBP:
        """The one with these attackers' settings, else the default one."""
        return cast(LinLBP, {attacker.name: attacker for attacker in attackers}.get(LinLBP().name, LinLBP()))

    @property
    def pools(self) -> bool:
        return self.weight is None

    def rough(self) -> LinLBP:
        return replace(self, sweeps=3)

    def rule(self, graph: Graph) -> MessageRule:
        weight = _RADIUS / max(spectral_radius(graph), 1.0) if self.weight is None else 2 * self.weight
        return MessageRule(source=2 * self.theta, gain=weight)

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        graph, public = view.graph, view.public[attribute]
        if self.weight is None:
            return Propagation(graph, public, self.rule(graph), None, self.tolerance, _STRIDE, sweeps=self.sweeps)
        return _Clamped(self, graph, public, self.floor(graph, public))

    def floor(self, graph: Graph, public: Labels) -> Floats:
        return self.posterior(graph, -self.theta * public.labelled[:, None])[:, 0].copy()

    def posterior(self, graph: Graph, priors: Floats) -> Floats:
        """p for each column of q."""
        gain, scores = self.rule(graph).gain, priors.astype(np.float32)
        if self.weight is None:
            system = System(graph, np.full(graph.user_count, gain, np.float32), Sources.dense(priors))
            return system.solve(self.tolerance, _STRIDE)[:, : priors.shape[1]]
        for _ in range(self.rounds):
            scores = self.advanced(graph, gain, priors, scores)
        return scores

    def advanced(self, graph: Graph, gain: float, priors: Floats, scores: Floats) -> Floats:
        """p after one more round."""
        if self.weight is None:
            return one_round(graph, gain, priors, scores, np.inf)
        return one_round(graph, gain, priors + scores, scores, CLAMP)


@dataclass(frozen=True)
class _Clamped:
    model: LinLBP
    graph: Graph
    public: Labels
    floor: Floats

    def __call__(self, values: Ints, users: Ints | None) -> Floats:
        priors = self.model.theta * (
            2 * Sources.from_labels(self.public, values).block() - self.public.labelled[:, None]
        )
        return asked_part(self.model.posterior(self.graph, priors) - self.floor[:, None], values, users)
