"""The three ways to choose the Sybils who are to evade detection (section 5.1)."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from shieldgraph.attackers.propagation.kernel import one_round
from shieldgraph.model import Graph, Ints, Mask, sample
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.progress import track
from shieldgraph.studies.sybil.graphs import SybilGraph

_PIVOTS = 1024  # Closeness is measured to this many benign users, since a search from each would take hours.


def breadth_first(graph: Graph, within: Mask, random: np.random.Generator) -> Iterator[int]:
    """The users `within`, outwards from a random one; from another whenever a component runs out."""
    waiting = within.copy()
    for start in random.permutation(np.flatnonzero(within)):
        queue = deque([start] if waiting[start] else [])
        waiting[start] = False
        while queue:
            yield (user := queue.popleft())
            friends = graph.friends(user)
            queue.extend(friends[waiting[friends]])
            waiting[friends] = False


def crawl(network: SybilGraph, share: float, random: np.random.Generator) -> tuple[Mask, Graph]:
    """The Sybils and this share of the others, and the friendships among them. Users keep their numbers."""
    if share == 1:
        return np.ones_like(network.sybils), network.graph
    known, others = network.sybils.copy(), ~network.sybils
    known[list(islice(breadth_first(network.graph, others, random), int(np.ceil(share * others.sum()))))] = True
    pairs = np.stack(network.graph.pairs())
    return known, Graph.from_pairs(network.graph.user_count, *pairs[:, known[pairs].all(axis=0)])


def distance_sums(graph: Graph, pivots: Ints) -> Ints:
    """Each user's hops to all the pivots, by several searches at once. No path counts as more than any path."""
    count = graph.user_count
    sums = np.zeros(count, np.int64)
    for part in track(np.array_split(pivots, -(-len(pivots) // 16)), "Measuring closeness"):
        starts = np.zeros((count, len(part)), np.float32)
        starts[part, np.arange(len(part))] = 1
        reached, missing = starts, np.zeros(count, np.int64)
        for hops in range(count + 1):
            earlier, missing = missing, len(part) - np.einsum("ij->i", reached).astype(np.int64)
            if np.array_equal(earlier, missing):
                sums += missing * (count - hops)
                break
            sums += missing
            reached = one_round(graph, 1, starts, reached, limit=1)
    return sums


def _closest(network: SybilGraph, random: np.random.Generator) -> Iterator[int]:
    sybils = np.flatnonzero(network.sybils)
    sums = distance_sums(network.graph, np.flatnonzero(sample(network.benign, _PIVOTS, random)))
    return iter(sybils[np.argsort(sums[sybils], kind="stable")])


SELECTIONS: frozendict[str, Callable[[SybilGraph, np.random.Generator], Iterator[int]]] = frozendict(
    {
        "rand": lambda network, random: iter(random.permutation(np.flatnonzero(network.sybils))),
        "cc": lambda network, random: breadth_first(network.graph, network.sybils, random),
        "close": _closest,
    }
)


def choose_targets(
    network: SybilGraph, selection: str, count: int, eligible: Mask, random: np.random.Generator
) -> Mask:
    if count > (available := np.count_nonzero(eligible & network.sybils)):
        raise Refusal(f"--targets asks for {count:,} Sybils, but only {available:,} can be targets.")
    targets = np.zeros_like(eligible)
    targets[list(islice((user for user in SELECTIONS[selection](network, random) if eligible[user]), count))] = True
    return targets
