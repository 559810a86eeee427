"""One person's case: all that their letter may say. It holds no private value, not even theirs."""

from collections.abc import Collection
from dataclasses import dataclass, field

from shieldgraph.defences.acceptance import CERTAIN, Acceptance

_GRAVEST_FIRST = (
    "newly_exposed",
    "out_of_reach",
    "still_named",
    "fools_panel",
    "reduced",
    "guess_changed",
    "blended",
    "hidden",
)


def by_the_strongest(named_by: Collection[str]) -> bool:
    return "learned" in named_by or "informed" in named_by


@dataclass(frozen=True)
class Concern:
    """One attribute."""

    attribute: str
    visibility: str
    exposed: bool
    """Before any advice; a public value counts as if it were hidden."""
    chance: float | None
    """The strongest attacker's, where its first guess is their value."""
    cause: str | None
    status: str | None
    """None where the advice does not cover it."""
    too_fine: bool = False
    named_after: bool = False
    """Whether `learned` or `informed` still guesses their value after the advice, be it by luck."""


@dataclass(frozen=True)
class RequestList:
    """People to ask, in order, until `needed` of them have accepted."""

    needed: int
    friends: list[str]


@dataclass(frozen=True)
class Case:
    user: str
    method: str
    budget: int
    concerns: list[Concern]
    steps: list[tuple[str, str | None]]
    """Each action, with its friend or attribute."""
    lists: list[RequestList] = field(default_factory=list)
    """Where people may decline. The additions among the `steps` are then only one way to fill them."""
    acceptance: Acceptance = CERTAIN
    showing: dict[str, list[str]] = field(default_factory=dict)
    """By attribute that they are to hide, the values that they show."""

    @property
    def status(self) -> str | None:
        return min(filter(None, (each.status for each in self.concerns)), key=_GRAVEST_FIRST.index, default=None)
