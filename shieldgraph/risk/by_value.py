"""Exposure for each value. A mean can look safe while every holder of one value is exposed."""

from collections.abc import Sequence
from dataclasses import dataclass

lazy import numpy as np

from shieldgraph.risk.share import Share
lazy from shieldgraph.model import Floats, Labels, Mask
lazy from shieldgraph.risk.findings import Findings

FEWEST_HOLDERS = 10
"""A value with fewer private holders is listed, but leads no headline and fails no gate."""


@dataclass(frozen=True)
class ValueExposure:
    """Of the users who keep one value private."""

    value: str
    users: int
    exposed: int
    exposed_share: float
    named_share: float
    """By the strongest attacker."""
    hiding_share: float
    """Of all its holders, those who do not show it."""

    @property
    def surely_exposed_share(self) -> float:
        """The low end of the share's 95% interval."""
        return Share.from_counts(self.exposed, self.users).low


def by_value(
    findings: Findings, truth: Labels, public: Labels, known: Labels, texts: Sequence[str], hits: Floats | None = None
) -> list[ValueExposure]:
    """For each value of `truth`, whose holders are among the `findings`. The most exposed comes first.

    `hits` says how often each is named, where that was measured on several draws.
    """
    rows = np.searchsorted(findings.users, truth.users)

    def count(weights: Mask | Floats) -> Floats:
        return np.bincount(truth.values, weights[rows], truth.value_count)

    exposed, named = count(findings.exposed), count(findings.named_by_strongest if hits is None else hits)
    hiding = 1 - public.counts / np.maximum(known.counts, 1)
    found = [
        ValueExposure(texts[code], users, int(exposed[code]), exposed[code] / users, named[code] / users, hiding[code])
        for code, users in enumerate(truth.counts.tolist())
        if users
    ]
    return sorted(found, key=lambda each: (-each.exposed_share, -each.users))


def worth_a_headline(values: Sequence[ValueExposure]) -> list[ValueExposure]:
    return [each for each in values if each.users >= FEWEST_HOLDERS]
