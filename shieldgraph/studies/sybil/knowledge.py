"""What the Sybils' owner knows of the detector (sections 4.2 to 4.5)."""

from dataclasses import dataclass, replace
from itertools import islice
from math import ceil

import numpy as np

from shieldgraph.arrays import Mask
from shieldgraph.attackers.linlbp import LinLBP
from shieldgraph.errors import Refusal
from shieldgraph.graph import Graph
from shieldgraph.studies.sybil.targets import breadth_first
from shieldgraph.studies.sybil.world import World


@dataclass(frozen=True)
class Knowledge:
    """Complete by default. The paper's case 1 sets `theta` or `weight`, 2 `training`, 3 `share`, and 4 all three."""

    theta: float | None = None
    weight: float | None = None
    training: int | None = None
    """The size of a substitute training set, half of it Sybils."""
    share: float = 1.0
    """τ: the share of the users outside the Sybil region whose friendships are known."""

    def __post_init__(self) -> None:
        if self.theta is not None and not 0 < self.theta <= 1:
            raise Refusal(f"--substitute-theta must be above 0 and at most 1, not {self.theta}.")
        if self.weight is not None and not 0 < self.weight <= 0.5:
            raise Refusal(f"--substitute-weight must be above 0 and at most 0.5, not {self.weight}.")
        if self.training is not None and self.training < 2:
            raise Refusal(f"--substitute-training must be at least 2, not {self.training}.")
        if not 0 < self.share <= 1:
            raise Refusal(f"--known-share must be above 0 and at most 1, not {self.share}.")

    def model(self, detector: LinLBP) -> LinLBP:
        return replace(detector, theta=self.theta or detector.theta, weight=self.weight or detector.weight)

    def crawl(self, world: World, random: np.random.Generator) -> tuple[Mask, Graph]:
        """The known users, and the friendships among them. Users keep their numbers."""
        if self.share == 1:
            return np.ones_like(world.sybils), world.graph
        known, others = world.sybils.copy(), ~world.sybils
        known[list(islice(breadth_first(world.graph, others, random), ceil(self.share * others.sum())))] = True
        pairs = np.stack(world.graph.pairs())
        return known, Graph.from_pairs(world.graph.user_count, *pairs[:, known[pairs].all(axis=0)])
