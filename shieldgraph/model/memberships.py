"""Who is in which group, or likes which thing. Groups are numbers, as users are."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from shieldgraph.model.arrays import Ints, Mask, distinct, freeze, offsets, ordered_keys
from shieldgraph.model.graph import pair_ends
from shieldgraph.runtime.workers import Shareable

GROUPS = "groups"
"""What a `hide` step names in place of an attribute."""


@dataclass(frozen=True, eq=False)
class Memberships(Shareable):
    """Users by groups, in the same CSR form as a `Graph`."""

    indptr: Ints
    indices: Ints
    column_count: int
    origin: tuple[Memberships, Mask] | None = field(default=None, repr=False)
    """Others, and who of them hid theirs, so that a machine which has those needs only the changes."""

    parts = ("indptr", "indices")

    def __post_init__(self) -> None:
        freeze(self.indptr, self.indices)

    def __reduce__(self) -> tuple[Any, ...]:
        whole = Memberships, (self.indptr, self.indices, self.column_count)
        return (Memberships.without, self.origin) if self.origin else whole

    @classmethod
    def from_pairs(cls, user_count: int, group_count: int, users: Ints, groups: Ints) -> Memberships:
        users, groups = pair_ends(distinct(ordered_keys(users, groups)))
        return cls(offsets(np.bincount(users, minlength=user_count)), groups, group_count)

    @property
    def user_count(self) -> int:
        return len(self.indptr) - 1

    @cached_property
    def degrees(self) -> Ints:
        """For each user, their number of groups."""
        return np.diff(self.indptr).astype(np.int32)

    @cached_property
    def sizes(self) -> Ints:
        """For each group, its number of members."""
        return np.bincount(self.indices, minlength=self.column_count)

    def groups_of(self, user: int) -> Ints:
        return self.indices[self.indptr[user] : self.indptr[user + 1]]

    def pairs(self) -> tuple[Ints, Ints]:
        return np.arange(self.user_count, dtype=np.int32).repeat(self.degrees), self.indices

    def without(self, users: Mask) -> Memberships:
        indices = self.indices[~users.repeat(self.degrees)]
        return Memberships(offsets(self.degrees * ~users), indices, self.column_count, (self, users))

    def renumbered(self, numbers: Ints) -> Memberships:
        """With user `u` as `numbers[u]`."""
        return Memberships.from_pairs(self.user_count, self.column_count, numbers.repeat(self.degrees), self.indices)
