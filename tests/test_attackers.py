import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from shieldgraph.attackers import PANEL
from shieldgraph.attackers.attack import attackers_with
from shieldgraph.attackers.propagation.linlbp import LinLBP
from shieldgraph.attackers.propagation.spectral_radius import spectral_radius
from shieldgraph.attackers.ranking import rank
from shieldgraph.model import NONE, Graph, Labels
from shieldgraph.runtime.workers import Threads
from tests import oracles
from tests.strategies import cases, random_case, shown


def every_score(attackers, graph, public):
    """By user, value and attacker."""
    users, values = np.indices((public.user_count, public.value_count)).reshape(2, -1)
    probes = Labels.from_pairs(public.user_count, public.value_count, users, values)
    ranking = rank(attackers, *shown(graph, public), probes=probes)
    return ranking, ranking.probed.reshape(public.user_count, public.value_count, -1)


def from_networkx(graph):
    return Graph.from_pairs(len(graph), *np.array(nx.convert_node_labels_to_integers(graph).edges).T)


@given(cases())
def test_the_panel_agrees_with_dense_solves(case):
    graph, (attribute,) = case
    ranking, scores = every_score(attackers_with(PANEL), graph, attribute.public)
    expected = oracles.panel_scores(oracles.dense(graph), oracles.indicator(attribute.public))
    for index, name in enumerate(ranking.attackers):
        assert scores[:, :, index] == pytest.approx(expected[name], rel=1e-4, abs=2e-6)
        assert ranking.scores[:, index, 0] == pytest.approx(expected[name].max(axis=1), rel=1e-4, abs=1e-12)
        assert ranking.totals[:, index] == pytest.approx(expected[name].sum(axis=1), rel=1e-4, abs=1e-12)


@given(cases())
def test_linlbp_score_plus_floor_is_the_papers_posterior(case):
    graph, (attribute,) = case
    _, scores = every_score([LinLBP()], graph, attribute.public)
    posterior = scores[:, :, 0] + LinLBP().floor(graph, attribute.public)[:, None]
    expected = oracles.linlbp_posterior(oracles.dense(graph), oracles.indicator(attribute.public))
    assert posterior == pytest.approx(expected, abs=3e-6)


def test_a_fixed_weight_accumulates_and_clamps_as_the_authors_code_does():
    graph, (attribute,) = random_case(1, degree=12)
    model, public = LinLBP(weight=0.01), oracles.indicator(attribute.public)
    expected = prior = public - 0.5 * public.any(axis=1, keepdims=True)
    for _ in range(10):
        expected = np.clip(expected + prior + 2 * 0.01 * oracles.dense(graph) @ expected, -0.5, 0.5)
    _, scores = every_score([model], graph, attribute.public)
    assert scores[:, :, 0] + model.floor(graph, attribute.public)[:, None] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "shape",
    [
        nx.path_graph(300),
        nx.star_graph(400),
        nx.grid_2d_graph(15, 20),
        nx.complete_graph(9),
        nx.disjoint_union(nx.complete_graph(12), nx.random_regular_graph(10, 600, seed=0)),
    ],
)
def test_spectral_radius(shape):
    graph = from_networkx(shape)
    assert spectral_radius(graph) == pytest.approx(np.linalg.eigvalsh(oracles.dense(graph))[-1], rel=1e-5)


@pytest.mark.parametrize(("spare", "winner"), [(NONE, 0), (1, 1)])
def test_a_tie_goes_to_the_commoner_value_then_by_text_and_no_evidence_is_no_guess(spare, winner):
    graph = Graph.from_pairs(5, np.array([0, 1]), np.array([1, 2]))
    ranking = rank(attackers_with(PANEL), *shown(graph, Labels.from_codes(np.array([1, NONE, 0, spare, NONE]), 2)))
    assert ranking.guesses[1].tolist() == [winner] * 4
    assert ranking.guesses[4].tolist() == [NONE] * 4
    assert not ranking.concealed(Labels.from_codes(np.array([NONE, 1 - winner, NONE, NONE, NONE]), 2))[1]


def test_a_huge_hub_and_a_long_chain_converge():
    graph = from_networkx(nx.compose(nx.star_graph(200_000), nx.path_graph(range(200_000, 202_000))))
    codes = np.full(graph.user_count, NONE)
    codes[1:90_000], codes[90_000:100_000] = 1, 0
    ranking = rank(attackers_with(PANEL), *shown(graph, Labels.from_codes(codes, 2)))
    assert ranking.guesses[0].tolist() == [1] * 4
    assert np.isfinite(ranking.scores).all()


def test_hundreds_of_values_rank_as_a_dense_solve_does():
    graph, (attribute,) = random_case(3, users=900, values=400, degree=12)
    assert len(attribute.public.by_frequency) > 256
    ranking, scores = every_score(attackers_with(PANEL), graph, attribute.public)
    expected = np.stack([*oracles.panel_scores(oracles.dense(graph), oracles.indicator(attribute.public)).values()], 1)
    assert np.allclose(scores.swapaxes(1, 2), expected, rtol=1e-4, atol=2e-6)
    assert np.allclose(ranking.scores, -np.sort(-expected)[:, :, :6], rtol=1e-4, atol=2e-6)
    assert np.allclose(ranking.totals, expected.sum(axis=2), rtol=1e-4, atol=2e-6)
    listed = np.take_along_axis(expected, ranking.values, 2) * (ranking.values != NONE)
    assert np.allclose(ranking.scores, listed, rtol=1e-4, atol=2e-6)


def test_threads_change_nothing():
    graph, (attribute,) = random_case(2, users=500, values=40)
    one, many = (
        rank(attackers_with(PANEL), *shown(graph, attribute.public), workers=Threads(count)) for count in (1, 5)
    )
    assert np.array_equal(one.scores, many.scores)
    assert np.array_equal(one.values, many.values)
