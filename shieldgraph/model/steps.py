"""Changes to a public view, each made by one user."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from shieldgraph.model.arrays import NONE, Ints, Mask, mask_of, ordered_keys
from shieldgraph.model.graph import IN, OUT, Edits, Graph, pair_keys
from shieldgraph.model.plans import Plans
from shieldgraph.model.view import PublicView


class Action(NamedTuple):
    name: str
    target: Literal["friend", "attribute", "nothing"]
    apply: Callable[[PublicView, Ints, Ints], PublicView]
    """Given the users who take it, and the target of each."""


def _flip(view: PublicView, users: Ints, friends: Ints) -> PublicView:
    return view.edited(Edits.from_pairs(users, friends))


def _follow(view: PublicView, users: Ints, others: Ints) -> PublicView:
    return replace(view, graph=view.graph.following(ordered_keys(users, others), True))


def _unfollow(view: PublicView, users: Ints, others: Ints) -> PublicView:
    return replace(view, graph=view.graph.following(ordered_keys(users, others), False))


def _remove_follower(view: PublicView, users: Ints, others: Ints) -> PublicView:
    return _unfollow(view, others, users)


def _hide(view: PublicView, users: Ints, attributes: Ints) -> PublicView:
    for place, name in enumerate(view.public):
        view = view.hiding(name, users[attributes == place])
    return view.hiding_groups(mask_of(users[attributes == NONE], view.graph.user_count))


def _unlist(view: PublicView, users: Ints, _: Ints) -> PublicView:
    return view.unlisting(mask_of(users, view.graph.user_count))


ACTIONS = (
    Action("add", "friend", _flip),
    Action("remove", "friend", _flip),
    Action("follow", "friend", _follow),
    Action("unfollow", "friend", _unfollow),
    Action("remove_follower", "friend", _remove_follower),
    Action("hide", "attribute", _hide),
    Action("unlist", "nothing", _unlist),  # Last, so that it covers the friendships that others add.
)
ADD, REMOVE, FOLLOW, UNFOLLOW, REMOVE_FOLLOWER, HIDE, UNLIST = range(len(ACTIONS))


@dataclass(frozen=True, eq=False)
class Steps:
    """One row a step, sorted by user and then in the order to take them."""

    users: Ints
    actions: Ints
    """Places in `ACTIONS`."""
    targets: Ints
    """A friend, or an attribute's place in the view, or `NONE`. To hide `NONE` is to hide one's groups."""

    @classmethod
    def joined(cls, *parts: tuple[Ints, Ints | int, Ints | int] | Steps) -> Steps:
        """Each user's steps keep their order. A part may be users, their action and their target."""
        columns = (np.broadcast_arrays(*(vars(p).values() if isinstance(p, Steps) else p)) for p in parts)
        rows = np.hstack([np.empty((3, 0), np.int32), *columns]).astype(np.int32)
        return cls(*rows[:, np.argsort(rows[0], kind="stable")])

    @classmethod
    def editing(cls, graph: Graph, plans: Plans) -> Steps:
        """On a follow graph, to part from someone who is followed back takes two steps."""
        if not graph.directed:
            return cls(plans.users, np.where(graph.are_friends(plans.users, plans.friends), REMOVE, ADD), plans.friends)
        ways = graph.ways_between(plans.users, plans.friends)
        rows, kinds = np.nonzero(np.column_stack([ways == 0, ways & OUT, ways & IN]))
        return cls(plans.users[rows], FOLLOW + kinds, plans.friends[rows])

    @classmethod
    def hiding(cls, view: PublicView, users: Mapping[str, Ints]) -> Steps:
        """`users` are by attribute."""
        return cls.joined(*((users[name], HIDE, place) for place, name in enumerate(view.public) if name in users))

    @classmethod
    def hiding_groups(cls, users: Mask) -> Steps:
        return cls.joined((np.flatnonzero(users), HIDE, NONE))

    @property
    def hides_groups(self) -> Mask:
        """Beside the steps."""
        return (self.actions == HIDE) & (self.targets == NONE)

    @property
    def adds(self) -> Mask:
        return (self.actions == ADD) | (self.actions == FOLLOW)

    @property
    def ties(self) -> Ints:
        """For steps that are aimed at friends: one number for the friendship, or the follow, that each changes."""
        keys, back = ordered_keys(self.users, self.targets), ordered_keys(self.targets, self.users)
        kinds = [self.actions <= REMOVE, self.actions == REMOVE_FOLLOWER]
        return np.select(kinds, [pair_keys(self.users, self.targets), back], keys)

    def by_pair(self) -> Steps:
        """With direction left aside: a follow adds a friend, and the steps that part two users remove one."""
        if not (directed := self.aimed_at("friend") & (self.actions > REMOVE)).any():
            return self
        steps = replace(self, actions=np.where(directed, np.where(self.adds, ADD, REMOVE), self.actions))
        return steps[mask_of(np.unique(steps.keys, return_index=True)[1], len(steps))]

    @classmethod
    def unlisting(cls, users: Mask) -> Steps:
        return cls.joined((np.flatnonzero(users), UNLIST, NONE))

    def unlisted(self, user_count: int) -> Mask:
        return mask_of(self.users[self.actions == UNLIST], user_count)

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: Mask | slice) -> Steps:
        return Steps(self.users[rows], self.actions[rows], self.targets[rows])

    def aimed_at(self, target: str) -> Mask:
        return np.array([action.target == target for action in ACTIONS])[self.actions]

    @property
    def numbers(self) -> Ints:
        """Each row's number among its user's steps, from 1."""
        return np.arange(1, len(self) + 1) - np.searchsorted(self.users, self.users)

    @property
    def keys(self) -> Ints:
        """One number for each step, equal where the user, the action and the target are."""
        return (self.users.astype(np.int64) << 32) + (self.targets + 1).astype(np.int64) * len(ACTIONS) + self.actions

    @property
    def plans(self) -> Plans:
        """The friendship edits among them."""
        edits = self[self.aimed_at("friend")].by_pair()
        return Plans(edits.users, edits.targets)

    def visible(self, graph: Graph) -> Graph:
        """The friendships that show after them."""
        return self[~self.aimed_at("attribute")].applied_to(PublicView(graph, {})).graph

    def applied_to(self, view: PublicView) -> PublicView:
        for place in np.unique(self.actions):
            taken = self[self.actions == place]
            view = ACTIONS[place].apply(view, taken.users, taken.targets)
        return view
