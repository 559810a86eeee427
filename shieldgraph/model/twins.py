"""Users who have exactly the same friends, whom nothing in the graph can tell apart."""

import numpy as np

from shieldgraph.model.arrays import Ints, Mask, in_order_of_appearance, mask_of, ordered_keys
from shieldgraph.model.attributes import Labels
from shieldgraph.model.graph import Graph
from shieldgraph.runtime.compiled import compiled


def twin_classes(graph: Graph, users: Ints) -> Ints:
    """A number for each of `users`, shared by twins, in the order that the classes first come."""
    # Two different sets of friends have the same sum of tags once in 2^64 pairs.
    tags = np.random.default_rng(0).integers(2**64, size=graph.user_count, dtype=np.uint64)
    sums = np.zeros(len(users), np.uint64)
    _add_tags(graph.indptr, graph.indices, tags, np.array(users, np.int32), sums)
    return in_order_of_appearance(sums)


@compiled
def _add_tags(indptr: Ints, indices: Ints, tags: Ints, users: Ints, sums: Ints) -> None:
    for row, user in enumerate(users):
        for friend in indices[indptr[user] : indptr[user + 1]]:
            sums[row] += tags[friend]


def blended(graph: Graph, among: Mask, secret: Labels, groups: Ints | None = None) -> Mask:
    """Who has enough cover from their twins `among` these users, and from the same group if there are `groups`.

    Only twins with a secret of their own are cover, and at most half of those, rounded up, may share a value.
    """
    held = secret.for_users(among)
    members = np.flatnonzero(held.labelled)
    classes = twin_classes(graph, members)
    if groups is not None:
        classes = in_order_of_appearance(ordered_keys(classes, groups[members]))
    own = classes[np.searchsorted(members, held.users)]
    crowd = np.bincount(classes)[own]
    _, pair, counts = np.unique(ordered_keys(own, held.values), return_inverse=True, return_counts=True)
    return held.labelled & ~mask_of(held.users[counts[pair] > np.minimum((crowd + 1) // 2, crowd - 1)], len(among))
