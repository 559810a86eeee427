"""The panel once more, in dense double precision and straight from its equations."""

import numpy as np


def dense(graph):
    return graph.to_scipy().toarray()


def indicator(labels):
    matrix = np.zeros((labels.user_count, labels.value_count))
    matrix[labels.users, labels.values] = 1
    return matrix


def linlbp_posterior(adjacency, public):
    weight = 0.5 / max(np.linalg.eigvalsh(adjacency)[-1], 1)
    prior = public - 0.5 * public.any(axis=1, keepdims=True)
    return np.linalg.solve(np.eye(len(adjacency)) - weight * adjacency, prior)


def panel_scores(adjacency, public):
    """Scores by attacker, with zero for no evidence."""
    identity, degrees = np.eye(len(adjacency)), np.maximum(adjacency.sum(axis=1), 1)
    shown = public.any(axis=1)
    harmonic = public.copy()
    for _ in range(30):
        harmonic = adjacency @ harmonic / degrees[:, None]
        harmonic[shown] = public[shown]
    weight = 0.5 / max(np.linalg.eigvalsh(adjacency)[-1], 1)
    return {
        "linlbp": np.linalg.solve(identity - weight * adjacency, public),
        "spreading": np.linalg.solve(identity - 0.9 * adjacency / np.sqrt(np.outer(degrees, degrees)), 0.1 * public),
        "harmonic": harmonic,
        "vote": adjacency @ public,
    }


def concealed(adjacency, public, truth):
    """For each user: does every attacker have no evidence, or a decoy strictly ahead of all true values?"""
    verdicts = [
        (scores.max(axis=1) < 1e-14) | ((scores * (1 - truth)).max(axis=1) > (scores * truth).max(axis=1) + 1e-14)
        for scores in panel_scores(adjacency, public).values()
    ]
    return np.all(verdicts, axis=0)


def flipped(adjacency, users, friends):
    edited = adjacency.copy()
    edited[users, friends] = edited[friends, users] = 1 - adjacency[users, friends]
    return edited


def ridge_scores(matrix, shown, penalty=0.7):
    """Everyone's scores by a dense ridge regression on rows of unit length, taught on those who show a value."""
    rows = matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-9)
    taught = shown.any(axis=1)
    base, own = shown[taught].mean(axis=0), rows[taught]
    weights = np.linalg.solve(own.T @ own + penalty * np.eye(own.shape[1]), own.T @ (shown[taught] - base))
    return (base + rows @ weights).clip(0)
