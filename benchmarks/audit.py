"""The audit's accuracy and time beside LINK and a tuned GCN, on the same splits, as a Markdown table.

    python -m benchmarks.audit data

`data` has a folder for each set, with `edges.csv` and `users.csv`. Half of each attribute's known values are public.
The peers see the graph alone, as does the column "graph only"; "learned" also sees the other attributes listed.
"""

import argparse
import time
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.tables import heading, row
from shieldgraph.attackers import ATTACKERS, PANEL
from shieldgraph.attackers.attack import Attack
from shieldgraph.model import PublicView
from shieldgraph.options import AuditOptions, ReadOptions
from shieldgraph.readers.network import read_network
from shieldgraph.risk.audit.exposure import audit

CAMPUS = ("gender", "year", "dorm", "major")
SETS = {
    "amherst": CAMPUS,
    "reed": CAMPUS,
    "facebook": ("gender", "location", "hometown"),
    "twitch_ptbr": ("partner", "mature"),
    "lastfm": ("country",),
    "deezer_europe": ("gender",),
    "polblogs": ("leaning",),
    "cora": ("label",),
    "citeseer": ("label",),
    "pubmed": ("label",),
}


def split(public):
    """Rows of the public labels: four fifths to train on, and the rest to tune on."""
    order = np.random.default_rng(0).permutation(len(public))
    return order[len(order) // 5 :], order[: len(order) // 5]


def link(graph, public):
    """Zheleva and Getoor (2009): a logistic regression on rows of the adjacency matrix. Returns everyone's guess."""
    from sklearn.linear_model import LogisticRegression

    rows, (train, tune) = graph.to_scipy(), split(public)
    known, answers = rows[public.users], public.values

    def fitted(looseness, part):
        weights = np.full(len(answers[part]), looseness)
        return LogisticRegression(max_iter=300).fit(known[part], answers[part], sample_weight=weights)

    best = max((0.01, 0.1, 1, 10), key=lambda looseness: fitted(looseness, train).score(known[tune], answers[tune]))
    return fitted(best, slice(None)).predict(rows)


def gcn(graph, public):
    """Kipf and Welling (2017), with a learned vector for each user as input, or the public values of a random half."""
    import torch
    from scipy.sparse import diags_array, eye_array
    from torch.nn.functional import cross_entropy, dropout, one_hot

    scale = diags_array((graph.degrees + 1.0) ** -0.5)
    mean = (scale @ (graph.to_scipy() + eye_array(graph.user_count)) @ scale).tocsr().astype(np.float32)
    users, answers = (torch.tensor(each, dtype=torch.long) for each in (public.users, public.values))
    train, tune = map(torch.tensor, split(public))

    class Mean(torch.autograd.Function):
        forward = staticmethod(lambda _, rows: torch.from_numpy(mean @ rows.numpy()))
        backward = staticmethod(lambda _, rows: torch.from_numpy(mean @ rows.numpy()))

    def fit(from_values, decay, rate):
        torch.manual_seed(0)
        first = torch.nn.Linear(public.value_count if from_values else graph.user_count, 64)
        second = torch.nn.Linear(64, public.value_count)
        optimiser = torch.optim.Adam([*first.parameters(), *second.parameters()], rate, weight_decay=decay)

        def scores(shown, training):
            inputs = first.weight.T
            if from_values:
                given = one_hot(answers[shown], public.value_count).float() @ inputs
                inputs = torch.zeros(graph.user_count, 64).index_add(0, users[shown], given * (1 + training))
            return Mean.apply(second(dropout((Mean.apply(inputs.contiguous()) + first.bias).relu(), 0.5, training)))

        best = 0.0, 0, None
        for epoch in range(300):
            shown, asked = train[torch.randperm(len(train))].tensor_split(2) if from_values else (train, train)
            optimiser.zero_grad()
            cross_entropy(scores(shown, True)[users[asked]], answers[asked]).backward()
            optimiser.step()
            with torch.no_grad():
                guesses = scores(train, False).argmax(dim=1)
            if (right := float((guesses[users[tune]] == answers[tune]).float().mean())) > best[0]:
                best = right, epoch, guesses.numpy()
            if epoch > best[1] + 60:
                break
        return best

    return max((fit(*each) for each in product((False, True), (0, 5e-4), (0.01, 0.05))), key=lambda fit: fit[0])[2]


def measured(network, attribute, seed):
    def ours(attributes):
        return audit(
            Attack(PublicView.from_attributes(network.graph, attributes)), attribute, AuditOptions(seed=seed)
        ).summary

    def timed(work, *given):
        start = time.perf_counter()
        return work(*given), time.perf_counter() - start

    alone, seconds = timed(ours, [attribute])
    found, private = ours(network.attributes) if len(network.attributes) > 1 else alone, attribute.private
    users, peers = (
        np.flatnonzero(private.labelled),
        [timed(peer, network.graph, attribute.public) for peer in (link, gcn)],
    )
    panel = max(found.attackers[name].share for name in ATTACKERS.with_role(PANEL))
    shares = found.baseline, panel, *(private.holds(users, guesses[users]).mean() for guesses, _ in peers)
    times = *(each for _, each in peers), seconds
    return *shares, alone.accuracy.share, found.accuracy.share, found.calibration_error, found.exposed_share, *times


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    given = parser.parse_args()
    accuracies = "Baseline", "Best of the panel", "LINK", "GCN", "Graph only", "`learned`"
    heading("Data", *accuracies, "Calibration error", "Exposed", "Seconds: LINK, GCN, audit")
    warm = False
    for name in given.sets:
        files = given.data / name / "edges.csv", given.data / name / "users.csv"
        options = (
            ReadOptions(public_share=0.5, draw_each=True, seed=seed, attributes=SETS[name]) for seed in given.seeds
        )
        networks = [read_network(*files, each).network for each in options]
        for at, attribute in enumerate(networks[0].attributes):
            warm = warm or measured(networks[0], attribute, 0)  # Imports and compiling are not timed.
            runs = [measured(each, each.attributes[at], seed) for each, seed in zip(networks, given.seeds, strict=True)]
            *shares, exposed, first, second, third = np.mean(runs, axis=0)
            times = f"{first:.1f}, {second:.0f}, {third:.1f}"
            row(f"{name} {attribute.name}", *(f"{share:.3f}" for share in shares), f"{exposed:.0%}", times)


if __name__ == "__main__":
    main()
