"""Users in all, each counted once however many attributes expose them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from shieldgraph.model import Floats, Ints, Mask
from shieldgraph.report.groups import MIN_USERS, bins_of, merged_starts
from shieldgraph.store.statistics import Standing

_RISK_FLOORS = (0, 0.5, 0.8)


@dataclass(frozen=True)
class Cohort:
    """Some of the exposed users."""

    users: int
    protected: int
    friends: float
    """Their median number of friends."""


@dataclass(frozen=True)
class Outcome:
    """What the advice does to the private users."""

    protected: int
    """Were exposed, and are no longer on any attribute."""
    exposed: int
    """After the advice, whether or not they were before."""
    by_plan: tuple[Cohort, Cohort] | None
    """The exposed with a plan and without one, if both are enough to describe."""
    mostly_planned: bool
    still_exposed: dict[str, int] = field(default_factory=dict)
    """Those who were and are, by their gravest status. Whoever has no plan is under `out_of_reach`."""

    @classmethod
    def from_standing(cls, standing: Standing, planned: Mask, degrees: Ints) -> Outcome:
        before, after = standing.exposed, standing.exposed_after

        def cohort(users: Mask) -> Cohort:
            return Cohort(int(users.sum()), int((users & ~after).sum()), float(np.median(degrees[users])))

        have, lack = before & planned, before & ~planned
        by_plan = (cohort(have), cohort(lack)) if min(have.sum(), lack.sum()) >= MIN_USERS else None
        counts = np.bincount(standing.gravity[have & after], minlength=len(Standing.GRAVITY)).tolist()
        still = dict(zip(Standing.GRAVITY, counts, strict=True)) | {"out_of_reach": int((lack & after).sum())}
        return cls(int((before & ~after).sum()), int(after.sum()), by_plan, bool(have.sum() > lack.sum()), still)


@dataclass(frozen=True)
class RiskBands:
    """The private users by their highest risk, from the top. The last band is of those who are not exposed."""

    labels: list[str]
    before: list[int]
    after: list[int] | None

    @classmethod
    def from_standing(cls, standing: Standing, advised: bool) -> RiskBands:
        sides: Sequence[tuple[Mask, Floats]] = (
            (standing.exposed, standing.risk),
            (standing.exposed_after, standing.risk_after),
        )[: 1 + advised]
        counts = [np.bincount(bins_of(risk[each], _RISK_FLOORS), minlength=len(_RISK_FLOORS)) for each, risk in sides]
        starts = merged_starts(*counts, or_empty=True)
        spans = pairwise([*(_RISK_FLOORS[start] for start in starts), 1])
        labels = [f"Risk {low:.0%} to {high:.0%}" if low else f"Exposed, risk under {high:.0%}" for low, high in spans]
        if np.count_nonzero(np.add.reduceat(counts, starts, axis=1).sum(axis=0)) < 2:
            starts, labels = [0], ["Exposed"]
        private = int(standing.private.sum())
        before, *after = ([*np.add.reduceat(each, starts)[::-1].tolist(), private - int(each.sum())] for each in counts)
        return cls([*labels[::-1], "Not exposed"], before, after[0] if after else None)


@dataclass(frozen=True)
class People:
    private: int
    exposed: int
    suspected: int
    """Appear exposed on a value that is not on record."""
    after: Outcome | None
    risk: RiskBands | None = None
