"""What a user's friends show, of this attribute and of the others."""

from collections.abc import Set
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from shieldgraph.attackers.propagation.adjacency import Adjacency, held_block
from shieldgraph.attackers.propagation.messages import weighted_degrees
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.evidence.lookups import by_groups, groupings_of, log_ratios, odds
from shieldgraph.model import Floats, Ints, Labels, PublicView


@dataclass(frozen=True)
class FriendsValues(Attacker):
    """The values that friends show, whether or not like goes with like."""

    zero_is_no_evidence = True

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        groups = by_groups(groupings_of(view, self._read(view, attribute)), view.graph.user_count)
        adjacency, public = Adjacency.from_graph(view.graph), view.public[attribute]
        friends = np.bincount(view.graph.friends_of(np.flatnonzero(public.labelled)), minlength=public.user_count)
        degrees, sizes = weighted_degrees(view.graph, None), (groups.T @ friends).astype(np.float32)
        return partial(
            _through_friends, adjacency, groups, sizes, degrees, float(degrees[public.labelled].sum()), public
        )

    def _read(self, view: PublicView, attribute: str) -> Set[str]:
        return {attribute}


@dataclass(frozen=True)
class FriendsProfiles(FriendsValues):
    """The values of the other attributes that friends show."""

    def can_read(self, view: PublicView) -> bool:
        return len(view.public) > 1

    def _read(self, view: PublicView, attribute: str) -> Set[str]:
        return view.public.keys() - {attribute}


def _through_friends(
    adjacency: Adjacency,
    groups: csr_array,
    sizes: Floats,
    degrees: Floats,
    ends: float,
    public: Labels,
    values: Ints,
    users: Ints | None,
) -> Floats:
    """Friends are far from independent, so together they count as the root of their number.

    `ends` is the number of friends that the public users have in all.
    """
    taught, answers = held_block(public, values)
    counts = groups.T @ adjacency.sent(taught, answers)
    usual = np.einsum("u,uv->v", degrees[taught], answers) / ends + np.float32(1e-9)
    sums = adjacency.received(users, groups @ log_ratios(counts, sizes[:, None], 2 * float(degrees.mean()), usual))
    sums /= np.sqrt(degrees if users is None else degrees[users])[:, None]
    return odds(sums[:, : len(values)], public.shares[values].astype(np.float32))
