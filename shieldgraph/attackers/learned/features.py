"""What the attackers make of each of a user's plausible values. Nothing here sees a private one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shieldgraph.attackers.ranking import Ranking
from shieldgraph.attackers.shortlist import shortlist
from shieldgraph.model import NONE, Floats, Ints, Labels, Mask
from shieldgraph.runtime.compiled import compiled, wide

CANDIDATES = 8
_SOFTENING = np.float32(0.02)
_UNLISTED = np.float32(0.7)  # A value that a ranking does not list gets this much of its last score.


@dataclass(frozen=True, eq=False)
class Features:
    """Of some users' candidates."""

    candidates: Ints
    """By user and place: distinct values, the most plausible first."""
    base: Floats
    """Beside `candidates`: their shares among the public users."""
    names: tuple[str, ...]
    table: Floats
    """By user, place and name."""
    friends: Floats
    """For each user, the log of their number of friends, on which the worth of each feature may depend."""

    @classmethod
    def of(cls, ranking: Ranking, public: Labels, degrees: Ints | None, count: int) -> Features:
        """Shares of scores, not the scores themselves, which are all smaller while some public users are withheld."""
        common = np.argsort(-public.counts, kind="stable")[:count].astype(np.int32)
        candidates = np.empty((len(ranking.users), len(common)), np.int32)
        _find_candidates(
            ranking.values, ranking.scores, ranking.totals, common, np.zeros(public.value_count), candidates
        )
        base = public.shares.astype(np.float32)[candidates][:, :, None]
        totals, shares = ranking.totals[:, None], ranking.shares(candidates)
        unlisted = _UNLISTED * ranking.scores[:, None, :, -1] / np.maximum(totals, np.float32(1e-30))
        shares = np.where(totals > 0, np.maximum(shares, unlisted), base)
        names = [f"{name} {kind}" for kind in ("share", "ratio") for name in ranking.attackers]
        ratios = np.log((shares + _SOFTENING) / (base + _SOFTENING))
        table = np.concatenate([shares - base, ratios, base, np.log(base + np.float32(1e-3))], axis=2)
        friends = np.zeros(len(table)) if degrees is None else np.log1p(degrees[ranking.users])
        return cls(candidates, base[:, :, 0], (*names, "base", "log base"), table, friends.astype(np.float32))

    @classmethod
    def joined(cls, parts: Sequence[Features]) -> Features:
        whole: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _BY_USER}
        return replace(parts[0], **whole)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: Mask | Ints) -> Features:
        return replace(self, **{name: getattr(self, name)[rows] for name in _BY_USER})

    def beside(self, more: Mapping[str, Floats]) -> Features:
        return replace(
            self, names=(*self.names, *more), table=np.dstack([self.table, *more.values()]).astype(np.float32)
        )


_BY_USER = ("candidates", "base", "table", "friends")


@compiled
def _find_candidates(
    leaders: Ints, scores: Floats, totals: Floats, common: Ints, tally: Floats, candidates: Ints
) -> None:
    """The values with the largest shares of the attackers' scores, filled up with the commonest."""
    for row in range(len(candidates)):
        chosen, filled = candidates[row], 0
        for place in range(len(common)):
            tally[common[place]] = 1e-3 / (1 + place)
        for attacker in range(leaders.shape[1]):
            for place in range(leaders.shape[2]):
                if leaders[row, attacker, place] != NONE:
                    tally[leaders[row, attacker, place]] += 1e-9 + scores[row, attacker, place] / totals[row, attacker]
        for value in common:
            filled = shortlist(chosen, tally, wide(value), filled)
        for value in leaders[row].flat:
            filled = shortlist(chosen, tally, wide(value), filled)
        for value in leaders[row].flat:
            tally[max(value, 0)] = 0
