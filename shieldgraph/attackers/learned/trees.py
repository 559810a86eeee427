"""Boosted trees, for the marks of advice that no weighted sum captures.

They start from the linear ranker's scores, and are spent only on the candidates that it leaves in doubt.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_softmax

from shieldgraph.attackers.learned.company import CIRCLE_SIZE
from shieldgraph.attackers.learned.features import Features
from shieldgraph.model import Floats, Mask
from shieldgraph.runtime.errors import Refusal

_SETTINGS = frozendict(
    {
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
        "num_threads": 1,  # LightGBM keeps one such number for the whole process, where several models train at once.
        "verbose": -1,
    }
)
_RULED_OUT, _TRUSTED = 0.01, 4000  # A chance, and the examples from which the ranker may rule out so much.
_HEAD_START = np.float32(0.3)  # Of the linear score. All of it would pass on that ranker's overfitting.
_FEWEST_ROWS = 40
_NEVER = np.float32(-50)


def load_lightgbm() -> Any:
    try:
        import lightgbm  # Not a lazy import, whose failure would surface far from here.
    except OSError as error:
        remedy = "`brew install libomp` on macOS, `apt install libgomp1` on Debian"
        raise Refusal(f"LightGBM cannot be loaded, most likely for lack of OpenMP ({remedy}): {error}.") from None
    return lightgbm


@dataclass(frozen=True, eq=False)
class TreeExamples:
    """Binned once, for the trees of every fold. A `linear` score is the log of a chance, by user and candidate."""

    binned: Any
    rows: Mask
    """By user and candidate: whether it is in `binned`."""
    right: Mask
    least: float
    """The linear score at which a candidate is ruled out."""

    @classmethod
    def of(cls, features: Features, right: Mask, linears: Sequence[Floats]) -> TreeExamples:
        least = float(np.log(_RULED_OUT * min(len(right) / _TRUSTED, 1) ** 2))
        rows = np.logical_or.reduce([_in_doubt(linear, least) for linear in linears])
        if np.count_nonzero(rows) < _FEWEST_ROWS:
            return cls(None, rows, right, least)
        binned = load_lightgbm().Dataset(_table(features, rows), right[rows], params=dict(_SETTINGS)).construct()
        return cls(binned, rows, right, least)

    def fit(self, users: Mask, linear: Floats) -> Trees:
        """On these users alone, by a softmax over each one's candidates."""
        chosen = _in_doubt(linear, self.least) & users[:, None]
        if np.count_nonzero(chosen) < _FEWEST_ROWS:
            return Trees(None, self.least)
        owners, truths, start = np.nonzero(chosen)[0], self.right[chosen], _HEAD_START * linear[chosen]
        held = np.bincount(owners, truths)[owners]

        def slopes(scores: Floats, _: Any) -> tuple[Floats, Floats]:
            odds = np.exp(start + scores, dtype=np.float32)
            chances = odds / np.bincount(owners, odds)[owners]
            return held * chances - truths, held * chances * (1 - chances)

        rows = self.binned.subset(np.flatnonzero(chosen[self.rows]).tolist())
        count = int(np.clip(np.count_nonzero(chosen.any(axis=1)) // 7, 40, 110))
        return Trees(load_lightgbm().train({**_SETTINGS, "objective": slopes}, rows, count), self.least)


@dataclass(frozen=True, eq=False)
class Trees:
    booster: Any
    """None where the ranker left too little in doubt."""
    least: float

    def scores(self, features: Features, linear: Floats) -> Floats:
        """Like the `linear` ones, which stand where a candidate is ruled out."""
        rows = _in_doubt(linear, self.least)
        if self.booster is None or not rows.any():
            return linear
        scores = np.where(rows, _HEAD_START * linear, _NEVER)
        scores[rows] += self.booster.predict(_table(features, rows), raw_score=True, num_threads=1)
        return np.where(rows, log_softmax(scores, axis=1), linear)


def _in_doubt(linear: Floats, least: float) -> Mask:
    left = linear > least
    return left & (np.count_nonzero(left, axis=1) > 1)[:, None]


def _table(features: Features, rows: Mask) -> Floats:
    """For each of these candidates: its features as they are, and against those of the user's typical circle."""
    own, owners = features.table[rows], np.nonzero(rows)[0]
    sizes = features.table[:, None, :, features.names.index(CIRCLE_SIZE)] + np.float32(0.01)
    typical = (sizes / sizes.sum(axis=2, keepdims=True) @ features.table)[:, 0]
    return np.hstack([own, own - typical[owners], features.friends[owners, None]])
