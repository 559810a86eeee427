"""What a method answers: who should flip which friendships, in what order."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shieldgraph.model.arrays import Ints, Mask, freeze
from shieldgraph.model.graph import Edits


@dataclass(frozen=True, eq=False)
class Plans:
    """One row a step, sorted by user and then in the order to take them. A pair may be in both ends' plans."""

    users: Ints
    friends: Ints

    def __post_init__(self) -> None:
        freeze(self.users, self.friends)

    @classmethod
    def from_steps(cls, users: Ints, friends: Ints) -> Plans:
        """Each user's steps keep their order."""
        order = np.argsort(users, kind="stable")
        return cls(np.asarray(users, np.int32)[order], np.asarray(friends, np.int32)[order])

    @classmethod
    def joined(cls, parts: Iterable[Plans]) -> Plans:
        steps = [np.empty((2, 0), np.int32), *(np.stack([part.users, part.friends]) for part in parts)]
        return cls.from_steps(*np.concatenate(steps, axis=1))

    @classmethod
    def none(cls) -> Plans:
        return cls.joined([])

    def __len__(self) -> int:
        return len(self.users)

    @cached_property
    def edits(self) -> Edits:
        return Edits.from_pairs(self.users, self.friends)

    def lengths(self, user_count: int) -> Ints:
        return np.bincount(self.users, minlength=user_count)

    def where(self, rows: Mask) -> Plans:
        return Plans(self.users[rows], self.friends[rows])

    def for_users(self, chosen: Mask) -> Plans:
        """The plans of the chosen users alone."""
        return self.where(chosen[self.users])
