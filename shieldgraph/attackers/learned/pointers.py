"""The values to which each user points, as somebody's friend. Nothing here sees a private value."""

from __future__ import annotations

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
        rest = attack.on(attack.view.unlisting(advised)).rough().alone(Spreading(), attribute)
        return cls._beside(attack, attribute, advised, rest.values[:, 0], rest.scores[:, 0] / (rest.totals + 1e-30))

    def refreshed(self, attack: Attack, attribute: str, advised: Mask) -> Pointers:
        """After more edits, which leave the last pointer as it is."""
        return self._beside(attack, attribute, advised, self.values[:, -1], self.amounts[:, -1])

    @classmethod
    def _beside(
        cls, attack: Attack, attribute: str, advised: Mask, last_values: Ints, last_amounts: Floats
    ) -> Pointers:
        public, depth, graph = attack.view.public[attribute], attack.depth, attack.graph
        shape = public.user_count, POINTER_COUNT, depth
        values, amounts = np.empty(shape, np.int32), np.empty(shape, np.float32)

        def point(name: str, ranking: Ranking, totals: Floats | float) -> None:
            values[:, POINTERS.index(name)] = ranking.values[:, 0]
            np.divide(ranking.scores[:, 0], totals, out=amounts[:, POINTERS.index(name)])

        found = attack.alone(Spreading(), attribute)
        point("seeming", found, found.totals + 1e-30)
        values[:, SHOWN], amounts[:, SHOWN], places = NONE, 0, np.arange(len(public)) - public.indptr[public.users]
        shown = public.users[places < depth], SHOWN, places[places < depth]
        values[shown], amounts[shown] = public.values[places < depth], 1
        for part in (values, amounts):
            part[public.users, SEEMING] = part[public.users, SHOWN]
        values[:, -1], amounts[:, -1] = last_values, last_amounts

        found = attack.alone(Vote(), attribute)
        point("their friends", found, found.totals + 0.5)
        found = attack.alone(LinkWeights(), attribute)
        usual = np.sqrt(np.mean(found.scores[graph.degrees > 0, 0, 0] ** 2)) if len(graph.indices) else 1
        point("link", found, usual + 1e-9)
        guessed = Labels.from_codes(np.where(advised, NONE, values[:, SEEMING, 0]), public.value_count)
        found = rank([Vote()], attack.view.showing(attribute, guessed), attribute, depth=depth, workers=attack.workers)
        found.values[found.values == values[:, None, SEEMING, :1]] = NONE
        point("stray", found, (found.totals + 0.5) / 3)
        freeze(*(pointers := cls(values, amounts, clustering(graph))))
        return pointers
