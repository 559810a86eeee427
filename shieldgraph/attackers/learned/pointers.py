"""The values to which each user points, as somebody's friend. Nothing here sees a private value."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.evidence.link import LinkWeights
from shieldgraph.attackers.propagation.adjacency import clustering
from shieldgraph.attackers.propagation.spreading import Spreading
from shieldgraph.attackers.propagation.vote import Vote
from shieldgraph.attackers.ranking import Ranking
from shieldgraph.model import NONE, Floats, Ints, Mask, freeze

POINTERS = ("shown", "seeming", "their friends", "link", "untouched")
"""A friend shows a value, seems to hold it, knows its holders, weighs for it in `link`, or seems to hold it by the
friendships that no advice can have touched."""
SHOWN, SEEMING, _, LINK, _ = range(POINTER_COUNT := len(POINTERS))


class Pointers(NamedTuple):
    values: Ints
    """By user, pointer and place: the leading values, then `NONE`."""
    amounts: Floats
    clustering: Floats
    """By user: the share of the pairs of their friends who know each other."""

    @classmethod
    def of(cls, attack: Attack, attribute: str, advised: Mask) -> Pointers:
        untouched = attack.on(replace(attack.view, graph=attack.graph.without(advised))).alone(Spreading(), attribute)
        return cls._beside(attack, attribute, untouched.values, _shares(untouched))

    def refreshed(self, attack: Attack, attribute: str) -> Pointers:
        """After more edits by the same advised users."""
        return self._beside(attack, attribute, self.values[:, -1:], self.amounts[:, -1:])

    @classmethod
    def _beside(cls, attack: Attack, attribute: str, untouched_values: Ints, untouched_amounts: Floats) -> Pointers:
        public, depth, graph = attack.view.public[attribute], attack.depth, attack.graph
        spreading, vote, link = (attack.alone(attacker, attribute) for attacker in (Spreading(), Vote(), LinkWeights()))
        shown = np.full((public.user_count, 1, depth), NONE, np.int32)
        places = np.arange(len(public)) - public.indptr[public.users]
        shown[public.users[places < depth], 0, places[places < depth]] = public.values[places < depth]
        values = np.hstack([shown, spreading.values, vote.values, link.values, untouched_values])
        usual = np.sqrt(np.mean(link.scores[graph.degrees > 0, 0, 0] ** 2)) if len(graph.indices) else 1
        scaled = _shares(spreading), _shares(vote, 0.5), link.scores / np.float32(usual + 1e-9)
        amounts = np.hstack([(shown != NONE).astype(np.float32), *scaled, untouched_amounts])
        for table in (values, amounts):
            table[public.labelled, SEEMING] = table[public.labelled, SHOWN]
        freeze(*(pointers := cls(values, amounts, clustering(graph))))
        return pointers


def _shares(ranking: Ranking, softening: float = 1e-30) -> Floats:
    return ranking.scores / (ranking.totals[:, :, None] + np.float32(softening))
