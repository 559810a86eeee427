"""Evading Sybil detection: Wang and Gong 2019, sections 5 and 6.1."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shieldgraph.attackers import ATTACKERS
from shieldgraph.attackers.propagation.linlbp import LinLBP
from shieldgraph.attackers.protocol import Attacker
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.limits import Limits
from shieldgraph.defences.protocol import Defence, Request
from shieldgraph.model import Graph, Labels, Mask, Network
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.progress import track
from shieldgraph.studies.evasion import evasion_request, margins, method_for
from shieldgraph.studies.options import PAPERS_DETECTORS, SybilOptions
from shieldgraph.studies.sybil.costs import COST_MODELS, papers_multiplier
from shieldgraph.studies.sybil.graphs import SybilGraph
from shieldgraph.studies.sybil.targets import SELECTIONS, choose_targets, crawl


@dataclass(frozen=True)
class Rates:
    """FNR is among the targets. FPR is among the benign users outside the training set, if there are any."""

    fnr_before: float
    fnr_after: float
    fpr_before: float | None
    fpr_after: float | None


@dataclass(frozen=True)
class Outcome(Rates):
    method: str
    users: int
    friendships: int
    targets: int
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
class SybilTrial:
    """One draw of the training set, the targets and the costs."""

    network: SybilGraph
    detector: LinLBP
    training: Labels
    targets: Mask
    request: Request
    """All that the method is told, which may be less than the truth."""

    @classmethod
    def draw(cls, network: SybilGraph, setting: SybilOptions) -> SybilTrial:
        selection, costs = setting.selection.lower(), setting.costs.lower()
        for name, given, choices in ("selection", selection, SELECTIONS), ("costs", costs, COST_MODELS):
            if given not in choices:
                raise Refusal(f"--{name} must be one of {', '.join(choices)}, not {given!r}.")
        # A stream for each draw, so that changing one option leaves the other draws as they were.
        for_training, for_targets, for_costs, for_crawl, for_substitute = np.random.default_rng(setting.seed).spawn(5)
        detector, knowledge = LinLBP(setting.weight), setting.knowledge
        training = network.training(setting.training, np.ones_like(network.sybils), for_training)
        eligible = ~training.labelled
        if setting.labels:
            eligible &= margins(detector, network.graph, training) > 0
        targets = choose_targets(network, selection, setting.targets, eligible, for_targets)

        known, graph = crawl(network, knowledge.known_share, for_crawl)
        assumed = training.for_users(known)
        if knowledge.substitute_training:
            assumed = network.training(knowledge.substitute_training // 2, known & ~targets, for_substitute)
        prices = COST_MODELS[costs](network, for_costs)
        limits = Limits(setting.budget, setting.max_loss, not_touched=np.flatnonzero(~known), costs=prices)
        model = LinLBP(knowledge.substitute_weight or detector.weight, knowledge.substitute_theta or detector.theta)
        request = evasion_request(graph, assumed, targets, model, limits, setting.seed)
        return cls(network, detector, training, targets, request)

    def run(self, method: Defence, transfer: Sequence[Attacker] = ()) -> Outcome:
        """Plan on what is known, then run each detector afresh on the whole graph, before and after the edits."""
        started = time.perf_counter()
        edits = method.advise(self.request).plans.edits
        seconds = time.perf_counter() - started
        graph, edited = self.network.graph, self.network.graph.edited(edits)
        removed = int(graph.are_friends(*edits.pairs()).sum())
        return Outcome(
            **vars(self._rates(self.detector, edited)),
            method=method.name,
            users=graph.user_count,
            friendships=graph.friendship_count,
            targets=int(self.targets.sum()),
            edits=len(edits),
            added=len(edits) - removed,
            removed=removed,
            cost=float(Ledger.open(graph, self.request.limits).prices(*edits.pairs()).sum()),
            friendless=int(np.count_nonzero(edited.degrees[self.targets] == 0)),
            seconds=seconds,
            clustering_before=mean_clustering(graph, self.targets),
            clustering_after=mean_clustering(edited, self.targets),
            transfer={each.name: self._rates(each, edited) for each in track(transfer, "Running other detectors")},
        )

    def _rates(self, detector: Attacker, edited: Graph) -> Rates:
        passed = np.stack([margins(detector, graph, self.training) < 0 for graph in (self.network.graph, edited)])
        tested = self.network.benign & ~self.training.labelled
        fnr = passed[:, self.targets].mean(axis=1).tolist()
        fpr = (~passed[:, tested]).mean(axis=1).tolist() if tested.any() else [None, None]
        return Rates(*fnr, *fpr)


def study_sybil(network: Network, options: SybilOptions) -> Outcome:
    if options.method == "pgd" and options.multiplier is None:
        options = replace(options, multiplier=papers_multiplier(options.costs.lower()))
    names = dict.fromkeys(each for name in options.transfer for each in (PAPERS_DETECTORS if name == "all" else [name]))
    method, others = method_for(options), [ATTACKERS.create(name, {"seed": options.seed}) for name in names]
    if options.labels:
        graph = SybilGraph.labelled(network.graph, network.attributes[0], options.sybil_value)
    else:
        graph = SybilGraph.mirrored(network.graph, options.cross_edges, options.seed)
    return SybilTrial.draw(graph, options).run(method, others)


def mean_clustering(graph: Graph, users: Mask) -> float:
    """The share of a user's pairs of friends who are friends themselves; 0 with fewer than two friends."""
    adjacency, degrees = graph.to_scipy(), graph.degrees[users].astype(np.float64)
    closed = [adjacency[friends][:, friends].nnz for friends in map(graph.friends, np.flatnonzero(users).tolist())]
    return float(np.mean(closed / np.maximum(degrees * (degrees - 1), 1)))
