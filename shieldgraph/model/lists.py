"""Whom to ask for friendship, where people may decline."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shieldgraph.model.arrays import Ints, Mask, offsets, ranges
from shieldgraph.model.plans import Plans


@dataclass(frozen=True, eq=False)
class Lists:
    """Each list is of people to ask, in order, until `needed` of them have accepted. They are sorted by user."""

    users: Ints
    needed: Ints
    lengths: Ints
    friends: Ints
    """The entries of one list after another."""

    @classmethod
    def none(cls) -> Lists:
        return cls(*np.empty((4, 0), np.int32))

    @classmethod
    def joined(cls, *parts: Lists) -> Lists:
        """Each user's lists keep their order."""
        columns: Iterable[Iterable[Ints]] = zip(
            *((each.users, each.needed, each.lengths, each.friends) for each in parts), strict=True
        )
        whole = cls(*(np.concatenate([*column]).astype(np.int32) for column in columns))
        return whole[np.argsort(whole.users, kind="stable")]

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, chosen: Mask | Ints) -> Lists:
        entries = ranges(self.starts[:-1][chosen], self.lengths[chosen])
        return Lists(self.users[chosen], self.needed[chosen], self.lengths[chosen], self.friends[entries])

    @cached_property
    def starts(self) -> Ints:
        return offsets(self.lengths)

    @property
    def numbers(self) -> Ints:
        """Each list's number among its user's, from 1."""
        return np.arange(1, len(self) + 1) - np.searchsorted(self.users, self.users)

    @property
    def entry_lists(self) -> Ints:
        """Beside `friends`, the place of the list that each is on."""
        return np.arange(len(self)).repeat(self.lengths)

    @property
    def positions(self) -> Ints:
        """Beside `friends`, from 1."""
        return np.arange(1, len(self.friends) + 1) - self.starts[:-1].repeat(self.lengths)

    @property
    def requests(self) -> Plans:
        """Every request that may be sent, beside `friends`."""
        return Plans(self.users.repeat(self.lengths), self.friends)

    @property
    def within_need(self) -> Mask:
        """Beside `friends`: who would fill each list if nobody declined."""
        return self.positions <= self.needed.repeat(self.lengths)

    def counts(self, entries: Mask) -> Ints:
        """For each list, how many of these entries it has."""
        return np.bincount(self.entry_lists[entries], minlength=len(self))

    def for_users(self, chosen: Mask) -> Lists:
        return self[chosen[self.users]]

    def keeping(self, entries: Mask) -> Lists:
        """With these entries alone. No list needs more people than it has, and none is empty."""
        lengths = self.counts(entries)
        kept = Lists(self.users, np.minimum(self.needed, lengths), lengths, self.friends[entries])
        return kept[kept.needed > 0]
