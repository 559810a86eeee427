"""The largest eigenvalue of a graph's adjacency matrix."""

from weakref import WeakKeyDictionary

import numpy as np

from shieldgraph.arrays import Floats, Ints
from shieldgraph.compiled import compiled
from shieldgraph.graph import Graph

_TOLERANCE = 1e-8
_MAX_STEPS = 400
_known: WeakKeyDictionary[Graph, float] = WeakKeyDictionary()


def spectral_radius(graph: Graph) -> float:
    if graph not in _known:
        _known[graph] = _lanczos(graph) if graph.friendship_count else 0.0
    return _known[graph]


def _lanczos(graph: Graph) -> float:
    """Three vectors are enough for one eigenvalue, where ARPACK holds twenty and sums in BLAS threads."""
    current = np.sqrt(graph.degrees / len(graph.indices))
    previous = np.zeros_like(current)
    tridiagonal = np.zeros((_MAX_STEPS + 1, _MAX_STEPS + 1))
    length = radius = 0.0
    for step in range(_MAX_STEPS):
        tridiagonal[step, step], length = _lanczos_step(graph.indptr, graph.indices, current, previous, length)
        tridiagonal[step + 1, step] = length
        earlier, radius = radius, np.linalg.eigvalsh(tridiagonal[: step + 1, : step + 1])[-1]
        if min(radius - earlier, length) <= _TOLERANCE * radius:
            break
        previous, current = current, previous / length
    return float(radius)


@compiled
def _lanczos_step(indptr: Ints, indices: Ints, current: Floats, previous: Floats, length: float) -> tuple[float, float]:
    """Turn `previous` into the next direction; return the diagonal entry and that direction's length."""
    diagonal = 0.0
    for user in range(len(current)):
        total = -length * previous[user]
        for place in range(np.uint64(indptr[user]), np.uint64(indptr[user + 1])):
            total += current[np.uint32(indices[place])]
        previous[user] = total
        diagonal += total * current[user]
    squares = 0.0
    for user in range(len(current)):
        previous[user] -= diagonal * current[user]
        squares += previous[user] * previous[user]
    return diagonal, np.sqrt(squares)
