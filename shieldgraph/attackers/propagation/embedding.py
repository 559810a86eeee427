"""A nearest-neighbour classifier on a spectral embedding."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers.propagation.kernel import Sources, System
from shieldgraph.attackers.propagation.simd import BLOCK_WIDTH, zero_block
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.model import Floats, Graph, Ints, Labels, PublicView
from shieldgraph.runtime.scratch import mapped_zeros
from shieldgraph.runtime.workers import Threads

_CUT = 0.5  # The filter damps the eigenvalues from −1 to this: those that say nothing of communities.
_SHARPNESS = 10
_LEAST_SPREAD = 2e-3
_MOST_VOTERS = 30_000
_WORTH_SHARING = 200_000  # Friendships from which a sweep outlasts the start of a thread.
_ROWS = 256  # Users compared with the voters at once.


@dataclass(frozen=True)
class SpectralEmbedding(Attacker):
    """Public users vote for their values, each with weight exp(10 · cosine) in the embedding.

    The embedding is noise, filtered by a Chebyshev polynomial of the random walk until its leading eigenvectors
    remain. That takes a few sweeps and no eigensolver.
    """

    blocks: int = 3
    """The embedding has `BLOCK_WIDTH` dimensions for each."""
    degree: int = 8
    seed: int = 0
    zero_is_no_evidence = True

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        graph, public = view.graph, view.public[attribute]
        random = np.random.default_rng(self.seed)
        vectors = self._embed(graph, public, random)
        voters = np.sort(random.permutation(len(public))[:_MOST_VOTERS])
        places = _unit(vectors[public.users[voters]])
        # Whitening keeps the very first eigenvectors, which the filter favours most, from drowning the next.
        spreads, axes = np.linalg.eigh(np.einsum("ui,uj->ij", places, places) / max(len(places), 1))
        axes /= np.sqrt(spreads + _LEAST_SPREAD)
        return _Neighbours(vectors, axes, _unit(places @ axes), public.values[voters])

    def _embed(self, graph: Graph, public: Labels, random: np.random.Generator) -> Floats:
        # The added 1 keeps small, loosely attached clusters from owning the leading eigenvectors.
        gains = 1 / (graph.degrees + 1).astype(np.float32)
        walk = System(graph, gains, Sources.from_labels(public, public.values[:0]))
        roots = (_CUT - 1 + (_CUT + 1) * np.cos(np.pi * (np.arange(self.degree) + 0.5) / self.degree)) / 2
        vectors = mapped_zeros((graph.user_count, self.blocks, BLOCK_WIDTH), np.float16)
        old, new = zero_block(graph.user_count), zero_block(graph.user_count)
        threads = Threads() if graph.friendship_count > _WORTH_SHARING else Threads(1)

        def sweep(step: tuple[Floats, Floats, float], users: range) -> None:
            walk.sweep(*step, users=users)

        for block in range(self.blocks):
            random.random(out=old, dtype=np.float32)
            old -= 0.5
            old *= np.sqrt(gains)[:, None]
            old[:, 0] *= public.labelled  # This column stays zero for users whom no public value reaches.
            # The last, plain step makes a user's vector depend on their friends alone.
            for root in (*roots, 0):
                list(threads.map(sweep, (old, new, 1 / (1 - root)), graph.shares_of_work(threads.count)))
                old, new = new, old
            np.multiply(old, 1e4, out=vectors[:, block])  # Clear of the smallest 16-bit numbers.
        vectors[old[:, 0] == 0] = 0
        return vectors.reshape(graph.user_count, -1)


@dataclass(frozen=True)
class _Neighbours:
    vectors: Floats
    axes: Floats
    voters: Floats
    votes: Ints

    def __call__(self, values: Ints, users: Ints | None) -> Floats:
        asked = self.vectors if users is None else self.vectors[users]
        voting = np.isin(self.votes, values)
        voters, ballots = self.voters[voting], (self.votes[voting, None] == values).astype(np.float32)
        scores = np.empty((len(asked), len(values)), np.float32)
        for start in range(0, len(asked), _ROWS):
            rows = slice(start, start + _ROWS)
            scores[rows] = np.exp(_SHARPNESS * _unit(asked[rows] @ self.axes) @ voters.T) @ ballots
        return scores * asked.any(axis=1, keepdims=True)


def _unit(vectors: Floats) -> Floats:
    vectors = vectors.astype(np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-30))
