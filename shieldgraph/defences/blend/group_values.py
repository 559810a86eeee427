"""Which values a group holds, and whether they hide one another."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shieldgraph.model import Floats, Ints, Labels, Mask, offsets
from shieldgraph.runtime.compiled import compiled, inner

LARGEST_GROUP = 8
_LARGEST_MIRROR = 12


class GroupValues(NamedTuple):
    """The secrets of all attributes as one CSR matrix, and the sizes of group that are allowed."""

    indptr: Ints
    values: Ints
    starts: Ints
    """Where each attribute's values start, and where the last one's end."""
    counts: Ints
    """A zero for each value, to count in."""
    smallest: int
    largest: int
    ceilings: Floats
    """For each value, the share that no group may reach. Where it is empty, no value may be held by more than half."""

    @classmethod
    def from_secrets(cls, secrets: list[Labels], group_size: int | None, ceilings: list[Floats]) -> GroupValues:
        starts = offsets(np.array([labels.value_count for labels in secrets]))
        users = np.concatenate([labels.users for labels in secrets])
        values = np.concatenate([labels.values + start for labels, start in zip(secrets, starts[:-1], strict=True)])
        joint = Labels.from_pairs(secrets[0].user_count, int(starts[-1]), users, values)
        counts = np.zeros(joint.value_count, np.int64)
        smallest, largest = (1, _LARGEST_MIRROR) if ceilings else (group_size or 2, group_size or LARGEST_GROUP)
        return cls(joint.indptr, joint.values, starts, counts, smallest, largest, np.concatenate([[], *ceilings]))


@inner
def count_named(users: NDArray[Any], held: GroupValues, member: int) -> tuple[int, int]:
    """How many of a group's secrets the best guess for each attribute names, and how many more members it needs.

    Only members with a secret in an attribute count towards it: one whose value is public is no cover.
    """
    size, named, lacking = users[member].size, 0, 0
    for attribute in range(len(held.starts) - 1):
        holders = commonest = needed = 0
        for step in (1, -1):
            for _ in range(size):
                holds = False
                for place in range(held.indptr[member], held.indptr[member + 1]):
                    value = held.values[place]
                    if held.starts[attribute] <= value < held.starts[attribute + 1]:
                        held.counts[value] += step
                        commonest, holds = max(commonest, held.counts[value]), True
                        if len(held.ceilings):
                            needed = max(needed, int(held.counts[value] / held.ceilings[value] + 1e-9) + 1)
                holders += holds and step > 0
                member = users[member].twin
        named += commonest
        holders += max(0, held.smallest - size)  # Those still to come.
        if not len(held.ceilings):
            # Two values could not fill an odd size that was asked for, unless half is rounded up.
            needed = 2 * commonest - (held.smallest % 2 == 1 and holders > 1)
        lacking = max(lacking, needed - holders)
    return named, lacking


@compiled
def review(users: NDArray[Any], held: GroupValues, members: Ints, covered: Mask) -> float:
    """Mark the members whose group is complete and hides them, and count the secrets that can still be named."""
    total = 0.0
    for index in range(len(members)):
        size = users[members[index]].size
        named, lacking = count_named(users, held, members[index])
        covered[index] = not lacking and size >= held.smallest
        total += named / size
    return total
