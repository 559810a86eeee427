"""Everyone's plans so far, and the graph that they make."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shieldgraph.defences.ledger import Ledger
from shieldgraph.model import Graph, Ints, Mask, Plans, distinct, ordered_keys, pair_ends


@dataclass(frozen=True, eq=False)
class Progress:
    unedited: Graph
    unspent: Ledger
    plans: Plans
    advised: Mask
    circled: Mask
    """Who has decoy circles."""
    settled: Mask
    """Who has a plan from an earlier snapshot, and is to get no new steps."""

    @cached_property
    def graph(self) -> Graph:
        return self.unedited.edited(self.plans.edits)

    @cached_property
    def ledger(self) -> Ledger:
        return self.unspent.after(self.plans.edits)

    @cached_property
    def additions(self) -> Ints:
        """How many each user's own plan has."""
        adding = ~self.unedited.are_friends(self.plans.users, self.plans.friends)
        return self.plans.where(adding).lengths(self.unedited.user_count)

    def for_users(self, users: Mask) -> Progress:
        """With their plans alone."""
        return self if users[self.plans.users].all() else replace(self, plans=self.plans.for_users(users))

    def after(self, moves: Plans, random: np.random.Generator) -> Progress:
        """A move takes back a user's own edit, or else is a new one, made if there is still room for it."""
        # Two attributes may call for the same move.
        steps, wanted = _keys(self.plans), distinct(_keys(moves.for_users(~self.settled)))
        moves = Plans(*pair_ends(wanted))
        undoing = np.isin(wanted, steps, assume_unique=True)
        kept, new = (
            self.plans.where(~np.isin(steps, wanted[undoing], assume_unique=True)),
            random.permutation(np.flatnonzero(~undoing)),
        )
        new = new[self.ledger.admits(moves.users[new], moves.friends[new])]
        return replace(self, plans=Plans.joined([kept, Plans(moves.users[new], moves.friends[new])]))


def _keys(plans: Plans) -> Ints:
    return ordered_keys(plans.users, plans.friends)
