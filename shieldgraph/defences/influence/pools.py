"""For each value, the users who would pass it on most strongly to a new friend."""

import numpy as np

from shieldgraph.defences.influence.objective import Objective
from shieldgraph.model import Ints, Mask, offsets


class Pools:
    """Ranked once, so that no target has to look through the whole graph."""

    def __init__(self, objective: Objective, eligible: Mask) -> None:
        signal, degrees = objective.signal, np.diff(objective.indptr)
        users = np.repeat(np.arange(len(degrees), dtype=np.int32), np.diff(signal.indptr))
        members = eligible[users] & (signal.weights > 0)
        values = signal.values[members]
        self._users = users[members][np.argsort(values, kind="stable")]
        bounds = offsets(np.bincount(values, minlength=signal.value_count))
        self._starts, self._stops = bounds[:-1].copy(), bounds[1:]
        for value in np.flatnonzero(self._stops > self._starts):
            pool = self._users[self._starts[value] : self._stops[value]]
            objective.aim(np.array([value]), values[:0])
            strengths = objective.leanings(pool)[1] / (degrees[pool] + 2)
            pool[:] = pool[np.argsort(-strengths, kind="stable")]

    def strongest(self, value: int, count: int, edits_left: Ints) -> Ints:
        """Up to `count` users with room for an edit. Those who have none leave the pool for good."""
        while True:
            front = self._users[self._starts[value] : self._stops[value]][:count]
            open_ = front[edits_left[front] > 0]
            if len(open_) == len(front):
                return open_
            front[len(front) - len(open_) :] = open_
            self._starts[value] += len(front) - len(open_)
