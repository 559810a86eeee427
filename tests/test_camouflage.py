from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.towns import campus, network_of
from shieldgraph.defences.camouflage import Camouflage, describing
from shieldgraph.defences.camouflage.circles import _decoys
from shieldgraph.defences.camouflage.surrogate import Cases, Surrogate
from shieldgraph.defences.discretion import discreet
from shieldgraph.defences.limits import NEVER, Costs, Limits
from shieldgraph.model import NONE, Labels, Plans, holders
from shieldgraph.model.synthetic import town
from shieldgraph.runtime.workers import Threads
from tests.strategies import cases, random_case, request_for
from tests.test_minimal import assert_legal, random_limits
from tests.trials import assessment_of, summary_of, trial_of


def named(trial, name):
    verdict = summary_of(trial).residual[name].attackers[0]
    return verdict.before.share, verdict.after.share


def same_value_shares(trial, name):
    """How often the reader's value is shared by private friends who are dropped, who are added, and in general."""
    graph, plans, private = trial.request.graph, trial.advice.plans, trial.request.private[name]
    users, dropped = np.unique(plans.users), graph.are_friends(plans.users, plans.friends)
    pairs = [(each.users, each.friends) for each in (plans.where(dropped), plans.where(~dropped))]
    pairs.append((users.repeat(graph.degrees[users]), graph.friends_of(users)))
    return [(private.first[own] == private.first[other])[private.labelled[other]].mean() for own, other in pairs]


@pytest.fixture(scope="module")
def sparse():
    network = town(1500, 6000)
    return trial_of(assessment_of(network.graph, network.attributes), Camouflage())


@pytest.fixture(scope="module")
def dense():
    network = campus()
    gender = network.attributes[1]
    return trial_of(assessment_of(network.graph, [gender]), Camouflage(), gender.private.users)


@settings(max_examples=80)
@given(cases(max_users=160, max_attributes=2), st.integers(0, 2**32))
def test_plans_keep_every_limit(case, seed):
    request = request_for(*case, None, random_limits(seed, case[0].user_count))
    advice = Camouflage().advise(request)
    assert_legal(request.graph, advice.plans, request.limits)
    assert holders(advice.secrets)[advice.plans.users].all()


def test_it_stops_the_informed_where_friends_are_alike(sparse):
    before, after = named(sparse, "city")
    assert before > 0.95 and after < 0.48
    assert summary_of(sparse).hidden_alone.share > 0.75


def test_it_stops_the_informed_where_friends_are_many_and_not_alike(dense):
    before, after = named(dense, "gender")
    assert before > 0.8 and 0.45 < after < 0.68


def test_private_friends_are_not_picked_for_their_value(sparse, dense):
    dropped, _, general = same_value_shares(sparse, "city")
    assert -0.04 < dropped - general < 0.03  # Mean -0.003, sd 0.008.
    dropped, _, general = same_value_shares(dense, "gender")
    assert dropped == pytest.approx(general, abs=0.04)  # Their difference: mean 0, sd 0.009.


def test_with_two_values_a_new_private_friend_may_well_share_the_readers():
    network = town(1500, 4000, 2)
    trial = trial_of(assessment_of(network.graph, network.attributes), Camouflage())
    assert same_value_shares(trial, "city")[1] > 0.27  # Mean 0.36, sd 0.022.
    assert 0.5 < named(trial, "city")[1] < 0.82  # Mean 0.71, sd 0.022.


def test_hundreds_of_values():
    network = town(3000, 10000, 200)
    before, after = named(trial_of(assessment_of(network.graph, network.attributes), Camouflage()), "city")
    assert after < 0.6 * before


