"""Which of a user's candidates is the true one: a softmax over linear scores (McFadden's conditional logit)."""

import numpy as np
from scipy.optimize import minimize

from shieldgraph.model import Floats, Mask

_PRECISION = 0.02  # In standard errors of the weights.
_USUAL_DOUBT = 0.1  # About what p(1 − p) comes to for a candidate.
_SAMPLE = 1000


def fit_choices(
    table: Floats, contexts: Floats, right: Mask, looseness: float, steps: int = 60, start: Floats | None = None
) -> Floats:
    """Weights by feature and context, each with a Gaussian prior of variance `looseness`.

    `table` is by user, candidate and feature. A score adds up feature times weight times the user's `contexts`.
    """
    (users, count, width), rows = table.shape, table.reshape(-1, table.shape[2])
    sample = rows[:: 1 + users // _SAMPLE]
    # The features say much the same, so the search is along their principal axes, each in its own units.
    spreads, axes = np.linalg.eigh(sample.T @ sample * (len(rows) / max(len(sample), 1)))
    units = (_USUAL_DOUBT * spreads.clip(0) + 1 / looseness) ** -0.5
    basis, contexts = (axes * units).astype(np.float32), contexts.T.astype(np.float32, order="C")[:, None]
    taught = right.any(axis=1)
    truths = (right / np.maximum(right.sum(axis=1, keepdims=True), 1)).T.astype(np.float32, order="C")

    def loss(point: Floats) -> tuple[float, Floats]:
        weights = basis @ point.reshape(width, -1).astype(np.float32)
        parts = np.ascontiguousarray((rows @ weights).reshape(users, count, len(contexts)).T)
        scores = (parts * contexts).sum(axis=0)  # By candidate and user, which numpy sums far faster.
        scores -= scores.max(axis=0)
        odds = np.exp(scores.clip(-40))
        totals = odds.sum(axis=0)
        errors = ((odds * (taught / totals) - truths) * contexts).T.reshape(len(rows), len(contexts))
        surprise = (taught * np.log(totals) - (scores * truths).sum(axis=0)).sum(dtype=np.float64)
        slope = basis.T @ (rows.T @ errors + weights / looseness)
        return surprise + (weights**2).sum() / (2 * looseness), slope.ravel().astype(np.float64)

    first = np.zeros((width, len(contexts))) if start is None else (axes / units).T @ start
    options = {"maxiter": steps, "gtol": _PRECISION, "ftol": 1e-6}
    return basis @ minimize(loss, first.ravel(), jac=True, method="L-BFGS-B", options=options).x.reshape(width, -1)
