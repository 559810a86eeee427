import json

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from typer.testing import CliRunner

from shieldgraph.attackers.propagation.linlbp import LinLBP
from shieldgraph.cli import app
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.pgd import PGD
from shieldgraph.defences.protocol import Advice, Defence
from shieldgraph.model import Plans
from shieldgraph.model.synthetic import town
from shieldgraph.runtime.errors import Refusal
from shieldgraph.studies.attribute import study_attribute
from shieldgraph.studies.evasion import LABEL
from shieldgraph.studies.options import EvasionOptions, Knowledge, SybilOptions
from shieldgraph.studies.sybil import SybilTrial
from shieldgraph.studies.sybil.graphs import SybilGraph
from shieldgraph.studies.sybil.targets import distance_sums
from tests import oracles
from tests.strategies import cases, random_case
from tests.test_attackers import from_networkx

SMALL = "--targets", 10, "--training", 30, "--cross-edges", 100


def to_networkx(graph):
    return nx.from_scipy_sparse_array(graph.to_scipy())


@pytest.fixture(scope="module")
def network():
    return SybilGraph.mirrored(town(300, 1500).graph, 100)


def draw(network, **settings):
    return SybilTrial.draw(network, SybilOptions(targets=10, training=30, **settings))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, network = tmp_path_factory.mktemp("town"), town(400, 2400, cities=2, public=1, private=0)
    (city,), pairs = network.attributes, np.stack(network.graph.pairs(), axis=1)
    np.savetxt(folder / "edges.csv", pairs, "u%d", ",", header="source,target", comments="")
    np.savetxt(folder / "reversed.csv", pairs[::-1, ::-1], "u%d", ",", header="source,target", comments="")
    rows = (f"u{user},{('Benign', 'Sybil')[value]},{user % 3}\n" for user, value in enumerate(city.public.values))
    (folder / "users.csv").write_text("user,kind,team\n" + "".join(rows))
    return folder


