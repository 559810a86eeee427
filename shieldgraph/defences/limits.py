"""What may be suggested and at what cost: the same for every method."""

from dataclasses import dataclass, field
from math import inf

import numpy as np

from shieldgraph.defences.acceptance import CERTAIN, Acceptance
from shieldgraph.model import Floats, Ints, Steps
from shieldgraph.options import LimitOptions
from shieldgraph.runtime.errors import Refusal

NEVER = inf
_EXPECTED_EACH = 2.5  # Acceptances, if a whole list were asked. Then about one list in 15 finds none.


def _nobody() -> Ints:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Costs:
    """An edit costs what is listed for its pair, else `add` or `remove` times the factors below."""

    add: float = LimitOptions.add_cost
    """`NEVER` forbids all additions, listed or not."""
    remove: float = LimitOptions.remove_cost
    pairs: Ints = field(default_factory=_nobody)
    """Sorted, distinct `pair_keys`."""
    pair_costs: Floats = field(default_factory=lambda: np.empty(0))
    user_factors: Floats | None = None
    """For each user; the larger of the two ends' applies."""
    spread: float = 1.0
    """Each pair has a factor of its own, uniform between 1 and this, fixed by `seed`."""
    seed: int = 0
    remove_follower: float | None = None
    """On a follow graph, where `add` is to follow and `remove` to unfollow. By default, as `remove`."""

    def __post_init__(self) -> None:
        if not (self.add > 0 and self.remove > 0):
            raise Refusal(f"--add-cost and --remove-cost must be positive, not {self.add} and {self.remove}.")
        if self.add == self.remove == NEVER and self.remove_follower in (None, NEVER):
            raise Refusal("Additions and removals are both ruled out, which leaves nothing to recommend.")


@dataclass(frozen=True, eq=False)
class Limits:
    budget: int = LimitOptions.budget
    """K: the most edits that a user takes part in, at either end and over all attributes."""
    max_loss: float = LimitOptions.max_loss
    """The largest share of their friends that anyone loses."""
    friends_of_friends: bool = False
    """Whether an added friend must be a friend's friend in the unedited graph."""
    not_suggested: Ints = field(default_factory=_nobody)
    """Users never proposed as a new friend."""
    not_touched: Ints = field(default_factory=_nobody)
    """Users whose friendships stay as they are."""
    costs: Costs = field(default_factory=Costs)
    taken: Steps = field(default_factory=Steps.joined)
    """Steps of earlier advice. They count against the limits, and are never undone."""
    acceptance: Acceptance = CERTAIN
    max_requests: int | None = None
    """The most that one person may send, and the most that they may be sent."""
    bands: Ints | None = None
    """For each user, a number that a new friend must share; `NONE` for those who can have no new friend."""

    @property
    def most_additions(self) -> int:
        """To one plan: as many as its requests can be expected to win."""
        if self.max_requests is None:
            return self.budget
        # Once someone on a list has accepted, many of the rest have a mutual friend.
        return min(self.budget, round(self.max_requests * (2 * self.acceptance.stranger + self.acceptance.mutual) / 3))

    @property
    def most_lists(self) -> float:
        """Of strangers, in one plan: as many as can be long enough for someone on each to accept."""
        if self.max_requests is None or self.acceptance.certain:
            return inf
        return max(self.max_requests * self.acceptance.stranger // _EXPECTED_EACH, 1)

    def __post_init__(self) -> None:
        if not 0 <= self.budget <= 1_000_000:
            raise Refusal(f"--budget must be from 0 to 1,000,000, not {self.budget}.")
        if not 0 <= self.max_loss <= 1:
            raise Refusal(f"--max-loss must be a share from 0 to 1, not {self.max_loss}.")
