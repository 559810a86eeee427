"""From a ranking to what it means for each user: the inferred value, its confidence, the risk, the flag."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers.ranking import Ranking
from shieldgraph.audit.calibration import Calibration, base_rates, distinct_pairs
from shieldgraph.model import NONE, Floats, Ints, Labels, Mask, mask_of

DIGITS = 6


@dataclass(frozen=True, eq=False)
class Findings:
    """One entry for each of `users`. A missing figure is NaN, and a missing guess `NONE`."""

    users: Ints
    inferred: Ints
    confidence: Floats
    risk: Floats
    attackers: tuple[str, ...]
    named: Mask
    """By user and attacker."""
    exposed: Mask


@dataclass(frozen=True)
class Assessor:
    """How one attribute's rankings are read; an audit fits it, and every later measurement uses it."""

    calibration: Calibration | None
    min_risk: float
    understated: bool = False
    """Whether the private users proved easier to guess than the calibration says. Then being named is enough."""

    def assess(self, ranking: Ranking, public: Labels, truth: Labels, degrees: Ints) -> Findings:
        """For users who are not public. Where `truth` has no value, the inferred one stands in."""
        users, guesses = ranking.users, ranking.guesses
        known, reached = truth.labelled[users], (guesses != NONE).any(axis=1)
        confidence, risk = np.full((2, len(users)), np.nan)
        inferred = guesses[np.arange(len(users)), (guesses != NONE).argmax(axis=1)]
        if self.calibration:
            rows, values = distinct_pairs(guesses)
            chances = self.calibration.chance(ranking, public, degrees, rows, values)
            np.fmax.at(confidence, rows, chances)
            likeliest = chances == confidence[rows]
            inferred[rows[likeliest]] = values[likeliest]

            held, stand_ins = truth.of(mask_of(users[reached], truth.user_count)), np.flatnonzero(reached & ~known)
            rows = np.concatenate([np.searchsorted(users, held.users), stand_ins])
            values = np.concatenate([held.values, inferred[stand_ins]])
            chances = self.calibration.chance(ranking, public, degrees, rows[: len(held)], values[: len(held)])
            base = base_rates(public)[values]
            np.fmax.at(risk, rows, (np.append(chances, confidence[stand_ins]) - base) / np.maximum(1 - base, 1e-3))
        named = (guesses == inferred[:, None]) & reached[:, None]
        named[known] = truth.holds(users[known, None], guesses[known])
        risk = risk.round(DIGITS)
        exposed = named.any(axis=1) & (risk >= self.min_risk if self.calibration and not self.understated else True)
        return Findings(users, inferred, confidence.round(DIGITS), risk, ranking.attackers, named, exposed)
