"""Who can be recognised in a package, in spite of the pseudonyms."""

import numpy as np

from shieldgraph.model import Graph, Ints, Mask, PublicView, offsets
from shieldgraph.risk.release.matching import matched
from shieldgraph.risk.release.rows import identical_classes, row_classes
from shieldgraph.risk.release.summary import Recognition

_KNOWN_FRIENDSHIPS = 0.5
_FEWEST_KNOWN, _USERS_EACH = 50, 1000


def recognition(original: PublicView, package: PublicView, private: Mask, seed: int) -> Recognition:
    """The attacker has a random half of the true friendships, everyone's public values, and a few users' rows."""
    count, keys = original.graph.user_count, original.graph.keys()
    known = Graph.from_keys(count, keys[np.random.default_rng([seed, 9]).random(len(keys)) < _KNOWN_FRIENDSHIPS])
    # Nobody can know the row of someone who has twins.
    alone = _unique(identical_classes(package)) & (package.graph.degrees > 0)
    best_connected = np.argsort(-original.graph.degrees, kind="stable")
    seeds = best_connected[alone[best_connected]][: max(_FEWEST_KNOWN, count // _USERS_EACH)]
    found = (
        matched(PublicView(known, original.public), package, seeds, _KNOWN_FRIENDSHIPS) == np.arange(count)
    ) & alone
    return Recognition(
        share=float(found.mean()),
        found=int(found.sum()),
        found_private=int((found & private).sum()),
        known_at_first=len(seeds),
        unique_by_values=int((_unique(row_classes(package.public, count)) & _shows_any(package)).sum()),
        unique_by_degrees=int(_unique(_degree_classes(package.graph)).sum()),
    )


def _shows_any(view: PublicView) -> Mask:
    return np.any([np.zeros(view.graph.user_count, bool), *(each.labelled for each in view.public.values())], axis=0)


def _unique(classes: Ints) -> Mask:
    _, own, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    return sizes[own] == 1


def _degree_classes(graph: Graph) -> Ints:
    """Equal for users whose friends have the same numbers of friends (Hay et al., 2008)."""
    tags = np.random.default_rng(0).integers(2**64, size=int(graph.degrees.max(initial=0)) + 1, dtype=np.uint64)
    sums = np.append(np.uint64(0), tags[graph.degrees[graph.indices]].cumsum())
    return np.diff(sums[offsets(graph.degrees)]).view(np.int64)
