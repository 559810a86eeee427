"""All the evidence on some users' values of one attribute, by kind."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shieldgraph.attackers import ATTACKERS, EVIDENCE, WHERE_READABLE
from shieldgraph.attackers.attack import Attack, attackers_with
from shieldgraph.attackers.propagation.vote import Vote
from shieldgraph.attackers.ranking import Ranking, rank
from shieldgraph.evidence.circles import Circles
from shieldgraph.evidence.direction import follow_counts
from shieldgraph.evidence.groups import Blanks
from shieldgraph.evidence.hiding import blanks_around, own_blanks
from shieldgraph.evidence.relations import implied_values
from shieldgraph.evidence.ties.kinds import Surroundings
from shieldgraph.evidence.ties.pointers import Pointers
from shieldgraph.model import NONE, Floats, Ints, Labels, Mask, PublicView

KINDS = FRIENDS, FRIEND_COUNT, PROFILE, HIDING, GROUPS = "friends", "friend_count", "profile", "hiding", "groups"
"""Friends' blanks, their groups and who follows whom count under `FRIENDS`. `HIDING` is the user's own blanks."""
HAS_GROUPS = "has groups"
_DOUBLINGS = 34
_FIFTHS = 5
_FEW_VALUES = 12  # Up to which a user's value and their friends' are read together.
_BANDS = 20  # Of a share's distance from the usual, which lies between -1 and 1.


class Figure(NamedTuple):
    """A number for each user, that says nothing about any one value."""

    kind: str
    values: Floats


class Grouping(NamedTuple):
    """Each user's group, out of `size`. Other private users of the group say which values are common in it."""

    kind: str
    groups: Ints
    size: int


@dataclass(frozen=True, eq=False)
class Evidence:
    view: PublicView
    attribute: str
    panel: Ranking
    """Of the attackers that an audit lists. It may cover more users."""
    further: Ranking
    implied: Ranking
    blanks: dict[str, Floats]
    """Beside `users`."""
    further_figures: dict[str, Figure]
    further_groupings: dict[str, Grouping]
    """Both beside `users`, and only where there are follows or groups, or nobody shows the attribute."""
    ties: Surroundings | None = None
    circles: Circles | None = None
    """With `ties`, only where some users have taken advice."""

    @classmethod
    def gather(cls, attack: Attack, attribute: str, users: Ints | None) -> Evidence:
        """For the sorted `users`, or for everyone."""
        view = attack.view
        panel = attack.ranking_for(attribute, users)
        depth = panel.values.shape[2]
        sources = [each for each in attackers_with(EVIDENCE, WHERE_READABLE) if each.can_read(view)]
        further = rank(sources, view, attribute, users, depth=depth, workers=attack.workers)
        implied = implied_values(view, attribute, further.users, depth)
        blanks = blanks_around(view, attribute, further.users)
        more = [*_follows(view, further.users), *_groups(view, attribute, further.users)]
        more += [] if view.public[attribute] else _company(attack, further.users)
        figures = {name: each for name, each in more if isinstance(each, Figure)}
        groupings = {name: each for name, each in more if isinstance(each, Grouping)}
        return cls(view, attribute, panel, further, implied, blanks, figures, groupings)

    def knowing(self, attack: Attack, advised: Mask, earlier: Evidence | None = None) -> Evidence:
        """With the marks of advice. `earlier` is of a view in which the same users took other steps."""
        if not self.public:  # The marks are all read against public values.
            return self
        if earlier and earlier.ties:
            pointers = earlier.ties.pointers.refreshed(attack, self.attribute, advised)
        else:
            pointers = Pointers.from_attack(attack, self.attribute, advised)
        ties = Surroundings.from_graph(attack.graph, advised, pointers)
        return replace(self, ties=ties, circles=Circles.find(attack, self.attribute, advised))

    @property
    def users(self) -> Ints:
        return self.further.users

    @property
    def public(self) -> Labels:
        return self.view.public[self.attribute]

    def ranking(self, users: Ints, kinds: Collection[str] = KINDS) -> Ranking:
        """By every attacker that reads these kinds of evidence."""
        ranking = (
            self.panel.for_users(users).beside(self.further.for_users(users)).beside(self.implied.for_users(users))
        )
        if self.circles:
            ranking = ranking.beside(self.circles.vetted.for_users(users))
        return ranking.by([name for name in ranking.attackers if self._kind_of(name) in kinds])

    def figures(self, users: Ints, kinds: Collection[str] = KINDS) -> dict[str, Floats]:
        rows = np.searchsorted(self.users, users)
        friends = self.view.graph.degrees[users]
        figures = {name: Figure(FRIENDS, each[rows]) for name, each in self.blanks.items()}
        figures |= {name: each._replace(values=each.values[rows]) for name, each in self.further_figures.items()}
        figures["friends"] = Figure(FRIEND_COUNT, np.log1p(friends) / 4)
        figures["no friends"] = Figure(FRIEND_COUNT, (friends == 0) * 0.5)
        for leaders in (self.panel.leaders().for_users(users), self.further.leaders().for_users(users)):
            leads = leaders.scores[:, :, 0] / (leaders.totals + np.float32(1e-30))
            for name, lead in zip(leaders.attackers, leads.T, strict=True):
                if name in ("linlbp", "spreading", "link", "two_hop", "close_vote"):
                    figures[f"lead in {name}"] = Figure(FRIENDS, lead - 0.5)
        return {name: each.values.astype(np.float32) for name, each in figures.items() if each.kind in kinds}

    def groupings(self, users: Ints, kinds: Collection[str] = KINDS) -> dict[str, Grouping]:
        view, rows = self.view, np.searchsorted(self.users, users)
        groupings = {"number of friends": _doublings(FRIEND_COUNT, view.graph.degrees[users])}
        for name in ("blank among friends", "blank, smoothed"):
            bands = ((self.blanks[name][rows] + 1) * _BANDS / 2).astype(np.int32).clip(0, _BANDS - 1)
            groupings[name] = Grouping(FRIENDS, bands, _BANDS)
        guesses = self.further.leaders().for_users(users).by(["two_hop"]).guesses[:, 0]
        groupings["what friends of friends show"] = Grouping(FRIENDS, guesses - NONE, self.public.value_count + 1)
        for name in sorted(view.public.keys() - {self.attribute}):
            shown = view.public[name]
            groupings[f"own {name}"] = Grouping(PROFILE, shown.first[users] - NONE, shown.value_count + 1)
        groupings |= {name: each._replace(groups=each.groups[rows]) for name, each in self.further_groupings.items()}
        if len(view.public) > 1:
            groupings["blanks"] = Grouping(HIDING, *own_blanks(view, self.attribute, users))
        return {name: each for name, each in groupings.items() if each.kind in kinds}

    def _kind_of(self, attacker: str) -> str:
        if attacker in self.implied.attackers:
            return PROFILE
        return ATTACKERS.class_of(attacker).reads if attacker in ATTACKERS.entries else FRIENDS


