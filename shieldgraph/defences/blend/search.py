"""The search for groups: its weights, its schedule and its source of chance."""

import hashlib

import numpy as np

from shieldgraph.arrays import NONE, Ints, Mask, offsets
from shieldgraph.attributes import Labels
from shieldgraph.defences.blend.annealing import mark_hidden, sweep
from shieldgraph.defences.blend.draft import Draft
from shieldgraph.defences.blend.settle import settle
from shieldgraph.defences.blend.terms import BARRED, Mix, Tariff, Weights
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.limits import NEVER
from shieldgraph.defences.protocol import Brief, Secrets, holders
from shieldgraph.plans import Plans

LARGEST_GROUP = 8
T = dict(
    sweeps=100,
    named=2.5,
    left=0.5,
    t0=0.15,
    t1=0.02,
    m0=0.05,
    m1=4,
    links=1,
    near=0.5,
    out=0.05,
    swap=0.3,
    dup=0.1,
    curve=2,
)


class Search:
    def __init__(self, brief: Brief, group_size: int | None) -> None:
        self.ledger, self.budget = Ledger.open(brief.scene.graph, brief.limits), brief.limits.budget
        self.random = _keyed_random(brief)
        self.draft = Draft.open(self.ledger, self.random)
        self.sizes = (group_size, group_size) if group_size else (2, LARGEST_GROUP)
        self.tariff = _tariff(brief, self.ledger)
        self.take_on(brief.secrets)

    def take_on(self, secrets: Secrets) -> None:
        starts = offsets(np.array([labels.value_count for labels in secrets]))
        users = np.concatenate([labels.users for labels in secrets])
        values = np.concatenate([labels.values + start for labels, start in zip(secrets, starts, strict=False)])
        joint = Labels.from_pairs(secrets[0].user_count, int(starts[-1]), users, values)
        self.mix = Mix(joint.indptr, joint.values, starts, np.zeros(starts[-1], np.int64), *self.sizes)
        self.advised = np.flatnonzero(joint.labelled)

    def anneal(self, movers: Ints, start: float = 0.0) -> None:
        ledger, scale = self.ledger, max(self.budget, 10)
        add, remove = (
            BARRED if cost == NEVER else min(cost / self.tariff.unit, self.tariff.dearest)
            for cost in (ledger.add_cost, ledger.remove_cost)
        )
        P = np.array([T["links"], T["near"], T["out"], T["swap"], T["dup"], self.budget], float)
        for progress in np.linspace(start, 1, int(T["sweeps"])):
            weights = Weights(
                add,
                remove,
                scale * T["named"],
                scale * T["left"],
                scale * T["m0"] * (T["m1"] / T["m0"]) ** progress ** T["curve"],
                scale * T["t0"] * (T["t1"] / T["t0"]) ** progress,
            )
            sweep(self.draft, self.mix, self.tariff, weights, self.random.permutation(movers), self.advised, P)

    def hidden(self) -> Mask:
        hidden = np.empty(len(self.advised), bool)
        mark_hidden(self.draft.users, self.mix, self.advised, hidden)
        return hidden

    def result(self) -> tuple[Plans, Ints]:
        members, groups = self.advised[self.hidden()], np.full(len(self.draft.users), NONE, np.int32)
        groups[members] = self.draft.users["group"][members]
        return settle(self.ledger, groups, self.draft.cut, self.random)


def _keyed_random(brief: Brief) -> np.random.Generator:
    """Chance that only someone who has the unedited graph and the secrets can replay, whatever the seed."""
    key = hashlib.sha256(str(brief.seed).encode())
    graph = brief.scene.graph
    for array in (graph.indptr, graph.indices, *(part for each in brief.secrets for part in (each.users, each.values))):
        key.update(np.ascontiguousarray(array).data)
    return np.random.default_rng(int.from_bytes(key.digest()))


def _tariff(brief: Brief, ledger: Ledger) -> Tariff:
    limits, costs = brief.limits, brief.limits.costs
    factor = 1.0 if costs.user_factors is None else float(np.median(costs.user_factors))
    usual = np.mean([cost for cost in (costs.add, costs.remove) if cost != NEVER]) * (1 + costs.spread) / 2
    special = len(costs.pairs) + len(limits.not_suggested) + len(limits.not_touched) + limits.friends_of_friends
    return Tariff(
        ledger,
        may_join=holders(brief.secrets + tuple(attribute.private for attribute in brief.scene.attributes)),
        unit=float(usual * (factor if factor != NEVER else 1)),
        dearest=10.0,
        flat=not special and costs.user_factors is None and costs.spread == 1,
    )
