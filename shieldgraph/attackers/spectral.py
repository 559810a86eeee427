"""A linear classifier on a spectral embedding."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from shieldgraph.arrays import Floats, Ints
from shieldgraph.attackers.kernel import Sources, System
from shieldgraph.attackers.lanes import LANES, zero_block
from shieldgraph.attackers.protocol import Scorer
from shieldgraph.attributes import Labels
from shieldgraph.graph import Graph

_MOST_EXAMPLES = 50_000


@dataclass(frozen=True)
class Spectral:
    dimensions: int = 64
    sweeps: int = 12
    seed: int = 0
    cut: float = 0.6
    tau: float = 1.0
    shrink: float = 1e-3
    name: str = "embedding"

    def prepare(self, graph: Graph, public: Labels) -> Scorer:
        random = np.random.default_rng(self.seed)
        vectors = self.embed(graph, public, random)
        chosen = np.sort(random.permutation(len(public))[:_MOST_EXAMPLES])
        examples, values = _unit(vectors[public.users[chosen]]).astype(np.float64), public.values[chosen]
        counts = np.bincount(values, minlength=public.value_count)
        centres = np.zeros((public.value_count, vectors.shape[1]))
        np.add.at(centres, values, examples)
        centres /= np.maximum(counts, 1)[:, None]
        examples -= centres[values]
        with threadpool_limits(1):
            scatter = (
                examples.T @ examples / max(len(examples), 1)
                + self.shrink * np.eye(vectors.shape[1]) / vectors.shape[1]
            )
            weights = np.linalg.solve(scatter, centres.T).T
        biases = np.log(np.maximum(counts, 0.5)) - (weights * centres).sum(axis=1) / 2
        return _Discriminant(vectors, weights.astype(np.float32), biases.astype(np.float32))

    def embed(self, graph: Graph, public: Labels, random: np.random.Generator) -> Floats:
        gains = 1 / (graph.degrees + self.tau).astype(np.float32)
        walk = System(graph, gains, Sources.of(public, public.values[:0]))
        angles = np.pi * (np.arange(self.sweeps) + 0.5) / self.sweeps
        roots = (self.cut - 1) / 2 + (self.cut + 1) / 2 * np.cos(angles)
        vectors = np.empty((graph.user_count, self.dimensions), np.float16)
        old, new = zero_block(graph.user_count), zero_block(graph.user_count)
        for start in range(0, self.dimensions, LANES):
            random.standard_normal(out=old, dtype=np.float32)
            old *= np.sqrt(gains)[:, None]
            for root in (*roots, 0):
                walk.sweep(old, new, 1 / (1 - root))
                old, new = new, old
            np.multiply(old, 1e3 / max(old.max(), -old.min(), 1e-30), out=vectors[:, start : start + LANES])
        return vectors


def _unit(vectors: Floats) -> Floats:
    vectors = vectors.astype(np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)


@dataclass(frozen=True)
class _Discriminant:
    vectors: Floats
    weights: Floats
    biases: Floats

    def __call__(self, values: Ints, users: Ints | None) -> Floats:
        vectors = _unit(self.vectors if users is None else self.vectors[users])
        odds = np.einsum("ud,vd->uv", vectors, self.weights[values]) + self.biases[values]
        return np.exp(np.arcsinh(odds / 10)) * vectors.any(axis=1, keepdims=True)
