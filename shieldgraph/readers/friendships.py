"""Ties as a file gives them, merged into mutual friendships."""

import numpy as np

from shieldgraph.model import Graph, Ints, distinct, pair_keys
from shieldgraph.readers.edges import Ties
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.memory import require_memory


def friendships_of(ties: Ties, rows: Ints, user_count: int, mutual_only: bool) -> tuple[Graph, tuple[int, int, int]]:
    """The graph in which `ties.ids[i]` is user `rows[i]`, and the repeats, self loops and one-way ties dropped.

    This uses up `ties.ends`.
    """
    given = sum(len(sources) for sources, _ in ties.ends)
    require_memory(10 * given + 32 * user_count, f"Reading {ties.name}")
    keys: Ints = np.empty(given, np.int64)
    count = 0
    while ties.ends:  # Each block is freed as its keys are made.
        sources, targets = (rows[end] for end in ties.ends.pop())
        block = pair_keys(sources, targets)
        if mutual_only:
            block = block << 1 | (sources > targets)
        block = block[sources != targets]
        keys[count : count + len(block)] = block
        count += len(block)
    if not count:
        raise Refusal(f"{ties.name} has no friendships{', only self loops' if given else ''}.")
    keys = distinct(keys[:count])
    pairs = len(keys)
    if mutual_only:
        keys >>= 1
        keys = keys[1:][keys[1:] == keys[:-1]]
        pairs -= len(keys)
        if not len(keys):
            raise Refusal(f"{ties.name} gives no tie in both directions, so --mutual-only leaves no friendships.")
    return Graph.from_keys(user_count, keys), (count - pairs, given - count, pairs - len(keys))
