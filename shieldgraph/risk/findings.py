"""What an attacker's chances mean for each user: the inferred value, its confidence, the risk, the flag."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shieldgraph.attackers.ranking import Ranking
from shieldgraph.learned.chances import Chances
from shieldgraph.model import NONE, Floats, Ints, Labels, Mask, mask_of
from shieldgraph.risk.scale import DIGITS, RiskScale

LEARNED, INFORMED = "learned", "informed"
"""What outputs call the attacker, before advice and after it."""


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
    def from_ranking(cls, ranking: Ranking, inferred: Ints, truth: Labels) -> Findings:
        """By these attackers alone, where nothing says how sure they are: to be named is to be exposed."""
        named, missing = ranking.named(or_else(truth, ranking.users, inferred)), np.full(len(inferred), np.nan)
        return cls(ranking.users, inferred, missing, missing, ranking.attackers, named, np.any(named, axis=1))

    @classmethod
    def joined(cls, *parts: Findings) -> Findings:
        """Of different users, by the same attackers."""
        whole: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _BY_USER}
        found = replace(parts[0], **whole)
        return found if (found.users[1:] > found.users[:-1]).all() else found[np.argsort(found.users)]

    @classmethod
    def averaged(cls, draws: Sequence[Findings], scale: RiskScale) -> Findings:
        """Of the same users, as the answers to their requests vary. The guesses are those of the first draw."""
        if len(draws) == 1:
            return draws[0]
        risk = np.mean([each.risk for each in draws], axis=0).round(DIGITS) + 0.0
        ever_exposed = np.any([each.exposed for each in draws], axis=0)
        return replace(draws[0], risk=risk, exposed=np.where(np.isnan(risk), ever_exposed, scale.exposes(risk)))

    def __getitem__(self, rows: Mask | Ints) -> Findings:
        return replace(self, **{name: getattr(self, name)[rows] for name in _BY_USER})

    def beside(self, attacker: str, named: Mask) -> Findings:
        return replace(self, attackers=(*self.attackers, attacker), named=np.column_stack([self.named, named]))

    @property
    def named_by_strongest(self) -> Mask:
        """By the attacker from whom the figures come, which is the last."""
        return self.named[:, -1]

    def with_chances(self, attacker: str, chances: Chances, scale: RiskScale, truth: Labels) -> Findings:
        """With a stronger attacker, from whom every figure then comes."""
        inferred = chances.guesses
        confidence = chances.listed.max(axis=1).astype(np.float64).round(DIGITS)
        truth = or_else(truth, self.users, inferred)
        risk = scale.risks(chances, self.users, truth)
        found = self.beside(attacker, truth.holds(self.users, inferred))
        return replace(found, inferred=inferred, confidence=confidence, risk=risk, exposed=scale.exposes(risk))

    def no_safer_than(self, other: Findings, rows: Mask | bool = True) -> Findings:
        """With the higher of two risks in these rows."""
        risk = np.where(rows, np.fmax(self.risk, other.risk), self.risk)
        return replace(self, risk=risk, exposed=self.exposed | rows & other.exposed)

    def as_after_advice(self) -> Findings:
        """An audit's, for users on whom there is no advice to know of: `informed` is then `learned`."""
        return self.beside(INFORMED, self.named_by_strongest)

    def as_in_an_audit(self) -> Findings:
        """An audit has one name for its attacker, whatever that knows."""
        kept = [at for at, name in enumerate(self.attackers) if name != LEARNED]
        return replace(self, attackers=self.attackers[:-1], named=self.named[:, kept])


_BY_USER = ("users", "inferred", "confidence", "risk", "named", "exposed")


def or_else(truth: Labels, users: Ints, inferred: Ints) -> Labels:
    """The true values of these users; where there is none, the inferred one stands in."""
    unknown = ~truth.labelled[users] & (inferred != NONE)
    return truth.for_users(mask_of(users, truth.user_count)) | replace(
        truth, users=users[unknown], values=inferred[unknown]
    )
