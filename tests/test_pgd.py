import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint, minimize

from shieldgraph.attackers.propagation.linlbp import LinLBP
from shieldgraph.defences import METHODS
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.limits import NEVER, Costs, Limits
from shieldgraph.defences.pgd import PGD, shortlist
from shieldgraph.defences.pgd.projection import project
from shieldgraph.model import Edits
from shieldgraph.model.synthetic import town
from shieldgraph.runtime.errors import Refusal
from shieldgraph.studies.options import SybilOptions
from shieldgraph.studies.sybil import SybilTrial
from shieldgraph.studies.sybil.graphs import SybilGraph
from tests import dense_pgd, oracles
from tests.strategies import cases, random_case, request_for


@st.composite
def requests(draw):
    graph, attributes = draw(cases(max_users=60, max_attributes=2))
    random, count = np.random.default_rng(draw(st.integers(0, 2**32))), graph.user_count
    listed = Edits.from_pairs(*random.integers(count, size=(2, draw(st.sampled_from([0, 40]))))).keys
    add, remove = draw(st.sampled_from([(1, 1), (1, 1), (3, 0.5), (NEVER, 1), (1, NEVER)]))
    costs = Costs(
        add=add,
        remove=remove,
        pairs=listed,
        pair_costs=random.choice([0.1, 7, NEVER], len(listed)),
        user_factors=draw(st.sampled_from([None, random.choice([1, 2, 10], count)])),
        spread=draw(st.sampled_from([1, 10])),
    )
    limits = Limits(
        budget=draw(st.sampled_from([3, 1, 6, 20, 0])),
        max_loss=draw(st.sampled_from([1, 0.5, 0])),
        friends_of_friends=draw(st.sampled_from([False, False, True])),
        not_suggested=random.integers(count, size=count // 10),
        not_touched=random.integers(count, size=count // 20),
        costs=costs,
    )
    model = LinLBP(draw(st.sampled_from([None, 0.05, 0.3])))
    return request_for(graph, attributes, None, limits, attackers=(model,))


def steps(plans):
    return set(zip(plans.users.tolist(), plans.friends.tolist(), strict=True))


@given(st.lists(st.floats(-2, 4) | st.sampled_from([0, 0.5, 1, 2]), min_size=1, max_size=25), st.integers(0, 8))
def test_the_projection_agrees_with_a_general_solver(entries, budget):
    point = np.array(entries, float)
    solved = minimize(
        lambda row: ((row - point) ** 2).sum() / 2,
        np.zeros(len(point)),
        jac=lambda row: row - point,
        bounds=[(0, 1)] * len(point),
        constraints=LinearConstraint(np.ones(len(point)), ub=budget),
        method="SLSQP",
        tol=1e-13,
    )
    assert project(point, budget) == pytest.approx(solved.x, abs=1e-6)
    assert dense_pgd.project(point, budget) == pytest.approx(solved.x, abs=1e-6)


@given(requests(), st.sampled_from([PGD(), PGD(both_ends=False), PGD(cutoff=0.5), PGD(multiplier=137, rate=0.0713)]))
def test_pgd_agrees_with_the_dense_equations(request, method):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shortlist, "_FIRST_LOOK", 2)  # So that small graphs are not read whole.
        assert steps(method.advise(request).plans) == dense_pgd.attack(request, method)


@pytest.mark.parametrize("weight", [None, 0.05])
@pytest.mark.parametrize("costs", ["equal", "uniform", "categorical"])
def test_pgd_agrees_with_the_dense_equations_in_the_sybil_study(costs, weight):
    network = SybilGraph.mirrored(town(600, 3000).graph, 300)
    request = SybilTrial.draw(
        network, SybilOptions(targets=15, training=30, budget=5, costs=costs, weight=weight)
    ).request
    planned = steps(PGD(10_000).advise(request).plans)
    assert planned
    assert planned == dense_pgd.attack(request, PGD(10_000))


@pytest.mark.parametrize("name", ["pgd", "random"])
@given(requests())
def test_plans_keep_to_the_limits_at_both_ends(name, request):
    graph, limits = request.graph, request.limits
    plans = METHODS.create(name).advise(request).plans
    assert not Ledger.open(graph, limits).breaches(plans)
    assert set(plans.users) <= set(request.advised)
    assert len(steps(plans)) == len(plans)
    before = oracles.dense(graph)
    after = oracles.flipped(before, plans.users, plans.friends)
    assert ((before != after).sum(axis=1) <= limits.budget).all()
    assert ((before > after).sum(axis=1) <= limits.max_loss * graph.degrees).all()


def test_pgd_hides_every_secret_of_users_with_several():
    graph, attributes = random_case(3, users=400, values=2, degree=5, attributes=2, several=0)
    chosen = attributes[0].private.labelled & attributes[1].private.labelled & (np.arange(400) < 100)
    secrets = tuple(attribute.private.for_users(chosen) for attribute in attributes)
    plans = PGD().advise(request_for(graph, attributes, secrets)).plans
    edited = oracles.flipped(oracles.dense(graph), plans.users, plans.friends)
    for attribute, hidden in zip(attributes, secrets, strict=True):
        assert (
            oracles.linlbp_posterior(edited, oracles.indicator(attribute.public))[hidden.users, hidden.values] < 0
        ).all()


def test_pgd_holds_no_targets_by_users_matrix():
    trial = SybilTrial.draw(SybilGraph.mirrored(town(10_000, 20_000).graph, 1000), SybilOptions(targets=1000, budget=2))
    method = PGD(outer_rounds=2)
    method.advise(trial.request)  # Loads the compiled code.
    tracemalloc.start()
    method.advise(trial.request)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * trial.network.graph.user_count / 2  # Half a byte a cell.


@pytest.mark.parametrize("name", ["pgd", "random"])
def test_nobody_to_advise(name):
    graph, (attribute,) = random_case(0)
    nobody = attribute.private.for_users(np.zeros(graph.user_count, bool))
    assert not len(METHODS.create(name).advise(request_for(graph, (attribute,), (nobody,))).plans)


@pytest.mark.parametrize("limits", [Limits(3), Limits(3, friends_of_friends=True), Limits(1, costs=Costs(add=NEVER))])
def test_random_spends_its_budget_and_follows_its_seed(limits):
    graph, (attribute,) = random_case(0, users=2000, degree=16)
    secrets = (attribute.private.for_users(np.arange(2000) < 20),)
    first, again, other = (
        METHODS.create("random").advise(request_for(graph, (attribute,), secrets, limits, seed)).plans
        for seed in (0, 0, 1)
    )
    assert steps(first) == steps(again) != steps(other)
    ends = Counter(np.concatenate(first.edits.pairs()).tolist())
    assert {ends[user] for user in secrets[0].users} == {limits.budget}


@pytest.mark.parametrize("settings", [{"multiplier": 0}, {"rate": np.nan}, {"rate": np.inf}, {"cutoff": 1}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(Refusal, match="must be"):
        PGD(**settings)
