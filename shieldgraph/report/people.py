"""Users in all, each counted once however many attributes expose them."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.model import Ints, Mask
from shieldgraph.report.groups import MIN_USERS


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

    @classmethod
    def from_masks(cls, before: Mask, after: Mask, planned: Mask, degrees: Ints) -> Outcome:
        def cohort(users: Mask) -> Cohort:
            return Cohort(int(users.sum()), int((users & ~after).sum()), float(np.median(degrees[users])))

        have, lack = before & planned, before & ~planned
        by_plan = (cohort(have), cohort(lack)) if min(have.sum(), lack.sum()) >= MIN_USERS else None
        return cls(int((before & ~after).sum()), int(after.sum()), by_plan, bool(have.sum() > lack.sum()))


@dataclass(frozen=True)
class People:
    private: int
    exposed: int
    suspected: int
    """Appear exposed on a value that is not on record."""
    after: Outcome | None
