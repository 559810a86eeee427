"""Wang and Gong's Eqs. 12 to 19 as they are written, on targets-by-users matrices."""

import numpy as np
from scipy.sparse import coo_array

from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.pgd import tie_order
from tests import oracles


def project(point, budget):
    """Eq. 19 by bisection among the sorted break points. An entry of −∞ is held at 0."""

    def total(level):
        return (point - level).clip(0, 1).sum()

    if total(0) <= budget:
        return point.clip(0, 1)
    breaks = np.unique(np.concatenate([point, point - 1]).clip(0))
    breaks = np.union1d(breaks, [0])
    low, high = 0, len(breaks) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if total(breaks[middle]) > budget else (low, middle)
    above, below = total(breaks[low]), total(breaks[high])
    return (point - breaks[low] - (breaks[high] - breaks[low]) * (above - budget) / (above - below)).clip(0, 1)


def attack(request, method):
    """The (target, other) pairs to flip."""
    graph, limits, (model,) = request.graph, request.limits, request.panel.attackers
    everyone, budget = np.arange(graph.user_count), limits.budget
    columns = [(index, value) for index, secrets in request.secrets.items() for value in secrets.by_frequency]
    wanted = np.stack([oracles.indicator(request.secrets[index])[:, value] for index, value in columns], axis=1) > 0
    public = {name: oracles.indicator(labels) for name, labels in request.panel.view.public.items()}
    # Single precision, like the kernel, so that the two order near ties in the same way.
    q = np.float32(
        [model.theta * (2 * public[index][:, value] - public[index].any(axis=1)) for index, value in columns]
    )
    q, w, adjacency = q.T, np.float32(model.rule(graph).gain), graph.to_scipy(np.float32)

    targets = np.flatnonzero(wanted.any(axis=1))
    turns = sorted(range(len(targets)), key=lambda row: (wanted[targets] == wanted[targets[row]]).all(axis=1).argmax())
    a = adjacency[targets].toarray()
    ledger = Ledger.open(graph, limits)
    c = np.stack([ledger.prices(np.full(len(everyone), user), everyone) for user in targets])
    c[:, targets] /= 2

    max_losses = np.floor(graph.degrees * limits.max_loss + 1e-9).astype(int)

    p, binary, history = q, np.zeros(a.shape), []
    for _ in range(method.outer_rounds):
        rows, others = binary.nonzero()
        flips = coo_array((np.ones(len(rows), np.float32), (targets[rows], others)), adjacency.shape).tocsr()
        received = w * (abs(adjacency - flips.maximum(flips.T)) @ p)
        p = q + received if model.weight is None else (p + q + received).clip(-0.5, 0.5)  # Eq. 12, or their code.
        history.append((p[wanted] < 0).sum())
        if len(history) >= 3 and len(set(history[-3:])) == 1:
            break
        room, losses = np.full(len(everyone), budget), max_losses.copy()
        for row in turns:
            posterior = p[:, wanted[targets[row]]].sum(axis=1, dtype=np.float64)
            gradient = c[row] + (1 - 2 * a[row]) * (method.multiplier * 0.05 * posterior)  # Eq. 18.
            gradient[(room == 0) | ((a[row] == 1) & (losses == 0))] = np.inf  # Eq. 15 at the far end.
            friends = np.flatnonzero(a[row])
            gradient[friends[np.argsort(gradient[friends], kind="stable")[max_losses[targets[row]] :]]] = np.inf
            b = binary[row]
            for _ in range(method.inner_rounds):
                b = project(b - method.rate * gradient, budget)  # Eqs. 16 and 17.
            count = round(b.sum()) if method.cutoff is None else (b.round(9) > method.cutoff).sum()
            alive = np.flatnonzero(b)
            order = np.lexsort((tie_order(int(targets[row]), alive), method.rate * gradient[alive], -b[alive].round(9)))
            binary[row] = np.isin(everyone, alive[order[: min(count, budget)]])
            if method.both_ends:
                room -= binary[row] == 1
                losses -= binary[row] * a[row] == 1
        binary[:, targets] *= binary[:, targets].T.copy()
    rows, others = binary.nonzero()
    return set(zip(targets[rows].tolist(), others.tolist(), strict=True))
