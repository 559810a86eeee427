"""A set of users gives nobody away if it mirrors the population: no value is much commoner in it than among all."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.model import Attribute, Floats, Ints, Labels, Mask, mask_of, sample
from shieldgraph.options import AuditOptions
from shieldgraph.risk.scale import RiskScale

MARK = AuditOptions.min_risk
_AIM_WITH_COVER = 0.5  # Of the way from a value's base to its ceiling. The rest is room in which to form groups.


@dataclass(frozen=True, eq=False)
class Mirror:
    """Some users' values of one attribute, and what any set of these users must stay below."""

    attribute: str
    labels: Labels
    ceilings: Floats
    """For each value, the share at which its holders would be exposed."""

    def covered(self, classes: Ints) -> Mask:
        """Who is in a class that mirrors. `classes` has a number for every user of the graph."""
        labels = self.labels
        own = classes[labels.users]
        sizes = np.bincount(classes[labels.labelled], minlength=classes.max() + 1)
        _, pair, counts = np.unique(own.astype(np.int64) << 32 | labels.values, return_inverse=True, return_counts=True)
        too_common = counts[pair] >= self.ceilings[labels.values] * sizes[own]
        return labels.labelled & ~mask_of(own[too_common], len(sizes))[classes]


def ceilings_of(attribute: Attribute) -> Floats:
    return RiskScale(attribute.known.shares, MARK).exposing_chances


def mirrors_for(attribute: Attribute, protected: Mask, random: np.random.Generator) -> list[Mirror]:
    """For these private users. Where their blanks alone would tell, other users' cells are blanked too, as cover.

    The first mirror is of all those blanks. With cover there is a second, for an attacker who knows who is private:
    such an attacker knows the private users' shares already, and is to learn little more.
    """
    private, ceilings = attribute.private.for_users(protected), ceilings_of(attribute)
    telling = private.shares >= ceilings
    if not telling.any():
        return [Mirror(attribute.name, private, ceilings)]
    base = attribute.known.shares
    blanks = _with_cover(attribute.known, private, base + _AIM_WITH_COVER * (ceilings - base), random)
    among_private = np.where(telling, RiskScale(private.shares, MARK).exposing_chances, ceilings)
    return [Mirror(attribute.name, blanks, ceilings), Mirror(attribute.name, private, among_private)]


def _with_cover(known: Labels, blanks: Labels, aims: Floats, random: np.random.Generator) -> Labels:
    """Add users by lot, from those who hold no value that is too common. With everyone, each share is its base."""
    while (too_common := blanks.shares > aims).any():
        others = known.labelled & ~blanks.labelled
        helpful = others & ~known.among(np.flatnonzero(too_common)).labelled
        missing = int(np.ceil((blanks.counts[too_common] / aims[too_common]).max())) - int(blanks.labelled.sum())
        # Half at a time, since the newcomers' own values may become too common.
        blanks |= known.for_users(sample(helpful if helpful.any() else others, max(missing // 2, 1), random))
    return blanks
