"""Names for the arrays that pass between modules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Mask: TypeAlias = NDArray[np.bool_]

NONE = -1
"""Stands in an array of users or values where there is none, such as no guess."""


def offsets(counts: Ints) -> Ints:
    """Where each run starts when runs of these lengths are laid end to end, and where the last one ends."""
    starts = np.zeros(len(counts) + 1, np.int64)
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
