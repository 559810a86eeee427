"""Whom the public values can say anything about."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from shieldgraph.arrays import Mask
from shieldgraph.attributes import Labels
from shieldgraph.graph import Graph


def reached(graph: Graph, public: Labels) -> Mask:
    """Who has a path to a public user. A trained model scores the others too, but from noise."""
    _, components = connected_components(graph.to_scipy(), directed=False)
    return np.isin(components, components[public.users])
