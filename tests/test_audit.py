import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from scipy.stats import binomtest

from shieldgraph import Project, Refusal
from shieldgraph.attackers.attack import Attack
from shieldgraph.model import NONE, Graph, Labels, PublicView, blended
from shieldgraph.model.synthetic import town
from shieldgraph.options import AuditOptions
from shieldgraph.risk.audit.exposure import audit
from shieldgraph.risk.share import Share
from tests import oracles
from tests.strategies import cases, random_case


def audited(graph, attribute):
    return audit(Attack(PublicView.from_attributes(graph, [attribute])), attribute, AuditOptions())


@given(cases(max_users=160))
def test_findings_follow_their_definitions(case):
    graph, (attribute,) = case
    exposure, known = audited(graph, attribute), oracles.indicator(attribute.known)
    found, public, adjacency = exposure.findings, oracles.indicator(attribute.public), oracles.dense(graph)
    guessed, hidden = found.inferred != NONE, ~attribute.public.labelled
    truth = known.copy()
    stand_ins = np.flatnonzero(guessed & ~known.any(axis=1))
    truth[stand_ins, found.inferred[stand_ins]] = 1

    posterior = np.where(truth, oracles.linlbp_posterior(adjacency, public), -np.inf).max(axis=1)
    assert exposure.linlbp_score[truth.any(axis=1)] == pytest.approx(posterior[truth.any(axis=1)], abs=5e-6)
    for at, scores in enumerate(oracles.panel_scores(adjacency, public).values()):
        right, wrong = (scores * truth).max(axis=1), (scores * (1 - truth)).max(axis=1)
        assert found.named[hidden & (right > 1.001 * wrong + 1e-12), at].all()
        assert not found.named[wrong > 1.001 * right + 1e-12, at].any()
    assert np.array_equal(found.exposed, found.risk >= 0.2 if exposure.summary.calibrated else found.named.any(axis=1))
    assert not found.exposed[~hidden].any()
    assert np.array_equal(np.isnan(found.confidence), ~(hidden & guessed & exposure.summary.calibrated))


def test_confidence_is_calibrated_and_risk_is_what_the_graph_adds():
    graph, (attribute,) = random_case(0, users=6000, values=5, degree=6, several=0)
    found, private = audited(graph, attribute).findings, attribute.private
    users = private.users[found.inferred[private.users] != NONE]
    right, confidence = private.first[users] == found.inferred[users], found.confidence[users]
    for part in np.array_split(np.argsort(confidence), 4):
        assert right[part].mean() == pytest.approx(confidence[part].mean(), abs=0.07)  # At worst -0.03, sd 0.009.
    base = np.bincount(attribute.known.values)[found.inferred[users]] / len(attribute.known)
    assert found.risk[users][right] == pytest.approx(((confidence - base) / (1 - base))[right], abs=1e-5)


def test_a_leak_is_flagged_and_luck_is_not():
    network = town(4000, 16000, 2)
    (leaky,) = network.attributes
    shuffled = leaky.renumbered(np.random.default_rng(0).permutation(4000))
    leak, luck = (audited(network.graph, each).summary.private for each in (leaky, shuffled))
    assert leak.exposed > 0.85 * leak.users
    assert luck.named > 0.5 * luck.users
    assert luck.exposed < 0.03 * luck.users


@pytest.mark.parametrize(("hits", "users"), [(0, 10), (3, 10), (10, 10), (480, 1000)])
def test_intervals_are_wilsons(hits, users):
    share = Share.from_hits(np.arange(users) < hits)
    assert (share.low, share.high) == pytest.approx(binomtest(hits, users).proportion_ci(method="wilson"), abs=1e-6)


@pytest.mark.parametrize(("share", "cause"), [(0, "no club is public"), (1, "nobody is hidden")])
def test_nothing_to_assess_is_a_refusal_not_zero_exposed(tmp_path, share, cause):
    project = Project(tmp_path / "club.db")
    project.import_graph(nx.karate_club_graph(), public_share=share)
    for call in (project.audit, project.recommend):
        with pytest.raises(Refusal, match=f"Cannot assess .*{cause}"):
            call()
    assert project.status()["audit"] == {}


def test_with_only_unknown_users_accuracy_comes_from_withheld_public_ones():
    network = town(600, 2400, 3, public=0.5, private=0)
    summary = audited(network.graph, network.attributes[0]).summary
    assert summary.measured_on == "withheld public"
    assert summary.accuracy.users == summary.public.users
    assert 0.8 < summary.accuracy.share < 0.99
    assert summary.exposed_share > 0.8


def test_confidence_stays_calibrated_when_few_users_are_public():
    network = town(30000, 165000, 16, public=0.03, private=0.3)
    summary = audited(network.graph, network.attributes[0]).summary
    curve = summary.calibration_curve
    confidence = np.average([each.confidence for each in curve], weights=[each.users for each in curve])
    assert -0.035 < confidence - summary.accuracy.share < 0.03  # Mean -0.023, sd 0.002.


def test_it_learns_that_private_users_are_easier_to_guess_than_public_ones(tmp_path):
    graph = nx.gnm_random_graph(400, 1200, seed=0)
    graph.add_edges_from((400 + user, user) for user in range(100))
    columns = {
        "user": list(graph),
        "city": [f"c{user % 4}" for user in graph],
        "public": [user < 400 for user in graph],
    }
    project = Project(tmp_path / "a.db")
    project.import_graph(graph, columns)
    assert project.explain("400")["attributes"]["city"]["exposed"]
    found = project.audit()["attributes"]["city"]
    assert found["exposed_share"] == 1
    assert project.recommend()["advised"] == 100


@pytest.mark.parametrize(
    ("values", "covered"),
    [([0, 1], [0, 1]), ([0, 0], []), ([0, NONE], []), ([0, 0, 1], [0, 1, 2]), ([0, 0, 0, 1], [3])],
)
def test_twins_are_blended_only_with_enough_cover(values, covered):
    size = len(values)
    star = Graph.from_pairs(size + 1, np.arange(size), np.full(size, size))
    secret = Labels.from_codes(np.array([*values, NONE]), 2)
    assert np.flatnonzero(blended(star, secret.labelled, secret)).tolist() == covered
