import threading
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import ThreadpoolController, threadpool_limits

from benchmarks.towns import campus, write_files
from shieldgraph import Project
from shieldgraph.attackers import ATTACKERS
from shieldgraph.attackers.propagation.adjacency import mutual_counts
from shieldgraph.attackers.propagation.embedding import SpectralEmbedding
from shieldgraph.attackers.propagation.mutual import Mutual
from shieldgraph.attackers.ranking import rank
from shieldgraph.defences.minimal import Minimal
from shieldgraph.defences.protocol import Advice, Defence
from shieldgraph.defences.random import Random
from shieldgraph.evidence.ties.kinds import KINDS, Surroundings
from shieldgraph.evidence.ties.pointers import POINTERS, Pointers
from shieldgraph.evidence.ties.sums import TieSums
from shieldgraph.learned.attackers import Informed
from shieldgraph.learned.folds import Lots
from shieldgraph.model import NONE, Attribute, Graph, Labels, Plans
from shieldgraph.model.synthetic import town
from shieldgraph.runtime.errors import Refusal
from tests import oracles
from tests.strategies import cases, random_case, request_for, shown
from tests.trials import assessment_of, some_exposed, summary_of, trial_of


class Nothing(Defence):
    def advise(self, request):
        return Advice(Plans.none(), request.secrets)


def informed(trial):
    (residual,) = summary_of(trial).residual.values()
    assert residual.worst == "informed"
    return residual.attackers[0]


@pytest.fixture(scope="module")
def assessment():
    network = town(2000, 8000)
    return assessment_of(network.graph, network.attributes)


@pytest.fixture(scope="module")
def trial(assessment):
    return trial_of(assessment, Minimal(), some_exposed(assessment, 500))


@given(cases())
def test_mutual_agrees_with_a_dense_iteration(case):
    graph, (attribute,) = case
    adjacency, public = oracles.dense(graph), oracles.indicator(attribute.public)
    assert mutual_counts(graph).tolist() == (adjacency @ adjacency)[adjacency > 0].tolist()
    weights, expected = adjacency * (0.1 + adjacency @ adjacency), public
    for _ in range(10):
        spread = weights @ expected / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
        expected = np.where(public.any(axis=1, keepdims=True), public, spread)
    values = np.arange(min(public.shape[1], 16))
    scores = Mutual().prepare(*shown(graph, attribute.public))(values, None)
    assert scores == pytest.approx(expected[:, values], rel=1e-4, abs=1e-6)


def test_the_embedding_finds_communities_and_guesses_nothing_out_of_reach():
    first, second = np.triu_indices(30, 1)
    cliques = first // 10 == second // 10
    graph = Graph.from_pairs(31, np.append(first[cliques], 0), np.append(second[cliques], 10))
    public = Labels.from_pairs(31, 2, np.array([1, 11]), np.array([0, 1]))
    assert (
        rank([SpectralEmbedding()], *shown(graph, public)).guesses[:, 0].tolist() == [0] * 10 + [1] * 10 + [NONE] * 11
    )


@given(cases())
def test_sums_over_kinds_of_friendship_agree_with_dense_products(case):
    graph, (attribute,) = case
    attack, advised, count = request_for(graph, case[1]).panel, attribute.private.labelled, attribute.public.value_count
    users, candidates = np.arange(graph.user_count), np.tile(np.arange(count, dtype=np.int32), (graph.user_count, 1))
    around = Surroundings.from_graph(graph, advised, Pointers.from_attack(attack, attribute.name, advised))
    sums = TieSums.for_candidates(around, users, candidates, count).sums
    adjacency, public = oracles.dense(graph), oracles.indicator(attribute.public)
    shared, degrees = adjacency @ adjacency, adjacency.sum(axis=1)
    weights = {
        "any": 1,
        "advised": advised,
        "mutual": np.log1p(shared),
        "vouched": shared > 0,
        "mutual for its size": 4 * shared / np.maximum(degrees, 1),
        "clustered": 4 * (shared * adjacency).sum(axis=1) / np.maximum(degrees * (degrees - 1), 1),
    }
    found = dict(zip(KINDS[: around.kind_count], np.moveaxis(sums[:, :, POINTERS.index("shown")], 2, 0), strict=True))
    for kind, weight in weights.items():
        assert found[kind] == pytest.approx((adjacency * weight) @ public, abs=1e-4)
    alike = 30 * (shared / np.sqrt(np.outer(degrees + 1, degrees + 1))) ** 3
    strangers = (1 - adjacency - np.eye(len(users))) * (shared >= 2) * (alike > 0.02)
    assert found["missing"] == pytest.approx((strangers * alike) @ public, abs=1e-3)


