"""The nearest point with every entry from 0 to 1 and a sum of at most K (Wang and Gong 2019, Eq. 19)."""

import numpy as np

from shieldgraph.model import Floats


def project(point: Floats, budget: int) -> Floats:
    return (point - level(point, budget)).clip(0, 1)


def level(point: Floats, budget: int) -> float:
    """What the projection takes off every entry, exactly, by break point search.

    As the level falls, an entry starts to count at its own height and is full at 1 below it. Between
    those break points the sum is linear.
    """
    heights = point[point > 0]
    if np.minimum(heights, 1).sum() <= budget:
        return 0.0
    breaks = np.concatenate([heights, heights - 1])
    order = np.argsort(-breaks)
    breaks, filling = breaks[order], np.where(order < len(heights), 1, -1).cumsum()
    sums = np.zeros(len(breaks))
    np.cumsum(filling[:-1] * (breaks[:-1] - breaks[1:]), out=sums[1:])
    return float(np.interp(budget, sums, breaks))
