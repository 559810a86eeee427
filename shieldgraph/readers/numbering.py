"""Text to numbers, without holding all of the text.

Arrow cannot extend a dictionary from one block to the next, and its look-ups wait for memory one at a time.
"""

import secrets

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import NONE, Ints
from shieldgraph.runtime.compiled import compiled

_BLOCK = 1 << 18
_GROUP = 128
_LOW = 0xFFFFFFFF


class Numbering:
    """Numbers each distinct text in the order that it first comes."""

    def __init__(self) -> None:
        self._count = 0
        self._bytes: Ints = np.empty(0, np.uint8)
        self._bounds: Ints = np.zeros(1, np.int64)
        # A hash table: 0, or a text's hash in the high half and its number plus one in the low half.
        self._slots = np.zeros(2, np.int64)
        self._salt = secrets.randbits(62)  # Against files made to collide; the numbers do not depend on it.

    def add(self, texts: pa.LargeStringArray) -> Ints:
        """The number of each text."""
        numbers = np.empty(len(texts), np.int32)
        if not len(texts):
            return numbers
        data = np.frombuffer(memoryview(texts.buffers()[2] or b"").toreadonly(), np.uint8)
        all_bounds = np.frombuffer(texts.buffers()[1], np.int64)[texts.offset :][: len(texts) + 1]
        for start in range(0, len(texts), _BLOCK):
            bounds = all_bounds[start : start + _BLOCK + 1].copy()
            self._reserve(self._count + len(bounds), self._bounds[self._count] + bounds[-1] - bounds[0])
            hashes = np.empty(len(bounds) - 1, np.int64)
            _hash(data, bounds, self._salt, hashes)
            known = (self._bytes, self._bounds, self._count)
            self._count = _number(data, bounds, hashes, self._slots, *known, numbers[start:])
        return numbers

    @property
    def texts(self) -> pa.LargeStringArray:
        bounds = self._bounds[: self._count + 1]
        return pa.LargeStringArray.from_buffers(self._count, pa.py_buffer(bounds), pa.py_buffer(self._bytes))

    def _reserve(self, count: int, size: int) -> None:
        self._bounds, self._bytes = _at_least(self._bounds, count), _at_least(self._bytes, size)
        if 2 * count > len(self._slots):
            old, self._slots = self._slots, np.zeros(2 << count.bit_length(), np.int64)
            _move(old, self._slots)


def _at_least(array: Ints, size: int) -> Ints:
    if size <= len(array):
        return array
    larger = np.empty(2 * size, array.dtype)
    larger[: len(array)] = array
    return larger


@compiled
def _hash(data: Ints, bounds: Ints, salt: int, hashes: Ints) -> None:
    for text in range(len(hashes)):
        state = salt
        for byte in data[bounds[text] : bounds[text + 1]]:
            state = (state ^ np.int64(byte)) * 0x100000001B3  # type: ignore[assignment]
        hashes[text] = (state ^ state >> 29) * 0x2545F4914F6CDD1D >> 33 & 0x7FFFFFFF


@compiled
def _move(old: Ints, slots: Ints) -> None:
    for entry in old:
        if entry:
            slot = entry >> 32 & len(slots) - 1
            while slots[slot]:
                slot = slot + 1 & len(slots) - 1
            slots[slot] = entry


@compiled
def _number(
    data: Ints, bounds: Ints, hashes: Ints, slots: Ints, known: Ints, known_bounds: Ints, count: int, numbers: Ints
) -> int:
    """Fill in `numbers`, add the new texts to the `count` known ones, and return the new count."""
    mask = len(slots) - 1
    for group in range(0, len(hashes), _GROUP):
        texts = range(group, min(group + _GROUP, len(hashes)))
        # These reads do not depend on one another, so they overlap, and leave in the cache what the search needs.
        for text in texts:
            numbers[text] = slots[hashes[text] & mask]
        for text in texts:
            numbers[text] = known_bounds[max(numbers[text] - 1, 0)] & 0x7FFFFFFF
        for text in texts:
            numbers[text] = known[numbers[text]] if numbers[text] < len(known) else 0
        for text in texts:
            start, size = bounds[text], bounds[text + 1] - bounds[text]
            slot = hashes[text] & mask
            while slots[slot]:
                if slots[slot] >> 32 == hashes[text]:
                    number = (slots[slot] & _LOW) - 1
                    if _same(data[start : start + size], known[known_bounds[number] : known_bounds[number + 1]]):
                        break
                slot = slot + 1 & mask
            if not slots[slot]:
                for offset in range(size):
                    known[known_bounds[count] + offset] = data[start + offset]
                known_bounds[count + 1] = known_bounds[count] + size
                count += 1
                slots[slot] = hashes[text] << 32 | count
            numbers[text] = (slots[slot] & _LOW) - 1
    return count


@compiled
def _same(one: Ints, other: Ints) -> bool:
    if len(one) != len(other):
        return False
    differences = 0
    for place in range(len(one)):
        differences |= one[place] ^ other[place]
    return differences == 0


def sorted_with_ranks(texts: pa.Array) -> tuple[pa.Array, Ints]:
    """The texts in byte order, and where each of them went."""
    order = pc.sort_indices(texts).to_numpy()
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order), dtype=np.int32)
    return texts.take(order), ranks


def places(wanted: pa.Array, among: pa.Array) -> Ints:
    """Where each wanted text stands among the others, or `NONE`."""
    numbering = Numbering()
    numbers = numbering.add(wanted)
    found = np.full(len(wanted) + len(among), NONE, np.int32)
    found[numbering.add(among.cast(pa.large_string()))] = np.arange(len(among), dtype=np.int32)
    return found[numbers]
