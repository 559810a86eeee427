"""Boosted trees, for the marks of advice that no weighted sum captures.

They start from the linear ranker's scores, and are spent only on the candidates that it leaves in doubt.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_softmax

from shieldgraph.evidence.ties.sums import CIRCLE_SIZE
from shieldgraph.learned.features import Features
from shieldgraph.learned.forest import Forest
from shieldgraph.learned.ranker import NEVER
from shieldgraph.model import Floats, Mask
from shieldgraph.runtime.errors import Refusal

_SETTINGS = frozendict(
    {
        "num_leaves": 12,
        "lambda_l2": 5,
        "feature_fraction": 0.1,  # The features say much the same, and a tree costs only those that it draws.
        "max_bin": 31,
        "bin_construct_sample_cnt": 2000,
        "use_missing": False,
        "is_enable_sparse": False,
        "enable_bundle": False,
        "feature_pre_filter": False,
        "force_col_wise": True,
        "deterministic": True,
        "num_threads": 1,  # LightGBM keeps one such number for the whole process, where several models train at once.
        "verbose": -1,
    }
)
_RULED_OUT = 0.01  # A chance.
_TRUSTED = 3000  # The examples from which the ranker may rule out so much.
_USERS_A_TREE = 2
_FEWEST_TREES = 40
_MOST_TREES = 110
_HEAD_START = np.float32(0.3)  # Of the linear score. All of it would pass on that ranker's overfitting.
_FEWEST_ROWS = 40


def load_lightgbm() -> Any:
    try:
        import lightgbm  # Not a lazy import, whose failure would surface far from here.
    except OSError as error:
        remedy = "`brew install libomp` on macOS, `apt install libgomp1` on Debian"
        raise Refusal(f"LightGBM cannot be loaded, most likely for lack of OpenMP ({remedy}): {error}.") from None
    return lightgbm


@dataclass(frozen=True, eq=False)
class Trees:
    """A `linear` score is the log of the ranker's chance, by user and candidate."""

    forest: Forest | None
    """None where the ranker left too little in doubt."""
    least: float
    """The linear score at which a candidate is ruled out."""

    @classmethod
    def fit(cls, features: Features, right: Mask, linear: Floats) -> Trees:
        """By a softmax over each user's candidates."""
        least = float(np.log(_RULED_OUT * min(len(right) / _TRUSTED, 1) ** 2))
        rows = _in_doubt(linear, least)
        if np.count_nonzero(rows) < _FEWEST_ROWS:
            return cls(None, least)
        owners = np.nonzero(rows)[0]
        truths = right[rows]
        start = _HEAD_START * linear[rows]
        held = np.bincount(owners, truths)[owners]

        def slopes(scores: Floats, _: Any) -> tuple[Floats, Floats]:
            odds = np.exp(start + scores, dtype=np.float32)
            chances = odds / np.bincount(owners, odds)[owners]
            return held * chances - truths, held * chances * (1 - chances)

        lightgbm = load_lightgbm()
        binned = lightgbm.Dataset(_table(features, rows), truths, params=dict(_SETTINGS))
        count = int(np.clip(np.count_nonzero(rows.any(axis=1)) // _USERS_A_TREE, _FEWEST_TREES, _MOST_TREES))
        return cls(Forest.from_booster(lightgbm.train({**_SETTINGS, "objective": slopes}, binned, count)), least)

    def scores(self, features: Features, linear: Floats) -> Floats:
        """Like the `linear` ones, which stand where a candidate is ruled out."""
        rows = _in_doubt(linear, self.least)
        if self.forest is None or not rows.any():
            return linear
        scores = np.where(rows, _HEAD_START * linear, NEVER)
        scores[rows] += self.forest.scores(_table(features, rows))
        return np.where(rows, log_softmax(scores, axis=1), linear)


def _in_doubt(linear: Floats, least: float) -> Mask:
    left = linear > least
    return left & (np.count_nonzero(left, axis=1) > 1)[:, None]


def _table(features: Features, rows: Mask) -> Floats:
    """For each of these candidates: its features as they are, and against those of the user's typical circle."""
    own, owners = features.table[rows], np.nonzero(rows)[0]
    sizes = features.table[:, None, :, features.names.index(CIRCLE_SIZE)] + np.float32(0.01)
    typical = (sizes / sizes.sum(axis=2, keepdims=True) @ features.table)[:, 0]
    return np.hstack([own, own - typical[owners], features.friends[owners, None], features.figures[owners]])
