"""Advise once or every month, while friendships change, and attack what is left. For docs/threat-model.md.

Example: python -m benchmarks.months data/lastfm/edges.csv data/lastfm/users.csv
"""

import argparse
import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from shieldgraph import Project
from shieldgraph.attackers.attack import Attack
from shieldgraph.cli.printing import table
from shieldgraph.evidence.gathering import Evidence
from shieldgraph.learned.examples import Examples
from shieldgraph.learned.folds import Lots
from shieldgraph.learned.model import AttackModel
from shieldgraph.model import Edits, Graph, PublicView, mask_of
from shieldgraph.store.runs import load_steps
from shieldgraph.writers.graphs import write_graph

MONTHS, CHURN, ADVISED = 6, 0.02, 600


def churn(graph, random):
    """Half of the changes end a friendship, and half close a triangle."""
    count, low, high = int(CHURN * graph.friendship_count / 2), *graph.pairs()
    ended, through = (random.choice(len(low), count, replace=False) for _ in range(2))
    further = graph.indices[graph.indptr[high[through]] + random.integers(graph.degrees[high[through]])]
    new = (further != low[through]) & ~graph.are_friends(low[through], further)
    return Edits.from_pairs(np.append(low[ended], low[through][new]), np.append(high[ended], further[new]))


def history(project, users_file, ids, graph, chosen, monthly, seed):
    """Each month's graph, from the first in which the advice is followed, and the edits after the first month's."""
    graphs, random, later = [], np.random.default_rng(seed), 0
    for month in range(MONTHS + 1):
        if month:
            graph = graph.edited(churn(graph, random))
        if month and monthly:
            write_graph(ids, graph, edges := project.path.with_suffix(".csv"))
            project.import_graph(edges, users_file, public_share=0.5, seed=seed, snapshot=f"month {month}")
            project.recommend(users=chosen, seed=seed + month, acceptance=1)
        if monthly or not month:
            with project.transaction("read") as session:
                edits = load_steps(session.stored, project.status()["run"]).plans.edits
            graph, later = graph.edited(edits), later + len(edits) * bool(month)
        graphs.append(graph)
    return graphs, later


def named(graphs, attribute, secret):
    """By the informed attacker, with each of these graphs as further evidence on the first one's candidates."""
    examples = None
    for at, graph in enumerate(graphs):
        attack = Attack(PublicView.from_attributes(graph, [attribute]))
        evidence = Evidence.gather(attack, attribute.name, np.flatnonzero(secret.labelled))
        own = Examples.from_evidence(evidence.knowing(attack, secret.labelled), secret)
        if examples is not None:
            first, further = examples.features, own.features
            same = first.candidates[:, :, None] == further.candidates[:, None, :]
            more = np.einsum("uij,ujf->fui", same.astype(np.float32), further.table)
            columns = {f"{name} {at}": column for name, column in zip(further.names, more, strict=True)}
            own = replace(examples, features=first.beside(columns))
        examples = own
    hits = []
    for turn in range(3):  # Other folds give other figures, by about a point.
        model = AttackModel.fit(examples, Lots.draw(graphs[0], secret.labelled, np.random.default_rng(turn)))
        hits.append(secret.holds(examples.features.users, model.predict_features(examples.features).guesses))
    return float(np.concatenate(hits).mean())


def lasting_and_ever(graphs):
    keys, counts = np.unique(np.concatenate([graph.keys() for graph in graphs]), return_counts=True)
    return [Graph.from_keys(graphs[0].user_count, kept) for kept in (keys[counts == len(graphs)], keys)]


def rows(edges, users_file, seed, folder):
    project = Project(folder / "once.db")
    project.import_graph(edges, users_file, public_share=0.5, seed=seed)
    with project.transaction("read") as session:
        ids, graph, (attribute,) = session.stored.ids, session.stored.graph, session.stored.attributes()
    users = np.random.default_rng(seed).choice(attribute.private.users, ADVISED, replace=False)
    chosen, secret = ids.take(users).to_pylist(), attribute.private.for_users(mask_of(users, graph.user_count))
    project.recommend(users=chosen, seed=seed, acceptance=1)
    for monthly in (False, True):
        own = Project(shutil.copy(project.path, folder / f"{monthly}.db"))
        graphs, later = history(own, users_file, ids, graph, chosen, monthly, seed)
        every = [graphs[-1], graphs[0], *lasting_and_ever(graphs)]
        figures = later / ADVISED, named(graphs[-1:], attribute, secret), named(every, attribute, secret)
        yield ["every month" if monthly else "once", *figures]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", type=Path)
    parser.add_argument("users", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with ExitStack() as stack:
        body = rows(
            arguments.edges, arguments.users, arguments.seed, Path(stack.enter_context(tempfile.TemporaryDirectory()))
        )
        table(["advised", "later edits each", "named, last snapshot", "named, all snapshots"], body)


if __name__ == "__main__":
    main()
