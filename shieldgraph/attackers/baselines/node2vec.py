"""node2vec (Grover and Leskovec 2016)."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers.baselines.skip_gram import SkipGram, any_friend
from shieldgraph.model import Graph, Ints


@dataclass(frozen=True)
class Node2Vec(SkipGram):
    """Skip-gram on walks that weigh a step back by 1/p, one to a mutual friend by 1, and any other by 1/q."""

    p: float = 1.0
    q: float = 2.0
    """Above 1, walks stay among mutual friends. With p = q = 1 this is DeepWalk."""

    def step(self, graph: Graph, previous: Ints, current: Ints, random: np.random.Generator) -> Ints:
        """By rejection, which needs no table for each pair of steps."""
        following, pending = np.empty_like(current), np.arange(len(current))
        while len(pending):
            following[pending] = drawn = any_friend(graph, current[pending], random)
            back, mutual = drawn == previous[pending], graph.are_friends(previous[pending], drawn)
            weights = np.select([back, mutual], [1 / self.p, 1], 1 / self.q)
            pending = pending[random.random(len(pending)) * max(1 / self.p, 1, 1 / self.q) >= weights]
        return following
