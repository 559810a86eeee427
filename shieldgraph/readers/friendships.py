"""Ties as a file gives them, merged into friendships or follows."""

import numpy as np

from shieldgraph.model import Graph, Ints, distinct, ordered_keys, pair_ends, pair_keys
from shieldgraph.options import ReadOptions
from shieldgraph.readers.guessing.direction import are_follows
from shieldgraph.readers.remarks import Remarks
from shieldgraph.readers.ties import Ties
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.memory import require_memory


def friendships_of(
    ties: Ties, rows: Ints, user_count: int, options: ReadOptions, remarks: Remarks
) -> tuple[Graph, tuple[int, int, int]]:
    """The graph in which `ties.ids[i]` is user `rows[i]`, and the repeats, self loops and one-way ties dropped.

    This uses up `ties.ends`.
    """
    if options.mutual_only and options.directed:
        raise Refusal("--mutual-only makes friendships of follows, so it cannot be combined with --directed.")
    given = sum(len(sources) for sources, _ in ties.ends)
    require_memory(10 * given + 32 * user_count, f"Reading {ties.name}")
    keys = _keys(ties, rows, given)
    count, keys = len(keys), distinct(keys)
    backward = keys & 1 == 1
    keys >>= 1
    again = np.append(False, keys[1:] == keys[:-1])
    both_ways = int(np.count_nonzero(again))
    pairs = len(keys) - both_ways
    if are_follows(ties, pairs, both_ways, options, remarks):
        low, high = pair_ends(keys)
        out, back = ordered_keys(low, high), ordered_keys(high, low)
        follows = np.where(backward, back, out) if ties.ordered else np.append(out, back)
        return Graph.from_follows(user_count, follows), (count - len(keys), given - count, 0)
    if options.mutual_only and not ties.ordered:
        remarks.notes.append(f"{ties.name} is undirected, so --mutual-only drops nothing.")
    if options.mutual_only and ties.ordered:
        keys = keys[again]
    elif both_ways:
        keys = keys[~again]
    if not len(keys):
        raise Refusal(f"{ties.name} gives no tie in both directions, so --mutual-only leaves no friendships.")
    return Graph.from_keys(user_count, keys), (count - pairs, given - count, pairs - len(keys))


def _keys(ties: Ties, rows: Ints, given: int) -> Ints:
    """Twice the `pair_keys`, plus 1 for a tie from the higher user. Self loops are left out."""
    keys, count = np.empty(given, np.int64), 0
    while ties.ends:  # Each block is freed as its keys are made.
        sources, targets = (rows[end] for end in ties.ends.pop())
        block = pair_keys(sources, targets)
        block <<= 1
        block |= sources > targets
        block = block[sources != targets]
        keys[count : count + len(block)] = block
        count += len(block)
    if not count:
        raise Refusal(f"{ties.name} has no friendships{', only self loops' if given else ''}.")
    return keys[:count]
