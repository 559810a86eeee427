"""Names for the arrays that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shieldgraph.runtime.scratch import mapped_zeros

type Ints = NDArray[np.integer[Any]]
type Floats = NDArray[np.floating[Any]]
type Mask = NDArray[np.bool_]

NONE = -1
"""Stands in an array of users or values where there is none, such as no guess."""


def offsets(counts: Ints) -> Ints:
    """Where each run starts when runs of these lengths are laid end to end, and where the last one ends."""
    starts = mapped_zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


def distinct(keys: Ints) -> Ints:
    """Sort `keys` in place and return each once; on large arrays `np.unique` is several times slower."""
    keys.sort()
    first = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=first[1:])
    return keys if first.all() else keys[first]


def among(wanted: Ints, ordered: Ints) -> Mask:
    """Which of `wanted` are in the sorted array `ordered`."""
    if not len(ordered):
        return np.zeros(np.shape(wanted), bool)
    return ordered.take(np.searchsorted(ordered, wanted), mode="clip") == wanted


def mask_of(users: Ints, user_count: int) -> Mask:
    mask = np.zeros(user_count, bool)
    mask[users] = True
    return mask


def freeze(*arrays: NDArray[Any]) -> None:
    for array in arrays:
        array.setflags(write=False)


def ranges(starts: Ints, counts: Ints) -> Ints:
    """The numbers of one range after another."""
    bounds = offsets(counts)
    return np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], counts)


def in_order_of_appearance(keys: Ints) -> Ints:
    """Equal keys get equal numbers, counting from 0 as they first come."""
    _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[numbers]


def sample(among: Mask, count: int, random: np.random.Generator) -> Mask:
    """`count` of these users, or all of them if they are fewer."""
    return mask_of(random.permutation(np.flatnonzero(among))[:count], len(among))


def in_parts(items: Ints, size: int) -> list[Ints]:
    """Runs of at most `size`; always at least one."""
    return np.split(items, range(size, len(items), size))


def ordered_keys(first: Ints, second: Ints) -> Ints:
    """One integer for each ordered pair, such as a follower and whom they follow. Keys sort as the pairs do."""
    return np.asarray(first, np.int64) << 32 | second
