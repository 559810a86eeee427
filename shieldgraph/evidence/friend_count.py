"""How many friends a user has."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.evidence.lookups import Lookup
from shieldgraph.model import Labels, PublicView


@dataclass(frozen=True)
class FriendCount(Attacker):
    """The number of friends, in bands that double. Three staggered sets of them are averaged."""

    zero_is_no_evidence = True
    reads = "friend_count"

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        doublings = np.log2(view.graph.degrees + 0.5) + 1
        bands = [Labels.from_codes((doublings + shift / 3).astype(np.int32), 34) for shift in range(3)]
        return Lookup.from_groupings(bands, view.public[attribute], 1 / 3)
