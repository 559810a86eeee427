from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shieldgraph.attackers.attack import Attack
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.limits import NEVER, Costs, Limits
from shieldgraph.defences.minimal import Minimal, rounds
from shieldgraph.defences.minimal.cover import Cover, Size, solve
from shieldgraph.model import Attribute, Graph, Labels, PublicView, Steps, holders, pair_keys
from shieldgraph.model.synthetic import town
from shieldgraph.options import AuditOptions
from shieldgraph.risk.assessment import Assessment
from shieldgraph.risk.model import RiskModel
from shieldgraph.risk.residual.audience import Audience
from shieldgraph.runtime.workers import Threads
from tests import oracles
from tests.strategies import cases, random_case, request_for


def request_of_named(graph, attributes, limits=None):
    """Every private user whom the panel names."""
    attack = Attack(PublicView.from_attributes(graph, attributes))
    models = [RiskModel(attack, each.name, each.private, AuditOptions()) for each in attributes]
    for each in models:
        vars(each)["model"] = None  # As on a small graph, where to be named is to be exposed.
    assessment = Assessment.from_models(attack, *models)
    audience = Audience(assessment, assessment.exposed, holders(assessment.exposed), False, Steps.joined(), {})
    return audience.request(limits or Limits()), assessment


def concealed(adjacency, attribute):
    return oracles.concealed(adjacency, oracles.indicator(attribute.public), oracles.indicator(attribute.private))


def random_limits(seed, users):
    random = np.random.default_rng(seed)
    pairs = np.unique(pair_keys(*random.integers(users, size=(2, random.integers(3 * users)))))
    add, remove = [(1, 1), (1, 1), (3, 0.5), (NEVER, 1), (1, NEVER)][random.integers(5)]
    return Limits(
        budget=int(random.choice([0, 1, 3, 6, 20, 1000])),
        max_loss=random.choice([0, 0.3, 0.5, 1]),
        friends_of_friends=random.random() < 0.3,
        not_suggested=np.flatnonzero(random.random(users) < 0.1),
        not_touched=np.flatnonzero(random.random(users) < 0.1),
        costs=Costs(add, remove, pairs, random.choice([0.2, 2, 7, NEVER], len(pairs))),
    )


def assert_legal(graph, plans, limits):
    before = oracles.dense(graph)
    after = oracles.flipped(before, plans.users, plans.friends)
    added, removed, changed = after > before, after < before, after != before
    assert not changed.diagonal().any()
    assert len({*zip(plans.users, plans.friends, strict=True)}) == len(plans)
    assert changed.sum(axis=1).max() <= limits.budget
    assert (removed.sum(axis=1) <= limits.max_loss * before.sum(axis=1) + 1e-9).all()
    assert not changed[limits.not_touched].any()
    assert not np.isin(plans.friends[added[plans.users, plans.friends]], limits.not_suggested).any()
    assert not np.isin(
        pair_keys(plans.users, plans.friends), limits.costs.pairs[limits.costs.pair_costs == NEVER]
    ).any()
    assert limits.costs.add < NEVER or not added.any()
    assert limits.costs.remove < NEVER or not removed.any()
    assert not limits.friends_of_friends or (before @ before)[added].all()
    return after


@settings(max_examples=200)
@given(cases(max_attributes=2), st.integers(0, 2**32))
def test_plans_are_legal_and_each_fools_the_panel_on_some_attribute(case, seed):
    graph, attributes = case
    request, _ = request_of_named(graph, attributes, random_limits(seed, graph.user_count))
    advice = Minimal().advise(request)
    after = assert_legal(graph, advice.plans, request.limits)
    fooled = [concealed(after, each) & advice.secrets[each.name].labelled for each in attributes]
    assert np.any(fooled, axis=0)[advice.plans.users].all()
    assert np.any([each.public.labelled for each in attributes], axis=0)[advice.plans.friends].all()


