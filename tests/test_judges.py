from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from shieldgraph.attackers import ATTACKERS, RESIDUAL
from shieldgraph.attackers.learned.embedding import SpectralEmbedding
from shieldgraph.attackers.learned.informed import Informed
from shieldgraph.attackers.learned.ranker import forward, gradient
from shieldgraph.attackers.propagation.mutual import Mutual, mutual_counts
from shieldgraph.attackers.ranking import rank
from shieldgraph.audit import judges
from shieldgraph.audit.cross_validation import Cases, deal
from shieldgraph.audit.judges import judge
from shieldgraph.defences.minimal import Minimal
from shieldgraph.defences.protocol import Advice, Defence
from shieldgraph.defences.random import Random
from shieldgraph.model import NONE, Attribute, Graph, Labels, Plans, holders, twin_classes
from shieldgraph.model.synthetic import town
from shieldgraph.residual.practice import practise
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.workers import Threads
from tests import oracles
from tests.strategies import cases, random_case, request_for, shown


class Nothing(Defence):
    def advise(self, request):
        return Advice(Plans.none(), request.secrets)


def named_users(request, count):
    ((name, private),) = request.private.items()
    named = private.of(request.panel.ranking(name).named(private).any(axis=1))
    return replace(request, secrets={name: named.sample(count, np.random.default_rng(0))})


def verdicts_on(request, defence, advice=None):
    """By attribute."""
    advice = advice or defence.advise(request)
    sides, advised = practise(request.panel, request, advice, defence), holders(advice.secrets)
    return [
        judge(sides[name], name, secret, advised, advice.groups, request.seed) if secret else []
        for name, secret in advice.secrets.items()
    ]


@pytest.fixture(scope="module")
def job():
    network = town(2000, 8000)
    return request_for(network.graph, network.attributes)


@pytest.fixture(scope="module")
def advice(job):
    return Minimal().advise(named_users(job, 500))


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


def test_the_rankers_gradient_agrees_with_finite_differences():
    random = np.random.default_rng(0)
    weights, inputs, step = random.normal(size=(6, 4)), random.normal(size=(9, 3, 5)), random.normal(size=(6, 4))
    right = (random.random((9, 3)) < 0.3) | np.eye(3, dtype=bool)[random.integers(3, size=9)]
    high, low = (-np.log((forward(weights + h * step, inputs)[1] * right).sum(axis=1)).sum() for h in (1e-6, -1e-6))
    assert (gradient(weights, inputs, right) * step).sum() == pytest.approx((high - low) / 2e-6, rel=1e-5)


def test_informed_sees_through_minimal_advice(job, advice):
    (verdicts,) = verdicts_on(job, Minimal(), advice)
    assert [verdict.attacker for verdict in verdicts] == ATTACKERS.with_role(RESIDUAL)
    mutual, embedding, informed = verdicts
    assert min(mutual.before.share, embedding.before.share) > 0.85
    assert informed.after.share > 0.85 > max(mutual.after.share, embedding.after.share)
    assert (informed.after.users, informed.remark) == (500, "")
    assert informed.before.share >= job.panel.ranking("city").named(advice.secrets["city"]).sum(axis=0).max() / 500


def test_informed_from_the_registry_names_users_that_it_was_not_given(job, advice):
    secret, graph, public = advice.secrets["city"], job.graph.edited(advice.plans.edits), job.panel.view.public["city"]
    training = secret.sample(300, np.random.default_rng(0))
    tested = np.flatnonzero(secret.labelled & ~training.labelled)
    attacker = ATTACKERS.create("informed", training=training, advised=secret.labelled)
    assert rank([attacker], *shown(graph, public), tested).named(secret).mean() > 0.85
    for untaught in (Informed(), Informed(secret.sample(5, np.random.default_rng(0)))):
        with pytest.raises(Refusal, match="at least 40 users"):
            untaught.prepare(*shown(graph, public))


@pytest.mark.parametrize("values", [2, 40])
def test_values_drawn_at_random_are_named_by_chance_alone(values):
    graph, (attribute,) = random_case(0, users=1500, values=values, degree=10, several=0)
    drawn = np.random.default_rng(1).integers(values, size=1500)
    secret = Labels.from_codes(drawn, values).of(attribute.private.labelled)
    request = request_for(graph, (replace(attribute, private=secret),))
    for verdict in verdicts_on(request, Random())[0]:
        for share in (verdict.before, verdict.after):
            assert share.share == pytest.approx(1 / values, abs=3.5 * (1 / values * (1 - 1 / values) / 600) ** 0.5)


def test_features_depend_neither_on_private_values_nor_on_chunks(job, advice, monkeypatch):
    secret = advice.secrets["city"]
    first = Cases.of(job.panel, "city", secret, secret.labelled, 0)
    monkeypatch.setattr("shieldgraph.attackers.learned.features._CHUNK", 50)
    other = replace(secret, values=np.zeros_like(secret.values))
    second = Cases.of(job.panel, "city", other, secret.labelled, 0)
    assert np.array_equal(first.candidates, second.candidates)
    assert np.array_equal(first.examples.features, second.examples.features)
    assert (np.diff(np.sort(first.candidates)) > 0).all()


