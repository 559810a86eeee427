"""The largest eigenvalue of a graph's adjacency matrix."""

from weakref import WeakKeyDictionary

import numpy as np

from shieldgraph.model import Floats, Graph, Ints
from shieldgraph.runtime.compiled import compiled
from shieldgraph.runtime.prefetch import prefetch
from shieldgraph.runtime.workers import Threads

_TOLERANCE = 1e-7
_PART = 1 << 18  # Rows to a task; fixed, so that sums do not depend on the number of threads.
_MAX_STEPS = 400
_LOOKAHEAD = 192
_known: WeakKeyDictionary[Graph, float] = WeakKeyDictionary()


def spectral_radius(graph: Graph) -> float:
    if graph not in _known:
        _known[graph] = _lanczos(graph) if graph.friendship_count else 0.0
    return _known[graph]


def _lanczos(graph: Graph) -> float:
    """Three vectors are enough for one eigenvalue, where ARPACK holds twenty and sums in BLAS threads."""
    current = np.sqrt(graph.degrees / len(graph.indices)).astype(np.float32)
    previous = np.zeros_like(current)
    parts = [slice(start, start + _PART) for start in range(0, graph.user_count, _PART)]
    workers = Threads() if len(parts) > 1 else Threads(1)
    tridiagonal = np.zeros((_MAX_STEPS + 1, _MAX_STEPS + 1))
    length = radius = 0.0

    def multiply(length: float, rows: slice) -> float:
        return _multiply(graph.indptr[rows.start :], graph.indices, current, current[rows], previous[rows], length)

    for step in range(_MAX_STEPS):
        tridiagonal[step, step] = sum(workers.map(multiply, length, parts))
        tridiagonal[step + 1, step] = length = _normalise(previous, current, tridiagonal[step, step])
        earlier, radius = radius, np.linalg.eigvalsh(tridiagonal[: step + 1, : step + 1])[-1]
        if radius - earlier <= _TOLERANCE * radius or length <= 100 * _TOLERANCE * radius:
            break
        previous, current = current, previous
    return float(radius)


@compiled
def _multiply(indptr: Ints, indices: Ints, vector: Floats, current: Floats, previous: Floats, length: float) -> float:
    """For some rows, `previous = A vector - length * previous`; returns its product with `current`."""
    product, last = 0.0, np.uint64(len(indices) - 1)
    for row in range(len(current)):
        total = -length * previous[row]
        for place in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            prefetch(vector, indices[min(place + np.uint64(_LOOKAHEAD), last)])
            total += vector[np.uint32(indices[place])]
        previous[row] = total
        product += total * current[row]
    return product


@compiled
def _normalise(direction: Floats, current: Floats, overlap: float) -> float:
    """Take `current` out of `direction` and scale that to length 1; returns the length that it had."""
    squares = 0.0
    for user in range(len(current)):
        rest = direction[user] - overlap * current[user]
        direction[user], squares = rest, squares + rest * rest
    length = np.sqrt(squares)
    for user in range(len(current)):
        direction[user] /= length
    return length
