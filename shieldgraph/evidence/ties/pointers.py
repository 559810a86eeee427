"""The values to which each user points, as somebody's friend. Nothing here sees a private value."""

from typing import NamedTuple

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.propagation.adjacency import clustering
from shieldgraph.attackers.propagation.spreading import Spreading
from shieldgraph.attackers.propagation.vote import Vote
from shieldgraph.attackers.protocol import Attacker
from shieldgraph.attackers.ranking import rank
from shieldgraph.evidence.link import LinkWeights
from shieldgraph.model import NONE, Floats, Ints, Labels, Mask, PublicView, freeze
from shieldgraph.runtime.scratch import mapped_zeros

POINTERS = (
    "shown",
    "seeming",
    "their friends",
    "link",
    "stray",  # Their unadvised friends seem to hold it, though they themselves do not.
    "untouched",  # They seem to hold it, by the friendships that no advice can have touched.
)
POINTER_COUNT = len(POINTERS)
SHOWN, SEEMING, LINK, STRAY, UNTOUCHED = map(POINTERS.index, ("shown", "seeming", "link", "stray", "untouched"))


class Pointers(NamedTuple):
    values: Ints
    """By user, pointer and place: the leading values, then `NONE`."""
    amounts: Floats
    clustering: Floats
    """By user: the share of the pairs of their friends who know each other."""

    @classmethod
    def from_attack(cls, attack: Attack, attribute: str, advised: Mask) -> Pointers:
        rest = attack.on(attack.view.unlisting(advised)).alone(Spreading(), attribute)
        return cls._beside(attack, attribute, advised, rest.values[:, 0], rest.scores[:, 0] / (rest.totals + 1e-30))

    def refreshed(self, attack: Attack, attribute: str, advised: Mask) -> Pointers:
        """After more edits, which leave the last pointer as it is."""
        return self._beside(attack, attribute, advised, self.values[:, -1], self.amounts[:, -1])

    def seeming(self, labels: Labels | None) -> Pointers:
        """With these users seeming to hold these values, one each. Nothing spreads from them, or it would come back."""
        if not labels:
            return self
        values, amounts = (mapped_zeros(each.shape, each.dtype) for each in (self.values, self.amounts))
        values[:], amounts[:] = self.values, self.amounts
        for pointer in (SEEMING, UNTOUCHED):
            values[labels.users, pointer] = NONE
            amounts[labels.users, pointer] = 0
            values[labels.users, pointer, 0] = labels.values
            amounts[labels.users, pointer, 0] = 1
        freeze(values, amounts)
        return Pointers(values, amounts, self.clustering)

    @classmethod
    def _beside(
        cls, attack: Attack, attribute: str, advised: Mask, last_values: Ints, last_amounts: Floats
    ) -> Pointers:
        public, depth, graph = attack.view.public[attribute], attack.depth, attack.graph
        shape = public.user_count, POINTER_COUNT, depth
        values, amounts = (
            mapped_zeros(shape, np.int16 if public.value_count < 2**15 else np.int32),
            mapped_zeros(shape, np.float32),
        )

        def point(name: str, attacker: Attacker, view: PublicView, softening: float | None) -> None:
            """With shares of each user's softened total, or else with the scores themselves."""
            found, at = rank([attacker], view, attribute, depth=depth, workers=attack.workers), POINTERS.index(name)
            values[:, at] = found.values[:, 0]
            np.divide(found.scores[:, 0], 1 if softening is None else found.totals + softening, out=amounts[:, at])

        point("link", LinkWeights(), attack.view, None)
        if len(graph.indices):
            amounts[:, LINK] /= 1e-9 + np.sqrt(np.mean(amounts[graph.degrees > 0, LINK, 0] ** 2))
        point("seeming", Spreading().rough(), attack.view, 1e-30)
        point("their friends", Vote(), attack.view, 0.5)
        values[:, SHOWN], amounts[:, SHOWN], places = NONE, 0, np.arange(len(public)) - public.indptr[public.users]
        shown = public.users[places < depth], SHOWN, places[places < depth]
        values[shown], amounts[shown] = public.values[places < depth], 1
        for part in (values, amounts):
            part[public.users, SEEMING] = part[public.users, SHOWN]
        guessed = Labels.from_codes(np.where(advised, NONE, values[:, SEEMING, 0]), public.value_count)
        point("stray", Vote(), attack.view.showing(attribute, guessed), 0.5)
        amounts[:, STRAY] *= 3
        values[:, STRAY][values[:, STRAY] == values[:, SEEMING, :1]] = NONE
        values[:, -1], amounts[:, -1] = last_values, last_amounts
        freeze(*(pointers := cls(values, amounts, clustering(graph))))
        return pointers
