from collections import Counter
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shieldgraph.defences import METHODS
from shieldgraph.defences.blend import Blend, schedule
from shieldgraph.defences.blend.settle import settle
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.limits import NEVER, Costs, Limits
from shieldgraph.model import NONE, Attribute, Graph, Labels, blended, holders, pair_keys
from shieldgraph.model.synthetic import town
from shieldgraph.runtime.errors import Refusal
from tests.strategies import cases, random_case, request_for


@pytest.fixture(autouse=True)
def short_search(monkeypatch):
    """What is promised must hold however little the search is run."""
    monkeypatch.setattr(schedule, "_MOST_SWEEPS", 30)


def request_from(pairs, codes, **settings):
    """The first users hold `codes` privately; the others are unknown."""
    graph = Graph.from_pairs(np.max(pairs) + 1, *np.transpose(pairs))
    secret = Labels.from_pairs(graph.user_count, max(codes) + 1, np.arange(len(codes)), np.array(codes))
    nothing = secret.for_users(np.zeros(graph.user_count, bool))
    return request_for(graph, (Attribute("a", tuple("abcdefgh"[: secret.value_count]), nothing, secret),), **settings)


def steps_of(plans):
    return list(zip(plans.users.tolist(), plans.friends.tolist(), strict=True))


def members_of(groups):
    return [np.flatnonzero(groups == group).tolist() for group in range(groups.max() + 1)]


def random_limits(seed, users):
    random = np.random.default_rng(seed)

    def sometimes(usual, other):
        return other if random.random() < 0.25 else usual

    add, remove = sometimes((1.0, 1.0), [(NEVER, 1.0), (1.0, NEVER), (5.0, 0.5)][random.integers(3)])
    pairs = np.unique(pair_keys(*random.integers(users, size=(2, sometimes(0, 3 * users)))))
    return Limits(
        budget=int(random.choice([0, 2, 5, 10, 20, 100])),
        max_loss=sometimes(0.5, float(random.choice([0, 0.2, 1]))),
        friends_of_friends=sometimes(False, True),
        not_suggested=random.integers(users, size=sometimes(0, 4)),
        not_touched=random.integers(users, size=sometimes(0, 2)),
        costs=Costs(add, remove, pairs, random.choice([0.5, 30, NEVER], len(pairs)), spread=sometimes(1.0, 4.0)),
    )


def assert_twins_within_limits(graph, limits, plans, groups):
    before = nx.from_scipy_sparse_array(graph.to_scipy())
    steps, costs = steps_of(plans), limits.costs
    edits = nx.empty_graph(graph.user_count)
    edits.add_edges_from(steps)
    after = nx.symmetric_difference(before, edits)
    for members in members_of(groups):
        assert len({frozenset(after[member]) for member in members}) == 1

    both_ways = [*edits.edges, *(pair[::-1] for pair in edits.edges)]
    assert sorted(steps) == sorted((user, friend) for user, friend in both_ways if groups[user] != NONE)
    for user in before:
        assert edits.degree[user] <= (0 if user in limits.not_touched else limits.budget)
        assert len(set(before[user]) - set(after[user])) <= limits.max_loss * before.degree[user]
    assert not np.isin(plans.edits.keys, costs.pairs[costs.pair_costs == NEVER]).any()
    for user, friend in steps:
        if before.has_edge(user, friend):
            assert costs.remove != NEVER
        else:
            assert costs.add != NEVER and friend != user and friend not in limits.not_suggested
            assert not limits.friends_of_friends or set(before[user]) & set(before[friend])


def assert_mixed(advice, group_size=None):
    assert not (~holders(advice.secrets) & (advice.groups != NONE)).any()
    for members in members_of(advice.groups):
        assert len(members) == group_size or (group_size is None and len(members) >= 2)
        for secret in advice.secrets.values():
            holding = secret.labelled[members].sum()
            for count in Counter(secret.values[np.isin(secret.users, members)].tolist()).values():
                assert count < holding and 2 * count <= holding + (group_size or 0) % 2


@settings(max_examples=150)
@given(cases(max_attributes=2), st.integers(0, 2**32), st.sampled_from([None, None, 2, 3, 4]))
def test_groups_are_mixed_exact_twins_within_every_limit(case, seed, group_size):
    graph, attributes = case
    limits = random_limits(seed, graph.user_count)
    advice = Blend(group_size).advise(request_for(graph, attributes, limits=limits, seed=seed))
    assert_twins_within_limits(graph, limits, advice.plans, advice.groups)
    assert_mixed(advice, group_size)
    for secret in advice.secrets.values():
        assert np.array_equal(
            blended(graph.edited(advice.plans.edits), grouped := advice.groups != NONE, secret, advice.groups),
            grouped & secret.labelled,
        )


