"""The influence attack on a node classifier: its variants, and what each of them knows. No PyTorch is needed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from shieldgraph.defences.influence.objective import Signal
from shieldgraph.defences.influence.search import Search, Strategy
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.limits import Limits
from shieldgraph.model import Floats, Graph, Ints, Labels


class Victim(Protocol):
    @property
    def graph(self) -> Graph: ...

    @property
    def layers(self) -> int: ...

    @property
    def scores(self) -> Floats:
        """The logits of every node on the unedited graph."""
        ...

    def linear_scores(self) -> Floats:
        """The features times the product of the weights: what each node would send, were the model linear."""
        ...

    def classes_after(self, targets: Ints, plans: Sequence[Ints]) -> Ints:
        """The class of each target once its own plan, and no other, is applied."""
        ...


def _true_labels(victim: Victim, classes: Ints) -> Signal:
    return Signal.of_labels(Labels.from_codes(classes, victim.scores.shape[1]))


def _predicted_labels(victim: Victim, classes: Ints) -> Signal:
    return _true_labels(victim, victim.scores.argmax(axis=1))


def _scores(victim: Victim, classes: Ints) -> Signal:
    return Signal.of_scores(victim.scores)


def _weights(victim: Victim, classes: Ints) -> Signal:
    return Signal.of_scores(victim.linear_scores())


@dataclass(frozen=True)
class Variant:
    knowledge: Callable[[Victim, Ints], Signal]
    iterative: bool
    retries: bool = False
    """Whether to run the model on each plan, and plan again where the wanted class does not win."""

    def attack(self, victim: Victim, classes: Ints, targets: Ints, budget: int) -> list[Ints]:
        """For each target on its own, up to `budget` nodes to link to it or unlink. `classes` are the true ones."""
        graph, strategy = victim.graph, Strategy(victim.layers, self.iterative)
        everyone = np.ones(graph.user_count, bool)
        search = Search(graph, self.knowledge(victim, classes), strategy, _boundless(graph), everyone)
        ranked = ranked_classes(victim, targets)
        cases = list(zip(targets.tolist(), ranked, strict=True))
        plans = [search.extend(target, order[:1], order[1], budget) for target, order in cases]
        if self.retries:
            winners = victim.classes_after(targets, plans)
            for place in np.flatnonzero(winners != ranked[:, 1]):
                better = _second_tries(victim, search, *cases[place], winners[place], budget)
                plans[place] = next(better, plans[place])
        return plans


VARIANTS = frozendict(
    {
        "ota-kl": Variant(_true_labels, iterative=False),
        "ota-ul": Variant(_predicted_labels, iterative=False),
        "iter-kl": Variant(_true_labels, iterative=True),
        "iter-ul": Variant(_predicted_labels, iterative=True),
        "ours-scores": Variant(_scores, iterative=True),
        "ours-weights": Variant(_weights, iterative=True, retries=True),
    }
)
"""The paper's four, then two that put real numbers in the place of its one-hot labels."""


def ranked_classes(victim: Victim, targets: Ints) -> Ints:
    """By target: the predicted class, the runner-up that an attack wants, and the rest."""
    return np.argsort(-victim.scores[targets], axis=1, kind="stable")


def _second_tries(victim: Victim, search: Search, target: int, order: Ints, winner: int, budget: int) -> Iterator[Ints]:
    """Plans that do better than one after which `winner` won."""
    own, wanted, *others = order
    if winner == own:
        # The wanted class is out of reach; another may not be.
        for other in others:
            plan = search.extend(target, order[:1], other, budget)
            if victim.classes_after(np.array([target]), [plan])[0] != own:
                yield plan
    else:
        # The new neighbours speak for a third class still more than for the wanted one.
        plan = search.extend(target, np.array([own, winner]), wanted, budget)
        if victim.classes_after(np.array([target]), [plan])[0] == wanted:
            yield plan


def _boundless(graph: Graph) -> Ledger:
    """Targets are attacked one at a time, so none may use up the room of another."""
    room = np.full((2, graph.user_count), np.iinfo(np.int32).max, np.int32)
    return Ledger.open(graph, Limits())._replace(edits_left=room[0], losses_left=room[1])
