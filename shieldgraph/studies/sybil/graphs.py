"""A graph in which it is known who is a Sybil."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from shieldgraph.model import Attribute, Graph, Labels, Mask, sample
from shieldgraph.runtime.errors import Refusal
from shieldgraph.studies.evasion import binary
from shieldgraph.studies.options import SybilOptions


@dataclass(frozen=True, eq=False)
class SybilGraph:
    graph: Graph
    sybils: Mask
    benign: Mask
    """On a real graph, some users are neither."""

    @classmethod
    def mirrored(
        cls, graph: Graph, cross_edges: int = SybilOptions.cross_edges, seed: int = SybilOptions.seed
    ) -> SybilGraph:
        """Section 5.1: the largest component is benign, a copy of it is Sybil, and random edges join the two."""
        if not graph.friendship_count:
            raise Refusal("The graph has no friendships to mirror.")
        _, components = connected_components(graph.to_scipy(), directed=False)
        kept = components == np.bincount(components).argmax()
        count, pairs = int(kept.sum()), np.stack(graph.pairs())
        if not 0 <= cross_edges <= count**2:
            raise Refusal(f"--cross-edges must be from 0 to {count**2:,} on a component of {count:,} users.")
        inside = (np.cumsum(kept) - 1)[pairs[:, kept[pairs[0]]]]
        benign, sybil = np.divmod(np.random.default_rng(seed).choice(count**2, cross_edges, replace=False), count)
        whole = Graph.from_pairs(2 * count, *np.hstack([inside, inside + count, np.stack([benign, sybil + count])]))
        sybils = np.arange(2 * count) >= count
        return cls(whole, sybils, ~sybils)

    @classmethod
    def labelled(cls, graph: Graph, attribute: Attribute, sybil_value: str) -> SybilGraph:
        """Section 6.1: the holders of one value are Sybils, and the holders of any other are benign."""
        known = attribute.known
        wanted = np.array([value.casefold() == sybil_value.strip().casefold() for value in attribute.values], bool)
        sybils = np.zeros(graph.user_count, bool)
        sybils[known.users[wanted[known.values]]] = True
        if not sybils.any():
            raise Refusal(f"Nobody's {attribute.name} is {sybil_value!r}; name the Sybils' value with --sybil-value.")
        return cls(graph, sybils, known.labelled & ~sybils)

    def training(self, count: int, among: Mask, random: np.random.Generator) -> Labels:
        """`count` Sybils and as many benign users."""
        sybils, benign = self.sybils & among, self.benign & among
        if count > min(sybils.sum(), benign.sum()):
            raise Refusal(
                f"A training set of {count:,} of each kind cannot be drawn from {sybils.sum():,} Sybils and "
                f"{benign.sum():,} benign users; ask for a smaller one."
            )
        return binary(sample(sybils, count, random), sample(benign, count, random))
