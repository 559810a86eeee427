"""The experiments of the influence paper (section 4): success and time by budget, and transfer to other models."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from shieldgraph.arrays import Ints
from shieldgraph.errors import Refusal
from shieldgraph.extras import require
from shieldgraph.progress import track
from shieldgraph.studies.gnn_attacks import VARIANTS, ranked_classes
from shieldgraph.studies.gnn_data import Dataset

if TYPE_CHECKING:
    from shieldgraph.studies.gnn_models import Model

VICTIMS = ("gcn", "sgc")
TRANSFER_MODELS = (*VICTIMS, "gat", "jknet")
TRANSFER_LAYERS = 2

Measure = tuple[str, dict[str, Any], dict[str, float]]
"""The table that it belongs in, what was measured, and the figures."""


@dataclass(frozen=True)
class GnnStudy:
    """The defaults are the paper's, where it states them."""

    models: Sequence[str] = VICTIMS
    layers: Sequence[int] = (2, 4)
    variants: Sequence[str] = tuple(VARIANTS)
    budgets: Sequence[int] = (1, 2, 3, 4, 5, 6)
    targets: int = 100
    per_class: int = 20
    """Training nodes of each class."""
    epochs: int = 200
    transfer: bool = True
    """Whether the 2-layer victims' edits, at the largest budget, are tried on the other models."""
    seed: int = 0
    runs: int = 1
    """How many seeds, from `seed` on, to average over."""

    def __post_init__(self) -> None:
        for option, given, known in (("model", self.models, VICTIMS), ("variant", self.variants, VARIANTS)):
            for name in given:
                if name not in known:
                    raise Refusal(f"There is no {option} called {name!r}; choose from {', '.join(known)}.")
        counts = {"layers": min(self.layers), "budget": min(self.budgets), "targets": self.targets}
        counts |= {"per-class": self.per_class, "epochs": self.epochs, "runs": self.runs}
        for option, count in counts.items():
            if count < 1:
                raise Refusal(f"--{option} must be at least 1, not {count}.")
        if not 0 <= self.seed < 2**63:
            raise Refusal(f"--seed must be from 0 to 2^63 - 1, not {self.seed}.")

    def run(self, dataset: Dataset) -> dict[str, Any]:
        """The settings and three tables. A figure is the mean over the seeds; `by_seed` has each seed's."""
        tables: dict[str, dict[tuple[Any, ...], list[dict[str, float]]]] = {
            "victims": {},
            "attacks": {},
            "transfer": {},
        }
        for seed in range(self.seed, self.seed + self.runs):
            for table, subject, figures in self._measure(Trial(self, dataset, seed)):
                tables[table].setdefault(tuple(subject.items()), []).append(figures)
        return {"settings": asdict(self)} | {
            table: [dict(subject) | _means(runs) | {"by_seed": runs} for subject, runs in rows.items()]
            for table, rows in tables.items()
        }

    def _measure(self, trial: Trial) -> Iterator[Measure]:
        classes, victims = trial.dataset.classes, list(dict.fromkeys(product(self.models, self.layers)))
        for name, layers in track(victims, f"Attacking, seed {trial.seed}", len(victims)):
            victim, subject = trial.model(name, layers), {"model": name, "layers": layers}
            targets = trial.targets(victim)
            wanted = ranked_classes(victim, targets)[:, 1]
            yield "victims", subject, {"accuracy": trial.accuracy(victim), "targets": len(targets)}
            VARIANTS["iter-kl"].attack(victim, classes, targets[:1], 1)  # Loading compiled code is not to be timed.
            for variant, budget in product(dict.fromkeys(self.variants), sorted(set(self.budgets))):
                start = time.thread_time()
                plans = VARIANTS[variant].attack(victim, classes, targets, budget)
                timing = {"seconds_per_target": (time.thread_time() - start) / len(targets)}
                attack = subject | {"variant": variant, "budget": budget}
                yield (
                    "attacks",
                    attack,
                    success(victim.classes_after(targets, plans), classes[targets], wanted) | timing,
                )
                if self.transfer and layers == TRANSFER_LAYERS and budget == max(self.budgets):
                    for other_name in TRANSFER_MODELS:
                        other = trial.model(other_name, layers)
                        before = {
                            "wrong_before": float(np.mean(other.scores[targets].argmax(axis=1) != classes[targets]))
                        }
                        after = success(other.classes_after(targets, plans), classes[targets], wanted)
                        yield "transfer", attack | {"to": other_name}, after | before


class Trial:
    """One seed's training nodes, models and targets."""

    def __init__(self, study: GnnStudy, dataset: Dataset, seed: int) -> None:
        require("gnn", "torch", "torch_geometric")
        self.study, self.dataset, self.seed = study, dataset, seed
        self._training, self._held_out = dataset.split(study.per_class, np.random.default_rng(seed))
        self._models: dict[tuple[str, int], Model] = {}

    def model(self, name: str, layers: int) -> Model:
        from shieldgraph.studies.gnn_models import Model

        if (name, layers) not in self._models:
            trained = Model.train(name, layers, self.dataset, self._training, self.study.epochs, self.seed)
            self._models[name, layers] = trained
        return self._models[name, layers]

    def accuracy(self, model: Model) -> float:
        return len(self._classified(model)) / len(self._held_out)

    def targets(self, model: Model) -> Ints:
        """A random sample of the held-out nodes that the model gets right."""
        targets = self._classified(model)[: self.study.targets]
        if not len(targets):
            raise Refusal("The model gets no node outside its training set right, so there is nothing to attack.")
        return targets

    def _classified(self, model: Model) -> Ints:
        nodes = self._held_out
        return nodes[model.scores[nodes].argmax(axis=1) == self.dataset.classes[nodes]]


def success(after: Ints, own: Ints, wanted: Ints) -> dict[str, float]:
    return {"lost_class": float(np.mean(after != own)), "became_wanted": float(np.mean(after == wanted))}


def _means(runs: list[dict[str, float]]) -> dict[str, float]:
    return {figure: float(np.mean([run[figure] for run in runs])) for figure in runs[0]}
