"""From columns with an entry a user to the groups that the charts show."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from shieldgraph.model import NONE, Floats, Ints, Labels, Mask
from shieldgraph.report.groups import MIN_USERS, Group, bins_of, merged_starts, worth_naming
from shieldgraph.risk.audit.summary import CalibrationPoint

FRIEND_FLOORS = (0, 1, 2, 3, 5, 10, 20, 50, 100)
_RISK_FLOORS = (0, 0.2, 0.4, 0.6, 0.8)
_PLAN_FLOORS = (0, 2, 3, 4, 6, 11, 16, 21, 31, 51, 101)
_MOST_VALUES = 10
_FALSE_POSITIVES = 0.01


def risk_spread(risk: Floats) -> tuple[Group, ...]:
    counts = np.bincount(bins_of(risk, _RISK_FLOORS), minlength=len(_RISK_FLOORS))
    starts = merged_starts(counts)
    if len(starts) == 1:  # One band from 0% to 100% would say nothing.
        return ()
    spans = pairwise([*(_RISK_FLOORS[start] for start in starts), 1])
    return tuple(
        Group(f"{low:.0%} to {high:.0%}", len(risk), int(count))
        for (low, high), count in zip(spans, np.add.reduceat(counts, starts), strict=True)
    )


def by_friends(degrees: Ints, hits: Mask) -> tuple[Group, ...]:
    bins = bins_of(degrees, FRIEND_FLOORS)
    sizes, found = (np.bincount(each, minlength=len(FRIEND_FLOORS)) for each in (bins, bins[hits]))
    starts = merged_starts(sizes)
    return _groups(friend_labels(starts), np.add.reduceat(sizes, starts), np.add.reduceat(found, starts))


def friend_labels(starts: Sequence[int]) -> list[str]:
    """The last band is open, since the most friends that anyone has would point at one person."""
    floors = [FRIEND_FLOORS[start] for start in starts]
    bands = [f"{low}" if high == low + 1 else f"{low} to {high - 1}" for low, high in pairwise(floors)]
    return [f"{band} friend{'s' * (band != '1')}" for band in (*bands, f"{floors[-1]} or more")]


def commonest_held(truth: Labels) -> Ints:
    """For each user who holds values, the commonest of them, so that nobody is in two groups."""
    order = np.lexsort((-truth.counts[truth.values], truth.users))
    return truth.values[order][np.diff(truth.users, prepend=NONE) != 0]


def most_exposed(values: Ints, exposed: Mask) -> list[int]:
    """Of the values that have enough holders to describe. Among equals, the commoner comes first."""
    sizes = np.bincount(values[values != NONE])
    shares = np.bincount(values[exposed & (values != NONE)], minlength=len(sizes)) / np.maximum(sizes, 1)
    order = np.lexsort((-sizes, -shares))
    return order[sizes[order] >= MIN_USERS][:_MOST_VALUES].tolist()


def by_value(values: Ints, names: dict[int, str], hits: Mask) -> tuple[Group, ...]:
    """`names` are the values that may be shown, in their order. The rest, and `NONE`, make one group."""
    codes = np.where(values == NONE, values.max() + 1, values)
    sizes = np.bincount(codes)
    found, named = np.bincount(codes[hits], minlength=len(sizes)), worth_naming(sizes, list(names))
    labels = [*(names[value] for value in named), "All others, together" if named else "All, together"]
    return _groups(labels, *(np.append(each[named], each.sum() - each[named].sum()) for each in (sizes, found)))


def singled_out(users: Ints, inferred: Ints, confidence: Floats, truth: Labels) -> Mask:
    """Who is found by an attacker that flags, for each value, at most 1% of the users who do not hold it."""
    right = truth.holds(users, inferred)
    wrong = np.flatnonzero(~right & (inferred != NONE))
    wrong = wrong[np.lexsort((-confidence[wrong], inferred[wrong]))]
    guesses = inferred[wrong]
    allowed = (_FALSE_POSITIVES * (len(users) - truth.counts)).astype(int)
    one_too_many = wrong[np.arange(len(wrong)) - np.searchsorted(guesses, guesses) == allowed[guesses]]
    bars = np.full(truth.value_count, -1.0)
    bars[inferred[one_too_many]] = confidence[one_too_many]
    return right & (confidence > bars[inferred])


def calibration(curve: Sequence[CalibrationPoint]) -> tuple[CalibrationPoint, ...]:
    users = np.array([point.users for point in curve], int)
    if users.sum() < MIN_USERS:
        return ()
    starts = merged_starts(users)
    sizes = np.add.reduceat(users, starts)
    stated, seen = (
        np.add.reduceat(users * [getattr(point, name) for point in curve], starts) / sizes
        for name in ("confidence", "accuracy")
    )
    return tuple(map(CalibrationPoint, stated.tolist(), seen.tolist(), sizes.tolist(), strict=True))


def by_plan_length(protected: dict[int, int], exposed: int) -> tuple[Group, ...]:
    """Running totals over the exposed; neighbouring ones differ by a large enough group."""
    if sum(protected.values()) < MIN_USERS:
        return ()
    counts = np.bincount(bins_of(np.array(list(protected)), _PLAN_FLOORS), list(protected.values())).astype(int)
    starts = merged_starts(counts)
    limits = [_PLAN_FLOORS[start] - 1 for start in starts[1:]]
    labels = [*(f"At most {limit} edit{'s' * (limit != 1)}" for limit in limits), "Any plan"]
    return _groups(labels, [exposed] * len(starts), np.add.reduceat(counts, starts).cumsum())


def _groups(labels: Sequence[str], users: Ints | Sequence[int], hits: Ints | Sequence[int]) -> tuple[Group, ...]:
    rows = zip(labels, users, hits, strict=True)
    return tuple(Group(label, int(size), int(found)) for label, size, found in rows if size)
