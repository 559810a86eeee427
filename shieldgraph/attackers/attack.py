"""Some attackers, run on one public view."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from shieldgraph.attackers import ATTACKERS, PANEL
from shieldgraph.attackers.protocol import Attacker
from shieldgraph.attackers.ranking import Ranking, depth_for, rank
from shieldgraph.model import Edits, Graph, Ints, Labels, Mask, PublicView, Secrets, mask_of
from shieldgraph.runtime.progress import stage
from shieldgraph.runtime.workers import Threads, Workers

_FEW = 4
_SMALL = 4_000_000  # Friendships, and ten for each user, up to which two attributes at once take little memory.


def attackers_with(*roles: str, **settings: object) -> tuple[Attacker, ...]:
    """Each setting, such as `weight` or `seed`, goes to the attackers that have it."""
    return tuple(ATTACKERS.create(name, settings) for name in ATTACKERS.with_role(*roles))


@dataclass(frozen=True, eq=False)
class Attack:
    """Each attribute is ranked for all users when it is first asked for."""

    view: PublicView
    attackers: tuple[Attacker, ...] = field(default_factory=lambda: attackers_with(PANEL))
    workers: Workers = field(default_factory=Threads)
    _rankings: dict[str, Ranking] = field(default_factory=dict, init=False, repr=False)
    _latest: dict[bytes, Attack] = field(default_factory=dict, init=False, repr=False)

    @property
    def graph(self) -> Graph:
        return self.view.graph

    @property
    def depth(self) -> int:
        return depth_for(self.view)

    def ranking(self, attribute: str, probes: Labels | None = None) -> Ranking:
        if attribute not in self._rankings or probes is not None:
            self._rankings[attribute] = rank(
                self.attackers, self.view, attribute, depth=self.depth, probes=probes, workers=self.workers
            )
        return self._rankings[attribute]

    def ranking_for(self, attribute: str, users: Ints | None) -> Ranking:
        """It covers these users. Everyone's is made only where they are many."""
        if users is None or attribute in self._rankings or _FEW * len(users) > self.graph.user_count:
            return self.ranking(attribute)
        return rank(self.attackers, self.view, attribute, users, depth=self.depth, workers=self.workers)

    def alone(self, attacker: Attacker, attribute: str) -> Ranking:
        """Any one attacker's ranking for all users, solved roughly."""
        return rank([attacker.rough()], self.view, attribute, depth=self.depth, workers=self.workers)

    def for_each[Result](
        self, attributes: Collection[str], work: Callable[[str], Result], label: str
    ) -> Iterable[tuple[str, Result]]:
        """Two at once on a small graph, where much of the work on one would keep only one core busy."""
        size = 10 * self.graph.user_count + self.graph.friendship_count
        if len(attributes) < 2 or size > _SMALL or not isinstance(self.workers, Threads):
            return ((name, work(name)) for name in attributes)
        order = sorted(attributes, key=lambda name: -self.view.public[name].value_count)  # The slowest first.
        with stage(label):
            found = dict(zip(order, self.workers.side_by_side(work, order), strict=True))
        return [(name, found[name]) for name in attributes]

    def on(self, view: PublicView) -> Attack:
        return self if view is self.view else replace(self, view=view)

    def by(self, role: str) -> Attack:
        chosen = tuple(each for each in self.attackers if each.name in ATTACKERS.with_role(role))
        return self if chosen == self.attackers else replace(self, attackers=chosen)

    def rough(self) -> Attack:
        """Good enough to train or plan on, but not to judge a person by."""
        return replace(self, attackers=tuple(each.rough() for each in self.attackers))

    def edited(self, edits: Edits) -> Attack:
        """The latest answer is kept, since a method's last check and the residual ask the same question."""
        if not len(edits):
            return self
        key = edits.keys.tobytes() + (edits.ways(*edits.pairs()).tobytes() if self.graph.directed else b"")
        if key not in self._latest:
            self._latest.clear()
            self._latest[key] = self.on(self.view.edited(edits))
        return self._latest[key]

    def concealed(self, attribute: str, truth: Labels) -> Mask:
        """For each user, whether they are in `truth` and hidden from all these attackers."""
        users = np.flatnonzero(truth.labelled)
        return mask_of(users[self.ranking(attribute).for_users(users).concealed(truth)], truth.user_count)

    def at_risk(self, secrets: Secrets) -> Mask:
        """For each user, whether any of their secrets is not hidden."""
        return np.logical_or.reduce([truth.labelled & ~self.concealed(name, truth) for name, truth in secrets.items()])
