"""Give users of different values exactly the same friends, so that no attacker can tell them apart."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.arrays import NONE
from shieldgraph.defences.blend.search import Search
from shieldgraph.defences.protocol import Advice, Brief, holders
from shieldgraph.errors import Refusal

_BYSTANDER_ROUNDS = 6
_TRIES, _BYSTANDER_TRIES = 30, 100


@dataclass(frozen=True)
class Blend:
    """Search for groups, then take on whoever their edits expose."""

    group_size: int | None = None
    """The size of every group; without it, each is as large as its values and the limits make worthwhile."""
    name: str = "blend"

    def __post_init__(self) -> None:
        if self.group_size is not None and not 2 <= self.group_size <= 1000:
            raise Refusal(f"--group-size must be from 2 to 1,000, not {self.group_size}.")

    def advise(self, brief: Brief) -> Advice:
        search, secrets = Search(brief, self.group_size), brief.secrets
        search.anneal()
        search.seat(_TRIES)
        plans, groups = search.result()
        for _ in range(_BYSTANDER_ROUNDS):
            exposed = brief.newly_exposed(brief.scene.after(plans.edits)) if brief.newly_exposed else secrets
            wider = tuple(old | new for old, new in zip(secrets, exposed, strict=True))
            if sum(map(len, wider)) == sum(map(len, secrets)):
                break
            secrets, given_up = wider, search.left_out
            search.take_on(secrets)
            search.seat(_BYSTANDER_TRIES, given_up)
            plans, groups = search.result()
        budget = _budget_for_most(search, int(np.count_nonzero(holders(secrets) & (groups == NONE))))
        return Advice(plans, secrets, groups, {"budget_for_most": budget} if budget else {})


def _budget_for_most(search: Search, out_of_reach: int) -> int | None:
    """Raise the budget by a quarter at a time, until the search finds seats for most of those out of reach."""
    while out_of_reach and search.budget_binds:
        search.raise_budget(search.budget + search.budget // 4 + 1)
        search.seat(int(np.clip(5000 // out_of_reach, 2, 30)))
        if 2 * len(search.left_out) < out_of_reach:
            return search.budget
    return None
