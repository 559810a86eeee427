"""A small covering problem: the cheapest edits whose gains make up every deficit.

Greedy choice and swaps lower the sum of the squared remaining deficits, which keeps the effort on the
attacker that is hardest to beat. Each answer is then challenged by a search for a cheaper one.
"""

from typing import NamedTuple

import numpy as np

from shieldgraph.model import NONE, Floats, Ints, Mask
from shieldgraph.runtime.compiled import compiled, inner, wide

_SLACK = 1e-7
_MAX_SWAPS = 12


class Cover(NamedTuple):
    """Room for a problem; only the first `rows` rows and `items` items are in use."""

    gains: Floats
    """By row and item."""
    deficits: Floats
    costs: Floats
    """Zero for an edit that someone else already makes, which takes no room either."""
    removals: Mask
    appeal: Floats
    """A factor near 1 that settles the choice between items that are about as good."""
    answer: Ints
    picks: Ints
    picked: Mask
    left: Floats
    misses: Floats

    @classmethod
    def sized(cls, rows: int, items: int) -> Cover:
        return cls(
            gains=np.zeros((rows, items)),
            deficits=np.zeros(rows),
            costs=np.zeros(items),
            removals=np.zeros(items, bool),
            appeal=np.ones(items),
            answer=np.zeros(items, np.int64),
            picks=np.zeros(items, np.int64),
            picked=np.zeros(items, bool),
            left=np.zeros(rows),
            misses=np.zeros(items),
        )


class Size(NamedTuple):
    rows: int
    items: int
    room: int
    """How many items with a cost may be picked,"""
    loss_room: int
    """and how many of those may be removals."""


@compiled
def solve(cover: Cover, size: Size, ceiling: float) -> tuple[int, float]:
    """Fill `cover.answer` with items that cost less than `ceiling`; return their number (or `NONE`) and cost."""
    floor, cheapest = _normalise(cover, size)
    count, found, dropped, thrift, uniform = wide(0), wide(NONE), 0, 1.0, cheapest == _dearest(cover, size)
    while floor < ceiling * (1 - _SLACK):
        count = _descend(cover, size, count, ceiling * (1 - _SLACK), thrift)
        if count != NONE:
            found, ceiling = _prune(cover, size, count), 0.0
            dropped = found
            for place in range(found):
                cover.answer[place] = cover.picks[place]
                ceiling += cover.costs[cover.picks[place]]
        elif uniform:
            break  # Where all cost the same, swaps reach everything from any one start.
        elif found == NONE:
            if thrift == 0 or ceiling < np.inf:
                break
            count, thrift = 0, 0.0  # The cheap items did not fit the budget: try the strong ones.
            continue
        dropped -= 1
        while dropped >= 0 and cover.costs[cover.answer[dropped]] == 0:
            dropped -= 1
        if dropped < 0:
            break
        count, thrift = 0, 1.0
        for place in range(found):
            if place != dropped:
                cover.picks[count] = cover.answer[place]
                count += 1
    return found, ceiling


@inner
def _dearest(cover: Cover, size: Size) -> float:
    dearest = 0.0
    for item in range(size.items):
        dearest = max(dearest, cover.costs[item])
    return dearest


@inner
def _normalise(cover: Cover, size: Size) -> tuple[float, float]:
    """Measure each row in units of its best gain. Return a bound below any answer's cost, and the least price."""
    floor, cheapest, fewest = 0.0, np.inf, 0.0
    for row in range(size.rows):
        best, bargain, owed = 0.0, 0.0, cover.deficits[row]
        for item in range(size.items):
            gain, cost = cover.gains[row, item], cover.costs[item]
            if cost == 0:
                owed -= max(gain, 0.0)
            else:
                best, bargain, cheapest = max(best, gain), max(bargain, gain / cost), min(cheapest, cost)
        if owed > _SLACK * best:
            floor, fewest = max(floor, owed / bargain), max(fewest, np.ceil(owed / best - _SLACK))
        unit = max(best, abs(cover.deficits[row]) / (size.room + 1), 1e-30)
        cover.deficits[row] /= unit
        for item in range(size.items):
            cover.gains[row, item] /= unit
    if fewest > size.room:
        return np.inf, cheapest
    return max(floor, fewest * cheapest) if fewest else 0.0, cheapest


