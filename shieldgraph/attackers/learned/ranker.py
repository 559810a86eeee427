"""A small neural network that picks a user's value from among their candidates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shieldgraph.model import Floats, Mask

MIN_EXAMPLES = 40
"""On fewer users than this it would learn too little for a low score to mean anything."""
_HIDDEN, _STEPS, _BATCH = 64, 300, 64
_RATE, _DECAY = 0.03, 1.0


@dataclass(frozen=True, eq=False)
class Examples:
    features: Floats
    """By user, candidate and feature."""
    right: Mask
    """By user and candidate: whether they hold it."""

    def __len__(self) -> int:
        return len(self.right)

    def of(self, rows: Mask) -> Examples:
        return Examples(self.features[rows], self.right[rows])

    @classmethod
    def joined(cls, *parts: Examples) -> Examples:
        return cls(np.concatenate([part.features for part in parts]), np.concatenate([part.right for part in parts]))


@dataclass(frozen=True, eq=False)
class Ranker:
    """One hidden layer scores each candidate, and a softmax makes a user's candidates compete."""

    centre: Floats
    scale: Floats
    weights: Floats
    """A row for each input and a last one for the output, by hidden unit."""

    @classmethod
    def train(cls, examples: Examples, random: np.random.Generator) -> Ranker | None:
        """By Adam with weight decay, for a fixed number of steps. None where the examples are too few."""
        useful = np.flatnonzero(examples.right.any(axis=1))
        if len(useful) < MIN_EXAMPLES:
            return None
        inputs, right = _with_rivals(examples.features[useful]), examples.right[useful]
        # The floor keeps a feature that hardly varied in training from swamping the rest when it does.
        centre, scale = inputs.mean(axis=(0, 1)), inputs.std(axis=(0, 1)) + np.float32(0.02)
        inputs -= centre
        inputs /= scale
        weights = random.normal(0, 0.5 / len(centre) ** 0.5, (len(centre) + 1, _HIDDEN)).astype(np.float32)
        drift, spread = np.zeros((2, *weights.shape), np.float32)
        for step, rows in enumerate(random.integers(len(inputs), size=(_STEPS, _BATCH))):
            slope = gradient(weights, inputs[rows], right[rows])
            drift += 0.1 * (slope - drift)
            spread += max(0.01, 1 / (step + 1)) * (slope**2 - spread)
            weights -= _RATE * (1 - step / _STEPS) * (drift / (np.sqrt(spread) + 1e-6) + _DECAY * weights)
        return cls(centre, scale, weights)

    def chances(self, features: Floats) -> Floats:
        """By user and candidate."""
        return forward(self.weights, (_with_rivals(features) - self.centre) / self.scale)[1]


def forward(weights: Floats, inputs: Floats) -> tuple[Floats, Floats]:
    """The hidden layer, with a row for each pair, and the chances."""
    hidden = np.maximum(inputs.reshape(-1, inputs.shape[2]) @ weights[:-1], 0)
    logits = (hidden @ weights[-1]).reshape(inputs.shape[:2])
    odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))  # Denormal numbers are very slow.
    return hidden, odds / odds.sum(axis=1, keepdims=True)


def gradient(weights: Floats, inputs: Floats, right: Mask) -> Floats:
    """Of the sum over users of −log(the chance given to their true values)."""
    hidden, chances = forward(weights, inputs)
    deserved = chances * right
    errors = (chances - deserved / deserved.sum(axis=1, keepdims=True)).ravel()
    inner = inputs.reshape(len(errors), -1).T @ ((hidden > 0) * errors[:, None]) * weights[-1]
    return np.vstack([inner, errors @ hidden])


def _with_rivals(features: Floats) -> Floats:
    """Each feature as it is, and against the highest among the user's candidates."""
    return np.dstack([features, features - features.max(axis=1, keepdims=True)])
