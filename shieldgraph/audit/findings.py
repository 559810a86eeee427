"""What an attacker's beliefs mean for each user: the inferred value, its confidence, the risk, the flag."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shieldgraph.attackers.learned.model import Beliefs
from shieldgraph.attackers.ranking import Ranking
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

    @classmethod
    def of(cls, ranking: Ranking, inferred: Ints, truth: Labels) -> Findings:
        """By these attackers alone, where nothing says how sure they are: to be named is to be exposed."""
        named, missing = ranking.named(or_else(truth, ranking.users, inferred)), np.full(len(inferred), np.nan)
        return cls(ranking.users, inferred, missing, missing, ranking.attackers, named, np.any(named, axis=1))

    @classmethod
    def joined(cls, *parts: Findings) -> Findings:
        """Of different users, by the same attackers."""
        whole: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _BY_USER}
        return replace(parts[0], **whole)[np.argsort(whole["users"])]

    def __getitem__(self, rows: Mask | Ints) -> Findings:
        return replace(self, **{name: getattr(self, name)[rows] for name in _BY_USER})

    def beside(self, attacker: str, named: Mask) -> Findings:
        return replace(self, attackers=(*self.attackers, attacker), named=np.column_stack([self.named, named]))

    def overruled(self, attacker: str, beliefs: Beliefs, public: Labels, truth: Labels, min_risk: float) -> Findings:
        """With a stronger attacker, from whom every figure then comes."""
        inferred, confidence = beliefs.guesses, beliefs.chances.max(axis=1).astype(np.float64).round(DIGITS)
        truth = or_else(truth, self.users, inferred)
        found, risk = (
            self.beside(attacker, truth.holds(self.users, inferred)),
            risk_of(beliefs, self.users, public, truth),
        )
        return replace(found, inferred=inferred, confidence=confidence, risk=risk, exposed=risk >= max(min_risk, 1e-9))


_BY_USER = ("users", "inferred", "confidence", "risk", "named", "exposed")


def or_else(truth: Labels, users: Ints, inferred: Ints) -> Labels:
    """The true values of these users; where there is none, the inferred one stands in."""
    unknown = ~truth.labelled[users] & (inferred != NONE)
    return truth.of(mask_of(users, truth.user_count)) | replace(truth, users=users[unknown], values=inferred[unknown])


def risk_of(beliefs: Beliefs, users: Ints, public: Labels, truth: Labels) -> Floats:
    """How far the chance of each user's value is from a blind guess towards certainty; of several, the highest."""
    rows, base, risk = np.searchsorted(users, truth.users), public.shares[truth.values], np.full(len(users), np.nan)
    np.fmax.at(risk, rows, (beliefs.of(rows, truth.values, public.shares) - base) / np.maximum(1 - base, 1e-3))
    return risk.round(DIGITS) + 0.0
