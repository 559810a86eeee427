"""The attackers beyond the panel that Wang and Gong transfer to."""

import itertools
import pickle
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
lazy import torch

from shieldgraph.attackers import ATTACKERS
from shieldgraph.attackers.baselines.beliefs import signs
from shieldgraph.attackers.baselines.jwp import JWP
from shieldgraph.attackers.baselines.lbp import LBP
from shieldgraph.attackers.propagation.rw import RandomWalk
from shieldgraph.attackers.ranking import rank
from shieldgraph.model import NONE, Graph, Labels
from shieldgraph.runtime import extras
from shieldgraph.runtime.errors import Refusal
from tests import oracles
from tests.strategies import cases, shown
from tests.test_attackers import every_score, from_networkx

EMBEDDINGS = ["line", "deepwalk", "node2vec"]
LIBRARIES = dict.fromkeys(EMBEDDINGS, ("torch", "sklearn")) | {"gcn": ("torch", "torch_geometric")}
NAMES = ["lbp", "rw", "jwp", *LIBRARIES]


def detector(name):
    for library in LIBRARIES.get(name, ()):
        if find_spec(library) is None:  # Not importorskip, which would hide a warning on import.
            pytest.skip(f"{library} is not installed")
    return ATTACKERS.create(name)


@pytest.mark.parametrize("name", NAMES)
def test_each_finds_more_communities_than_fit_one_block(name):
    caves = nx.connected_caveman_graph(18, 8)
    caves.add_edge(144, 145)  # No public user reaches these two, nor the friendless 146.
    graph, truth = Graph.from_pairs(147, *np.array(caves.edges).T), np.arange(144) // 8
    public = Labels.from_codes(np.append(np.where(np.arange(144) % 2, truth, NONE), [NONE] * 3), 18)
    guesses = rank([detector(name)], *shown(graph, public)).guesses[:, 0]
    assert (guesses[:144] == truth)[::2].mean() > 0.9
    assert guesses[144:].tolist() == [NONE] * 3


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=5)
@given(cases(max_users=12))
def test_each_repeats_itself_and_can_be_sent_to_another_process(name, case):
    graph, (attribute,) = case
    attacker, values, users = detector(name), attribute.public.by_frequency[:16], np.arange(1, graph.user_count)
    if name == "gcn":
        attacker = replace(attacker, epochs=3)
    scores = attacker.prepare(*shown(graph, attribute.public))(values, None)
    assert scores.shape == (graph.user_count, len(values))
    assert np.isfinite(scores).all()
    again = pickle.loads(pickle.dumps(attacker.prepare(*shown(graph, attribute.public))))
    assert np.array_equal(again(values, users), scores[users])


@pytest.mark.parametrize("seed", range(4))
def test_lbp_is_exact_on_a_tree(seed):
    tree = nx.random_labeled_tree(9, seed=seed)
    graph, shown = from_networkx(tree), np.random.default_rng(seed).integers(-1, 2, 9)
    states, (first, second) = np.array(list(itertools.product([-1, 1], repeat=9))), graph.pairs()
    weights = (0.5 + 0.4 * shown * states).prod(axis=1) * (0.5 + 0.4 * states[:, first] * states[:, second]).prod(
        axis=1
    )
    assert np.tanh(LBP(rounds=9).beliefs(graph, shown)) == pytest.approx(weights @ states / weights.sum())


def test_rw_is_personalised_pagerank():
    club = nx.karate_club_graph()
    public = Labels.from_pairs(34, 2, np.array([0, 5, 33]), np.array([0, 0, 1]))
    _, scores = every_score([RandomWalk()], from_networkx(club), public)
    for value, holders in enumerate([(0, 5), (33,)]):
        expected = nx.pagerank(club, 0.85, dict.fromkeys(holders, 1), weight=None, tol=1e-10, max_iter=500)
        assert scores[:, value, 0] / len(holders) == pytest.approx(list(expected.values()), rel=1e-3)


