"""Evading Sybil detection: Wang and Gong 2019, sections 5 and 6.1."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from shieldgraph.arrays import Mask
from shieldgraph.attackers.linlbp import LinLBP
from shieldgraph.attackers.protocol import Attacker
from shieldgraph.attributes import Labels
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.limits import Limits
from shieldgraph.defences.protocol import Brief, Defence
from shieldgraph.errors import Refusal
from shieldgraph.graph import Graph
from shieldgraph.progress import track
from shieldgraph.studies.evasion import evasion_brief, margins
from shieldgraph.studies.sybil.costs import COST_MODELS
from shieldgraph.studies.sybil.knowledge import Knowledge
from shieldgraph.studies.sybil.targets import SELECTIONS, choose_targets
from shieldgraph.studies.sybil.world import World


@dataclass(frozen=True)
class Setting:
    selection: str = "cc"
    targets: int = 100
    training: int = 100
    """Of each kind."""
    budget: int = 20
    max_loss: float = 1.0
    costs: str = "equal"
    detector: LinLBP = field(default_factory=LinLBP)
    knowledge: Knowledge = field(default_factory=Knowledge)
    detected_only: bool = False
    """Whether targets must be Sybils whom the detector catches, as in section 6.1."""
    seed: int = 0

    def __post_init__(self) -> None:
        for option, given, known in ("selection", self.selection, SELECTIONS), ("costs", self.costs, COST_MODELS):
            if given not in known:
                raise Refusal(f"--{option} must be one of {', '.join(known)}, not {given!r}.")
        if min(self.targets, self.training) < 1:
            raise Refusal(f"--targets and --training must be at least 1, not {self.targets} and {self.training}.")


@dataclass(frozen=True)
class Rates:
    """FNR is among the targets. FPR is among the benign users outside the training set, if there are any."""

    fnr_before: float
    fnr_after: float
    fpr_before: float | None
    fpr_after: float | None


@dataclass(frozen=True)
class Outcome(Rates):
    edits: int
    added: int
    removed: int
    cost: float
    friendless: int
    """Targets left with no friends. Their p is 0, which the paper counts as detected."""
    seconds: float
    """Of planning alone."""
    clustering_before: float
    clustering_after: float
    transfer: dict[str, Rates]


@dataclass(frozen=True, eq=False)
class Trial:
    """One draw of the training set, the targets and the costs."""

    world: World
    detector: LinLBP
    training: Labels
    targets: Mask
    brief: Brief
    """All that the method is told, which may be less than the truth."""

    @classmethod
    def draw(cls, world: World, setting: Setting) -> Trial:
        # A stream for each draw, so that changing one option leaves the other draws as they were.
        for_training, for_targets, for_costs, for_crawl, for_substitute = np.random.default_rng(setting.seed).spawn(5)
        detector, knowledge = setting.detector, setting.knowledge
        training = world.training(setting.training, np.ones_like(world.sybils), for_training)
        eligible = ~training.labelled
        if setting.detected_only:
            eligible &= margins(detector, world.graph, training) > 0
        targets = choose_targets(world, setting.selection, setting.targets, eligible, for_targets)

        known, graph = knowledge.crawl(world, for_crawl)
        assumed = training.of(known)
        if knowledge.training:
            assumed = world.training(knowledge.training // 2, known & ~targets, for_substitute)
        costs = COST_MODELS[setting.costs](world, for_costs)
        limits = Limits(setting.budget, setting.max_loss, not_touched=np.flatnonzero(~known), costs=costs)
        brief = evasion_brief(graph, assumed, targets, knowledge.model(detector), limits, setting.seed)
        return cls(world, detector, training, targets, brief)

    def run(self, method: Defence, transfer: Sequence[Attacker] = ()) -> Outcome:
        """Plan on what is known, then run each detector afresh on the whole graph, before and after the edits."""
        started = time.perf_counter()
        edits = method.advise(self.brief).plans.edits
        seconds = time.perf_counter() - started
        graph, edited = self.world.graph, self.world.graph.edited(edits)
        removed = int(graph.are_friends(*edits.pairs()).sum())
        return Outcome(
            **vars(self._rates(self.detector, edited)),
            edits=len(edits),
            added=len(edits) - removed,
            removed=removed,
            cost=float(Ledger.open(graph, self.brief.limits).prices(*edits.pairs()).sum()),
            friendless=int(np.count_nonzero(edited.degrees[self.targets] == 0)),
            seconds=seconds,
            clustering_before=mean_clustering(graph, self.targets),
            clustering_after=mean_clustering(edited, self.targets),
            transfer={each.name: self._rates(each, edited) for each in track(transfer, "Running other detectors")},
        )

    def _rates(self, detector: Attacker, edited: Graph) -> Rates:
        passed = np.stack([margins(detector, graph, self.training) < 0 for graph in (self.world.graph, edited)])
        tested = self.world.benign & ~self.training.labelled
        fnr = passed[:, self.targets].mean(axis=1).tolist()
        fpr = (~passed[:, tested]).mean(axis=1).tolist() if tested.any() else [None, None]
        return Rates(*fnr, *fpr)


def mean_clustering(graph: Graph, users: Mask) -> float:
    """The share of a user's pairs of friends who are friends themselves; 0 with fewer than two friends."""
    adjacency, degrees = graph.to_scipy(), graph.degrees[users].astype(np.float64)
    closed = [adjacency[friends][:, friends].nnz for friends in map(graph.friends, np.flatnonzero(users).tolist())]
    return float(np.mean(closed / np.maximum(degrees * (degrees - 1), 1)))
