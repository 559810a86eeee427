"""What a published package says about itself: figures in all, and no id or value."""

from dataclasses import dataclass

from shieldgraph.report.page import rendered
from shieldgraph.report.usefulness import Usefulness
from shieldgraph.risk.residual.publishing import Leak
from shieldgraph.risk.residual.summary import RunSettings


@dataclass(frozen=True)
class Changes:
    users: int
    private_users: int
    friendships: int
    """In the package."""
    made_up: int
    removed: int
    private_friendships: int
    """Those of the original graph that have a private user at either end."""
    private_friendships_kept: int
    taken_out: int
    """Users left with none of their friendships, since no edits would do."""
    values_withheld: int
    """Public ones that would give a private one away, or that are somebody's id."""


@dataclass(frozen=True)
class Datasheet:
    version: str
    method: str
    settings: RunSettings
    changes: Changes
    attributes: dict[str, Leak]
    unknown: dict[str, int]
    """By attribute, the users with no value on record, whom nothing protects."""
    not_assessed: list[str]
    """The attributes that have private users, and no public one to attack them from."""
    original: Usefulness
    released: Usefulness
    without_private_users: Usefulness

    def page(self) -> str:
        return rendered("datasheet.html", sheet=self)
