"""Who holds which value, and who shows it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shieldgraph.model.arrays import (
    NONE,
    Floats,
    Ints,
    Mask,
    among,
    distinct,
    freeze,
    mask_of,
    offsets,
    ordered_keys,
    sample,
)

VISIBILITIES = ("public", "private", "unknown")
PUBLIC, PRIVATE, UNKNOWN = range(3)
_FEW_HOLDERS, _MANY_VALUES = 10, 20


@dataclass(frozen=True, eq=False)
class Labels:
    """Distinct (user, value) pairs, sorted by user and then value. A user may hold several values."""

    user_count: int
    value_count: int
    users: Ints
    values: Ints

    def __post_init__(self) -> None:
        freeze(self.users, self.values)

    @classmethod
    def from_pairs(cls, user_count: int, value_count: int, users: Ints, values: Ints) -> Labels:
        keys = distinct(ordered_keys(users, values))
        return cls(user_count, value_count, (keys >> 32).astype(np.int32), keys.astype(np.int32))

    @classmethod
    def from_codes(cls, codes: Ints, value_count: int) -> Labels:
        """From one value a user, or `NONE`."""
        users = np.flatnonzero(codes != NONE)
        return cls.from_pairs(len(codes), value_count, users, codes[users])

    def __len__(self) -> int:
        return len(self.users)

    @cached_property
    def indptr(self) -> Ints:
        """With `values`, the labels as a CSR matrix."""
        return offsets(np.bincount(self.users, minlength=self.user_count))

    @cached_property
    def labelled(self) -> Mask:
        """For each user, whether they hold any value."""
        return mask_of(self.users, self.user_count)

    @cached_property
    def counts(self) -> Ints:
        """For each value, how many hold it."""
        return np.bincount(self.values, minlength=self.value_count)

    @cached_property
    def shares(self) -> Floats:
        """For each value, the share of these users who hold it: the chance of a blind guess."""
        return self.counts / max(int(np.count_nonzero(self.labelled)), 1)

    @cached_property
    def by_frequency(self) -> Ints:
        """The values that anyone holds, commonest first and then by text: the order that breaks ties."""
        return np.argsort(-self.counts, kind="stable")[: np.count_nonzero(self.counts)].astype(np.int32)

    @cached_property
    def usual_count(self) -> int:
        """How many values each of these users holds, on average; from 1 to 5."""
        return int(np.clip(np.ceil(len(self) / max(int(self.labelled.sum()), 1) - 0.2), 1, 5))

    @property
    def two_valued(self) -> bool:
        """Whether nearly all hold one of two values, so that to rule one out is to know the other."""
        return len(self.by_frequency) > 1 and bool(self.counts[self.by_frequency[:2]].sum() >= 0.9 * len(self))

    @cached_property
    def first(self) -> Ints:
        """For each user, their first value, or `NONE`."""
        codes = np.full(self.user_count, NONE, np.int32)
        leading = np.diff(self.users, prepend=NONE) != 0
        codes[self.users[leading]] = self.values[leading]
        freeze(codes)
        return codes

    @property
    def baseline(self) -> float:
        """The share of these users that always guessing their most common value would name."""
        return float(self.counts.max() / np.count_nonzero(self.labelled)) if len(self) else 0.0

    def holds(self, users: Ints, values: Ints) -> Mask:
        """Whether each user holds the value beside them; nobody holds `NONE`. Shapes broadcast."""
        return among(ordered_keys(users, values), ordered_keys(self.users, self.values))

    def for_users(self, chosen: Mask) -> Labels:
        """The labels of the chosen users alone."""
        keep = chosen[self.users]
        return replace(self, users=self.users[keep], values=self.values[keep])

    def sample(self, size: int, random: np.random.Generator) -> Labels:
        """The labels of at most `size` users."""
        return self.for_users(sample(self.labelled, size, random))

    def recoded(self, codes: Ints, value_count: int | None = None) -> Labels:
        """With each value `v` as `codes[v]`."""
        return Labels.from_pairs(self.user_count, value_count or self.value_count, self.users, codes[self.values])

    def among(self, values: Ints) -> Labels:
        """The labels with these values alone."""
        keep = np.isin(self.values, values)
        return replace(self, users=self.users[keep], values=self.values[keep])

    def __or__(self, other: Labels) -> Labels:
        users, values = np.concatenate([self.users, other.users]), np.concatenate([self.values, other.values])
        return Labels.from_pairs(self.user_count, self.value_count, users, values)


type Secrets = Mapping[str, Labels]
"""Values that attackers are not given, by attribute."""


def holders(*all_secrets: Secrets) -> Mask:
    return np.logical_or.reduce([labels.labelled for secrets in all_secrets for labels in secrets.values()])


def with_more(secrets: Secrets, more: Secrets) -> Secrets:
    return {name: labels | more[name] if name in more else labels for name, labels in secrets.items()}


@dataclass(frozen=True, eq=False)
class Attribute:
    """One thing that users may show or hide, such as their city."""

    name: str
    values: tuple[str, ...]
    """The text of each value, sorted; labels hold positions in it."""
    public: Labels
    """All that an attacker is given."""
    private: Labels
    """What the operator knows besides. No user is in both."""
    numbers: Labels | None = None
    """Where the values are numbers: the public ones, exact and coded in their order, even if `values` are ranges."""
    ranges: int = 0
    """How many of the first `values` are ranges of numbers or dates."""

    @property
    def visibility(self) -> Ints:
        """For each user, a position in `VISIBILITIES`."""
        return np.select([self.public.labelled, self.private.labelled], [PUBLIC, PRIVATE], UNKNOWN).astype(np.int8)

    @property
    def known(self) -> Labels:
        return self.public | self.private

    @property
    def too_fine(self) -> bool:
        """Whether most values are nearly one person's own. A guess may then miss, and still come close."""
        holders = self.public.counts + self.private.counts
        rare = holders[holders < _FEW_HOLDERS]
        return bool(np.count_nonzero(rare) >= _MANY_VALUES and 2 * rare.sum() > holders.sum())

    def shown_by(self, user: int) -> list[str]:
        codes = self.public.values[self.public.indptr[user] : self.public.indptr[user + 1]]
        return [self.values[code] for code in codes]

    def hiding(self, users: Mask) -> Attribute:
        """As it would be if these users made their values private."""
        return replace(self, public=self.public.for_users(~users), private=self.private | self.public.for_users(users))

    def renumbered(self, numbers: Ints) -> Attribute:
        public, private = (
            Labels.from_pairs(labels.user_count, labels.value_count, numbers[labels.users], labels.values)
            for labels in (self.public, self.private)
        )
        return replace(self, public=public, private=private)
