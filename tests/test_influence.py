from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shieldgraph.defences import METHODS
from shieldgraph.defences.influence.objective import Objective, Signal, influence
from shieldgraph.defences.influence.search import Search, Strategy
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.limits import NEVER, Costs, Limits
from shieldgraph.model import Attribute, Graph, Labels, pair_keys
from shieldgraph.model.synthetic import town
from shieldgraph.runtime.errors import Refusal
from tests.oracles import concealed, dense, flipped, indicator
from tests.strategies import cases, random_case, request_for

seeds = st.integers(0, 2**32)
methods = st.builds(
    METHODS.create,
    st.just("influence"),
    layers=st.integers(1, 4),
    iterative=st.booleans(),
    labels=st.sampled_from(["known", "predicted"]),
)


def dense_influence(adjacency, target, others, signal, layers):
    looped = flipped(adjacency, target, np.array(others, int)) + np.eye(len(adjacency))
    normalised = looped / np.sqrt(np.outer(looped.sum(axis=1), looped.sum(axis=1)))
    return (np.linalg.matrix_power(normalised, layers) @ signal)[target]


def advise(graph, attributes, limits=None, method=None, secrets=None):
    request = request_for(graph, attributes, secrets, limits or Limits())
    return (method or METHODS.create("influence")).advise(request).plans


@given(cases(), st.integers(1, 5), seeds)
def test_influence_matches_a_dense_power_of_the_edited_graph(case, layers, seed):
    graph, random = case[0], np.random.default_rng(seed)
    adjacency, scores = dense(graph), random.normal(size=(graph.user_count, 3))
    objective = Objective.from_signal(graph, Signal.of_scores(scores), layers)
    for _ in range(4):  # The working space must come back clean.
        target, *others = random.permutation(graph.user_count)[: random.integers(1, 9)]
        decoy, own, _ = random.permutation(3)
        objective.aim([decoy], [own])
        signs = np.where(adjacency[target, others], -1, 1)
        expected = dense_influence(adjacency, target, others, scores[:, decoy] - scores[:, own], layers)
        assert influence(objective, target, np.array(others, np.int32), signs) == pytest.approx(expected, abs=1e-12)


@given(cases(max_values=3), st.integers(1, 4), st.booleans(), seeds)
def test_each_step_is_the_best_for_its_price_by_brute_force(case, layers, iterative, seed):
    graph, (attribute,) = case
    labels = replace(attribute.known, value_count=4)
    adjacency, signal = dense(graph), indicator(labels) @ [-1, 1, 0, 0]
    ledger = Ledger.open(graph, Limits(max_loss=1, costs=Costs(remove=0.7, spread=3, seed=seed)))
    everyone = np.arange(graph.user_count)
    prices = ledger.prices(0 * everyone, everyone)
    strategy = Strategy(layers, iterative, spare=graph.user_count)
    search = Search(graph, Signal.of_labels(labels), strategy, ledger, everyone >= 0)
    plan = search.extend(0, np.array([0]), 1, 4)

    def gain(done, other):
        before, after = (dense_influence(adjacency, 0, edits, signal, layers) for edits in (done, [*done, other]))
        return (after - before) / prices[other]

    left = {other for other in everyone[1:] if signal[other] == (-1 if adjacency[0, other] else 1)}
    for step in range(min(len(plan) + 1, 4)):
        gains = {other: gain(plan[:step] if iterative else [], other) for other in left}
        taken = gains[plan[step]] if step < len(plan) else 0
        assert taken == pytest.approx(max([0, *gains.values()]), abs=1e-9)
        left -= set(plan[step : step + 1])


