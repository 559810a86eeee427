"""Which of a user's candidates is the true one: a softmax over linear scores (McFadden's conditional logit)."""

from functools import reduce

import numpy as np
from scipy.optimize import minimize

from shieldgraph.model import Floats, Mask

_PRECISION = 0.02  # In standard errors of the weights.
_USUAL_DOUBT = 0.1  # About what p(1 − p) comes to for a candidate.
_SAMPLE = 8000


def fit_choices(
    table: Floats,
    contexts: Floats,
    right: Mask,
    looseness: float,
    steps: int = 60,
    start: Floats | None = None,
    filled: Mask | None = None,
) -> Floats:
    """Weights by feature and context, each with a Gaussian prior of variance `looseness`.

    `table` is by user, candidate and feature. A score adds up feature times weight times the user's `contexts`.
    `filled` says which places hold a candidate, if not all do.
    From a `start`, the steps follow the features' own axes: they go less far, and need no preparing.
    """
    (users, count, width), rows = table.shape, table.reshape(-1, table.shape[2])
    basis = _principal_axes(rows, looseness) if start is None else np.eye(width, dtype=np.float32)
    contexts = contexts.T.astype(np.float32, order="C")
    barred = np.float32(0) if filled is None else np.where(filled.T, np.float32(0), np.float32(-1e4)).copy()
    taught = right.any(axis=1)
    truths = (right / np.maximum(right.sum(axis=1, keepdims=True), 1)).T.astype(np.float32, order="C")

    def loss(point: Floats) -> tuple[float, Floats]:
        weights = basis @ point.reshape(width, -1).astype(np.float32)
        # One product a context is quicker than a matrix of two columns, and numpy sums fastest with the users last.
        parts = (np.ascontiguousarray((rows @ column).reshape(users, count).T) for column in weights.T.copy())
        scores = reduce(np.add, map(np.multiply, parts, contexts, strict=True)) + barred
        scores -= scores.max(axis=0)
        odds = np.exp(scores.clip(-40))
        totals = odds.sum(axis=0)
        errors = odds * (taught / totals) - truths
        surprise: float = (taught * np.log(totals) - (scores * truths).sum(axis=0)).sum(dtype=np.float64)
        slopes = np.column_stack([(errors * each).T.ravel() @ rows for each in contexts]) + weights / looseness
        return surprise + (weights**2).sum() / (2 * looseness), (basis.T @ slopes).ravel().astype(np.float64)

    first = np.zeros((width, len(contexts))) if start is None else start.astype(np.float64)
    options = {"maxiter": steps, "gtol": _PRECISION, "ftol": 1e-6}
    return basis @ minimize(loss, first.ravel(), jac=True, method="L-BFGS-B", options=options).x.reshape(width, -1)


def _principal_axes(rows: Floats, looseness: float) -> Floats:
    """Each about a standard error long. The features say much the same, so a search along their own axes crawls."""
    sample = rows[:: 1 + len(rows) // _SAMPLE]
    spreads, axes = np.linalg.eigh(sample.T @ sample * (len(rows) / max(len(sample), 1)))
    return (axes / np.sqrt(_USUAL_DOUBT * spreads.clip(0) + 1 / looseness)).astype(np.float32)
