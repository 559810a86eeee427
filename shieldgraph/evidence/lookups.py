"""Naive Bayes over groups of public users, for the kinds of evidence that look a value up."""

from collections.abc import Set
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from shieldgraph.model import NONE, Floats, Ints, Labels, PublicView, offsets

_BANDS = 24  # For numbers, beside each number on its own.
_PRIORS = 0.1 * 3.0 ** np.arange(9)
_MOST_ODDS = 40


@dataclass(frozen=True, eq=False)
class Lookup:
    """Multiplies each value's base rate by how much commoner it is in each of the user's groups."""

    groups: csr_array
    counts: csr_array
    """By group and value."""
    sizes: Floats
    priors: Floats
    """For each group, how many average users are added to it."""
    base: Floats
    trust: float

    @classmethod
    def from_groupings(cls, groupings: list[Labels], public: Labels, trust: float) -> Lookup:
        priors = [_best_prior(grouping, public) for grouping in groupings]
        kept = [grouping for grouping, prior in zip(groupings, priors, strict=True) if prior]
        groups = by_groups(kept, public.user_count)
        counts, sizes = (groups.T @ by_groups([public], public.user_count)).tocsc(), groups.T @ public.labelled
        weights = np.repeat([*filter(None, priors)], [grouping.value_count for grouping in kept])
        return cls(groups, counts, sizes, weights, public.shares, trust)

    def __call__(self, values: Ints, users: Ints | None) -> Floats:
        groups, base = self.groups if users is None else self.groups[users], self.base[values].astype(np.float32)
        if not groups.shape[1]:
            return np.zeros((groups.shape[0], len(values)), np.float32)
        table = log_ratios(self.counts[:, values].toarray(), self.sizes[:, None], self.priors[:, None], base)
        return odds(groups @ (self.trust * table), base)


def log_ratios(counts: Floats | Ints, sizes: Floats | Ints, prior: Floats | float, base: Floats) -> Floats:
    return np.log((counts / base + prior) / (sizes + prior)).astype(np.float32)


def odds(logs: Floats, base: Floats) -> Floats:
    """In place."""
    np.exp(logs.clip(-_MOST_ODDS, _MOST_ODDS, out=logs), out=logs)
    return np.multiply(logs, base, out=logs)


def _best_prior(grouping: Labels, public: Labels) -> float:
    """The one that best predicts each public user from all the others; 0 if none beats the base rates."""
    groups = grouping.first[public.users]
    groups, values = groups[groups != NONE], public.values[groups != NONE]
    _, pair, alike = np.unique(groups.astype(np.int64) << 32 | values, return_inverse=True, return_counts=True)
    sizes = np.bincount(grouping.for_users(public.labelled).values, minlength=grouping.value_count)[groups] - 1
    base = np.maximum(public.counts[values] - 1, 0.5) / max(np.count_nonzero(public.labelled) - 1, 1)
    gains = [log_ratios(alike[pair] - 1, sizes, prior, base).sum(dtype=np.float64) for prior in _PRIORS]
    return float(_PRIORS[np.argmax(gains)]) if max(gains) > 1 else 0.0


def groupings_of(view: PublicView, attributes: Set[str]) -> list[Labels]:
    """Ways to group the users by these attributes."""
    groupings = []
    for name in sorted(attributes):
        groupings.append(labels := view.numbers.get(name, view.public[name]))
        if name in view.numbers and len(labels):
            bands = _BANDS * offsets(labels.counts)[labels.values] // len(labels)
            groupings.append(Labels.from_pairs(labels.user_count, _BANDS, labels.users, bands))
    return groupings


def by_groups(groupings: list[Labels], user_count: int) -> csr_array:
    """By user and group, with the groupings side by side."""
    parts = [
        csr_array((np.ones(len(each), np.float32), each.values, each.indptr), (user_count, each.value_count))
        for each in groupings
    ]
    return hstack([csr_array((user_count, 0), dtype=np.float32), *parts], format="csr")
