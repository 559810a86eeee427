"""What edits do to a graph as a whole."""

import numpy as np

from shieldgraph.model import Graph
from shieldgraph.report.breakdowns import FRIEND_FLOORS, friend_labels
from shieldgraph.report.facts import Shape
from shieldgraph.report.groups import MIN_USERS, Group, bins_of, merged_starts

_DRAWS = 200_000  # Within 0.3 points, at the same cost whatever the graph and its hubs.


def shapes(before: Graph, after: Graph) -> tuple[Shape, Shape]:
    histograms = [
        np.bincount(bins_of(graph.degrees, FRIEND_FLOORS), minlength=len(FRIEND_FLOORS)) for graph in (before, after)
    ]
    starts = merged_starts(*histograms)

    def shape(graph: Graph, histogram: np.ndarray) -> Shape:
        bands = zip(friend_labels(starts), np.add.reduceat(histogram, starts).tolist(), strict=True)
        groups = tuple(Group(label, graph.user_count, count) for label, count in bands)
        return Shape(graph.friendship_count, clustering(graph), groups)

    return shape(before, histograms[0]), shape(after, histograms[1])


def clustering(graph: Graph) -> float | None:
    """The chance that two friends of a user are friends, averaged over the users who have two."""
    candidates, random = np.flatnonzero(graph.degrees >= 2), np.random.default_rng(0)
    if len(candidates) < MIN_USERS:
        return None
    users = np.sort(random.choice(candidates, _DRAWS))
    degrees, starts = graph.degrees[users], graph.indptr[users]
    first = random.integers(degrees)
    second = (first + random.integers(1, degrees)) % degrees
    return float(graph.are_friends(graph.indices[starts + first], graph.indices[starts + second]).mean())
