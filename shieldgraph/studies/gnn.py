"""The experiments of the influence paper (section 4): success and time by budget, and transfer to other models."""

import time
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from shieldgraph.model import Ints
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.extras import require
from shieldgraph.runtime.progress import track
from shieldgraph.studies.gnn_attacks import VARIANTS, ranked_classes
from shieldgraph.studies.gnn_data import Dataset
from shieldgraph.studies.options import VICTIMS, GnnOptions
lazy from shieldgraph.studies.gnn_models import GnnModel

TRANSFER_MODELS = (*VICTIMS, "gat", "jknet")
TRANSFER_LAYERS = 2


class Subject(NamedTuple):
    """A victim model; with a variant and a budget, an attack on it; with `to`, those edits tried on another model."""

    model: str
    layers: int
    variant: str | None = None
    budget: int | None = None
    to: str | None = None


type Figures = dict[str, float]
type Measures = dict[Subject, list[Figures]]
"""With each seed's figures."""


def study_gnn(dataset: Dataset, options: GnnOptions) -> Measures:
    for kind, given, known in (("model", options.models, VICTIMS), ("variant", options.variants, VARIANTS)):
        for name in set(given).difference(known):
            raise Refusal(f"There is no {kind} called {name!r}; choose from {', '.join(known)}.")
    measures: Measures = {}
    for seed in range(options.seed, options.seed + options.runs):
        for subject, figures in _measure(GnnTrial(options, dataset, seed)):
            measures.setdefault(subject, []).append(figures)
    return measures


def _measure(trial: GnnTrial) -> Iterator[tuple[Subject, Figures]]:
    study, classes = trial.study, trial.dataset.classes
    victims = list(dict.fromkeys(product(study.models, study.layers)))
    for name, layers in track(victims, f"Attacking, seed {trial.seed}", len(victims)):
        victim = trial.model(name, layers)
        targets = trial.targets(victim)
        own, wanted = classes[targets], ranked_classes(victim, targets)[:, 1]
        yield Subject(name, layers), {"accuracy": trial.accuracy(victim), "targets": len(targets)}
        VARIANTS["iter-kl"].attack(victim, classes, targets[:1], 1)  # Loading compiled code is not to be timed.
        for variant, budget in product(dict.fromkeys(study.variants or VARIANTS), sorted(set(study.budgets))):
            start = time.thread_time()
            plans = VARIANTS[variant].attack(victim, classes, targets, budget)
            timing = {"seconds_per_target": (time.thread_time() - start) / len(targets)}
            attack = Subject(name, layers, variant, budget)
            yield attack, success(victim.classes_after(targets, plans), own, wanted) | timing
            if study.transfer and layers == TRANSFER_LAYERS and budget == max(study.budgets):
                for other_name in TRANSFER_MODELS:
                    other = trial.model(other_name, layers)
                    before = {"wrong_before": float(np.mean(other.scores[targets].argmax(axis=1) != own))}
                    yield (
                        attack._replace(to=other_name),
                        success(other.classes_after(targets, plans), own, wanted) | before,
                    )


class GnnTrial:
    """One seed's training nodes, models and targets."""

    def __init__(self, study: GnnOptions, dataset: Dataset, seed: int) -> None:
        require("gnn", "torch", "torch_geometric")
        self.study, self.dataset, self.seed = study, dataset, seed
        self._training, self._held_out = dataset.split(study.per_class, np.random.default_rng(seed))
        self._models: dict[tuple[str, int], GnnModel] = {}

    def model(self, name: str, layers: int) -> GnnModel:
        if (name, layers) not in self._models:
            trained = GnnModel.train(name, layers, self.dataset, self._training, self.study.epochs, self.seed)
            self._models[name, layers] = trained
        return self._models[name, layers]

    def accuracy(self, model: GnnModel) -> float:
        return len(self._classified(model)) / len(self._held_out)

    def targets(self, model: GnnModel) -> Ints:
        """A random sample of the held-out nodes that the model gets right."""
        targets = self._classified(model)[: self.study.targets]
        if not len(targets):
            raise Refusal("The model gets no node outside its training set right, so there is nothing to attack.")
        return targets

    def _classified(self, model: GnnModel) -> Ints:
        nodes = self._held_out
        return nodes[model.scores[nodes].argmax(axis=1) == self.dataset.classes[nodes]]


def success(after: Ints, own: Ints, wanted: Ints) -> dict[str, float]:
    return {"lost_class": float(np.mean(after != own)), "became_wanted": float(np.mean(after == wanted))}
