"""Users who have exactly the same friends, whom nothing in the graph can tell apart."""

import numpy as np

from shieldgraph.model.arrays import Ints, Mask, in_order_of_appearance, mask_of, offsets
from shieldgraph.model.attributes import Labels
from shieldgraph.model.graph import Graph


def twin_classes(graph: Graph, users: Ints) -> Ints:
    """A number for each of `users`, shared by twins, in the order that the classes first come."""
    # Two different sets of friends have the same sum of tags once in 2^64 pairs.
    tags = np.random.default_rng(0).integers(2**64, size=graph.user_count, dtype=np.uint64)
    sums = np.append(np.uint64(0), tags[graph.friends_of(users)].cumsum())
    return in_order_of_appearance(np.diff(sums[offsets(graph.degrees[users])]))


def blended(graph: Graph, among: Mask, secret: Labels, groups: Ints | None = None) -> Mask:
    """Who has enough cover from their twins `among` these users, and from the same group if there are `groups`.

    Only twins with a secret of their own are cover, and at most half of those, rounded up, may share a value.
    """
    held = secret.for_users(among)
    members = np.flatnonzero(held.labelled)
    classes = twin_classes(graph, members)
    if groups is not None:
        classes = in_order_of_appearance(classes << 32 | groups[members])
    own = classes[np.searchsorted(members, held.users)]
    crowd = np.bincount(classes)[own]
    _, pair, counts = np.unique(own << 32 | held.values, return_inverse=True, return_counts=True)
    return held.labelled & ~mask_of(held.users[counts[pair] > np.minimum((crowd + 1) // 2, crowd - 1)], len(among))