def _doublings(kind: str, counts: Ints | Floats) -> Grouping:
    return Grouping(kind, (np.log2(counts + 0.5) + 1).astype(np.int32), _DOUBLINGS)


def _follows(view: PublicView, users: Ints) -> Iterator[tuple[str, Figure | Grouping]]:
    for name, counts in follow_counts(view.graph, users).items():
        yield name, Figure(FRIEND_COUNT, np.log1p(counts) / 4)
        yield f"number {name}", _doublings(FRIEND_COUNT, counts)


def _groups(view: PublicView, attribute: str, users: Ints) -> Iterator[tuple[str, Figure | Grouping]]:
    if groups := view.groups:
        blanks = Blanks.in_groups(groups, view.public[attribute], users)
        yield HAS_GROUPS, Figure(GROUPS, (groups.degrees[users] > 0).astype(np.float32))
        yield "blank in a group", Figure(GROUPS, blanks.excess)
        yield "number of groups", _doublings(GROUPS, groups.degrees[users])
        yield "blankest group", Grouping(GROUPS, blanks.blankest - NONE, groups.column_count + 1)


def _company(attack: Attack, users: Ints) -> Iterator[tuple[str, Grouping]]:
    """What friends show of the other attributes. With no public value to learn from, only the survey can read that."""
    for name, shown in attack.view.public.items():
        if shown:
            vote = rank([Vote()], attack.view, name, users, depth=1, workers=attack.workers)
            fifths = (_FIFTHS * vote.scores[:, 0, 0] / (vote.totals[:, 0] + 1e-3)).astype(np.int32)
            groups, size = (vote.guesses[:, 0] - NONE) * _FIFTHS + fifths, (shown.value_count + 1) * _FIFTHS
            yield f"friends' {name}", Grouping(FRIENDS, groups, size)
            if shown.value_count <= _FEW_VALUES:
                with_own = (shown.first[users] - NONE) * size + groups
                yield f"own and friends' {name}", Grouping(FRIENDS, with_own, (shown.value_count + 1) * size)
