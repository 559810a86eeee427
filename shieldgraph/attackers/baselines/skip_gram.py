"""What the embedding attackers share: random walks, a skip-gram model, and a logistic regression on its vectors."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
lazy import torch
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.preprocessing import normalize

from shieldgraph.attackers.baselines.beliefs import reached, signs
from shieldgraph.attackers.baselines.threads import one_torch_thread
from shieldgraph.attackers.propagation.messages import asked_part
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.model import Floats, Graph, Ints, Labels, Mask, PublicView
from shieldgraph.runtime.extras import require

_HELD = 4096  # Walks held at once.
_BATCH = 32  # Walks in one gradient step.
_NOISE_USERS = 80  # Drawn for each walk and shared by its pairs. With fewer, each is pushed too hard.
_NOISE_POWER = 0.75  # Of the degree, as in word2vec and LINE.
_LONGEST_MOVE = 0.5  # Of one vector in one step. A hub recurs in a batch, and its summed gradient would overshoot.


@dataclass(frozen=True)
class SkipGram(Attacker):
    """Learns a vector for each user from the graph alone, then a classifier for each value from the public users."""

    dimensions: int = 64
    walks: int = 10
    """From each user."""
    length: int = 40
    window: int = 5
    negatives: int = 5
    """The weight of the noise against each pair seen: word2vec's number of negative samples."""
    rate: float = 0.025
    """Of the first gradient step. It falls evenly to zero, as in word2vec."""
    seed: int = 0
    zero_is_no_evidence = True

    def __post_init__(self) -> None:
        require("gnn", "torch", "sklearn")

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        graph, public = view.graph, view.public[attribute]
        return _Regression(self.vectors(graph), public, reached(graph, public))

    def vectors(self, graph: Graph) -> Floats:
        return self.skip_gram(graph)

    def step(self, graph: Graph, previous: Ints, current: Ints, random: np.random.Generator) -> Ints:
        """Where each walk goes next."""
        return any_friend(graph, current, random)

    def walk(self, graph: Graph, starts: Ints, random: np.random.Generator) -> Ints:
        """A row for each of `starts`, who must all have a friend."""
        steps = [starts, any_friend(graph, starts, random)]
        while len(steps) < self.length:
            steps.append(self.step(graph, steps[-2], steps[-1], random))
        return np.stack(steps, axis=1)

    def skip_gram(self, graph: Graph, *, tied: bool = False) -> Floats:
        """Unit vectors, and zero for users with no friends. If `tied`, a user has the same vector as a context."""
        shape = graph.user_count, self.dimensions
        random = np.random.default_rng(self.seed)
        start = (2 * random.random(shape, np.float32) - 1) / self.dimensions
        start[graph.degrees == 0] = 0
        if not graph.friendship_count:
            return start
        users = torch.from_numpy(start)
        contexts = users if tied else torch.zeros_like(users)
        seen, weights = self._pair_weights()
        with one_torch_thread():
            for walks, noise, rate in self._batches(graph, random):
                others = np.hstack([walks, noise])
                user_rows = _rows(users, walks)
                context_rows = _rows(contexts, others)
                # The slope of each pair's log-likelihood under negative sampling, with respect to its dot product.
                slopes = rate * (seen - weights * torch.sigmoid(user_rows @ context_rows.mT))
                _move(users, walks, slopes @ context_rows)
                _move(contexts, others, slopes.mT @ user_rows)
        return normalize(users.numpy())

    def _batches(self, graph: Graph, random: np.random.Generator) -> Iterator[tuple[Ints, Ints, float]]:
        """For each gradient step: its walks, a row of noise users for each walk, and its learning rate."""
        starts = random.permutation(np.tile(np.flatnonzero(graph.degrees), self.walks))
        noise_bounds = np.cumsum(graph.degrees**_NOISE_POWER)
        for first in range(0, len(starts), _HELD):
            walks = self.walk(graph, starts[first : first + _HELD], random)
            draws = noise_bounds[-1] * random.random((len(walks), _NOISE_USERS))
            noise = np.searchsorted(noise_bounds, draws, side="right")
            for at in range(0, len(walks), _BATCH):
                done = (first + at) / len(starts)
                yield walks[at : at + _BATCH], noise[at : at + _BATCH], self.rate * (1 - done)

    def _pair_weights(self) -> tuple[torch.Tensor, torch.Tensor]:
        """How much each pair counts as seen, and in all. A row is a place in a walk; the noise columns come last."""
        places = np.arange(self.length)
        gaps = np.abs(places[:, None] - places)
        # word2vec draws each window's width from 1 to `window`; this is the chance that it spans the gap.
        near = np.where(gaps > 0, np.maximum(self.window + 1 - gaps, 0) / self.window, 0)
        # A place weighs the same whatever the window, so that one rate suits both LINE and DeepWalk.
        near /= (self.window + 1) / 2
        noise = np.outer(near.sum(axis=1), np.full(_NOISE_USERS, self.negatives / _NOISE_USERS))
        seen = np.hstack([near, np.zeros_like(noise)])
        weights = np.hstack([near, noise])
        return torch.tensor(seen, dtype=torch.float32), torch.tensor(weights, dtype=torch.float32)


def _rows(vectors: torch.Tensor, users: Ints) -> torch.Tensor:
    return torch.nn.functional.embedding(torch.from_numpy(users), vectors)


def _move(vectors: torch.Tensor, users: Ints, moves: torch.Tensor) -> None:
    """Add to `vectors` the `moves`, which hold a vector for each entry of `users`."""
    distinct, places = np.unique(users.ravel().astype(np.int64), return_inverse=True)
    sums = moves.new_zeros(len(distinct), moves.shape[-1])
    sums.index_add_(0, torch.from_numpy(places), moves.flatten(end_dim=-2))
    vectors.index_add_(0, torch.from_numpy(distinct), sums.renorm(p=2, dim=0, maxnorm=_LONGEST_MOVE))


def any_friend(graph: Graph, users: Ints, random: np.random.Generator) -> Ints:
    return graph.indices[graph.indptr[users] + random.integers(graph.degrees[users])]


@dataclass(frozen=True)
class _Regression:
    vectors: Floats
    public: Labels
    reached: Mask

    def __call__(self, values: Ints, users: Ints | None) -> Floats:
        return asked_part(np.stack([self._chances(value) * self.reached for value in values], axis=1), values, users)

    def _chances(self, value: int) -> Floats:
        shown = self.public.labelled
        holds = signs(self.public, value)[shown] > 0
        if holds.all() or not holds.any():  # There is nothing to tell apart.
            return np.full(len(shown), float(holds.any()))
        weights = np.full(len(holds), 10)  # Unit vectors have small entries, so the penalty must count for less.
        model = LogisticRegression(max_iter=1000).fit(self.vectors[shown], holds, sample_weight=weights)
        return model.predict_proba(self.vectors)[:, 1]
