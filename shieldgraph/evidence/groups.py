"""A user's groups or likes, and their friends'."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from shieldgraph.attackers.propagation.adjacency import Adjacency, held_block
from shieldgraph.attackers.propagation.simd import zero_block
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.evidence.lookups import log_ratios, odds
from shieldgraph.evidence.regression import Regression, unit_scales
from shieldgraph.model import NONE, Floats, Graph, Ints, Labels, Memberships, PublicView, distinct

_FRIENDS_ROUNDS = 8  # Each reads the groups of all the public users' friends.
_CLEARLY = 2  # Standard errors.
_AVERAGE_MEMBERS = 5  # Added to a group, so that a share of few is near the usual one.


@dataclass(frozen=True)
class Groups(Attacker):
    """A regression on the user's groups, of which the small ones count for more (TF-IDF)."""

    zero_is_no_evidence = pools = True
    reads = "groups"

    def can_read(self, view: PublicView) -> bool:
        return view.groups is not None

    def prepare(self, view: PublicView, attribute: str) -> Regression:
        assert view.groups
        return Regression(*_OwnGroups.from_groups(view.groups), view.public[attribute])


@dataclass(frozen=True)
class FriendsGroups(Groups):
    """The same on the sum of their friends' rows, which a user who hides their own groups still has."""

    reads = "friends"

    def prepare(self, view: PublicView, attribute: str) -> Regression:
        assert view.groups
        public = view.public[attribute]
        matrix = _FriendsGroups(view.graph, *_OwnGroups.from_groups(view.groups), _friends_of(view.graph, public))
        # A row's length is the spread of its sums with random signs, which is far quicker than to make the row.
        signs = zero_block(view.groups.column_count)
        signs[:] = np.random.default_rng(0).integers(2, size=signs.shape, dtype=np.int8) * 2 - 1
        sums = matrix.received(None, np.multiply(signs, np.sqrt(matrix.own.squares), out=signs))
        return Regression(
            matrix, unit_scales(np.einsum("uv,uv->u", sums, sums) / sums.shape[1]), public, _FRIENDS_ROUNDS
        )


@dataclass(frozen=True)
class GroupCounts(Attacker):
    """How much commoner each value is among the public members of each of the user's groups, by naive Bayes."""

    zero_is_no_evidence = True
    reads = "groups"

    def can_read(self, view: PublicView) -> bool:
        return view.groups is not None

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        assert view.groups
        public = view.public[attribute]
        return partial(_by_counts, view.groups, _public_members(view.groups, public).astype(np.float32), public)


def _by_counts(groups: Memberships, sizes: Floats, public: Labels, values: Ints, users: Ints | None) -> Floats:
    """A user's groups are far from independent, so together they count as the root of their number."""
    (taught, answers), members = held_block(public, values), Adjacency.from_groups(groups)
    joined = groups.degrees.astype(np.float32)
    usual = np.einsum("u,uv->v", joined[taught], answers) / (sizes.sum() + 1) + np.float32(1e-9)
    sums = members.received(users, log_ratios(members.sent(taught, answers), sizes[:, None], _AVERAGE_MEMBERS, usual))
    sums /= np.sqrt((joined if users is None else joined[users]).clip(1))[:, None]
    return odds(sums[:, : len(values)], public.shares[values].astype(np.float32))


def _public_members(groups: Memberships, public: Labels) -> Ints:
    return np.bincount(groups.indices[public.labelled.repeat(groups.degrees)], minlength=groups.column_count)


class _OwnGroups(NamedTuple):
    """The weights that it is sent, and receives, have each group's own weight folded in."""

    members: Adjacency
    squares: Floats
    """For each group, the square of its weight."""

    @classmethod
    def from_groups(cls, groups: Memberships) -> tuple[_OwnGroups, Floats]:
        """With each user's scale."""
        squares, members = zero_block(groups.column_count, 1), Adjacency.from_groups(groups)
        rarities = 1 + np.log((1 + np.count_nonzero(groups.degrees)) / (1 + groups.sizes))
        squares[:, 0] = rarities**2 * (groups.sizes > 1)
        return cls(members, squares[:, :1].copy()), unit_scales(members.received(None, squares)[:, 0])

    def received(self, users: Ints | None, block: Floats) -> Floats:
        return self.members.received(users, block)

    def sent(self, users: Ints, block: Floats) -> Floats:
        sums = self.members.sent(users, block)
        return np.multiply(sums, self.squares, out=sums)


class _FriendsGroups(NamedTuple):
    graph: Graph
    own: _OwnGroups
    scales: Floats
    near: Ints
    """The public users' friends. While it is being fitted, nobody else's groups need be read."""

    def received(self, users: Ints | None, block: Floats) -> Floats:
        friends = None if users is None else distinct(self.graph.friends_of(users))
        if friends is None:
            passed = self.own.received(None, block)
            passed *= self.scales
        else:
            passed = zero_block(self.graph.user_count, block.shape[1])
            passed[friends] = self.own.received(friends, block) * self.scales[friends]
        return Adjacency.from_graph(self.graph).received(users, passed)

    def sent(self, users: Ints, block: Floats) -> Floats:
        passed = Adjacency.from_graph(self.graph).sent(users, block)
        return self.own.sent(self.near, passed[self.near] * self.scales[self.near])


def _friends_of(graph: Graph, public: Labels) -> Ints:
    return distinct(graph.friends_of(np.flatnonzero(public.labelled)))


class Blanks(NamedTuple):
    """A value that its holders hide leaves no public trace in their groups, but for the members who show nothing."""

    blankest: Ints
    """For each of some users, their group in which that is most clearly common, or `NONE`."""
    excess: Floats
    """Beside it: how far the share of its other members who show nothing is above the usual."""

    @classmethod
    def in_groups(cls, groups: Memberships, public: Labels, users: Ints) -> Blanks:
        errors, excess = blank_excess(groups, public)
        order = np.append(NONE, np.argsort(errors, kind="stable"))
        ranks = ((np.argsort(order[1:]) + 1) * (errors > _CLEARLY)).astype(np.int32)
        best, members = np.zeros(groups.user_count, np.int32), groups.degrees > 0
        best[members] = np.maximum.reduceat(ranks[groups.indices], groups.indptr[:-1][members]) if members.any() else 0
        return cls(order[best[users]], np.append(excess, 0)[order[best[users]]])


def blank_excess(groups: Memberships, public: Labels) -> tuple[Floats, Floats]:
    """For each group, as one member who shows nothing sees the others: in standard errors, and as a share."""
    shown = _public_members(groups, public)
    usual, others = shown.sum() / max(len(groups.indices), 1), np.maximum(groups.sizes - 1, 0)
    missing = usual * others - shown
    return missing / np.sqrt(others * usual * (1 - usual) + 0.5), missing / (others + _AVERAGE_MEMBERS)


def telling_weights(view: PublicView, attribute: str, user: int, values: Ints) -> Floats:
    """For each of a user's groups, how much it points to these values of theirs."""
    assert view.groups
    own, public = view.groups.groups_of(user), view.public[attribute]
    if not public.counts[values].any():
        return blank_excess(view.groups, public)[0][own].clip(0)
    return Groups().prepare(view, attribute).solve(values[:16])[1][own].sum(axis=1).clip(0)
