"""Advice that was given on earlier snapshots, and what became of it."""

from dataclasses import dataclass, field, replace

import numpy as np

from shieldgraph.model.arrays import Floats, Ints, Mask, among, mask_of
from shieldgraph.model.graph import Graph, pair_keys
from shieldgraph.model.lists import Lists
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
    lists: Lists = field(default_factory=Lists.none)
    """The lists that were given, without those who accepted, and with what each still needs."""
    declined: Plans = field(default_factory=Plans.none)
    """The requests that seem to have been sent in vain."""

    @classmethod
    def none(cls) -> EarlierAdvice:
        return cls(Steps.joined(), np.empty(0, bool))

    @classmethod
    def from_answers(cls, steps: Steps, taken: Mask, lists: Lists, accepted: Mask, user_count: int) -> EarlierAdvice:
        """A list becomes a step for each person on it who has `accepted`, and one for each place still to fill."""
        missing = np.maximum(lists.needed - lists.counts(accepted), 0)
        rest = Lists(lists.users, missing, lists.counts(~accepted), lists.friends[~accepted])
        made, waiting = lists.requests.where(accepted), rest.requests.where(rest.within_need)
        whole = Steps.joined(steps, (made.users, ADD, made.friends), (waiting.users, ADD, waiting.friends))
        done = Steps.joined(steps[taken], (made.users, ADD, made.friends))
        # A graph shows no request. Whoever won anyone asked down to the last who accepted, or a short list's end.
        reached = np.where(missing > 0, lists.lengths, 0) * mask_of(made.users, user_count)[lists.users]
        np.maximum.at(reached, lists.entry_lists[accepted], lists.positions[accepted])
        declined = lists.requests.where(~accepted & (lists.positions <= reached[lists.entry_lists]))
        return cls(whole, np.isin(whole.keys, done.keys), lists=rest, declined=declined)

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
        # A pair may be in both ends' plans, and then does not show who acted.
        _, pair, plans = np.unique(
            pair_keys(steps.users, steps.targets)[edits], return_inverse=True, return_counts=True
        )
        own = self.taken.copy()
        own[edits] &= plans[pair] == 1
        return shares * (mask_of(steps.users[own], user_count) | (shares == 1))

    def acted(self, user_count: int) -> Mask:
        """Who has changed their friendships on advice."""
        done = self.done
        return mask_of(done.users[~done.aimed_at("attribute")], user_count) & (self.shares(user_count) > 0)

    def followed(self, user_count: int) -> Mask:
        """Who took their plan, and still has the cover of it."""
        return (self.shares(user_count) >= NEARLY_ALL) & np.logical_not(self.worn)

    def ran_out(self, user_count: int) -> Mask:
        """Who did all that needs nobody's consent, and won some new friends, but too few."""
        adds, users = self.steps.actions == ADD, self.steps.users
        short = mask_of(self.lists.users[self.lists.needed > 0], user_count)
        return short & mask_of(users[adds & self.taken], user_count) & ~mask_of(users[~adds & ~self.taken], user_count)

    def unsent_lists(self, additions: Plans, user_count: int) -> Lists:
        """Those of users who have not acted, and whose `additions` are still what these lists were to bring."""
        lists = self.lists[self.lists.needed > 0]
        listed = among(pair_keys(additions.users, additions.friends), lists.requests.edits.keys)
        same = np.bincount(lists.users, lists.needed, user_count) == additions.lengths(user_count)
        return lists.for_users(same & ~mask_of(additions.users[~listed], user_count) & ~self.acted(user_count))

    def still_needed(self, plans: Plans) -> Plans:
        """Without the additions from a list whose places other people on it have taken."""
        lists, keys = self.lists, pair_keys(plans.users, plans.friends)
        entries = pair_keys(lists.requests.users, lists.friends)
        named = Lists(lists.users, lists.needed, lists.counts(chosen := np.isin(entries, keys)), lists.friends[chosen])
        return plans.where(~np.isin(keys, entries[chosen][~named.within_need]))

    def for_users(self, chosen: Mask) -> EarlierAdvice:
        own, lists, declined = chosen[self.steps.users], self.lists.for_users(chosen), self.declined.for_users(chosen)
        return replace(self, steps=self.steps[own], taken=self.taken[own], lists=lists, declined=declined)

    def beside(self, later: EarlierAdvice) -> EarlierAdvice:
        """With later steps, which replace those that their users had not taken."""
        repeated = np.isin(self.steps.keys, later.steps.keys)
        kept = self.taken & ~repeated | ~np.isin(self.steps.users, later.steps.users)
        order = np.argsort(np.append(self.steps.users[kept], later.steps.users), kind="stable")
        return replace(
            self,
            steps=Steps.joined(self.steps[kept], later.steps),
            taken=np.append(self.taken[kept], later.taken)[order],
            lists=Lists.joined(self.lists[~np.isin(self.lists.users, later.steps.users)], later.lists),
            declined=Plans.joined([self.declined, later.declined]),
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
