"""Linearised loopy belief propagation (Wang and Gong 2019, Eqs. 1 to 3), one value against the rest."""

from dataclasses import dataclass, replace

import numpy as np

from shieldgraph.arrays import Floats, Ints
from shieldgraph.attackers.kernel import Sources, System
from shieldgraph.attackers.protocol import Scorer
from shieldgraph.attackers.relay import Propagation, Relay, asked_part
from shieldgraph.attackers.spectrum import spectral_radius
from shieldgraph.attributes import Labels
from shieldgraph.graph import Graph

CLAMP = 0.5


@dataclass(frozen=True)
class LinLBP:
    """p = q + wAp, with q = +θ for public holders of the value and −θ for the other public users.

    Its score is p less `floor`, the p of a value that nobody holds: the order is that of p, and zero is no
    evidence. By default w is half the largest weight that converges. A fixed `weight` may diverge, so it
    selects the authors' variant, which clamps p to ±0.5 and stops after `rounds`.
    """

    weight: float | None = None
    theta: float = 0.5
    rounds: int = 10
    name: str = "linlbp"

    def relay(self, graph: Graph) -> Relay:
        weight = 0.5 / max(spectral_radius(graph), 1.0) if self.weight is None else self.weight
        return Relay(source=2 * self.theta, gain=weight)

    def prepare(self, graph: Graph, public: Labels) -> Scorer:
        if self.weight is None:
            return Propagation(graph, public, self.relay(graph), tolerance=1e-6)
        return _Clamped(self, graph, public, self.floor(graph, public))

    def floor(self, graph: Graph, public: Labels) -> Floats:
        return self.posterior(graph, -self.theta * public.labelled[:, None])[:, 0].copy()

    def posterior(self, graph: Graph, priors: Floats) -> Floats:
        """p for each column of q."""
        gains = np.full(graph.user_count, self.relay(graph).gain, np.float32)
        system = System(graph, gains, Sources.dense(priors))
        block = system.solve(1e-6) if self.weight is None else replace(system, limit=CLAMP).iterate(self.rounds)
        return block[:, : priors.shape[1]]


@dataclass(frozen=True)
class _Clamped:
    model: LinLBP
    graph: Graph
    public: Labels
    floor: Floats

    def __call__(self, values: Ints, users: Ints | None) -> Floats:
        priors = self.model.theta * (2 * Sources.of(self.public, values).block() - self.public.labelled[:, None])
        return asked_part(self.model.posterior(self.graph, priors) - self.floor[:, None], values, users)
