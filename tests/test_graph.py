import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from shieldgraph.model import Edits, Graph
from shieldgraph.model.synthetic import town

pairs = st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), max_size=40)


def columns(listed):
    return np.array(listed, int).reshape(-1, 2).T


def as_set(listed):
    return {(min(pair), max(pair)) for pair in listed if pair[0] != pair[1]}


def assert_is(graph, expected):
    assert list(zip(*graph.pairs(), strict=True)) == sorted(expected)
    for user in range(graph.user_count):
        assert list(graph.friends(user)) == sorted(sum(pair) - user for pair in expected if user in pair)


@given(pairs)
def test_repeats_merge_and_self_loops_drop(listed):
    assert_is(Graph.from_pairs(12, *columns(listed)), as_set(listed))


@given(pairs, pairs)
def test_edits_flip_pairs(listed, flips):
    edits = Edits.from_pairs(*columns(list(as_set(flips))))
    assert_is(Graph.from_pairs(12, *columns(listed)).edited(edits), as_set(listed) ^ as_set(flips))


@given(pairs, st.permutations(range(12)))
def test_renumbering_keeps_friendships(listed, numbers):
    graph = Graph.from_pairs(12, *columns(listed)).renumbered(np.array(numbers))
    assert_is(graph, as_set((numbers[first], numbers[second]) for first, second in listed))


def test_the_town_is_seeded_and_looks_like_a_real_network():
    network = town()
    graph = network.graph
    assert np.array_equal(graph.indices, town().graph.indices)
    assert not np.array_equal(graph.indices, town(seed=1).graph.indices)
    assert graph.friendship_count == 12000
    assert graph.degrees.max() > 10 * np.median(graph.degrees)
    assert nx.average_clustering(nx.from_scipy_sparse_array(graph.to_scipy())) > 0.05
