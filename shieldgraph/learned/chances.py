"""What the attacker makes of some users."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shieldgraph.model import NONE, Floats, Ints


@dataclass(frozen=True, eq=False)
class Chances:
    """With a row for each user. Every value has a chance: those that are not candidates share the rest."""

    candidates: Ints
    """By user and place; `NONE` where a place is empty."""
    listed: Floats
    """Beside `candidates`."""
    folds: Ints
    priors: Floats
    """By fold and value, with `NONE` last: the proportions in which the rest is shared."""

    @classmethod
    def joined(cls, parts: Sequence[Chances]) -> Chances:
        """Of one model."""
        candidates = np.concatenate([part.candidates for part in parts])
        listed = np.concatenate([part.listed for part in parts])
        return cls(candidates, listed, np.concatenate([part.folds for part in parts]), parts[0].priors)

    def __getitem__(self, rows: Ints) -> Chances:
        return Chances(self.candidates[rows], self.listed[rows], self.folds[rows], self.priors)

    @property
    def guesses(self) -> Ints:
        return self.candidates[np.arange(len(self.listed)), self.listed.argmax(axis=1)]

    def of_values(self, rows: Ints, values: Ints) -> Floats:
        """The chance of each value for the row beside it."""
        candidates, listed, folds = self.candidates[rows], self.listed[rows], self.folds[rows]
        matches = (candidates == values[:, None]) & (candidates != NONE)
        rest = np.maximum(1 - listed.sum(axis=1), 0)
        unlisted = self.priors.sum(axis=1)[folds] - self.priors[folds[:, None], candidates].sum(axis=1)
        shared = np.minimum(rest / np.maximum(unlisted, 1e-3), 1) * self.priors[folds, values]
        return np.where(matches.any(axis=1), (listed * matches).max(axis=1), shared)

    def scores(self, values: Ints, users: Ints | None) -> Floats:
        """As a `Scorer`, where there is a row for everyone."""
        rows = slice(None) if users is None else users
        return np.einsum("uc,ucv->uv", self.listed[rows], self.candidates[rows, :, None] == values)
