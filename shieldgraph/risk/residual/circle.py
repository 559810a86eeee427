"""One user among their friends, before their plan and after it. Every value in it is public."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from shieldgraph.model import NONE, Attribute, Graph, Ints, Steps

type Change = Literal["kept", "dropped", "added"]
_MOST_DRAWN = 44


@dataclass(frozen=True)
class Friend:
    id: str
    name: str
    shows: str | None
    tells: bool
    """Whether they are among those who give the user away most."""
    change: Change


@dataclass(frozen=True)
class Circle:
    """On one attribute."""

    friends: list[Friend]
    """Grouped by what they show. Of very many, those who matter and a sample of the others."""
    ties: list[tuple[int, int]]
    """Between places in `friends`."""
    count: int
    """All the friends that the user has now."""
    unlists: bool

    @classmethod
    def from_plan(
        cls,
        graph: Graph,
        attribute: Attribute,
        user: int,
        steps: Steps,
        telling: Ints,
        names_of: Callable[[Ints], Sequence[tuple[str, str]]],
    ) -> Circle:
        """`names_of` gives each user's id and name."""
        own, edits = graph.friends(user), steps[steps.aimed_at("friend")]
        added, dropped = np.setdiff1d(edits.targets[edits.adds], own), edits.targets[~edits.adds]
        first = np.array([*dict.fromkeys([*telling, *dropped, *added])], np.int64)[:_MOST_DRAWN]
        others = np.setdiff1d(own, first)
        sample = np.linspace(0, len(others) - 1, min(len(others), _MOST_DRAWN - len(first))).astype(int)
        drawn, values = np.append(first, others[sample]), attribute.public.first
        friends = {
            row: Friend(
                *names,
                None if values[row] == NONE else attribute.values[values[row]],
                row in telling,
                "added" if row in added else "dropped" if row in dropped else "kept",
            )
            for row, names in zip(drawn.tolist(), names_of(drawn), strict=True)
        }
        # The order of the stored rows would tell who is alike.
        rows = np.array(sorted(friends, key=lambda row: _order(friends[row])), np.int64)
        one, other = np.triu_indices(len(rows), 1)
        tied = graph.are_friends(rows[one], rows[other])
        ties = [*zip(one[tied].tolist(), other[tied].tolist(), strict=True)]
        return cls([friends[row] for row in rows], ties, len(own), bool(steps.unlisted(graph.user_count)[user]))


def _order(friend: Friend) -> tuple[bool, bool, str, str]:
    return friend.change == "added", friend.shows is None, friend.shows or "", friend.id