@settings(max_examples=15)
@given(cases(max_users=12))
def test_jwp_descends_its_objective(case):
    graph, (attribute,) = case
    model, prior = JWP(rounds=3), signs(attribute.public, attribute.public.values[0])
    adjacency, pairs = oracles.dense(graph), graph.pairs()

    def propagate(weights, beliefs):
        matrix = np.zeros_like(adjacency)
        matrix[pairs] = weights
        return prior + (matrix + matrix.T) @ beliefs

    def loss(weights, beliefs, excess):
        errors = (propagate(weights, beliefs) - excess - prior)[prior != 0]
        return errors @ errors / 2 - model.consistency * weights @ (beliefs[pairs[0]] * beliefs[pairs[1]])

    weights, beliefs = np.full(len(pairs[0]), 0.5 / max(np.linalg.eigvalsh(adjacency)[-1], 1)), prior
    for _ in range(model.rounds):
        beliefs = propagate(weights, beliefs).clip(-1, 1)
        following = propagate(weights, beliefs)
        fixed = beliefs, following - following.clip(-1, 1)
        slopes = [(loss(weights + h, *fixed) - loss(weights - h, *fixed)) / 2e-3 for h in 1e-3 * np.eye(len(weights))]
        weights = (weights - model.rate * np.array(slopes)).clip(-0.5, 0.5)
    assert model.beliefs(graph, prior) == pytest.approx(beliefs, abs=1e-4)


def test_node2vec_steps_with_the_papers_weights():
    graph = from_networkx(nx.Graph([(0, 1), (0, 2), (1, 2), (1, 3)]))
    walker, count = replace(detector("node2vec"), p=0.5, q=4), 40_000
    following = walker.step(graph, np.zeros(count, int), np.ones(count, int), np.random.default_rng(0))
    weights = np.array([2, 0, 1, 0.25])
    assert np.bincount(following) / count == pytest.approx(weights / weights.sum(), abs=0.01)


def test_lines_first_order_joins_friends_and_its_second_order_joins_users_with_the_same_friends():
    sides = nx.complete_bipartite_graph(10, 10)
    vectors = detector("line").vectors(from_networkx(nx.disjoint_union_all([sides] * 8)))
    first, second = (half @ half[0] for half in np.hsplit(vectors, 2))
    assert first[10:20].min() > 0.9 > first[20:].max()
    assert second[1:10].min() > 0.9 > second[10:20].max()


@pytest.mark.parametrize("name", EMBEDDINGS)
def test_hubs_do_not_throw_the_vectors_off(name):
    stars = nx.disjoint_union_all([nx.star_graph(300)] * 2)
    stars.add_node(602)
    vectors = detector(name).vectors(from_networkx(stars))
    likeness = vectors @ vectors[1]
    assert likeness[2:301].min() > likeness[302:602].max()
    assert not vectors[602].any()


@pytest.mark.parametrize("name", LIBRARIES)
def test_the_seed_alone_decides_and_torch_is_left_as_it_was(name):
    attacker = detector(name)
    graph = from_networkx(nx.connected_caveman_graph(18, 8))
    view = shown(graph, Labels.from_codes(np.arange(144) // 72, 2))

    def scores(seed, threads):
        torch.set_num_threads(threads)
        state = torch.get_rng_state()
        found = replace(attacker, seed=seed).prepare(*view)(np.arange(2), None)
        assert torch.get_num_threads() == threads
        assert torch.equal(torch.get_rng_state(), state)
        return found

    usual = torch.get_num_threads()
    try:
        first = scores(seed=0, threads=1)
        assert np.array_equal(first, scores(seed=0, threads=3))
        assert not np.array_equal(first, scores(seed=1, threads=1))
    finally:
        torch.set_num_threads(usual)


def test_a_layer_is_built_without_a_warning():
    detector("gcn")
    script = "from shieldgraph.runtime.geometric import GCN; GCN(2, 2, 1)"
    subprocess.run([sys.executable, "-W", "error", "-c", script], check=True)


@pytest.mark.parametrize(("name", "missing"), [(name, each) for name in LIBRARIES for each in LIBRARIES[name]])
def test_without_the_extra_they_say_how_to_install_it(name, missing, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda module: None if module == missing else object())
    with pytest.raises(Refusal, match=rf"needs {missing}, from the optional gnn extra; run pip install .*gnn"):
        ATTACKERS.create(name)


def test_they_are_made_without_importing_the_extra():
    script = f"""
import sys
from shieldgraph.attackers import ATTACKERS
from shieldgraph.runtime import extras

extras.find_spec = lambda module: object()
for name in {list(LIBRARIES)}:
    ATTACKERS.create(name)
sys.exit(any(library in sys.modules for library in ("sklearn", "torch", "torch_geometric")))
"""
    subprocess.run([sys.executable, "-c", script], check=True)
