"""Ties as a file gives them, merged into friendships or follows."""

import numpy as np

from shieldgraph.model import Graph, Ints, distinct, ordered_keys, pair_ends, pair_keys
from shieldgraph.options import ReadOptions
from shieldgraph.readers.edges import Ties
from shieldgraph.readers.remarks import Remarks
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.memory import require_memory

_REAL_SHARE, _FEWEST_PAIRS = 0.05, 10
"""Of each kind, one-way and two-way. Fewer are the slips of a list that gives each friendship once, or twice."""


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
    if _are_follows(ties, pairs, both_ways, options, remarks):
        low, high = pair_ends(keys)
        out, back = ordered_keys(low, high), ordered_keys(high, low)
        follows = np.where(backward, back, out) if ties.directed else np.append(out, back)
        return Graph.from_follows(user_count, follows), (count - len(keys), given - count, 0)
    if options.mutual_only and not ties.directed:
        remarks.notes.append(f"{ties.name} is undirected, so --mutual-only drops nothing.")
    if options.mutual_only and ties.directed:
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


def _are_follows(ties: Ties, pairs: int, both_ways: int, options: ReadOptions, remarks: Remarks) -> bool:
    if options.directed is not None or options.mutual_only or not ties.directed:
        return bool(options.directed)
    rarer, found = min(both_ways, pairs - both_ways), f"{both_ways / pairs:.1%} of its pairs go both ways"
    if ties.declared or rarer >= max(_REAL_SHARE * pairs, _FEWEST_PAIRS):
        why = "it declares a direction" if ties.declared else found
        remarks.notes.append(f"{ties.name} is read as follows, since {why}; --undirected makes friendships of them.")
        return True
    if rarer >= _FEWEST_PAIRS:
        remarks.notes.append(f"{ties.name} is read as friendships, as {found}; --directed makes follows of them.")
    return False
