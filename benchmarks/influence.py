"""The influence attack beside DeepRobust's Nettack and SGAttack: the same 2-layer GCN and targets, in one run.

    pip install ".[gnn]" && pip install --no-deps deeprobust==0.2.11
    python -m benchmarks.influence data/cora data/citeseer --seeds 0 1 2

Each folder holds edges.csv, users.csv and features.npz. Times are CPU time on one thread. Ours include all
preparation, shared among the targets; nobody's include compilation.
"""

import argparse
import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import scipy.sparse
import torch

from shieldgraph.cli.printing import say, table
from shieldgraph.model import Graph, Ints
from shieldgraph.runtime.geometric import scatter
from shieldgraph.studies.gnn import GnnTrial, success
from shieldgraph.studies.gnn_attacks import VARIANTS, ranked_classes
from shieldgraph.studies.gnn_data import Dataset, read_dataset
from shieldgraph.studies.gnn_models import GnnModel
from shieldgraph.studies.options import GnnOptions

Attack = Callable[[GnnModel, Ints, Ints, int], list[Ints]]
BEST = "ours-weights"


def nettack(victim: GnnModel, classes: Ints, targets: Ints, budget: int) -> list[Ints]:
    """Its surrogate is the victim without ReLU. It is handed X W¹ W² ready made, which spares it that product."""
    from deeprobust.graph.targeted_attack import Nettack

    adjacency = scipy.sparse.csr_matrix(victim.graph.to_scipy(np.float32))
    features = scipy.sparse.csr_matrix(victim.linear_scores())
    nodes, count = features.shape
    identity = SimpleNamespace(weight=torch.eye(count))
    surrogate = SimpleNamespace(gc1=identity, gc2=identity, nclass=count, nfeat=count, hidden_sizes=[count])
    plans = []
    for target in targets.tolist():
        attack = Nettack(surrogate, nodes)
        attack.attack(features, adjacency, classes, target, budget, verbose=False)
        plans.append(flipped(attack.modified_adj, victim.graph, target))
    return plans


def sgattack(victim: GnnModel, classes: Ints, targets: Ints, budget: int) -> list[Ints]:
    """With the same surrogate, and the victim's own runner-up as the wanted class."""
    from deeprobust.graph.targeted_attack import SGAttack

    adjacency = scipy.sparse.csr_matrix(victim.graph.to_scipy(np.float32))
    features = torch.from_numpy(victim.linear_scores())
    identity = SimpleNamespace(weight=torch.eye(features.shape[1]), bias=None)
    convolution = SimpleNamespace(K=victim.layers, lin=identity)
    attack = SGAttack(SimpleNamespace(predict=lambda: torch.from_numpy(victim.scores), conv1=convolution))
    plans = []
    for target in targets.tolist():
        attack.attack(features, adjacency, classes, target, budget)
        plans.append(flipped(attack.modified_adj, victim.graph, target))
    return plans


def flipped(adjacency: scipy.sparse.spmatrix, graph: Graph, target: int) -> Ints:
    return np.setxor1d(adjacency[target].nonzero()[1], graph.friends(target))


def mend_deeprobust() -> None:
    """Stand-ins for what DeepRobust 0.2.11 expects of older libraries."""
    if find_spec("deeprobust") is None:
        sys.exit("DeepRobust is missing: pip install --no-deps deeprobust==0.2.11")
    sys.modules.setdefault("torch_scatter", SimpleNamespace(scatter_add=scatter))
    scipy.sparse.spmatrix.A = property(lambda matrix: matrix.toarray())
    np.row_stack = np.vstack
    warnings.filterwarnings("ignore", module="deeprobust|numba")


def without_lone_nodes(dataset: Dataset) -> Dataset:
    """Nettack looks up neighbours by a node's rank among those that have any, so it needs a graph where all do."""
    kept = dataset.graph.degrees > 0
    numbers = np.cumsum(kept) - 1
    graph = Graph.from_keys(int(kept.sum()), dataset.graph.keys(numbers))
    return replace(dataset, graph=graph, features=dataset.features[kept], classes=dataset.classes[kept])


def measure(attack: Attack, trial: GnnTrial, layers: int, budget: int) -> tuple[float, float, float]:
    victim, classes = trial.model("gcn", layers), trial.dataset.classes
    targets = trial.targets(victim)
    attack(victim, classes, targets[:1], 1)
    start = time.process_time()
    plans = attack(victim, classes, targets, budget)
    milliseconds = 1000 * (time.process_time() - start) / len(targets)
    shares = success(victim.classes_after(targets, plans), classes[targets], ranked_classes(victim, targets)[:, 1])
    return shares["lost_class"], shares["became_wanted"], milliseconds


def compare(folder: Path, seeds: list[int], targets: int, budget: int, rivals: dict[str, Attack]) -> None:
    dataset = without_lone_nodes(read_dataset(folder / "edges.csv", folder / "users.csv", folder / "features.npz"))
    ours: dict[str, Attack] = {name: variant.attack for name, variant in VARIANTS.items()}
    attacks = {2: rivals | ours, 4: ours}
    runs = defaultdict(list)
    for trial in map(partial(GnnTrial, GnnOptions(targets=targets), dataset), seeds):
        for layers, named in attacks.items():
            for name, attack in named.items():
                runs[layers, name].append(measure(attack, trial, layers, budget))
    means = {key: np.mean(figures, axis=0).tolist() for key, figures in runs.items()}
    table(
        ["layers", "attack", "lost its class", "became c", "ms a target", "lost / became, by seed"],
        [[*key, *means[key], "  ".join(f"{run[0]:.2f}/{run[1]:.2f}" for run in runs[key])] for key in runs],
        f"{folder.name}: GCN, budget {budget}, {targets} targets, seeds {seeds}",
    )
    for rival in rivals:
        (lost, became, _), speedup = (
            np.subtract(means[2, BEST], means[2, rival]),
            means[2, rival][2] / means[2, BEST][2],
        )
        say(f"{BEST} against {rival}: lost its class {lost:+.3f}, became c {became:+.3f}, {speedup:.0f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--targets", type=int, default=100)
    parser.add_argument("--budget", type=int, default=6)
    parser.add_argument("--no-nettack", action="store_true", help="it takes nearly all of the time")
    options = parser.parse_args()
    rivals: dict[str, Attack] = ({} if options.no_nettack else {"Nettack": nettack}) | {"SGAttack": sgattack}
    torch.set_num_threads(1)
    mend_deeprobust()
    for folder in options.folders:
        compare(folder, options.seeds, options.targets, options.budget, rivals)


if __name__ == "__main__":
    main()
