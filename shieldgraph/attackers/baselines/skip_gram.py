"""What the embedding attackers share: random walks, gensim's skip-gram, and a logistic regression on its vectors."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from shieldgraph.attackers.baselines.beliefs import reached, signs
from shieldgraph.attackers.propagation.messages import asked_part
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.model import Floats, Graph, Ints, Labels, Mask, PublicView
from shieldgraph.runtime.extras import require

_BATCH = 4096  # Walks held at once.


@dataclass(frozen=True)
class SkipGram(Attacker):
    """Learns a vector for each user from the graph alone, then a classifier for each value from the public users."""

    dimensions: int = 64
    walks: int = 10
    """From each user."""
    length: int = 40
    window: int = 5
    seed: int = 0
    zero_is_no_evidence = True

    def __post_init__(self) -> None:
        require("gnn", "gensim")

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
        from gensim.models import Word2Vec

        vectors = np.zeros((graph.user_count, self.dimensions), np.float32)
        social = np.flatnonzero(graph.degrees)
        if not len(social):
            return vectors
        words = np.arange(graph.user_count).astype(str).astype(object)
        # One worker, because several race on the vectors and no two runs would agree.
        model = Word2Vec(
            vector_size=self.dimensions, window=self.window, sg=1, min_count=1, sample=0, workers=1, seed=self.seed
        )
        model.build_vocab_from_freq(dict(zip(words[social], graph.degrees[social].tolist(), strict=True)))
        if tied:
            model.syn1neg = model.wv.vectors
        random = np.random.default_rng(self.seed)
        starts = random.permutation(np.tile(social, self.walks))
        batches = (self.walk(graph, starts[at : at + _BATCH], random) for at in range(0, len(starts), _BATCH))
        model.train((walk for batch in batches for walk in words[batch].tolist()), total_examples=len(starts), epochs=1)
        vectors[social] = normalize(model.wv[words[social].tolist()])
        return vectors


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
