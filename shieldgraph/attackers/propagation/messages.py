"""The form that all the panel's attackers share, and that the planner turns round."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shieldgraph.attackers.propagation.kernel import Sources, System
from shieldgraph.attackers.protocol import Attacker
from shieldgraph.model import Floats, Graph, Ints, Labels


class MessageRule(NamedTuple):
    """What a user with d friends and public values Y sends to each of them:

        message = source · Y / d^source_power + gain / d^gain_power · (the sum of the messages received)

    A hidden user's scores are, up to a positive factor, the sum of the messages that they receive.
    """

    source: float = 1.0
    source_power: float = 0.0
    gain: float = 0.0
    gain_power: float = 0.0
    public_gain: float = 1.0
    """A further factor on the gain of public users: 0 if they only ever send their own values."""

    def system(self, graph: Graph, public: Labels, values: Ints, weights: Floats | None = None) -> System:
        degrees = weighted_degrees(graph, weights)
        gains = np.float32(self.gain) / degrees**self.gain_power
        gains[public.users] *= self.public_gain
        return System(
            graph, gains, Sources.from_labels(public, values, self.source / degrees**self.source_power), weights
        )


class Propagating(Attacker):
    """An attacker that the planner can plan against."""

    zero_is_no_evidence = True

    @abstractmethod
    def rule(self, graph: Graph) -> MessageRule: ...


@dataclass(frozen=True)
class Propagation:
    """A scorer that runs a rule until it settles, or for at most so many simultaneous `rounds`."""

    graph: Graph
    public: Labels
    rule: MessageRule
    rounds: int | None = None
    tolerance: float = 1e-6
    stride: float = 1.0
    weights: Floats | None = None
    sweeps: int | None = None
    """For a rough answer: at most so many, in place."""

    def __call__(self, values: Ints, users: Ints | None) -> Floats:
        system = self.rule.system(self.graph, self.public, values, self.weights)
        if self.rounds is None:
            block = system.solve(self.tolerance, self.stride, self.sweeps)
        elif self.sweeps:
            # On the smooth part of the scores, which is all that moves for long, a sweep is 2s / (2 − s) rounds.
            block = system.solve(self.tolerance, 2 * self.rounds / (self.rounds + 2 * self.sweeps), self.sweeps)
        else:
            block = system.iterate(self.rounds, tolerance=self.tolerance)
        scores = asked_part(block, values, users)
        if self.rule.source_power:
            degrees = weighted_degrees(self.graph, self.weights)
            scores *= (degrees if users is None else degrees[users])[:, None] ** self.rule.source_power
        return scores


def asked_part(block: Floats, values: Ints, users: Ints | None) -> Floats:
    return (block if users is None else block[users])[:, : len(values)]


def weighted_degrees(graph: Graph, weights: Floats | None) -> Floats:
    """1 for a user with no friends, so that it can divide."""
    degrees = graph.degrees.astype(np.float32)
    if weights is not None:
        degrees[degrees > 0] = np.add.reduceat(weights, graph.indptr[:-1][degrees > 0])
    degrees[degrees == 0] = 1
    return degrees