def panel_fooled(graph, attributes, **limits):
    """The plans, and by attribute the share of those named whom the panel no longer names."""
    request = request_for(graph, attributes)
    named = [
        each.private.for_users(request.panel.ranking(each.name).named(each.private).any(axis=1)) for each in attributes
    ]
    request = request_for(graph, attributes, named, Limits(**limits))
    plans = Minimal().advise(request).plans
    after = request.panel.edited(plans.edits)
    return plans, [after.concealed(name, each)[each.users].mean() for name, each in request.secrets.items()]


def test_an_attribute_out_of_reach_cancels_no_other():
    network = town(600, 2400, 4)
    (city,) = network.attributes
    same = Labels.from_codes(np.zeros(600, int), 1)  # No decoy exists.
    species = Attribute(
        "species", ("human",), same.for_users(city.public.labelled), same.for_users(city.private.labelled)
    )
    (alone,), (beside, _) = (panel_fooled(network.graph, each)[1] for each in ((city,), (city, species)))
    assert beside >= alone - 0.02 > 0.9


def test_separate_couples_all_find_room():
    random = np.random.default_rng(0)
    known, shown = Labels.from_codes(random.integers(5, size=3000).repeat(2), 5), random.random(6000) < 0.5
    graph = Graph.from_pairs(6000, np.arange(0, 6000, 2), np.arange(1, 6000, 2))
    assert (
        panel_fooled(graph, (Attribute("a", tuple("abcde"), known.for_users(shown), known.for_users(~shown)),))[1][0]
        > 0.99
    )


def test_plans_for_several_values_work_alone():
    network, random = town(400, 2000, 12), np.random.default_rng(0)
    (city,), users = network.attributes, np.arange(400).repeat(random.integers(5, size=400))
    more = Labels.from_pairs(400, 12, users, random.integers(12, size=len(users)))
    city = replace(
        city,
        public=city.public | more.for_users(city.public.labelled),
        private=city.private | more.for_users(city.private.labelled),
    )
    plans, adjacency = panel_fooled(network.graph, (city,))[0], oracles.dense(network.graph)
    alone = [
        concealed(oracles.flipped(adjacency, user, plans.friends[plans.users == user]), city)[user]
        for user in np.unique(plans.users)[::3]
    ]
    assert np.mean(alone) >= 0.9


def test_plans_work_alone():
    network = town(400, 1500, 4, seed=3)
    request, _ = request_of_named(network.graph, network.attributes)
    plans, adjacency = Minimal().advise(request).plans, oracles.dense(network.graph)
    users = np.unique(plans.users)
    assert len(users) > 0.9 * len(request.advised)
    alone = [
        concealed(oracles.flipped(adjacency, user, plans.friends[plans.users == user]), network.attributes[0])[user]
        for user in users[::3]
    ]
    assert np.mean(alone) >= 0.95


def test_close_to_brute_force_with_the_attackers_run_again():
    ours = best = missed = 0
    for seed in range(40):
        graph, (attribute,) = random_case(seed, users=11, values=2, degree=2.5, several=0)
        adjacency, shown = oracles.dense(graph), attribute.public.labelled
        request, _ = request_of_named(graph, (attribute,), Limits(budget=3))
        for user in request.advised[:2]:
            alone = replace(
                request, secrets={"a0": attribute.private.for_users(np.arange(11) == user)}, newly_exposed=None
            )
            losable = [other for other in graph.friends(user) if graph.degrees[other] > 1]
            options = [
                other for other in range(11) if shown[other] and (not adjacency[user, other] or other in losable)
            ]
            working = (
                size
                for size in (1, 2, 3)
                for others in map(list, combinations(options, size))
                if adjacency[user, others].sum() <= graph.degrees[user] / 2
                and concealed(edited := oracles.flipped(adjacency, user, others), attribute)[user]
                and (edited[user] @ shown or not adjacency[user] @ shown)  # Silencing the vote is no decoy.
            )
            fewest, plans = next(working, None), Minimal().advise(alone).plans
            if len(plans):
                assert len(plans) >= fewest or not (oracles.flipped(adjacency, user, plans.friends)[user] @ shown)
                ours, best = ours + len(plans), best + fewest
            missed += bool(fewest and not len(plans))
    assert best > 60
    assert ours <= 1.1 * best
    assert missed <= 8