@pytest.mark.parametrize("count", [1, 20])
def test_with_few_advised_it_practises_on_public_users(job, count):
    class Watched(Minimal):
        def advise(self, request):
            secret = request.secrets["city"]
            rehearsed.append(secret.labelled)
            assert not request.panel.view.public["city"].labelled[secret.users].any()
            assert job.panel.view.public["city"].holds(secret.users, secret.values).all()
            return super().advise(request)

    rehearsed = []
    informed = verdicts_on(job, Watched(), Minimal().advise(named_users(job, count)))[0][2]
    assert np.sum(rehearsed, axis=0).max() == 1
    assert informed.after.share >= 0.85
    assert informed.remark == f"practised on {np.sum(rehearsed)} public users"


@pytest.mark.parametrize("pairs", [4, 250])
def test_one_of_each_pair_of_twins_is_named(pairs):
    """Each pair holds two values, and befriends a public holder of each. The smaller case is too small to train on."""
    random, users = np.random.default_rng(0), np.arange(4 * pairs)
    codes = np.argsort(random.random((pairs, 5)))[:, [0, 1, 0, 1]].ravel()
    known, hidden = Labels.from_codes(codes, 5), users[users % 4 < 2]
    graph = Graph.from_pairs(len(users), hidden, hidden + 2)
    request = request_for(graph, (Attribute("a", tuple("abcde"), known.of(users % 4 >= 2), known.of(users % 4 < 2)),))
    advice = Advice(Plans.from_steps(hidden, (hidden + 2) ^ 1), request.private)
    informed = verdicts_on(request, Nothing(), advice)[0][2]
    assert (informed.before.share, informed.after.share) == (1, 0.5)
    assert ("upper bound" in informed.remark) == (pairs == 4)


@given(cases(), st.integers(0, 99))
def test_twins_and_groups_share_a_fold(case, seed):
    (graph, _), random = case, np.random.default_rng(seed)
    groups, adjacency = random.integers(-10, 10, size=graph.user_count).clip(NONE), oracles.dense(graph)
    folds = deal(twin_classes(graph, np.arange(graph.user_count)), groups, random)
    together = (adjacency[:, None] == adjacency).all(axis=2) | ((groups[:, None] == groups) & (groups != NONE))
    assert (folds[:, None] == folds)[together].all()


def test_too_small_a_graph_gives_no_comfort():
    informed = verdicts_on(named_users(request_for(*random_case(3)), 5), Minimal())[0][2]
    assert informed.after.share == 1
    assert "upper bound" in informed.remark


@settings(max_examples=30)
@given(cases(max_attributes=2), st.sampled_from([Minimal(), Random(), Nothing()]), st.booleans(), st.booleans())
def test_any_small_graph_gets_its_verdicts(case, method, elsewhere, first_only):
    secrets = tuple(
        attribute.private.of(attribute.private.labelled & (at == 0 or not first_only))
        for at, attribute in enumerate(case[1])
    )
    request = request_for(*case, secrets)
    judged = verdicts_on(request, Minimal() if elsewhere else method, method.advise(request))
    for secret, verdicts in zip(secrets, judged, strict=True):
        assert [verdict.after.users for verdict in verdicts] == [secret.labelled.sum()] * (3 if len(secret) else 0)
        assert all(verdict.after.share <= verdicts[2].after.share for verdict in verdicts)


def test_a_sample_gives_the_same_verdicts_on_any_number_of_threads(job, advice, monkeypatch):
    monkeypatch.setattr(judges, "SAMPLE", 200)
    results = []
    for count in (1, 3):
        with threadpool_limits(count):
            results.append(
                verdicts_on(replace(job, panel=replace(job.panel, workers=Threads(count)), seed=5), Minimal(), advice)
            )
    assert results[0] == results[1]
    assert results[0][0][2].after.users == 200


def test_informed_names_nine_in_ten_after_minimal_advice_on_lastfm(shared):
    edges, users = (
        np.loadtxt(shared / "data" / "lastfm" / name, str, delimiter=",", skiprows=1, usecols=(0, 1))
        for name in ("edges.csv", "users.csv")
    )
    users = users[np.argsort(users[:, 0])]
    values, codes = np.unique(users[:, 1], return_inverse=True)
    known, public = Labels.from_codes(codes, len(values)), np.random.default_rng(0).random(len(users)) < 0.5
    graph = Graph.from_pairs(len(users), *np.searchsorted(users[:, 0], edges.T))
    request = request_for(graph, (Attribute("country", tuple(values), known.of(public), known.of(~public)),))
    assert verdicts_on(named_users(request, 1000), Minimal())[0][2].after.share >= 0.9