@given(cases(), st.integers(0, 2**32))
def test_even_a_random_draft_settles_within_the_limits(case, seed):
    graph, random = case[0], np.random.default_rng(seed)
    limits, groups = random_limits(seed, graph.user_count), np.full(graph.user_count, NONE)
    members = random.permutation(graph.user_count)[: graph.user_count // 6 * 3]
    groups[members] = np.arange(len(members)) // 3
    cut_keys = graph.keys()[random.random(graph.friendship_count) < 0.4]
    cut = np.isin(pair_keys(np.repeat(np.arange(graph.user_count), graph.degrees), graph.indices), cut_keys)
    assert_twins_within_limits(graph, limits, *settle(Ledger.open(graph, limits), groups, cut, random))


def lead_over_baseline(advice):
    """The most that any attacker names, everyone left out and each group's commonest value, less the baseline."""
    (secret,) = advice.secrets.values()
    named = sum(np.bincount(secret.first[members]).max() for members in members_of(advice.groups))
    return (named + np.count_nonzero(advice.groups[secret.users] == NONE)) / len(secret) - secret.baseline


def test_a_town_ends_near_its_baseline():
    network = town(users=3000, friendships=7000, private=0.1)
    assert lead_over_baseline(METHODS.create("blend").advise(request_for(network.graph, network.attributes))) < 0.1


@pytest.mark.parametrize(("count", "lead"), [(1000, 0.07), (None, 0.15)])
def test_lastfm_ends_near_its_baseline(shared, monkeypatch, count, lead):
    monkeypatch.undo()
    edges, rows = (
        np.loadtxt(shared / "data/lastfm" / name, int, delimiter=",", skiprows=1) for name in ("edges.csv", "users.csv")
    )
    known, random = Labels.from_pairs(len(rows), 18, *rows.T), np.random.default_rng(0)
    public = random.random(len(rows)) < 0.5
    country = Attribute(
        "country", tuple(f"{code:02}" for code in range(18)), known.for_users(public), known.for_users(~public)
    )
    request = request_for(Graph.from_pairs(len(rows), *edges.T), (country,))
    named = np.flatnonzero(request.panel.ranking("country").named(country.private).any(axis=1))
    advised = np.isin(np.arange(len(rows)), random.permutation(named)[:count])
    advice = Blend().advise(replace(request, secrets={"country": known.for_users(advised)}))
    assert lead_over_baseline(advice) <= lead
    assert len(advice.plans.edits) <= 11.5 * np.count_nonzero(advice.groups != NONE)


@pytest.mark.parametrize("group_size", [2, 3, 4, 6])
def test_two_values_fill_groups_of_any_size(group_size):
    advice = Blend(group_size).advise(request_from([(user, 24 + user) for user in range(24)], [0, 1] * 12))
    assert np.count_nonzero(advice.groups != NONE) >= 24 - group_size


def test_members_who_share_friends_need_no_edits():
    advice = Blend().advise(request_from([(0, 4), (0, 5), (3, 4), (3, 5), (1, 6), (2, 6)], [0, 0, 1, 1]))
    assert members_of(advice.groups) == [[0, 3], [1, 2]]
    assert not len(advice.plans)


@pytest.mark.parametrize("cost", [50.0, NEVER])
@pytest.mark.parametrize("dear", [2, 3])
def test_the_friend_who_is_dear_to_drop_is_kept(dear, cost):
    costs = Costs(add=3.0, pairs=pair_keys(np.array([0]), np.array([dear])), pair_costs=np.array([cost]))
    advice = Blend().advise(request_from([(0, 2), (0, 3), (1, 4), (2, 4), (3, 4)], [0, 1], limits=Limits(costs=costs)))
    assert set(steps_of(advice.plans)) == {(0, 4), (0, 5 - dear), (1, dear)}


def test_rows_and_seed_do_not_tell_who_held_which_value():
    """Rows sorted by value are the worst case: whatever follows row order would pair first with first."""
    count, agreements = 150, []
    pairs = [(user, 2 * count + 2 * user + side) for user in range(2 * count) for side in (0, 1)]
    pairs += [(row, row + 1) for row in range(2 * count, 6 * count, 2)]
    limits = Limits(costs=Costs(remove=0.5))
    request = request_from(pairs, [0] * count + [1] * count, limits=limits)
    advice = Blend().advise(request)
    firsts, seconds = np.transpose(members_of(advice.groups))
    assert firsts.tolist() == list(range(count))
    assert abs(np.corrcoef(firsts, seconds)[0, 1]) < 0.35  # By chance, mean 0 and sd 0.08.
    removed = advice.plans.friends[request.graph.are_friends(advice.plans.users, advice.plans.friends)]
    assert np.mean(removed % 2) == pytest.approx(0.5, abs=0.17)  # By chance, sd 0.04.

    # Replaying the seed on a guess gives unrelated groups, even when the guess is all but right.
    nearly = request_from(pairs, [1] + [0] * (count - 1) + [1] * (count - 1) + [0], limits=limits)
    other_past = request_from([*pairs, (2 * count, 6 * count - 1)], [0] * count + [1] * count, limits=limits)
    for guess in (nearly, other_past, replace(request, seed=1)):
        replayed = members_of(Blend().advise(guess).groups)
        agreements.append(np.mean([members in replayed for members in members_of(advice.groups)]))
    assert max(agreements) < 0.05


def test_steps_are_additions_then_removals_by_row():
    graph, attributes = random_case(1, users=80)
    plans = Blend().advise(request_for(graph, attributes)).plans
    order = np.lexsort((plans.friends, graph.are_friends(plans.users, plans.friends), plans.users))
    assert len(plans) and order.tolist() == list(range(len(plans)))


def test_advice_repeats_and_ignores_the_values_of_everyone_else():
    graph, (attribute,) = random_case(2, users=80)
    advised = np.arange(80) < 50
    secret, others = attribute.private.for_users(advised), attribute.private.for_users(~advised)
    changed = replace(attribute, private=secret | Labels.from_pairs(80, 3, others.users, (others.values + 1) % 3))
    first, second = (Blend().advise(request_for(graph, (each,), (secret,))) for each in (attribute, changed))
    assert len(first.plans) and steps_of(first.plans) == steps_of(second.plans)
    assert np.array_equal(first.groups, second.groups)


def test_bystanders_are_taken_on_and_grouped():
    graph, (attribute,) = random_case(3, users=120, values=6, degree=3, several=0)
    late, looks = np.arange(120) >= 100, []

    def newly_exposed(seen):
        looks.append(seen)
        return {"a0": attribute.private.for_users(late)}

    request = request_for(graph, (attribute,), (attribute.private.for_users(~late),), newly_exposed=newly_exposed)
    advice = Blend().advise(request)
    assert np.array_equal(advice.secrets["a0"].users, attribute.private.users)
    assert np.mean(advice.groups[late & attribute.private.labelled] != NONE) > 0.8
    assert len(looks) == 2
    assert_twins_within_limits(graph, request.limits, advice.plans, advice.groups)
    assert_mixed(advice)


def test_the_budget_that_is_named_brings_most_in():
    graph, attributes = random_case(4, users=200, values=5, degree=12)
    request = request_for(graph, attributes, limits=Limits(budget=4))
    advice = Blend().advise(request)
    wider = Blend().advise(replace(request, limits=Limits(budget=advice.notes["budget_for_most"])))
    out_of_reach = request.advised[advice.groups[request.advised] == NONE]
    assert np.mean(wider.groups[out_of_reach] != NONE) > 0.5


@pytest.mark.parametrize(("codes", "grouped"), [([0, 1], 2), ([0, 0, 0], 0), ([0, 0, 0, 1], 2), ([0], 0)])
def test_no_budget_is_named_where_none_would_help(codes, grouped):
    advice = Blend().advise(request_from([(user, 9) for user in range(9)], codes, limits=Limits(budget=3)))
    assert np.count_nonzero(advice.groups != NONE) == grouped
    assert not advice.notes


def test_nobody_to_advise():
    graph, (attribute,) = random_case(5)
    advice = Blend().advise(request_for(graph, (attribute,), (attribute.private.for_users(np.zeros(30, bool)),)))
    assert not len(advice.plans) and (advice.groups == NONE).all()


def test_a_group_of_one_is_refused():
    with pytest.raises(Refusal, match="--group-size"):
        METHODS.create("blend", group_size=1)