@given(st.integers(0, 2**32), st.booleans())
def test_the_cover_is_valid_and_no_cheaper_than_the_optimum(seed, equal):
    random, cover, size = np.random.default_rng(seed), Cover.sized(3, 10), Size(3, 10, 5, 2)
    gains, deficits = random.uniform(-0.2, 1, (3, 10)), random.uniform(-1, 2.5, 3)
    costs, removals = np.ones(10) if equal else random.uniform(1, 10, 10), random.random(10) < 0.4
    cover.gains[:], cover.deficits[:], cover.costs[:], cover.removals[:] = gains, deficits, costs, removals
    subsets = (np.arange(1024)[:, None] >> np.arange(10)) & 1
    valid = (subsets @ gains.T >= deficits).all(axis=1) & (subsets.sum(axis=1) <= 5) & (subsets @ removals <= 2)
    found, cost = solve(cover, size, np.inf)
    if found >= 0:
        assert valid[(1 << cover.answer[:found]).sum()]
        assert cost == pytest.approx(costs[cover.answer[:found]].sum())
        assert cost <= 1.5 * (subsets @ costs)[valid].min()
    else:
        assert valid.sum() <= 3


def test_cheap_edits_are_preferred():
    network = town(400, 1500, 4)
    shares = []
    for costs in (Costs(add=5), Costs(remove=5)):
        plans = Minimal().advise(request_of_named(network.graph, network.attributes, Limits(costs=costs))[0]).plans
        shares.append(network.graph.are_friends(plans.users, plans.friends).mean())
    assert shares[0] > 0.4 > 0.1 > shares[1]


def test_shards_keep_the_limits_whatever_the_threads(monkeypatch):
    monkeypatch.setattr(rounds, "SHARD_SIZE", 20)
    network = town(400, 1500, 4)
    request, _ = request_of_named(network.graph, network.attributes, Limits(budget=8))
    one, many = (
        Minimal().advise(replace(request, panel=replace(request.panel, workers=Threads(count)))).plans
        for count in (1, 4)
    )
    assert_legal(network.graph, one, request.limits)
    assert len(np.unique(one.users)) > 0.6 * len(request.advised)
    assert np.array_equal([one.users, one.friends], [many.users, many.friends])


def test_a_pairs_own_factor_is_uniform_and_symmetric():
    ledger = Ledger.open(town(400, 1500, 4).graph, Limits(costs=Costs(spread=10)))
    first, second = np.triu_indices(400, 1)
    prices = ledger.prices(first, second)
    assert np.array_equal(prices, ledger.prices(second, first))
    assert np.quantile(prices, [0, 0.25, 0.5, 1]) == pytest.approx([1, 3.25, 5.5, 10], abs=0.1)


def test_a_plan_for_one_attribute_gives_no_other_away_to_more_attackers():
    graph, (first, second) = random_case(5, users=150, values=3, degree=6, attributes=2, several=0)
    adjacency = oracles.dense(graph)
    nothing = second.private.for_users(np.zeros(150, bool))
    plans = Minimal().advise(request_for(graph, (first, second), (first.private, nothing))).plans
    public, truth = oracles.indicator(second.public), second.private.first

    def namers(edited, user):
        scores = [each[user] for each in oracles.panel_scores(edited, public).values()]
        return np.array([each[truth[user]] > 1.001 * np.delete(each, truth[user]).max() + 1e-12 for each in scores])

    users = np.intersect1d(plans.users, second.private.users)
    worse = [
        (
            namers(oracles.flipped(adjacency, user, plans.friends[plans.users == user]), user)
            & ~namers(adjacency, user)
        ).any()
        for user in users
    ]
    assert len(users) > 15
    assert np.mean(worse) <= 0.1