def test_several_values_and_attributes():
    network, random = town(1500, 6000, 12), np.random.default_rng(0)
    (city,), movers = network.attributes, np.arange(0, 1500, 2)
    more = Labels.from_pairs(1500, 12, movers, random.integers(12, size=len(movers)))
    public, private = (each | more.for_users(each.labelled) for each in (city.public, city.private))
    regions = (each.recoded(np.arange(12) // 3) for each in (city.public, city.private))
    attributes = (
        replace(city, public=public, private=private),
        replace(city, name="region", public=next(regions), private=next(regions)),
    )
    trial = trial_of(assessment_of(network.graph, attributes), Camouflage())
    for name in ("city", "region"):
        before, after = named(trial, name)
        assert after < before - 0.3


def test_it_stops_at_the_risk_asked_for_and_prefers_cheap_edits(sparse):
    plans, request = sparse.advice.plans, replace(sparse.request, newly_exposed=None)
    shorter = Camouflage().advise(replace(request, min_risk=0.6)).plans
    assert len(shorter) / len(plans) < 0.74  # Mean 0.667, sd 0.015.
    dear = Camouflage().advise(replace(request, limits=Limits(costs=Costs(remove=10)))).plans
    removals = [request.graph.are_friends(each.users, each.friends).sum() for each in (plans, dear)]
    assert removals[1] < removals[0] / 3


@pytest.mark.parametrize("limits", [Limits(friends_of_friends=True), Limits(costs=Costs(add=NEVER))])
def test_it_helps_without_strangers_on_a_dense_graph(dense, limits):
    users = dense.request.advised
    before, after = named(trial_of(dense.audience.assessment, Camouflage(), users, limits), "gender")
    assert after < before - 0.12


def test_plans_depend_on_the_private_values_and_not_on_the_threads(sparse, monkeypatch):
    monkeypatch.setattr(describing, "_SHARD", 100)
    request = replace(sparse.request, newly_exposed=None)
    one, many = (
        Camouflage().advise(replace(request, panel=replace(request.panel, workers=Threads(count)))) for count in (1, 3)
    )
    assert np.array_equal([one.plans.users, one.plans.friends], [many.plans.users, many.plans.friends])
    private = request.private["city"]
    other = {
        "city": replace(private, values=np.where(request.secrets["city"].labelled[private.users], private.values, 0))
    }
    replayed = Camouflage().advise(replace(request, private=other)).plans.edits.keys
    added = one.plans.where(~request.graph.are_friends(one.plans.users, one.plans.friends)).edits.keys
    assert np.isin(added, replayed).mean() < 0.1


def test_advice_that_hinders_nobody_is_withdrawn():
    class Telling(Camouflage):
        """Ties each user to a public holder of their own value."""

        def advise(self, request):
            secret, public = request.secrets["a"], request.panel.view.public["a"]
            hosts = [public.users[public.values == value] for value in range(4)]
            friends = np.array(
                [
                    hosts[value][user % len(hosts[value])]
                    for user, value in zip(secret.users, secret.values, strict=True)
                ]
            )
            return replace(
                super().advise(replace(request, limits=Limits(budget=0))), plans=Plans(secret.users, friends)
            )

    random = np.random.default_rng(0)
    network = network_of(*random.integers(1000, size=(2, 3000)), {"a": np.arange(1000) % 4}, random)
    users = network.attributes[0].private.users
    trial = trial_of(assessment_of(network.graph, network.attributes), Telling(), users, Limits(max_loss=1))
    assert (len(trial.advice.plans), trial.advice.notes) == (0, {"withdrawn": len(users)})
    assert len(set(named(trial, "a"))) == 1


def test_a_set_of_values_is_as_likely_whichever_member_is_true():
    random = np.random.default_rng(0)
    shares = np.arange(1, 41) ** -0.7
    secret = Labels.from_codes(random.choice(40, 200_000, p=shares / shares.sum()), 40)
    decoys = _decoys(secret, secret.users, np.full(len(secret), 3), random)
    assert np.bincount(decoys[decoys != NONE]) / secret.counts == pytest.approx(np.full(40, 3), rel=0.1)


def test_the_surrogates_slopes_agree_with_finite_differences():
    random = np.random.default_rng(0)
    sums, step = random.uniform(0.5, 3, (5, 2, 48)), random.normal(size=(5, 2, 48))
    surrogate, given = (
        Surrogate(random.normal(size=145)),
        Cases(sums, random.uniform(1, 9, 5), random.normal(size=(5, 2))),
    )
    high, low = (surrogate.verdicts(replace(given, sums=sums + h * step)).leads for h in (1e-6, -1e-6))
    assert (surrogate.slopes(given, surrogate.verdicts(given).signs) * step).sum(axis=(1, 2)) == pytest.approx(
        (high - low) / 2e-6, rel=1e-4
    )
    scores = given.table() @ surrogate.weights
    assert surrogate.verdicts(given).chances == pytest.approx(1 / (1 + np.exp(scores[:, 1] - scores[:, 0])))


def test_drops_that_single_out_like_minded_private_friends_are_spared():
    graph, (attribute,) = random_case(0, users=600, degree=8, several=0)
    private, first = attribute.private, attribute.private.first
    users, friends = graph.pairs()
    hidden = private.labelled[users] & private.labelled[friends]
    alike = first[users] == first[friends]
    dropping = hidden & (alike | (users % 4 == 0))
    plans = Plans.from_steps(users[dropping], friends[dropping])
    kept = discreet(plans, graph, private, private, np.random.default_rng(0))
    assert alike[dropping].mean() > alike[hidden].mean() + 0.1
    assert 0 < np.mean(first[kept.users] == first[kept.friends]) - alike[hidden].mean() <= 0.015
