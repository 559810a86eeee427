"""The three ways to choose the Sybils who are to evade detection (section 5.1)."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from shieldgraph.arrays import Ints, Mask
from shieldgraph.attackers.kernel import Sources, System
from shieldgraph.attackers.lanes import LANES, zero_block
from shieldgraph.errors import Refusal
from shieldgraph.graph import Graph
from shieldgraph.progress import track
from shieldgraph.studies.evasion import sample
from shieldgraph.studies.sybil.world import World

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


def distance_sums(graph: Graph, pivots: Ints) -> Ints:
    """Each user's hops to all the pivots, by `LANES` searches at once. No path counts as more than any path."""
    count = graph.user_count
    sums, gains = np.zeros(count, np.int64), np.ones(count, np.float32)
    for part in track(np.array_split(pivots, -(-len(pivots) // LANES)), "Measuring closeness"):
        starts = zero_block(count)
        starts[part, np.arange(len(part))] = 1
        flood = System(graph, gains, Sources.dense(starts), limit=1)
        reached, missing = starts, np.zeros(count, np.int64)
        for hops in range(count + 1):
            earlier, missing = missing, len(part) - np.einsum("ij->i", reached).astype(np.int64)
            if np.array_equal(earlier, missing):
                sums += missing * (count - hops)
                break
            sums += missing
            reached = flood.iterate(1, reached)
    return sums


def _at_random(world: World, random: np.random.Generator) -> Iterator[int]:
    return iter(random.permutation(np.flatnonzero(world.sybils)))


def _connected(world: World, random: np.random.Generator) -> Iterator[int]:
    return breadth_first(world.graph, world.sybils, random)


def _closest(world: World, random: np.random.Generator) -> Iterator[int]:
    sybils = np.flatnonzero(world.sybils)
    sums = distance_sums(world.graph, np.flatnonzero(sample(world.benign, _PIVOTS, random)))
    return iter(sybils[np.argsort(sums[sybils], kind="stable")])


SELECTIONS: dict[str, Callable[[World, np.random.Generator], Iterator[int]]] = {
    "rand": _at_random,
    "cc": _connected,
    "close": _closest,
}


def choose_targets(world: World, selection: str, count: int, eligible: Mask, random: np.random.Generator) -> Mask:
    if count > (available := np.count_nonzero(eligible & world.sybils)):
        raise Refusal(f"--targets asks for {count:,} Sybils, but only {available:,} can be targets.")
    targets = np.zeros_like(eligible)
    targets[list(islice((user for user in SELECTIONS[selection](world, random) if eligible[user]), count))] = True
    return targets
