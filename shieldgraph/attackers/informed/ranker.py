"""A small neural network that picks a user's value from their candidates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shieldgraph.arrays import Floats, Mask


@dataclass(frozen=True, eq=False)
class Ranker:
    centre: Floats
    scale: Floats
    inner: Floats
    outer: Floats

    def odds(self, features: Floats) -> Floats:
        return np.maximum((features - self.centre) / self.scale @ self.inner, 0) @ self.outer


def train(
    features: Floats,
    right: Mask,
    random: np.random.Generator,
    hidden: int = 48,
    steps: int = 200,
    batch: int = 128,
    rate: float = 0.01,
    decay: float = 0.3,
) -> Ranker:
    centre, scale = features.mean(axis=(0, 1)), features.std(axis=(0, 1)) + 1e-3
    useful = right.any(axis=1)
    inputs, right = (features[useful] - centre) / scale, right[useful]
    width = features.shape[2]
    weights = (random.standard_normal((width + 1, hidden)) * 0.5 / width**0.5).astype(np.float32)
    inner, outer = weights[:-1], weights[-1]
    gradient, drift, spread = np.zeros((3, *weights.shape), np.float32)
    for step in range(steps if len(inputs) else 0):
        rows = random.integers(len(inputs), size=batch)
        x = inputs[rows].reshape(-1, width)
        active = np.maximum(x @ inner, 0)
        odds = (active @ outer).reshape(batch, -1)
        chances = np.exp(odds - odds.max(axis=1, keepdims=True)) + 1e-12
        wanted = chances * right[rows]
        error = (chances / chances.sum(axis=1, keepdims=True) - wanted / wanted.sum(axis=1, keepdims=True)).ravel()
        gradient[:-1], gradient[-1] = x.T @ ((active > 0) * error[:, None]) * outer, error @ active
        drift += 0.1 * (gradient - drift)
        spread += max(0.01, 1 / (step + 1)) * (gradient**2 - spread)
        weights -= rate * (1 - step / steps) * (drift / (np.sqrt(spread) + 1e-6) + decay * weights)
    return Ranker(centre, scale, inner, outer)
