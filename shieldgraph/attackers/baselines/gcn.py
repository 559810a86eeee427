"""A graph convolutional network (Kipf and Welling 2017) that sees the graph alone."""

from dataclasses import dataclass

import numpy as np
lazy import torch

from shieldgraph.attackers.baselines.beliefs import reached
from shieldgraph.attackers.baselines.threads import one_torch_thread
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.model import Floats, Graph, Ints, Labels, PublicView
from shieldgraph.runtime.extras import require
lazy from shieldgraph.runtime.geometric import GCN as Network


@dataclass(frozen=True)
class GCN(Attacker):
    """Two layers on one-hot features, trained on the public users. The score is the softmax."""

    hidden: int = 16
    epochs: int = 100
    rate: float = 0.01
    dropout: float = 0.5
    seed: int = 0
    zero_is_no_evidence = True

    def __post_init__(self) -> None:
        require("gnn", "torch", "torch_geometric")

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        graph, public = view.graph, view.public[attribute]
        if not len(public):
            return _Table(np.zeros((graph.user_count, public.value_count), np.float32))
        with one_torch_thread(), torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            return _Table(self._chances(graph, public) * reached(graph, public)[:, None])

    def _chances(self, graph: Graph, public: Labels) -> Floats:
        count = graph.user_count
        edges = torch.tensor(np.stack(graph.to_scipy().nonzero()), dtype=torch.long)
        one_hot = torch.sparse_coo_tensor(torch.arange(count).repeat(2, 1), torch.ones(count), check_invariants=True)
        users, values = (torch.tensor(part, dtype=torch.long) for part in (public.users, public.values))
        model = Network(count, self.hidden, 2, public.value_count, dropout=self.dropout, cached=True)
        optimiser = torch.optim.Adam(model.parameters(), lr=self.rate)
        for _ in range(self.epochs):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(model(one_hot, edges)[users], values).backward()
            optimiser.step()
        return model.eval()(one_hot, edges).softmax(dim=1).detach().numpy()


@dataclass(frozen=True)
class _Table:
    chances: Floats

    def __call__(self, values: Ints, users: Ints | None) -> Floats:
        return self.chances[:, values] if users is None else self.chances[np.ix_(users, values)]
