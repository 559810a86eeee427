"""What the attacker has learned from other private users, as from a leak or a survey.

It tells which values people hide, and which of those go with a number of friends, a profile, or friends who show
nothing. It is only ever counts over groups: no private value is evidence on a friend.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shieldgraph.attackers.shortlist import shortlist
from shieldgraph.learned.features import Features
from shieldgraph.model import NONE, Floats, Ints, Labels, Mask, offsets, place_in_row
from shieldgraph.runtime.compiled import compiled, wide

_EXTRA_CANDIDATES = 3
_FEWEST_PLACES = 11
_COMMON = 24  # Values that any user may get as an extra candidate.
_AVERAGE_USERS = 2  # Added to the private users, so that a share of few is near the public one.
_PSEUDO_COUNT = 0.5
_CLEAR = 3  # The standard errors at which a gap between a private and a public share counts half.
_RARE = np.float32(1e-3)
_EMPHASIS = np.float32(2)
_FAINT = np.float32(0.03)
"""The ranker scales each feature up to a common spread, but not one this faint. Most groupings are only noise."""


class Counts(NamedTuple):
    """Of each value in each group, as a CSR matrix."""

    starts: Ints
    values: Ints
    counts: Floats
    sizes: Floats
    """By group."""


@dataclass(frozen=True, eq=False)
class Survey:
    """With a row for each value that a private user holds."""

    public: Labels
    users: Ints
    values: Ints
    groups: Ints
    """By row and grouping."""
    group_count: int

    @classmethod
    def from_groups(cls, public: Labels, private: Labels, groups: Ints, group_count: int) -> Survey:
        """`groups` has a row for each user of `private`."""
        rows = np.searchsorted(np.flatnonzero(private.labelled), private.users)
        return cls(public, private.users, private.values, groups[rows], group_count)

    @classmethod
    def joined(cls, parts: Sequence[Survey]) -> Survey:
        users, values, groups = (np.concatenate([vars(part)[name] for part in parts]) for name in _BY_ROW)
        return replace(parts[0], users=users, values=values, groups=groups)

    def knowledge(self, rows: Mask) -> Knowledge:
        """From these rows alone."""
        pairs, places = self._pairs
        firsts = rows & (np.diff(self.users, prepend=NONE) != 0)
        counts = Counts(
            offsets(np.bincount(pairs >> 32, minlength=self.group_count)),
            pairs.astype(np.int32),
            np.bincount(places[rows].ravel(), minlength=len(pairs)).astype(np.float32),
            np.bincount(self.groups[firsts].ravel(), minlength=self.group_count).astype(np.float32),
        )
        holders = np.bincount(self.values[rows], minlength=self.public.value_count)
        return Knowledge(self.public, holders, int(firsts.sum()), counts)

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints]:
        """Each (group, value) that occurs, and each cell's place among them."""
        return np.unique(self.groups.astype(np.int64) << 32 | self.values[:, None], return_inverse=True)


_BY_ROW = ("users", "values", "groups")