def test_informed_sees_through_minimal_advice(trial):
    summary = summary_of(trial)
    shares, statuses = summary.residual["city"].named_share, summary.residual["city"].statuses
    assert shares["informed"] > 0.85 > max(shares["mutual"], shares["embedding"], shares["learned"])
    assert shares["linlbp"] < 0.1
    assert statuses["fools_panel"] > 400
    assert summary.protected == statuses["hidden"] < 25


def test_informed_from_the_registry_names_users_that_it_was_not_given(trial):
    secret, view = trial.advice.secrets["city"], trial.after.view
    training = secret.sample(300, np.random.default_rng(0))
    tested = np.flatnonzero(secret.labelled & ~training.labelled)
    attacker = ATTACKERS.create("informed", training=training, advised=secret.labelled)
    assert rank([attacker], view, "city", tested).named(secret).mean() > 0.85
    for untaught in (Informed(), Informed(secret.sample(5, np.random.default_rng(0)))):
        with pytest.raises(Refusal, match="at least 50 users"):
            untaught.prepare(view, "city")


@pytest.mark.parametrize("values", [2, 40])
def test_values_drawn_at_random_are_named_by_chance_alone(values):
    graph, (attribute,) = random_case(0, users=1500, values=values, degree=10, several=0)
    drawn = np.random.default_rng(1).integers(values, size=1500)
    secret = Labels.from_codes(drawn, values).for_users(attribute.private.labelled)
    trial = trial_of(assessment_of(graph, (replace(attribute, private=secret),)), Random(), secret.users)
    assert informed(trial).after.share == pytest.approx(1 / values, abs=4 * ((1 - 1 / values) / values / 600) ** 0.5)


@pytest.mark.parametrize(("count", "private"), [(1, 0.4), (20, 0.4), (20, 0.03)])
def test_with_few_advised_it_practises_on_other_private_users_and_then_on_public_ones(count, private):
    class Watched(Minimal):
        def advise(self, request):
            secret = request.secrets["city"]
            rehearsed.append(secret.labelled)
            assert not request.panel.view.public["city"].labelled[secret.users].any()
            assert assessment.known["city"].holds(secret.users, secret.values).all()
            return super().advise(request)

    network, rehearsed = town(2000, 8000, private=private), []
    assessment = assessment_of(network.graph, network.attributes)
    advised = some_exposed(assessment, count)
    verdict = informed(replace(trial_of(assessment, Minimal(), advised), defence=Watched()))
    turns = np.sum(rehearsed, axis=0)
    assert turns.max() == 1 and not turns[advised].any()
    assert turns[assessment.private["city"].users].any()
    assert turns[network.attributes[0].public.users].any() == (private < 0.1)
    assert verdict.after.share >= 0.7
    assert verdict.remark == f"practised on {turns.sum()} other users"


