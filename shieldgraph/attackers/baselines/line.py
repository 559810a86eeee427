"""LINE (Tang et al. 2015)."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers.baselines.skip_gram import SkipGram
from shieldgraph.model import Floats, Graph


@dataclass(frozen=True)
class LINE(SkipGram):
    """First- and second-order vectors side by side.

    Both are skip-gram on single friendships, which a walk samples evenly once it has mixed. The second order
    gives each user a separate vector as a context, and the first does not.
    """

    dimensions: int = 32
    """Of each order."""
    window: int = 1

    def vectors(self, graph: Graph) -> Floats:
        return np.hstack([self.skip_gram(graph, tied=True), self.skip_gram(graph)])
