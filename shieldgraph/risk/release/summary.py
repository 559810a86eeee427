"""A package, in figures. They are published with it, so none may tell anything about a private value."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Changes:
    users: int
    private_users: int
    friendships: int
    """In the package."""
    made_up: int
    made_up_among_public: int
    """Of those, the ones between two users who keep nothing private."""
    removed: int
    private_friendships: int
    """Those of the original graph that have a private user at either end."""
    private_friendships_kept: int
    friendless: int
    """The users who have no friend in the package."""
    taken_out: int
    """Of those, the ones who had some."""
    values_withheld: int
    """Public ones, of the columns that may be published."""


@dataclass(frozen=True)
class Protection:
    """Of one attribute."""

    private_users: int
    tenths_exposed_before: int | None
    """In the original graph. None where it was not audited, or the users are so few that it would describe them."""
    by_twins: bool
    """Whether each private user is hidden among identical others. Otherwise it rests on an attacker's failure."""
    shown_by_nobody: bool
    unknown: int
    """The users with no value on record, whom nothing protects."""


@dataclass(frozen=True)
class Recognition:
    """Of all the users of a package."""

    share: float
    """Those whom the matching attack finds."""
    found: int
    found_private: int
    known_at_first: int
    """The users whose rows the attack starts from. They count as found."""
    unique_by_values: int
    unique_by_degrees: int
    """By their own number of friends, together with that of each of their friends."""


@dataclass(frozen=True)
class ReleaseSummary:
    """Only a package that has passed has one."""

    title: str
    date: str
    passed: bool
    mark: float
    """The risk that no set of private users may reach."""
    drawn_share: float | None
    """The share of the users who were made public, if that was decided at random."""
    changes: Changes
    protection: dict[str, Protection]
    recognised: Recognition
    left_out: Sequence[str] = ()
    """Of `direction` and `groups`, those that the original has."""
