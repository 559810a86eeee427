"""A weighted sum that picks a user's value from their candidates."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers.softmax import fit_choices
from shieldgraph.evidence.gathering import HAS_GROUPS
from shieldgraph.learned.features import Features
from shieldgraph.model import Floats, Mask

NEVER = np.float32(-50)
"""The score of an empty place."""
_LOOSENESS = 0.05  # The variance of the prior on each weight, for a feature of unit spread.
_STEPS = 20
_LEAST_SPREAD = np.float32(0.02)
_WITHHELD_SPREAD = 2  # The larger, the more the weights for withheld and private users are taken to be alike.


@dataclass(frozen=True, eq=False)
class Ranker:
    """Each feature's weight depends on the user's number of friends, and whether they are withheld or show groups."""

    weights: Floats
    """By feature and context."""
    centres: Floats
    """By context."""

    @classmethod
    def fit(cls, features: Features, right: Mask) -> Ranker:
        """`right` is by user and candidate: whether they hold it."""
        table, filled = features.table, features.filled
        if not right.any(axis=1).all():
            table, filled, right = _with_none_of_these(table, filled, right)
        # Only the differences between a user's candidates count.
        table = table - (filled / filled.sum(axis=1, keepdims=True).clip(1)).astype(np.float32)[:, None] @ table
        table[~filled] = 0
        scales = np.sqrt(np.einsum("ucf,ucf->f", table, table) / max(filled.sum(), 1)) + _LEAST_SPREAD
        table /= scales

        contexts = _contexts(features)
        centres = np.append(0, contexts[:, 1:].mean(axis=0))
        spreads = np.array([1, 2 * contexts[:, 1].std() + 0.1, _WITHHELD_SPREAD, 1])[: len(centres)]
        contexts = (contexts - centres) / spreads
        varying = contexts.any(axis=0)
        weights = np.zeros((len(scales), len(centres)))
        weights[:, varying] = fit_choices(table, contexts[:, varying], right, _LOOSENESS, _STEPS, filled=filled)
        weights = (weights / scales[:, None] / spreads)[: len(features.names)]
        return cls(weights.astype(np.float32), centres.astype(np.float32))

    def scores(self, features: Features) -> Floats:
        """By user and candidate."""
        weights = (_contexts(features) - self.centres) @ self.weights.T
        return np.where(features.filled, np.einsum("ucf,uf->uc", features.table, weights), NEVER)


def _with_none_of_these(table: Floats, filled: Mask, right: Mask) -> tuple[Floats, Mask, Mask]:
    """A last place, for a value that is no candidate. A score then also says how likely its own value is at all."""
    table = np.pad(table, ((0, 0), (0, 1), (0, 1)))
    table[:, -1, -1] = 1
    return table, np.pad(filled, ((0, 0), (0, 1)), constant_values=True), np.column_stack([right, ~right.any(axis=1)])


def _contexts(features: Features) -> Floats:
    has_groups = features.figures[:, [name == HAS_GROUPS for name in features.figure_names]]
    return np.column_stack([np.ones(len(features)), features.friends, features.withheld, has_groups]).astype(np.float32)
