"""Print our side of the tables in docs/wang-gong.md. Every cell is a mean over seeds 0, 1 and 2.

Example: python -m benchmarks.wang_gong methods data/facebook/edges.csv data/enron/edges.csv
"""

import argparse
from functools import cache
from pathlib import Path
from statistics import fmean

from shieldgraph.attackers import ATTACKERS
from shieldgraph.cli.printing import table
from shieldgraph.readers.network import read_network
from shieldgraph.studies.evasion import method_for
from shieldgraph.studies.options import Knowledge, SybilOptions
from shieldgraph.studies.sybil import SybilTrial
from shieldgraph.studies.sybil.costs import COST_MODELS, papers_multiplier
from shieldgraph.studies.sybil.graphs import SybilGraph
from shieldgraph.studies.sybil.targets import SELECTIONS

SEEDS = range(3)
RATES = "fnr_before", "fnr_after", "fpr_before", "fpr_after"
COLUMNS = *RATES, "edits", "added", "removed", "cost", "friendless", "seconds", "clustering_before", "clustering_after"
COLLECTIVE, LEARNED = ["jwp", "lbp", "rw"], ["line", "deepwalk", "node2vec", "gcn"]
KNOWLEDGE = {
    "full": Knowledge(),
    "1: theta 1": Knowledge(substitute_theta=1),
    "1: w 0.05": Knowledge(substitute_weight=0.05),
    "2: training 400": Knowledge(substitute_training=400),
    "3: share 0.2": Knowledge(known_share=0.2),
    "4: all three": Knowledge(substitute_weight=0.05, substitute_training=400, known_share=0.2),
}


def case(method="pgd", transfer=(), pgd=None, cross_edges=10_000, **setting):
    return method, pgd or {}, transfer, cross_edges, setting


TABLES = {
    "methods": {method: case(method) for method in ("pgd", "minimal", "random")},
    "table2": {
        f"{selection} {costs}": case(selection=selection, costs=costs, pgd={"multiplier": papers_multiplier(costs)})
        for selection in SELECTIONS
        for costs in COST_MODELS
    },
    "variants": {
        "both ends": case(pgd={"both_ends": True}),
        "cutoff 0.5": case(pgd={"cutoff": 0.5}),
        "w 0.01": case(weight=0.01),
        "w 0.05": case(weight=0.05),
        "w 0.05, cutoff 0.5": case(weight=0.05, pgd={"cutoff": 0.5}),
        "1,000 cross edges": case(cross_edges=1000),
    },
    "figures": {
        **{f"targets {count}": case(targets=count) for count in (50, 200, 400)},
        **{f"K {budget}": case(budget=budget) for budget in (1, 2, 5, 10)},
        **{f"lambda {value}": case(pgd={"multiplier": value}) for value in (10, 30, 100, 10_000)},
        **{f"eta {value}": case(pgd={"rate": value}) for value in (1e-5, 1e-4, 1e-3, 1)},
    },
    "knowledge": {
        f"{label}, {name}": case(knowledge=knowledge, weight=weight)
        for name, weight in {"convergent": None, "clamped": 0.01}.items()
        for label, knowledge in KNOWLEDGE.items()
    },
    "collective": {method: case(method, COLLECTIVE) for method in ("pgd", "minimal", "random")},
    "learned": {"pgd": case(transfer=LEARNED)},
}


@cache
def network(edges, cross_edges, seed):
    return SybilGraph.mirrored(read_network(edges).network.graph, cross_edges, seed)


def rows(edges, label, method, tuning, transfer, cross_edges, setting):
    outcomes = [
        SybilTrial.draw(network(edges, cross_edges, seed), SybilOptions(seed=seed, **setting)).run(
            method_for(SybilOptions(method=method, **tuning)),
            [ATTACKERS.create(name, seed=seed if name in LEARNED else None) for name in transfer],
        )
        for seed in SEEDS
    ]
    yield [label, *(fmean(getattr(each, key) for each in outcomes) for key in COLUMNS)]
    for name in transfer:
        means = [fmean(getattr(each.transfer[name], key) for each in outcomes) for key in RATES]
        yield [f"{label} on {name}", *means, *[None] * (len(COLUMNS) - len(RATES))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("edges", type=Path, nargs="+")
    arguments = parser.parse_args()
    for edges in arguments.edges:
        body = [row for label, each in TABLES[arguments.table].items() for row in rows(edges, label, *each)]
        table(["", *COLUMNS], body, str(edges))


if __name__ == "__main__":
    main()
