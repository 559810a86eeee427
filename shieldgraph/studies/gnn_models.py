"""Graph neural networks from PyTorch Geometric: trained once, then asked about edited graphs."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import torch
from scipy.sparse import csr_array

from shieldgraph.model import Edits, Floats, Graph, Ints, offsets
from shieldgraph.runtime.geometric import GAT, GCN
from shieldgraph.studies.gnn_data import Dataset

# Edge weights come normalised, so that a part of the graph keeps the degrees of the whole.
_convolutions = partial(GCN, hidden_channels=16, normalize=False, bias=False)
ARCHITECTURES = frozendict(
    {
        "gcn": partial(_convolutions, dropout=0.5),  # The paper's Eq. 3.
        "sgc": partial(_convolutions, act=None),  # Its Eq. 5.
        "gat": partial(GAT, hidden_channels=64, heads=8, act="elu", dropout=0.6),
        "jknet": partial(_convolutions, dropout=0.5, jk="cat"),
    }
)
_LEARNING_RATE, _WEIGHT_DECAY = 0.01, 5e-4
_BATCH = 20  # Edited graphs in one pass.


@dataclass(frozen=True, eq=False)
class GnnModel:
    network: torch.nn.Module
    graph: Graph
    features: csr_array

    @classmethod
    def train(cls, name: str, layers: int, dataset: Dataset, training: Ints, epochs: int, seed: int) -> GnnModel:
        graph, features, classes = dataset.graph, dataset.features, dataset.classes
        part = _Part.around(graph, training, layers)
        inputs, wanted = part.tensors(features), torch.from_numpy(classes[training].astype(np.int64))
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            sizes = {"in_channels": features.shape[1], "out_channels": int(classes.max()) + 1, "num_layers": layers}
            network = ARCHITECTURES[name](**sizes)
            optimiser = torch.optim.Adam(network.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY)
            for _ in range(epochs):
                optimiser.zero_grad()
                torch.nn.functional.cross_entropy(network(*inputs)[part.centres], wanted).backward()
                optimiser.step()
        return cls(network.eval().requires_grad_(False), graph, features)

    @property
    def layers(self) -> int:
        return self.network.num_layers

    @cached_property
    def scores(self) -> Floats:
        """The logits of every node on the unedited graph."""
        return self._run(_Part.around(self.graph, np.arange(self.graph.user_count), 1))

    def linear_scores(self) -> Floats:
        """X W¹ ⋯ Wᴸ of a GCN or SGC: what each node's own features say, were there no ReLU."""
        scores = self.features
        for convolution in self.network.convs:
            scores = scores @ convolution.lin.weight.numpy().T
        return scores

    def classes_after(self, targets: Ints, plans: Sequence[Ints]) -> Ints:
        """The class of each target once its own plan, and no other, is applied."""
        parts = [
            _Part.around(
                self.graph.edited(Edits.from_pairs(np.full(len(plan), target), plan)), np.array([target]), self.layers
            )
            for target, plan in zip(targets, plans, strict=True)
        ]
        batches = (_Part.side_by_side(parts[at : at + _BATCH]) for at in range(0, len(parts), _BATCH))
        return np.concatenate([self._run(batch).argmax(axis=1) for batch in batches])

    def _run(self, part: _Part) -> Floats:
        return self.network(*part.tensors(self.features))[part.centres].numpy()


@dataclass(frozen=True)
class _Part:
    """All of a graph that a network reads to classify some nodes. Edges and centres are positions in `nodes`."""

    nodes: Ints
    edges: Ints
    weights: Floats
    centres: Ints

    @classmethod
    def around(cls, graph: Graph, centres: Ints, layers: int) -> _Part:
        inside = np.zeros(graph.user_count, bool)
        inside[centres] = True
        for _ in range(layers):
            receivers = np.flatnonzero(inside)
            counts = graph.degrees[receivers]
            senders = graph.friends_of(receivers)
            inside[senders] = True
        edges = np.stack([np.append(senders, receivers), np.append(np.repeat(receivers, counts), receivers)])
        weights = (graph.degrees[edges] + 1.0).prod(axis=0) ** -0.5
        positions = np.cumsum(inside) - 1
        return cls(np.flatnonzero(inside), positions[edges], weights.astype(np.float32), positions[centres])

    @classmethod
    def side_by_side(cls, parts: Sequence[_Part]) -> _Part:
        placed = list(zip(parts, offsets(np.array([len(part.nodes) for part in parts])), strict=False))
        return cls(
            np.concatenate([part.nodes for part in parts]),
            np.concatenate([part.edges + start for part, start in placed], axis=1),
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.centres + start for part, start in placed]),
        )

    def tensors(self, features: csr_array) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        rows = features[self.nodes]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
            arrays = (torch.from_numpy(array) for array in (rows.indptr, rows.indices, rows.data))
            sparse = torch.sparse_csr_tensor(*arrays, size=rows.shape, check_invariants=False)
        return sparse, torch.from_numpy(self.edges), torch.from_numpy(self.weights)