@dataclass(frozen=True, eq=False)
class Knowledge:
    """From some of a survey's users. An array by value has a last entry for `NONE`."""

    public: Labels
    holders: Ints
    users: int
    counts: Counts

    @cached_property
    def public_shares(self) -> Floats:
        return np.append(self.public.shares, 0).astype(np.float32)

    @cached_property
    def private_shares(self) -> Floats:
        holders = np.append(self.holders, 0) + _AVERAGE_USERS * self.public_shares
        return (holders / (self.users + _AVERAGE_USERS)).astype(np.float32)

    @cached_property
    def known_shares(self) -> Floats:
        """Among the public users and these together: a blind guess."""
        users = self.users + np.count_nonzero(self.public.labelled)
        return (np.append(self.holders + self.public.counts, 0) / max(users, 1)).astype(np.float32)

    @cached_property
    def clearness(self) -> Floats:
        """From 0 to 1: how surely a value is not as common among the private users as among the public ones."""
        shown = max(int(np.count_nonzero(self.public.labelled)), 1)
        variance = self.known_shares * (1 - self.known_shares) * (1 / max(self.users, 1) + 1 / shown)
        errors = (self.private_shares - self.public_shares) ** 2 / (variance + 1e-12)
        return (errors**2 / (errors**2 + _CLEAR**4)).astype(np.float32)

    def priors(self, features: Features) -> Floats:
        """Each candidate's share among users like these."""
        candidates = features.candidates
        return np.where(features.withheld[:, None], self.public_shares[candidates], self.private_shares[candidates])

    def added_to(self, features: Features) -> Features:
        """With further candidates and further features. A withheld user is no private one, and gets zeros."""
        extra = self._extra_candidates(features)
        listed = features.candidates.shape[1]
        candidates = np.hstack([features.candidates, extra])
        public, private = self.public_shares[candidates], self.private_shares[candidates]
        clearness = self.clearness[candidates]
        odds = np.log((private + _RARE) / (public + _RARE))
        # From -1 for a value that everyone shows, to 1 for one that nobody does.
        secrecy = _EMPHASIS * clearness * (private - public) / (private + public + np.float32(1e-9))
        ratios = np.zeros((*candidates.shape, features.groups.shape[1]), np.float32)
        _look_up(self.counts, features.groups, candidates, self.private_shares, ratios)
        learned = {
            "hiding odds": odds,
            "clear hiding odds": odds * clearness,
            "secrecy": secrecy,
            "extra": np.broadcast_to(np.arange(candidates.shape[1]) >= listed, candidates.shape),
            **{f"secrecy × {name}": secrecy * each[:, None] for name, each in _columns(features)},
            **{f"in group: {name}": _FAINT * ratios[:, :, at] for at, name in enumerate(features.grouping_names)},
        }
        columns = {"base": public, "log base": np.log(public + _RARE), **learned}
        table = np.zeros((*candidates.shape, len(features.names) + len(columns)), np.float32)
        table[:, :listed, : len(features.names)] = features.table
        table[:, :, len(features.names) :] = np.moveaxis(np.array([*columns.values()], np.float32), 0, 2)
        table[features.withheld, :, -len(learned) :] = 0
        return replace(features, candidates=candidates, names=(*features.names, *columns), table=table)

    def _extra_candidates(self, features: Features) -> Ints:
        """The values that the public evidence undersells, among all private users or in one of the user's groups."""
        listed = features.candidates.shape[1]
        width = min(max(_EXTRA_CANDIDATES, _FEWEST_PLACES - listed), self.public.value_count - listed)
        extra = np.full((len(features), width), NONE, np.int32)
        if width:
            _suggest(features.candidates, features.groups, *self._suggestions, np.zeros(len(self.holders) + 1), extra)
            extra[features.withheld] = NONE
        return extra

    @cached_property
    def _suggestions(self) -> tuple[Ints, Floats, Ints, Floats]:
        """Some values for everyone, and one for each group, with how much they are undersold."""
        surpluses = (self.private_shares - self.public_shares).clip(0) + _RARE * self.private_shares
        common = np.argsort(-surpluses, kind="stable")[: min(_COMMON, np.count_nonzero(surpluses))].astype(np.int32)
        leaders = np.full(len(self.counts.sizes), NONE, np.int32)
        leads = np.zeros(len(leaders), np.float32)
        _find_leaders(self.counts, self.public_shares, leaders, leads)
        return common, surpluses[common], leaders, leads


def _columns(features: Features) -> zip[tuple[str, Floats]]:
    return zip(features.figure_names, features.figures.T, strict=True)


@compiled
def _look_up(counts: Counts, groups: Ints, candidates: Ints, shares: Floats, ratios: Floats) -> None:
    """The log of how much commoner each candidate is in each of the user's groups than among all private users."""
    for row in range(len(candidates)):
        for at in range(groups.shape[1]):
            group = wide(groups[row, at])
            for place in range(candidates.shape[1]):
                value = wide(candidates[row, place])
                found = place_in_row(counts.starts, counts.values, group, value)
                listed = found < counts.starts[group + 1] and counts.values[found] == value
                seen = counts.counts[found] if listed else 0
                expected = counts.sizes[group] * shares[value]
                ratios[row, place, at] = np.log(np.float32((seen + _PSEUDO_COUNT) / (expected + _PSEUDO_COUNT)))


@compiled
def _find_leaders(counts: Counts, shares: Floats, leaders: Ints, leads: Floats) -> None:
    for group in range(len(leaders)):
        for at in range(counts.starts[group], counts.starts[group + 1]):
            value, size = counts.values[at], counts.sizes[group]
            surplus = (counts.counts[at] - size * shares[value]) / (size + _AVERAGE_USERS)
            if surplus > leads[group]:
                leaders[group], leads[group] = value, surplus


@compiled
def _suggest(
    listed: Ints,
    groups: Ints,
    common: Ints,
    surpluses: Floats,
    leaders: Ints,
    leads: Floats,
    tally: Floats,
    extra: Ints,
) -> None:
    for row in range(len(extra)):
        for group in groups[row]:
            tally[leaders[group]] = 0
        for place in range(len(common)):
            tally[common[place]] = surpluses[place]
        for group in groups[row]:
            tally[leaders[group]] += leads[group]
        for value in listed[row]:
            tally[value] = 0
        filled = wide(0)
        for value in common:
            filled = shortlist(extra[row], tally, wide(value), filled)
        for group in groups[row]:
            filled = shortlist(extra[row], tally, wide(leaders[group]), filled)