@inner
def _apply(cover: Cover, size: Size, item: int, times: float) -> float:
    """Pick an item (1) or put it back (−1); return the sum of the squared deficits."""
    cover.picked[item] = times > 0
    miss = 0.0
    for row in range(size.rows):
        cover.left[row] -= times * cover.gains[row, item]
        miss += max(cover.left[row] - _SLACK, 0.0) ** 2
    return miss


@inner
def _best_item(cover: Cover, size: Size, count: int, purse: float, miss: float, thrift: float) -> tuple[int, float]:
    """The item that fits beside the picked ones and gets furthest below `miss`, for its cost if `thrift` is 1."""
    room, loss_room = size.room, size.loss_room
    for place in range(count):
        item = cover.picks[place]
        if cover.picked[item] and cover.costs[item]:
            purse, room, loss_room = purse - cover.costs[item], room - 1, loss_room - cover.removals[item]
    misses = cover.misses
    for item in range(size.items):
        misses[item] = 0
    for row in range(size.rows):
        left, gains = cover.left[row] - _SLACK, cover.gains[row]
        for item in range(size.items):
            misses[item] += max(left - gains[item], 0.0) ** 2
    best, best_worth = wide(NONE), 0.0
    for item in range(size.items):
        cost, progress = cover.costs[item], (miss * (1 - 1e-4) - misses[item]) * cover.appeal[item]
        outlay = thrift * cost + (1 - thrift) + 1e-9
        if progress <= best_worth * outlay or cover.picked[item]:
            continue
        if cost == 0 or (cost <= purse and room > 0 and loss_room >= cover.removals[item]):
            best, best_worth = item, progress / outlay
    return best, best_worth


@inner
def _descend(cover: Cover, size: Size, count: int, purse: float, thrift: float) -> int:
    """From the first `count` picks, add items, or swap when none fits, until no deficit is left."""
    miss = 0.0
    for item in range(size.items):
        cover.picked[item] = False
    for row in range(size.rows):
        cover.left[row] = cover.deficits[row]
        miss += max(cover.left[row] - _SLACK, 0.0) ** 2
    for place in range(count):
        miss = _apply(cover, size, cover.picks[place], 1.0)
    swaps = 0
    while miss > 0:
        item, _ = _best_item(cover, size, count, purse, miss, thrift)
        seat = count
        if item == NONE:
            swaps, best_worth = swaps + 1, 0.0
            for place in range(count):
                _apply(cover, size, cover.picks[place], -1.0)
                other, worth = _best_item(cover, size, count, purse, miss, 0.0)
                _apply(cover, size, cover.picks[place], 1.0)
                if worth > best_worth:
                    item, seat, best_worth = other, place, worth
            if item == NONE or swaps > _MAX_SWAPS:
                return NONE
            _apply(cover, size, cover.picks[seat], -1.0)
        cover.picks[seat], count = item, max(count, seat + 1)
        miss = _apply(cover, size, item, 1.0)
    return count


@inner
def _prune(cover: Cover, size: Size, count: int) -> int:
    """Put back what is not needed, dearest first."""
    while True:
        spare = NONE
        for place in range(count):
            item = cover.picks[place]
            needless = _apply(cover, size, item, -1.0) == 0
            _apply(cover, size, item, 1.0)
            if needless and (spare == NONE or cover.costs[item] >= cover.costs[cover.picks[spare]]):
                spare = place
        if spare == NONE:
            return count
        _apply(cover, size, cover.picks[spare], -1.0)
        count -= 1
        for place in range(spare, count):
            cover.picks[place] = cover.picks[place + 1]
