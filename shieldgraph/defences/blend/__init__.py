"""Give users of different values exactly the same friends, so that no attacker can tell them apart."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from shieldgraph.defences.blend.search import Search
from shieldgraph.defences.protocol import Advice, Defence, Obstacle, Request, Wording
from shieldgraph.model import NONE, holders
from shieldgraph.runtime.errors import Refusal

_BYSTANDER_ROUNDS = 6
_TRIES, _BYSTANDER_TRIES = 30, 100


@dataclass(frozen=True)
class Blend(Defence):
    """Search for groups, then take on whoever their edits expose."""

    group_size: int | None = None
    """The size of every group; without it, each is as large as its values and the limits make worthwhile."""
    protects = True
    needs_every_edit = True
    wording = Wording(
        reason="This leaves you with exactly the same friends as a few other people, whose answers differ.",
        caveat="Blended holds only once everyone's edits are applied. An attacker who saw the earlier friendships, "
        "or who knows the others in the group, can still tell.",
        condition="Everyone must act: this advice gives groups the same friends, "
        "and one who opts out, or whose value gets out, can undo a group’s cover.",
        published="Private users were put in small groups whose values mirror the population’s, "
        "and each group’s members were given exactly the same friends.",
    )

    def __post_init__(self) -> None:
        if self.group_size is not None and not 2 <= self.group_size <= 1000:
            raise Refusal(f"--group-size must be from 2 to 1,000, not {self.group_size}.")

    def advise(self, request: Request) -> Advice:
        search, secrets = Search(request, self.group_size), request.secrets
        search.anneal()
        search.seat(_TRIES)
        plans, groups = search.result()
        for _ in range(_BYSTANDER_ROUNDS):
            wider = request.widened(secrets, plans.edits)
            if sum(map(len, wider.values())) == sum(map(len, secrets.values())):
                break
            secrets, given_up = wider, search.left_out
            search.take_on(secrets)
            search.seat(_BYSTANDER_TRIES, given_up)
            plans, groups = search.result()
        if request.ceilings:  # A publisher chose the budget, and takes out whoever does not fit.
            return Advice(plans, secrets, groups)
        budget = _budget_for_most(search, int(np.count_nonzero(holders(secrets) & (groups == NONE))))
        return Advice(plans, secrets, groups, {"budget_for_most": budget} if budget else {})

    def obstacle(self, request: Request, user: int, notes: Mapping[str, float]) -> Obstacle:
        text = "No group of users with other values had room for these friends within the limits."
        if budget := notes.get("budget_for_most"):
            text += f" A budget of {budget:.0f} would bring in most such users."
        return Obstacle("no_group", budget, text)


def _budget_for_most(search: Search, out_of_reach: int) -> int | None:
    """Raise the budget by a quarter at a time, until the search finds seats for most of those out of reach."""
    while out_of_reach and search.budget_binds:
        search.raise_budget(search.budget + search.budget // 4 + 1)
        search.seat(int(np.clip(5000 // out_of_reach, 2, 30)))
        if 2 * len(search.left_out) < out_of_reach:
            return search.budget
    return None
