"""Boosted trees, for the marks of advice that no weighted sum captures."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from shieldgraph.attackers.learned.company import CIRCLE_SIZE
from shieldgraph.attackers.learned.features import Features
from shieldgraph.model import Floats, Mask
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.workers import Threads

_SETTINGS = {
    "num_leaves": 24,
    "lambda_l2": 10,
    "feature_fraction": 0.07,  # The features say much the same, and a tree costs only those that it draws.
    "max_bin": 31,
    "bin_construct_sample_cnt": 2000,
    "use_missing": False,
    "is_enable_sparse": False,
    "enable_bundle": False,
    "feature_pre_filter": False,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}


def load_lightgbm() -> Any:
    try:
        import lightgbm
    except OSError as error:
        remedy = "`brew install libomp` on macOS, `apt install libgomp1` on Debian"
        raise Refusal(f"LightGBM cannot be loaded, most likely for lack of OpenMP ({remedy}): {error}.") from None
    return lightgbm


@dataclass(frozen=True, eq=False)
class TreeExamples:
    """Binned once, for the trees of every fold."""

    binned: Any
    right: Mask

    @classmethod
    def of(cls, features: Features, right: Mask) -> TreeExamples:
        settings = {**_SETTINGS, "num_threads": Threads().share}
        return cls(load_lightgbm().Dataset(_table(features), right.ravel(), params=settings).construct(), right)

    def fit(self, users: Mask) -> Trees:
        """On these users alone, by a softmax over each one's candidates."""
        truths = self.right[users].astype(np.float32)
        ones = np.ones((truths.shape[1], 1), np.float32)
        held = truths @ ones

        def slopes(scores: Floats, _: Any) -> tuple[Floats, Floats]:
            odds = np.exp(scores.reshape(truths.shape), dtype=np.float32)
            chances = odds / (odds @ ones)
            return (held * chances - truths).ravel(), (held * chances * (1 - chances)).ravel()

        rows = self.binned.subset(np.flatnonzero(users.repeat(len(ones))).tolist())
        return Trees(
            load_lightgbm().train({**_SETTINGS, "objective": slopes}, rows, int(np.clip(len(held) // 7, 40, 110)))
        )


@dataclass(frozen=True, eq=False)
class Trees:
    booster: Any

    def scores(self, features: Features) -> Floats:
        """By user and candidate."""
        return self.booster.predict(_table(features), raw_score=True, num_threads=1).reshape(features.candidates.shape)


def _table(features: Features) -> Floats:
    """A row for each candidate: its features as they are, and against those of the user's typical circle."""
    own, width = features.table, len(features.names)
    sizes = own[:, None, :, features.names.index(CIRCLE_SIZE)] + np.float32(0.01)
    table = np.empty((*own.shape[:2], 2 * width + 1), np.float32)
    table[:, :, :width], table[:, :, -1] = own, features.friends[:, None]
    np.subtract(own, sizes / sizes.sum(axis=2, keepdims=True) @ own, out=table[:, :, width:-1])
    return table.reshape(-1, table.shape[2])
