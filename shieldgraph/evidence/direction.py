"""Who follows whom. Anyone can follow a decoy, but nobody can make it follow back."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from shieldgraph.attackers.propagation.adjacency import Adjacency
from shieldgraph.attackers.propagation.vote import one_hop
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.evidence.regression import Regression, unit_scales
from shieldgraph.model import Floats, Graph, Ints, PublicView
from shieldgraph.model.graph import BOTH, IN, OUT


@dataclass(frozen=True)
class Followed(Attacker):
    """Those whom the user follows vote."""

    zero_is_no_evidence = True
    voters: ClassVar[tuple[int, ...]] = IN, BOTH
    """The ways of the ties that count, seen from the voter."""

    def can_read(self, view: PublicView) -> bool:
        return view.graph.directed

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        return partial(one_hop, Adjacency.from_ways(view.graph, *self.voters), view.public[attribute])


@dataclass(frozen=True)
class Followers(Followed):
    voters = OUT, BOTH


@dataclass(frozen=True)
class FollowedBack(Followed):
    voters = (BOTH,)


@dataclass(frozen=True)
class FollowedList(Attacker):
    """A regression on whom exactly the user follows."""

    zero_is_no_evidence = pools = True
    listed: ClassVar[tuple[int, ...]] = OUT, BOTH

    def can_read(self, view: PublicView) -> bool:
        return view.graph.directed

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        matrix = Adjacency.from_ways(view.graph, *self.listed)
        return Regression(matrix, unit_scales(matrix.totals()), view.public[attribute])


@dataclass(frozen=True)
class FollowerList(FollowedList):
    listed = IN, BOTH


def follow_counts(graph: Graph, users: Ints) -> dict[str, Floats]:
    """By name, for these users. A graph of friendships has none."""
    ways = {"followed": (OUT, BOTH), "followers": (IN, BOTH), "followed back": (BOTH,)} if graph.directed else {}
    return {name: np.rint(Adjacency.from_ways(graph, *each).totals()[users]) for name, each in ways.items()}