def run(*arguments):
    result = CliRunner().invoke(app, ["study", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.stdout


def test_mirroring_copies_the_largest_component_and_adds_distinct_cross_edges():
    club = nx.karate_club_graph()
    network = SybilGraph.mirrored(from_networkx(nx.disjoint_union(nx.path_graph(5), club)), 900)
    adjacency, expected = oracles.dense(network.graph), nx.to_numpy_array(club, weight=None)
    assert np.array_equal(adjacency[network.benign][:, network.benign], expected)
    assert np.array_equal(adjacency[network.sybils][:, network.sybils], expected)
    assert adjacency[network.benign][:, network.sybils].sum() == 900


@given(cases())
def test_distance_sums_agree_with_networkx(case):
    graph, _ = case
    pivots = np.arange(0, graph.user_count, 2)
    distances = nx.floyd_warshall_numpy(to_networkx(graph))[pivots]
    assert np.array_equal(distance_sums(graph, pivots), np.minimum(distances, graph.user_count).sum(axis=0))


@pytest.mark.parametrize("selection", ["rand", "cc", "close"])
def test_targets_are_unlabelled_sybils_chosen_as_the_paper_says(network, selection):
    trial, graph = draw(network, selection=selection), to_networkx(network.graph)
    eligible = network.sybils & ~trial.training.labelled
    assert trial.training.counts.tolist() == [30, 30]
    assert trial.targets.sum() == (trial.targets & eligible).sum() == 10
    if selection == "cc":
        passed_through = graph.subgraph(np.flatnonzero(trial.targets | (network.sybils & ~eligible)))
        assert set(np.flatnonzero(trial.targets)) <= nx.node_connected_component(passed_through, trial.targets.argmax())
    if selection == "close":
        sums = nx.floyd_warshall_numpy(graph)[network.benign].sum(axis=0)
        assert sums[trial.targets].max() <= sums[eligible & ~trial.targets].min()


def test_the_outcome_agrees_with_dense_solves_and_networkx(network):
    trial = draw(network, budget=4, costs="categorical")
    outcome, plans = trial.run(PGD(10_000)), PGD(10_000).advise(trial.request).plans
    before = oracles.dense(network.graph)
    after = oracles.flipped(before, plans.users, plans.friends)
    for when, adjacency in {"before": before, "after": after}.items():
        posterior = oracles.linlbp_posterior(adjacency, oracles.indicator(trial.training))[:, 1]
        clustering = nx.average_clustering(nx.from_numpy_array(adjacency), np.flatnonzero(trial.targets).tolist())
        assert getattr(outcome, f"fnr_{when}") == (posterior[trial.targets] < 0).mean()
        assert getattr(outcome, f"fpr_{when}") == (posterior[network.benign & ~trial.training.labelled] >= 0).mean()
        assert getattr(outcome, f"clustering_{when}") == pytest.approx(clustering)
    assert (outcome.added, outcome.removed) == ((after > before).sum() / 2, (after < before).sum() / 2)
    factors = trial.request.limits.costs.user_factors
    assert outcome.cost == (np.maximum.outer(factors, factors) * (after != before)).sum() / 2


def test_a_target_with_no_friends_left_counts_as_detected(network):
    class Hermits(Defence):
        def advise(self, request):
            users = np.repeat(np.arange(network.graph.user_count), network.graph.degrees)
            return Advice(
                Plans.from_steps(users, network.graph.indices).for_users(request.secrets[LABEL].labelled),
                request.secrets,
            )

    outcome = draw(network, budget=1000).run(Hermits())
    assert (outcome.friendless, outcome.fnr_after) == (10, 0)


def test_cost_models(network):
    everyone, sybil = np.arange(network.graph.user_count - 1), network.graph.user_count - 1
    equal, uniform, categorical = (
        Ledger.open(network.graph, draw(network, costs=costs).request.limits).prices(np.full(sybil, sybil), everyone)
        for costs in ("equal", "uniform", "categorical")
    )
    assert (equal == 1).all()
    assert np.quantile(uniform, [0, 0.5, 1]) == pytest.approx([1, 5.5, 10], abs=0.5)
    assert np.array_equal(categorical == 1, network.sybils[:-1])
    assert ((categorical == 10).sum(), (categorical == 100).sum()) == (100, network.benign.sum() - 100)


def test_partial_knowledge_changes_what_the_method_is_told_and_nothing_else(network):
    full, partial = draw(network), draw(network, knowledge=Knowledge(0.9, 0.02, 20, known_share=0.3))
    assert np.array_equal(full.targets, partial.targets)
    assert np.array_equal(full.training.users, partial.training.users)
    assert (partial.detector, partial.request.panel.attackers) == (LinLBP(), (LinLBP(0.02, 0.9),))

    view, known = partial.request.panel.view, np.ones(network.graph.user_count, bool)
    known[partial.request.limits.not_touched] = False
    assert known[network.sybils].all()
    assert known[network.benign].mean() == pytest.approx(0.3, abs=0.01)
    assert nx.is_connected(to_networkx(view.graph).subgraph(np.flatnonzero(known & network.benign)))
    assert np.array_equal(oracles.dense(view.graph), oracles.dense(network.graph) * np.outer(known, known))
    assumed = view.public[LABEL]
    assert assumed.counts.tolist() == [10, 10]
    assert (known & ~partial.targets)[assumed.users].all()


def test_the_attribute_study_agrees_with_dense_solves():
    graph, (attribute,) = random_case(5, users=200, degree=8)

    class Recorded:
        def advise(self, request):
            advice = PGD().advise(request)
            advised.append((request.advised, advice.plans))
            return advice

    advised, adjacency, public = [], oracles.dense(graph), oracles.indicator(attribute.public)
    outcomes = list(study_attribute(graph, attribute, Recorded(), EvasionOptions(budget=2, targets=12)))
    for outcome, (targets, plans) in zip(outcomes, advised, strict=True):
        value = attribute.values.index(outcome.value)
        holders = oracles.indicator(attribute.private)[:, value] > 0
        inferred = holders & (oracles.linlbp_posterior(adjacency, public)[:, value] > 0)
        after = oracles.linlbp_posterior(oracles.flipped(adjacency, plans.users, plans.friends), public)[targets]
        assert (outcome.holders, outcome.inferred) == (holders.sum(), inferred.sum())
        assert inferred[targets].sum() == outcome.targets == min(12, inferred.sum())
        assert outcome.fnr_after == (after[:, value] < 0).mean()
        assert outcome.named_after == (after.argmax(axis=1) == value).mean()


def test_the_command_ranks_the_methods(files):
    pgd, random, minimal = (
        run("sybil", files / "edges.csv", *SMALL, "--method", method, "--json")
        for method in ("pgd", "random", "minimal")
    )
    assert pgd["fnr_before"] == random["fnr_before"] < 0.3
    assert min(pgd["fnr_after"], minimal["fnr_after"]) > random["fnr_after"]
    assert minimal["edits"] < pgd["edits"] == pgd["cost"] <= 200


def test_the_seed_decides_and_the_order_of_the_rows_does_not(files):
    first, turned, other = (
        run("sybil", files / name, *SMALL, "--seed", seed, "--costs", "uniform", "--json") | {"seconds": 0}
        for name, seed in [("edges.csv", 1), ("reversed.csv", 1), ("edges.csv", 2)]
    )
    assert first == turned != other


@pytest.mark.parametrize("option", [("--lambda", 0.01), ("--eta", 1e-9), ("--budget", 0)])
def test_too_small_a_setting_makes_no_edits(files, option):
    result = run("sybil", files / "edges.csv", *SMALL, *option, "--json")
    assert (result["edits"], result["fnr_after"]) == (0, result["fnr_before"])


def test_transfer_with_the_least_knowledge_prints_a_row_for_each_detector(files):
    partial = "--substitute-weight", 0.05, "--substitute-training", 40, "--known-share", 0.5
    text = run(
        "sybil", files / "edges.csv", *SMALL, *partial, "--weight", 0.01, "--transfer", "lbp", "--transfer", "rw"
    )
    assert all(f"  {name}  " in text for name in ("linlbp", "lbp", "rw"))


def test_real_labels_replace_the_mirror_and_targets_start_out_detected(files):
    result = run(
        "sybil", files / "edges.csv", *SMALL, "--labels", files / "users.csv", "--label-column", "kind", "--json"
    )
    assert (result["users"], result["friendships"], result["fnr_before"]) == (400, 2400, 0)
    assert result["fnr_after"] > 0.5


def test_the_attribute_command_hides_half_unless_told_otherwise(files):
    arguments = "attribute", files / "edges.csv", "--users", files / "users.csv", "--attribute", "kind", "--targets", 5
    result = run(*arguments, "--json")
    assert [row["value"] for row in result["values"]] == ["Benign", "Sybil"]
    assert (result["holders"], result["targets"]) == (200, 10)
    assert result["fnr_after"] == pytest.approx(np.mean([row["fnr_after"] for row in result["values"]]))
    assert run(*arguments, "--public-share", 0.8, "--json")["holders"] < 120
    assert "(all)" in run(*arguments)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--selection", "near"], "rand, cc, close"),
        (["--costs", "free"], "equal, uniform, categorical"),
        (["--method", "magic"], "no method called"),
        (["--method", "random", "--eta", 1], "for --method pgd"),
        (["--transfer", "magic"], "no attacker called"),
        (["--targets", 0], "at least 1"),
        (["--targets", 5000], "can be targets"),
        (["--training", 5000], "training set"),
        (["--cross-edges", 10**9], "--cross-edges"),
        (["--weight", 0], "--weight"),
        (["--known-share", 20], "--known-share"),
        (["--substitute-training", 1], "--substitute-training"),
        (["--labels", "users.csv"], "kind, team"),
        (["--labels", "users.csv", "--label-column", "team"], "--sybil-value"),
    ],
)
def test_bad_options_are_refused(files, monkeypatch, options, cause):
    monkeypatch.chdir(files)
    with pytest.raises(Refusal, match=cause):
        run("sybil", "edges.csv", *options)


def test_facebook_meets_the_papers_fnr_with_far_fewer_edits(shared):
    pgd, minimal = (
        [
            run("sybil", shared / "data/facebook/edges.csv", "--method", method, "--seed", seed, "--json")
            for seed in range(3)
        ]
        for method in ("pgd", "minimal")
    )
    means = [{key: np.mean([each[key] for each in runs]) for key in ("fnr_after", "edits")} for runs in (pgd, minimal)]
    assert means[0]["fnr_after"] >= 0.9
    assert means[1]["fnr_after"] >= means[0]["fnr_after"] - 0.01 - 1e-9
    assert means[1]["edits"] <= means[0]["edits"] / 3


def test_a_fifth_of_the_graph_is_enough_unless_k_holds_at_both_ends(shared):
    asked = "sybil", shared / "data/facebook/edges.csv", "--known-share", 0.2, "--json"
    assert run(*asked)["fnr_after"] >= 0.9 > run(*asked, "--both-ends")["fnr_after"]
