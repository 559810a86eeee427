"""What a changed graph is still good for, beside the one that it was made from."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import entropy, ks_2samp, rankdata

from shieldgraph.model import Floats, Graph, Ints, Labels, PublicView
from shieldgraph.model.locality import communities
from shieldgraph.report.shapes import clustering

_CENTRAL_SHARE, _FEWEST_CENTRAL = 0.01, 10
_DAMPING, _ROUNDS = 0.85, 50


@dataclass(frozen=True)
class Usefulness:
    """A figure is None where the graph leaves it undefined."""

    friendships: int
    mean_friends: float
    median_friends: float
    friendless: int
    degree_distance: float
    """Kolmogorov and Smirnov's, from the original degree distribution."""
    degree_correlation: float | None
    """Spearman's, with the original degrees."""
    clustering: float | None
    modularity: float | None
    """Of the original graph's communities."""
    communities_kept: float
    """How well those that are found in this graph agree with them. For the original, that is a second try."""
    central_kept: float
    """The share of the original's most central users who still are."""
    assortativity: dict[str, float | None]


def compared(original: PublicView, *changed: PublicView) -> list[Usefulness]:
    """The original's comes first."""
    groups = _communities(original.graph, 0)
    ranks, central = rankdata(original.graph.degrees), _central(original.graph)

    def of(view: PublicView) -> Usefulness:
        graph, own_ranks = view.graph, rankdata(view.graph.degrees)
        return Usefulness(
            graph.friendship_count,
            float(graph.degrees.mean()),
            float(np.median(graph.degrees)),
            int(np.count_nonzero(graph.degrees == 0)),
            float(ks_2samp(original.graph.degrees, graph.degrees, method="asymp").statistic),
            float(np.corrcoef(ranks, own_ranks)[0, 1]) if ranks.std() and own_ranks.std() else None,
            clustering(graph),
            modularity(graph, groups),
            agreement(groups[linked], _communities(graph, 1)[linked]) if (linked := graph.degrees > 0).any() else 0,
            float(np.isin(central, _central(graph)).mean()),
            {name: assortativity(graph, labels) for name, labels in view.public.items()},
        )

    return [of(view) for view in (original, *changed)]


def agreement(first: Ints, second: Ints) -> float:
    """Normalised mutual information."""
    one, other, both = (
        entropy(np.unique(each, return_counts=True)[1])
        for each in (first, second, first.astype(np.int64) << 32 | second)
    )
    return float(2 * (one + other - both) / (one + other)) if one + other else 1.0


def _communities(graph: Graph, seed: int) -> Ints:
    """The stored order follows the original's communities, and would lead any search back to them."""
    numbers = np.random.default_rng(seed).permutation(graph.user_count).astype(np.int32)
    return communities(graph.renumbered(numbers), 10 + graph.user_count // 5)[numbers]  # Or a dense graph would be one.


def modularity(graph: Graph, groups: Ints) -> float | None:
    found = _alike_and_by_chance(*(groups[ends] for ends in graph.pairs()))
    return found and found[0] - found[1]


def assortativity(graph: Graph, public: Labels) -> float | None:
    """Newman's (2003), over the friendships whose ends both show a value; of several, the first counts."""
    low, high = graph.pairs()
    shown, values = public.labelled[low] & public.labelled[high], public.first
    found = _alike_and_by_chance(values[low[shown]], values[high[shown]])
    return (found[0] - found[1]) / (1 - found[1]) if found and found[1] < 1 else None


def page_rank(graph: Graph) -> Floats:
    adjacency, degrees = graph.to_scipy(np.float32), np.maximum(graph.degrees, 1).astype(np.float32)
    ranks = np.ones(graph.user_count, np.float32)
    for _ in range(_ROUNDS):
        ranks = 1 + _DAMPING * (adjacency @ (ranks / degrees))
    return ranks / ranks.sum()


def _central(graph: Graph) -> Ints:
    return np.argsort(-page_rank(graph), kind="stable")[: max(int(_CENTRAL_SHARE * graph.user_count), _FEWEST_CENTRAL)]


def _alike_and_by_chance(first: Ints, second: Ints) -> tuple[float, float] | None:
    if not len(first):
        return None
    shares = np.bincount(np.append(first, second)) / (2 * len(first))
    return float((first == second).mean()), float(np.square(shares).sum())