@pytest.mark.parametrize("pairs", [4, 250])
def test_one_of_each_pair_of_twins_is_named(pairs):
    """Each pair holds two values, and befriends a public holder of each. The smaller case is too small to train on."""
    random, users = np.random.default_rng(0), np.arange(4 * pairs)
    codes = np.argsort(random.random((pairs, 5)))[:, [0, 1, 0, 1]].ravel()
    known, hidden = Labels.from_codes(codes, 5), users[users % 4 < 2]
    graph = Graph.from_pairs(len(users), hidden, hidden + 2)
    assessment = assessment_of(
        graph, (Attribute("a", tuple("abcde"), known.for_users(users % 4 >= 2), known.for_users(users % 4 < 2)),)
    )
    advice = Advice(Plans.from_steps(hidden, (hidden + 2) ^ 1), assessment.private)
    verdict = informed(replace(trial_of(assessment, Nothing(), hidden), advice=advice))
    assert (verdict.before.share, verdict.after.share) == (1, 0.5)
    assert ("upper bound" in verdict.remark) == (pairs == 4)


@given(cases(), st.integers(0, 99))
def test_twins_and_groups_share_a_fold(case, seed):
    (graph, _), random = case, np.random.default_rng(seed)
    groups, adjacency = random.integers(-10, 10, size=graph.user_count).clip(NONE), oracles.dense(graph)
    folds = Lots.draw(graph, np.ones(graph.user_count, bool), random, groups).folds(np.arange(graph.user_count), 5)
    together = (adjacency[:, None] == adjacency).all(axis=2) & adjacency.any(axis=1) | (
        (groups[:, None] == groups) & (groups != NONE)
    )
    assert (folds[:, None] == folds)[together].all()


def test_too_small_a_graph_gives_no_comfort():
    assessment = assessment_of(*random_case(3))
    trial = trial_of(assessment, Minimal(), some_exposed(assessment, 5))
    assert informed(trial).after.share == 1
    assert "upper bound" in informed(trial).remark
    assert len(trial.advice.plans)
    assert not summary_of(trial).protected


@settings(max_examples=30)
@given(cases(max_attributes=2), st.sampled_from([Minimal(), Random(), Nothing()]), st.booleans())
def test_any_small_graph_gets_its_verdicts(case, method, elsewhere):
    trial = trial_of(assessment_of(*case), method)
    for name, residual in summary_of(
        replace(trial, made_elsewhere=np.ones(case[0].user_count, bool)) if elsewhere else trial
    ).residual.items():
        count = trial.advice.secrets[name].labelled.sum()
        assert [verdict.after.users for verdict in residual.attackers] == [count] * (8 if count else 0)
        assert all(verdict.after.share <= residual.named_share["informed"] for verdict in residual.attackers)


def test_trained_on_a_sample_it_scores_everyone_alike_on_any_number_of_threads(trial, monkeypatch):
    monkeypatch.setattr("shieldgraph.risk.informed.MOST_EXAMPLES", 250)
    risks = []
    for count in (1, 3):
        monkeypatch.setenv("SHIELDGRAPH_THREADS", str(count))
        with threadpool_limits(count):
            risks.append(replace(trial).residuals["city"].after.risk)
    assert np.array_equal(*risks)
    assert len(risks[0]) == 500
    assert np.mean(risks[0] >= 0.2) > 0.85


def test_no_worker_thread_searches_the_loaded_libraries(trial, monkeypatch, tmp_path):
    """It would hold the loader's lock and wait for the interpreter's, which a thread that imports holds."""
    searchers, search = set(), ThreadpoolController.__init__
    monkeypatch.setattr(
        ThreadpoolController, "__init__", lambda self: searchers.add(threading.current_thread()) or search(self)
    )
    monkeypatch.setenv("SHIELDGRAPH_THREADS", "2")
    project = Project(tmp_path / "a.db")  # Its attributes are worked on side by side.
    project.import_graph(*write_files(campus(300, 20), tmp_path))
    project.audit()
    project.recommend(rounds=2, everyone=True, acceptance=1)
    assert replace(trial).residuals and searchers == {threading.current_thread()}
