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
from shieldgraph.attackers.ranking import Ranking, rank
from shieldgraph.model import NONE, Floats, Ints, Labels, Mask, freeze

POINTERS = (
    "shown",
    "seeming",
    "their friends",
    "link",
    "stray",  # Their unadvised friends seem to hold it, though they themselves do not.
    "untouched",  # They seem to hold it, by the friendships that no advice can have touched.
)
POINTER_COUNT = len(POINTERS)
SHOWN, SEEMING, LINK = map(POINTERS.index, ("shown", "seeming", "link"))


class Pointers(NamedTuple):
    values: Ints
    """By user, pointer and place: the leading values, then `NONE`."""
    amounts: Floats
    clustering: Floats
    """By user: the share of the pairs of their friends who know each other."""

    @classmethod
    def of(cls, attack: Attack, attribute: str, advised: Mask) -> Pointers:
        untouched = attack.on(replace(attack.view, graph=attack.graph.without(advised))).alone(Spreading(), attribute)
        return cls._beside(attack, attribute, advised, (untouched.values, _shares(untouched)))

    def refreshed(self, attack: Attack, attribute: str, advised: Mask) -> Pointers:
        """After more edits, which leave the last pointer as it is."""
        return self._beside(attack, attribute, advised, (self.values[:, -1:], self.amounts[:, -1:]))

    @classmethod
    def _beside(cls, attack: Attack, attribute: str, advised: Mask, untouched: tuple[Ints, Floats]) -> Pointers:
        public, depth, graph = attack.view.public[attribute], attack.depth, attack.graph
        spreading, vote, link = (attack.alone(attacker, attribute) for attacker in (Spreading(), Vote(), LinkWeights()))
        shown = np.full((public.user_count, 1, depth), NONE, np.int32)
        places = np.arange(len(public)) - public.indptr[public.users]
        shown[public.users[places < depth], 0, places[places < depth]] = public.values[places < depth]
        shows = public.labelled[:, None, None]
        seeming = np.where(shows, shown, spreading.values)
        guessed = Labels.from_codes(np.where(advised, NONE, seeming[:, 0, 0]), public.value_count)
        around = rank([Vote()], attack.view.showing(attribute, guessed), attribute, depth=depth, workers=attack.workers)
        usual = np.sqrt(np.mean(link.scores[graph.degrees > 0, 0, 0] ** 2)) if len(graph.indices) else 1
        values, amounts = zip(
            (shown, shown != NONE),
            (seeming, np.where(shows, shown != NONE, _shares(spreading))),
            (vote.values, _shares(vote, 0.5)),
            (link.values, link.scores / np.float32(usual + 1e-9)),
            (np.where(around.values == seeming[:, :, :1], NONE, around.values), 3 * _shares(around, 0.5)),
            untouched,
            strict=True,
        )
        freeze(*(pointers := cls(np.hstack(values), np.hstack(amounts, dtype=np.float32), clustering(graph))))
        return pointers


def _shares(ranking: Ranking, softening: float = 1e-30) -> Floats:
    return ranking.scores / (ranking.totals[:, :, None] + np.float32(softening))