@given(cases(max_attributes=3), methods, seeds)
def test_plans_keep_every_limit(case, method, seed):
    (graph, attributes), random = case, np.random.default_rng(seed)
    users, adjacency = graph.user_count, dense(graph)
    pairs = np.unique(pair_keys(*random.integers(users, size=(2, users))))
    pair_costs = random.choice([0.1, 5, NEVER], len(pairs))
    add, remove = [(1, 1), (1, 1), (NEVER, 1), (1, NEVER)][random.integers(4)]
    limits = Limits(
        budget=int(random.integers(7)),
        max_loss=random.choice([0, 0.3, 0.5, 1]),
        friends_of_friends=bool(random.integers(2)),
        not_suggested=random.integers(users, size=3),
        not_touched=random.integers(users, size=2),
        costs=Costs(add, remove, pairs, pair_costs),
    )
    plans = advise(graph, attributes, limits, method)

    assert Ledger.open(graph, limits).breaches(plans) == {}
    assert len({*zip(plans.users, plans.friends, strict=True)}) == len(plans)
    assert all(any(each.private.labelled[user] for each in attributes) for user in plans.users)
    change = flipped(adjacency, plans.users, plans.friends) - adjacency
    assert np.abs(change).sum(axis=1).max() <= limits.budget
    assert ((change < 0).sum(axis=1) <= limits.max_loss * adjacency.sum(axis=1) + 1e-9).all()
    assert not change[limits.not_touched].any()
    assert not limits.friends_of_friends or (adjacency @ adjacency)[change > 0].all()


@given(cases(max_attributes=2), methods, seeds)
def test_other_peoples_private_values_make_no_difference(case, method, seed):
    (graph, attributes), random = case, np.random.default_rng(seed)
    secrets = tuple(each.private.for_users(random.random(graph.user_count) < 0.5) for each in attributes)
    forgetful = tuple(replace(each, private=secret) for each, secret in zip(attributes, secrets, strict=True))
    first, second = (advise(graph, each, method=method, secrets=secrets) for each in (attributes, forgetful))
    assert np.array_equal(first.users, second.users) and np.array_equal(first.friends, second.friends)


def test_a_pair_that_both_ends_need_is_in_both_plans_and_counts_once():
    graph = Graph.from_pairs(4, np.array([0, 0, 1]), np.array([1, 2, 3]))
    known = Labels.from_codes(np.zeros(4, int), 1)
    attribute = Attribute("city", ("Oslo",), known.for_users(np.arange(4) >= 2), known.for_users(np.arange(4) < 2))
    plans = advise(graph, (attribute,), Limits(budget=1, not_touched=np.array([2, 3])))
    assert (plans.users.tolist(), plans.friends.tolist()) == ([0, 1], [1, 0])


def test_every_attribute_gets_a_share_of_the_budget():
    graph, attributes = random_case(0, users=200, attributes=2, several=0)
    user = np.flatnonzero(attributes[0].private.labelled & attributes[1].private.labelled)[0]
    secrets = tuple(each.private.for_users(np.arange(200) == user) for each in attributes)
    method = METHODS.create("influence", enough=np.inf)
    both = advise(graph, attributes, Limits(budget=6), method, secrets)
    first = advise(graph, attributes[:1], Limits(budget=6), method, secrets[:1])
    assert both.friends[:3].tolist() == first.friends[:3].tolist()
    assert len(both) == 6 and both.edits != first.edits


@pytest.mark.parametrize("labels", ["known", "predicted"])
def test_most_advised_users_end_up_hidden(labels):
    network = town(users=400, friendships=1200, cities=4)
    (city,), adjacency = network.attributes, dense(network.graph)
    plans = advise(network.graph, (city,), method=METHODS.create("influence", labels=labels))
    before, after = (
        concealed(matrix, indicator(city.public), indicator(city.private))[city.private.labelled].mean()
        for matrix in (adjacency, flipped(adjacency, plans.users, plans.friends))
    )
    assert before < 0.3 and after > 0.7


@pytest.mark.parametrize("settings", [{"layers": 0}, {"labels": "private"}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(Refusal, match=f"--{next(iter(settings))} must be"):
        advise(*random_case(0), method=METHODS.create("influence", **settings))
