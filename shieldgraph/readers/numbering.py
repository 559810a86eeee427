"""Text to numbers, without holding all of the text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.arrays import Ints

_LEAST_BATCH = 1 << 25


class Numbering:
    """Numbers each distinct text in the order that it first comes."""

    def __init__(self) -> None:
        self._known = pa.array([], pa.large_string())
        self._waiting: list[pa.Array] = []
        self._waiting_count = 0
        self._numbers: list[Ints] = []

    def add(self, texts: pa.LargeStringArray) -> None:
        self._waiting.append(texts)
        self._waiting_count += len(texts)
        # Arrow cannot extend a dictionary, so each batch hashes the known texts again; large batches make that cheap.
        if self._waiting_count > max(_LEAST_BATCH, 3 * len(self._known)):
            self._number_waiting()

    def finish(self) -> tuple[pa.LargeStringArray, list[Ints]]:
        """The distinct texts, and the numbers for each call of `add`."""
        self._number_waiting()
        numbers, self._numbers = self._numbers, []
        return self._known, numbers

    def _number_waiting(self) -> None:
        encoded = pa.chunked_array([self._known, *self._waiting]).dictionary_encode()
        if len(encoded):
            start = len(self._known)
            self._known = encoded.chunk(0).dictionary
            numbers = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.slice(start).chunks])
        else:
            numbers = np.empty(0, np.int32)
        self._numbers += np.split(numbers, np.cumsum([len(texts) for texts in self._waiting], dtype=np.int64))[:-1]
        self._waiting, self._waiting_count = [], 0
        del encoded
        pa.default_memory_pool().release_unused()


def sorted_with_ranks(texts: pa.Array) -> tuple[pa.Array, Ints]:
    """The texts in byte order, and where each of them went."""
    order = pc.sort_indices(texts).to_numpy()
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order), dtype=np.int32)
    return texts.take(order), ranks


def places(wanted: pa.Array, among: pa.Array) -> Ints:
    """Where each wanted text stands among distinct others, or -1."""
    if 4 * len(wanted) < len(among):  # Hash the few and scan the many.
        found = np.flatnonzero(pc.is_in(among, wanted))
        return np.append(found, -1).astype(np.int32)[pc.index_in(wanted, among.take(found)).fill_null(-1).to_numpy()]
    return pc.index_in(wanted, among).fill_null(-1).to_numpy()
