"""What a chance means for a person. Nothing else turns a chance into a risk."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.learned.chances import Chances
from shieldgraph.model import Floats, Ints, Labels, Mask
from shieldgraph.risk.threshold import is_exposed

DIGITS = 6
_LEAST_ROOM = 0.5
"""Without it, a large majority would be flagged for what a blind guess gets right anyway."""


@dataclass(frozen=True, eq=False)
class RiskScale:
    base: Floats
    """Each value's share among all the users whose value is known, public or private."""
    min_risk: float

    @property
    def exposing_chances(self) -> Floats:
        """For each value, the least chance that exposes its holder."""
        return self.base + self.min_risk * np.maximum(1 - self.base, _LEAST_ROOM)

    def risks(self, chances: Chances, users: Ints, truth: Labels) -> Floats:
        """`(chance - base) / max(1 - base, 0.5)` for each of the sorted `users`; of several values, the highest."""
        return self.risks_of(chances.of_values(np.searchsorted(users, truth.users), truth.values), users, truth)

    def risks_of(self, chances: Floats, users: Ints, truth: Labels) -> Floats:
        """The same, from a chance beside each label of `truth`."""
        rows, base = np.searchsorted(users, truth.users), self.base[truth.values]
        by_value = (chances - base) / np.maximum(1 - base, _LEAST_ROOM)
        risks = np.full(len(users), np.nan)
        np.fmax.at(risks, rows, by_value)
        return risks.round(DIGITS) + 0.0  # Never minus zero.

    def exposes(self, risks: Floats) -> Mask:
        return is_exposed(risks, self.min_risk)
