"""Leaks that do not run between look-alike friends, and none where there is none."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from sklearn.linear_model import LogisticRegression

from benchmarks.towns import campus, network_of, write_files
from shieldgraph import Project
from shieldgraph.attackers import ATTACKERS
from shieldgraph.attackers.attack import Attack
from shieldgraph.model import PublicView
from shieldgraph.options import AuditOptions
from shieldgraph.risk.audit.exposure import audit
from tests import oracles
from tests.files import query
from tests.strategies import cases, shown


def summary_of(network, name, others=True):
    (attribute,) = (each for each in network.attributes if each.name == name)
    view = PublicView.from_attributes(network.graph, network.attributes if others else [attribute])
    return audit(Attack(view), attribute, AuditOptions()).summary


def stored(folder, network, **columns):
    project = Project(folder / "a.db")
    project.import_graph(network.graph.to_scipy(), {"user": range(network.graph.user_count), **columns})
    return project


def strangers(users=1200, friendships=4800, **columns):
    random = np.random.default_rng(0)
    return network_of(*random.integers(users, size=(2, friendships)), columns, random)


@pytest.fixture(scope="module")
def college():
    return campus()


@given(cases())
def test_link_agrees_with_a_dense_ridge_regression(case):
    graph, (attribute,) = case
    if len(attribute.public.by_frequency) <= 4:  # Then guesses are fed back.
        return
    adjacency, public, taught = oracles.dense(graph), oracles.indicator(attribute.public), attribute.public.labelled
    mutual = adjacency @ adjacency
    usual = (mutual * adjacency).sum() / max(adjacency.sum(), 1)
    squares = adjacency / (1 + mutual / (usual + 1)) + np.eye(len(adjacency))
    rows, base = np.sqrt(squares / squares.sum(axis=1, keepdims=True)), public[taught].mean(axis=0)
    weights = np.linalg.solve(
        rows[taught].T @ rows[taught] + 0.7 * np.eye(len(rows)), rows[taught].T @ (public[taught] - base)
    )
    values = np.arange(min(public.shape[1], 16))
    scores = ATTACKERS.create("link").prepare(*shown(graph, attribute.public))(values, None)
    assert scores == pytest.approx(np.maximum(rows @ weights + base, 0)[:, values], abs=0.04)


def test_monophily_is_found_where_the_panel_sees_little(college):
    gender, rows = college.attributes[1], college.graph.to_scipy()
    weights = np.full(len(gender.public), 0.1)
    link = LogisticRegression().fit(rows[gender.public.users], gender.public.values, sample_weight=weights)
    found = summary_of(college, "gender")
    lead = found.accuracy.share - link.score(rows[gender.private.users], gender.private.values)
    assert lead >= -0.01  # Mean 0.008, sd 0.004.
    assert found.accuracy.share > found.attackers["harmonic"].share + 0.2
    assert found.calibration_error < 0.05


def test_friends_who_always_differ_give_each_other_away():
    random = np.random.default_rng(0)
    first, second = 2 * random.integers(600, size=(2, 3000))
    found = summary_of(network_of(first, second + 1, {"side": np.arange(1200) % 2}, random), "side")
    assert found.exposed_share >= 0.95
    assert found.attackers["vote"].share == 0


def test_the_number_of_friends_is_a_cause():
    random, famous = np.random.default_rng(0), np.arange(2000) < 200
    ends = random.choice(2000, (2, 12000), p=(1 + 7 * famous) / (1 + 7 * famous).sum())
    network = network_of(*ends, {"famous": famous.astype(int)}, random)
    found = summary_of(network, "famous")
    assert found.accuracy.share > 0.98
    assert found.causes["friend_count"] > 0.9 * found.exposed


@pytest.mark.parametrize("name", ["gender", "year", "dorm"])
def test_shuffled_values_expose_nobody(college, name):
    order = np.random.default_rng(0).permutation(college.graph.user_count)
    attributes = tuple(each.renumbered(order) if each.name == name else each for each in college.attributes)
    assert summary_of(replace(college, attributes=attributes), name).exposed_share <= 0.02


@pytest.mark.parametrize("scope", [(), ("--attribute", "region")])
def test_a_public_city_gives_the_region_away(cli, tmp_path, scope):
    city = np.arange(1200) % 30
    edges, users = write_files(strangers(city=city, region=city // 6), tmp_path)
    cli("run", edges, "--users", users, "--out", tmp_path, *scope)
    causes = """
        SELECT avg(cause IS 'profile') FROM exposure WHERE attribute = 'region' AND visibility = 'private'
        AND user IN (SELECT user FROM user_values WHERE attribute = 'city' AND public)
    """
    assert query(tmp_path / "shieldgraph.db", causes)[0][0] >= 0.95
    steps = "SELECT action, attribute FROM edits WHERE user IN (SELECT user FROM exposure WHERE cause = 'profile')"
    steps = query(tmp_path / "shieldgraph.db", steps)
    assert {action for action, _ in steps} == {"hide"}
    assert steps.count(("hide", "city")) > 250
    hidden = "SELECT avg(status = 'hidden') FROM residual WHERE attribute = 'region' AND advised"
    assert query(tmp_path / "shieldgraph.db", hidden)[0][0] >= 0.9


def test_it_does_not_lean_on_profiles_that_private_users_lack(tmp_path, college):
    year, hidden = college.attributes[2].known.first, np.arange(1500) % 2 == 0
    project = stored(
        tmp_path, college, year=[f"y{code}" for code in year], age=[f"a{code}" for code in year], public=~hidden
    )
    assert project.audit("year")["attributes"]["year"]["accuracy"]["share"] >= 0.85


def test_ordered_numbers_are_ranges_and_codes_are_not(cli, tmp_path, college):
    random, dorm = np.random.default_rng(0), college.attributes[0].known.first
    income = (college.graph.degrees * 1000 * random.lognormal(0, 0.2, 1500)).round()
    codes = random.permutation(900)[dorm] + 100
    project = stored(tmp_path, college, income=income.tolist(), hall=codes.tolist(), public=random.random(1500) < 0.5)
    done = cli("audit", project.path, "--fail-above", 0.05, "--json", status=3)
    income, hall = (done.json["attributes"][name] for name in ("income", "hall"))
    assert "income" in done.err and "hall" in done.err
    assert (len(income["ranges"]), hall["ranges"], hall["values"]) == (5, [], 30)
    inferred = query(project.path, "SELECT DISTINCT inferred FROM exposure WHERE attribute = 'income'")
    assert {value for (value,) in inferred} == set(income["ranges"])

    turned = project.audit("hall", ordered="hall", categorical="income")["attributes"]
    assert len(turned["hall"]["ranges"]) == 5
    assert "in ranges" in cli("status", project.path).out
