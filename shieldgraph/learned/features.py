"""The evidence on each of a user's plausible values, as a table. Nothing here sees a private value."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shieldgraph.attackers.ranking import Ranking
from shieldgraph.attackers.shortlist import shortlist
from shieldgraph.evidence.gathering import FRIEND_COUNT, KINDS, Evidence, Grouping
from shieldgraph.evidence.ties.sums import CIRCLE_SIZE, TieSums
from shieldgraph.model import NONE, Floats, Ints, Labels, Mask
from shieldgraph.runtime.compiled import compiled, wide

_CANDIDATES = 8
_MANY_VALUES = 32
_MORE_CANDIDATES = 12  # After advice, decoys crowd one of many values off a short list.
_SOFTENING = np.float32(0.02)
_UNLISTED = np.float32(0.7)  # A value that a ranking does not list gets this much of its last score.


@dataclass(frozen=True, eq=False)
class Features:
    """Of some users, with a row for each."""

    users: Ints
    candidates: Ints
    """By user and place: distinct values, and `NONE` where a place is empty."""
    names: tuple[str, ...]
    table: Floats
    """By user, place and name."""
    friends: Floats
    """The log of the number of friends, on which the worth of each feature may depend."""
    withheld: Mask
    """Who really shows their value, and is only treated as hidden."""
    figure_names: tuple[str, ...]
    figures: Floats
    """By user and name: what is known about the user as a whole."""
    grouping_names: tuple[str, ...]
    groups: Ints
    """By user and grouping. No two groupings share a number."""

    @classmethod
    def from_evidence(cls, evidence: Evidence, users: Ints, kinds: Collection[str] = KINDS) -> Features:
        public, ranking = evidence.public, evidence.ranking(users, kinds)
        crowded = evidence.ties is not None and len(public.by_frequency) >= _MANY_VALUES
        candidates = _candidates(ranking, public, _MORE_CANDIDATES if crowded else _CANDIDATES, evidence)
        names, table = _shares(ranking, public, candidates)
        figures, groupings = evidence.figures(users, kinds), evidence.groupings(users, kinds)
        groups, _ = numbered_groups(groupings, len(users))
        friends = np.log1p(evidence.view.graph.degrees[users] * (FRIEND_COUNT in kinds), dtype=np.float32)
        features = cls(
            users=users,
            candidates=candidates,
            names=names,
            table=table,
            friends=friends,
            withheld=np.zeros(len(users), bool),
            figure_names=tuple(figures),
            figures=np.array([*figures.values()], np.float32).reshape(len(figures), len(users)).T,
            grouping_names=tuple(groupings),
            groups=groups,
        )
        if evidence.ties is None or evidence.circles is None:
            return features
        by_ties = TieSums.for_candidates(evidence.ties, users, candidates, public.value_count).features()
        return features.beside(by_ties | evidence.circles.features(users, candidates))

    @classmethod
    def joined(cls, parts: Sequence[Features]) -> Features:
        if len(parts) == 1:
            return parts[0]
        width = max(part.candidates.shape[1] for part in parts)
        parts = [part.widened(width) for part in parts]
        whole: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _BY_USER}
        return replace(parts[0], **whole)

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: Mask | Ints) -> Features:
        return replace(self, **{name: getattr(self, name)[rows] for name in _BY_USER})

    @property
    def filled(self) -> Mask:
        return self.candidates != NONE

    @property
    def has_marks(self) -> bool:
        """Whether it describes the marks that advice leaves."""
        return CIRCLE_SIZE in self.names

    def beside(self, more: Mapping[str, Floats]) -> Features:
        table = np.dstack([self.table, *more.values()]).astype(np.float32)
        return replace(self, names=(*self.names, *more), table=table)

    def widened(self, width: int) -> Features:
        """With empty places, up to so many."""
        if not (more := width - self.candidates.shape[1]):
            return self
        candidates = np.pad(self.candidates, ((0, 0), (0, more)), constant_values=NONE)
        return replace(self, candidates=candidates, table=np.pad(self.table, ((0, 0), (0, more), (0, 0))))


_BY_USER = ("users", "candidates", "table", "friends", "withheld", "figures", "groups")


def numbered_groups(groupings: Mapping[str, Grouping], user_count: int) -> tuple[Ints, int]:
    """Each user's group in each grouping, numbered throughout; and the number of groups."""
    groups, count = np.empty((user_count, len(groupings)), np.int32), 0
    for at, grouping in enumerate(groupings.values()):
        groups[:, at] = count + grouping.groups
        count += grouping.size
    return groups, count


def _candidates(ranking: Ranking, public: Labels, most: int, evidence: Evidence) -> Ints:
    common = public.by_frequency[:most]
    # What a relation implies may be a value that nobody shows, so it needs a place of its own.
    width = min(len(common) + len(evidence.implied.attackers), public.value_count)
    candidates = np.full((len(ranking.users), width), NONE, np.int32)
    _find_candidates(ranking.values, ranking.scores, ranking.totals, common, np.zeros(public.value_count), candidates)
    return candidates


def _shares(ranking: Ranking, public: Labels, candidates: Ints) -> tuple[tuple[str, ...], Floats]:
    """Shares of each attacker's scores. The scores themselves are all smaller while some public users are withheld."""
    base = np.append(public.shares, 0).astype(np.float32)[candidates][:, :, None]
    totals = ranking.totals[:, None]
    unlisted = _UNLISTED * ranking.scores[:, None, :, -1] / np.maximum(totals, np.float32(1e-30))
    shares = np.where(totals > 0, np.maximum(ranking.shares(candidates), unlisted * (base > 0)), base)
    ratios = np.log((shares + _SOFTENING) / (base + _SOFTENING))
    names = [f"{name} {kind}" for kind in ("share", "ratio") for name in ranking.attackers]
    return tuple(names), np.concatenate([shares - base, ratios], axis=2)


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
