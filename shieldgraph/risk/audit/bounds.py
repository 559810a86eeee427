"""Where to cut ordered values into ranges."""

from collections.abc import Iterator
from datetime import date
from itertools import pairwise

import numpy as np

from shieldgraph.model import Floats

RANGES = 5
_FINE_STEPS = 50
_LEAST_SHARE = 0.08  # Of the holders, in one range.


def bounds_of(held: Floats, friends: Floats, are_days: bool) -> list[float]:
    """Near the fifths of the sorted `held`, unless friends plainly keep within other bounds, as classes of a school do.

    An attacker would pick those. `friends` has the values at the two ends of some friendships.
    """
    fifths = _round_quantiles(held, RANGES, 0.03, are_days)
    friends = friends[:, ~np.isnan(friends).any(axis=0)]
    if not (fifths and friends.size):
        return fifths
    cuts = sorted({*fifths, *_round_quantiles(held, _FINE_STEPS, 0.5 / _FINE_STEPS, are_days)})
    gains = _modularities(np.searchsorted(cuts, friends, side="right"), len(cuts) + 1)
    usual = sum(gains[part] for part in pairwise([0, *(cuts.index(each) + 1 for each in fifths), len(cuts) + 1]))
    if usual < 0:  # Friends are unlike, which tells as much.
        gains, usual = -gains, -usual
    shares = np.concatenate([[0], np.searchsorted(held, cuts), [len(held)]]) / len(held)
    best, places = _best_split(np.where(shares - shares[:, None] >= _LEAST_SHARE, gains, -np.inf), len(fifths))
    return [cuts[place - 1] for place in places] if best > usual + 0.02 + 2 / friends.shape[1] ** 0.5 else fifths


def _round_quantiles(held: Floats, parts: int, slack: float, are_days: bool) -> list[float]:
    """Round, so that a bound is seldom one person's own figure."""
    bounds = set()
    for part in range(1, parts):
        low, middle, high = (held[int((part / parts + off) * len(held))] for off in (-slack, 0, slack))
        if middle == held[0]:  # Many share the least value, which then is a range of its own.
            low = middle = high = held[min(np.searchsorted(held, middle, side="right"), len(held) - 1)]
        bounds.add(next(near for near in _roundest_first(middle, are_days) if low <= near <= high))
    return sorted(bound for bound in bounds if bound > held[0])


def _roundest_first(value: float, are_days: bool) -> Iterator[float]:
    if are_days:
        for unit, half in (("Y", 182), ("M", 15), ("D", 0)):
            later = date.fromordinal(min(int(value) + half, date.max.toordinal()))
            yield np.datetime64(later).astype(f"datetime64[{unit}]").item().toordinal()
    else:
        yield from (float(f"{value:.{digits}e}") for digits in range(17))


def _modularities(bins: np.ndarray, count: int) -> Floats:
    """At [i, j]: the share of friendships inside the bins from i up to j, less what chance would put there."""
    mixing = np.bincount(bins[0] * count + bins[1], minlength=count**2).reshape(count, count)
    sums = np.pad((mixing + mixing.T).cumsum(0).cumsum(1), (1, 0)) / (2 * bins.shape[1])
    inside = sums.diagonal() + sums.diagonal()[:, None] - 2 * sums
    return inside - (sums[-1] - sums[-1][:, None]) ** 2


def _best_split(gains: Floats, cuts: int) -> tuple[float, list[int]]:
    """The highest sum of `gains` over runs of bins, and where each run but the first starts."""
    best, starts = gains[0], []
    for _ in range(cuts):
        sums = best[:, None] + gains
        best = sums.max(axis=0)
        starts.append(sums.argmax(axis=0))
    places = [len(gains) - 1]
    for start in reversed(starts):
        places.append(int(start[places[-1]]))
    return float(best[-1]), places[:0:-1]
