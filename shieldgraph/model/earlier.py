"""Advice that was given on earlier snapshots, and what became of it."""

from dataclasses import dataclass, replace

import numpy as np

from shieldgraph.model.arrays import Floats, Ints, Mask, mask_of
from shieldgraph.model.graph import Graph, pair_keys
from shieldgraph.model.plans import Plans
from shieldgraph.model.steps import ADD, Steps

NEARLY_ALL = 0.8  # Friendships come and go by themselves, so a whole plan is seldom seen whole.
_FEWEST_NEWCOMERS = 3


@dataclass(frozen=True, eq=False)
class EarlierAdvice:
    steps: Steps
    taken: Mask
    """Beside `steps`: whether any snapshot since has shown it, even if it has lapsed."""
    method: str | None = None
    """That of the latest advice."""
    worn: Mask | bool = False
    """Whose plan no longer stands as it was made."""

    @classmethod
    def none(cls) -> EarlierAdvice:
        return cls(Steps.joined(), np.empty(0, bool))

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def done(self) -> Steps:
        return self.steps[self.taken]

    @property
    def done_edits(self) -> Steps:
        return self.steps[self.taken & self.steps.aimed_at("friend")]

    @property
    def waiting(self) -> Plans:
        """The friendship edits that have not been made."""
        return self.steps[~self.taken].plans

    def shares(self, user_count: int) -> Floats:
        """For each user, how much of their advice they took; NaN if they had none."""
        steps, edits = self.steps, self.steps.aimed_at("friend")
        given = np.bincount(steps.users, minlength=user_count)
        shares = np.bincount(steps.users, self.taken, user_count) / np.where(given, given, np.nan)
        # A pair may be in both ends' plans. Whoever has no other step to show did not act: the other end did.
        pairs = pair_keys(steps.users, steps.targets)
        by_others = edits & np.isin(pairs, pairs[edits & (shares[steps.users] == 1)]) & (shares[steps.users] < 1)
        return shares * mask_of(steps.users[self.taken & ~by_others], user_count)

    def acted(self, user_count: int) -> Mask:
        """Who has changed their friendships on advice."""
        done = self.done
        return mask_of(done.users[~done.aimed_at("attribute")], user_count) & (self.shares(user_count) > 0)

    def followed(self, user_count: int) -> Mask:
        """Who took their plan, and still has the cover of it."""
        return (self.shares(user_count) >= NEARLY_ALL) & np.logical_not(self.worn)

    def beside(self, steps: Steps, taken: Mask) -> EarlierAdvice:
        """With later steps, which replace those that their users had not taken."""
        repeated = np.isin(self.steps.keys, steps.keys)
        kept = self.taken & ~repeated | ~np.isin(self.steps.users, steps.users)
        order = np.argsort(np.append(self.steps.users[kept], steps.users), kind="stable")
        return replace(
            self, steps=Steps.joined(self.steps[kept], steps), taken=np.append(self.taken[kept], taken)[order]
        )

    def in_sight(self, user_count: int) -> EarlierAdvice:
        """Without the edits that name someone who has unlisted, since nothing can show whether they were made."""
        edits, kept = self.steps.aimed_at("friend"), np.ones(len(self), bool)
        kept[edits] = ~self.done.unlisted(user_count)[self.steps.targets[edits]]
        return replace(self, steps=self.steps[kept], taken=self.taken[kept])


@dataclass(frozen=True, eq=False)
class Wear:
    """For each user, what has eaten at their plan. No private value counts: that would be a sign."""

    departed: Ints
    """The friends that they were to add, and who have left."""
    faded: Ints
    """The added friends who changed what they show."""
    newcomers: Ints
    """The other friends that they gained."""

    @classmethod
    def none(cls, user_count: int) -> Wear:
        return cls(*np.zeros((3, user_count), int))

    def renewed(self, users: Ints, later: Wear) -> Wear:
        """After these users got a later plan, which allows for the friends that they had by then."""
        own = mask_of(users, len(self.departed))
        return Wear(
            np.maximum(self.departed, own * later.departed),
            np.where(own, later.faded, self.faded),
            np.where(own, later.newcomers, self.newcomers),
        )

    def worn(self, graph: Graph, edits: Steps, faded: Mask, shows_any: Mask) -> Mask:
        """Whose `edits` have lapsed, or are outweighed by new friends. Those marked `faded` are not yet counted."""

        def count(rows: Mask) -> Ints:
            return np.bincount(edits.users[rows], minlength=graph.user_count)

        slack = 1 - NEARLY_ALL + 1e-9
        added = edits.actions == ADD
        lapsed = graph.are_friends(edits.users, edits.targets) != added
        lost = count(lapsed | faded) + self.faded + self.departed
        made = count(np.ones(len(edits), bool)) + self.departed
        # The new friends who show a value may be few, and yet be most of the cover.
        cover = count(faded | added & shows_any[edits.targets])
        uncovered = count(faded) + self.faded > slack * cover
        outweighed = self.newcomers >= np.maximum(_FEWEST_NEWCOMERS, slack * graph.degrees)
        return (lost > slack * made) | uncovered | outweighed
