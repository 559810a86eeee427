"""Statuses and summaries against their definitions, read from the database as a user would."""

import shutil

import networkx as nx
import numpy as np
import pytest

from benchmarks.towns import campus, write_files
from shieldgraph import Project
from shieldgraph.model import Labels
from shieldgraph.model.synthetic import town
from tests.files import Dense, query

pytestmark = pytest.mark.usefixtures("quick_attacker")
PANEL = {"linlbp", "spreading", "harmonic", "vote"}


@pytest.fixture(scope="module")
def _college(tmp_path_factory):
    folder = tmp_path_factory.mktemp("college")
    project = Project(folder / "a.db")
    project.import_graph(*write_files(campus(1000, 30), folder), attributes=["gender", "year"])
    project.audit()
    return project.path


@pytest.fixture
def college(_college, tmp_path):
    return Project(shutil.copy(_college, tmp_path))


def assert_statuses_hold(project, result):
    acting = {user for (user,) in query(project.path, "SELECT user FROM edits WHERE run = ?", result["run"])}
    found = query(
        project.path,
        """SELECT user, attribute, status, risk_before, risk_after, coalesce(residual.named_by, ''), risk, exposed
        FROM residual JOIN exposure USING (user, attribute) WHERE run = ?""",
        result["run"],
    )
    for user, _, status, before, after, named_by, risk, exposed in found:
        assert before == pytest.approx(risk, abs=1e-5)
        assert (status == "newly_exposed") == (not exposed and after >= 0.2)
        if status != "newly_exposed":
            assert (status in ("hidden", "blended")) == (after < 0.2)
            assert (status == "reduced") == (0.2 <= after <= before / 2)
        assert status != "fools_panel" or PANEL.isdisjoint(named_by.split())
        assert status not in ("fools_panel", "still_named") or user in acting
        assert status != "out_of_reach" or user not in acting
    unprotected = {user for user, _, status, *_ in found if status not in ("hidden", "blended")}
    assert result["protected"] == len({user for user, *_ in found} - unprotected)


@pytest.mark.parametrize("method", ["camouflage", "minimal", "blend"])
def test_statuses_follow_their_definitions(college, method):
    result = college.recommend(method=method)
    assert_statuses_hold(college, result)
    right = """
        SELECT avg(guess_after = value) FROM residual JOIN user_values USING (user, attribute)
        WHERE advised AND attribute = ?
    """
    slack = 1e-9 if method == "blend" else 0.06  # The share is the mean of the draws, and the guesses are of one.
    for name, residual in result["residual"].items():
        assert residual["named_share"]["informed"] >= query(college.path, right, name)[0][0] - slack
    if method == "minimal":
        assert result["protected"] < 0.1 * result["advised"]


def test_everyone_is_advised_and_the_attributes_left_out_are_checked_for_harm(cli, college, tmp_path):
    result = college.recommend("gender", everyone=True)
    assert_statuses_hold(college, result)
    private = "SELECT count(*) FROM user_values WHERE attribute = 'gender' AND NOT public"
    assert [(result["advised"],)] == query(college.path, private)
    assert result["checked_for_harm"] == ["year"]
    assert query(college.path, "SELECT DISTINCT status, advised FROM residual WHERE attribute = 'year'") == [
        ("newly_exposed", 0)
    ]
    assert result["larger_budget"]["budget"] == 40
    assert result["larger_budget"]["edits"] >= result["edits"]
    assert "gender: the strongest attacker names" in cli("status", college.path).out.split("Run 1")[1].splitlines()[2]
    college.report(tmp_path / "report.html")
    assert "The advice gives away the <bdi>year</bdi>" in (tmp_path / "report.html").read_text("utf-8")


def test_those_whom_the_attacker_misjudges_are_advised_too(college):
    """Otherwise, to be left out would tell that its guess is wrong."""
    result = college.recommend("gender")
    left_out = """
        SELECT max(confidence) FROM exposure WHERE attribute = 'gender' AND visibility = 'private'
        AND user NOT IN (SELECT user FROM residual WHERE attribute = 'gender' AND advised)
    """
    assert query(college.path, left_out)[0][0] < 0.65
    assert result["advised"] - result["taken_on"] == college.status()["audit"]["gender"]["private"]["exposed"]


def test_check_knows_the_method_and_trusts_no_half_plan(advised, tmp_path):
    project = Project(advised)
    made = project.recommend()
    project.export("edits", tmp_path / "all.csv")
    assert project.check(tmp_path / "all.csv")["protected"] == pytest.approx(made["protected"], rel=0.2)
    first_steps = query(advised, "SELECT user, friend FROM edits WHERE run = 2 AND step = 1")
    (tmp_path / "some.csv").write_text("user,friend\n" + "".join(f"{user},{friend}\n" for user, friend in first_steps))
    checked = project.check(tmp_path / "some.csv")
    assert checked["protected"] < 0.3 * made["protected"]
    assert_statuses_hold(project, checked)


def test_the_side_effects_of_hiding_a_value_count(tmp_path):
    """The hub's public city is all that misleads attackers about its friends."""
    network = town(600, 2400, 3)
    graph, (city,) = nx.from_scipy_sparse_array(network.graph.to_scipy()), network.attributes
    holders = [city.public.users[city.public.values == value] for value in range(3)]
    graph.add_edges_from([(600, holders[0][0]), (600, 601), (600, 602)])
    values = [*(city.values[code] if code >= 0 else "" for code in city.known.first), *city.values[:2], city.values[1]]
    project = Project(tmp_path / "a.db")
    project.import_graph(
        graph, {"user": range(603), "city": values, "public": [*city.public.labelled, False, True, True]}
    )
    (tmp_path / "hide.csv").write_text("user,action,friend,attribute\n601,hide,,city\n602,hide,,city\n")
    project.check(tmp_path / "hide.csv")
    assert query(project.path, "SELECT status FROM residual WHERE user = '600'") == [("newly_exposed",)]


@pytest.mark.parametrize(("other", "friend", "blended"), [("b", "hub", True), ("", "hub", False), ("b", None, False)])
def test_only_known_values_and_real_friends_are_cover(tmp_path, other, friend, blended):
    """Nobody shows the value of x, who is therefore not exposed."""
    graph = nx.Graph([("x", "p"), ("y", "q"), ("p", "hub"), ("q", "hub")])
    users = {"user": ["x", "y", "p", "q", "hub"], "city": ["d", other, "a", "b", "c"], "public": [0, 0, 1, 1, 1]}
    project = Project(tmp_path / "a.db")
    project.import_graph(graph, users)
    (tmp_path / "edits.csv").write_text("user,friend\nx,p\ny,q\n" + (f"x,{friend}\ny,{friend}\n" if friend else ""))
    project.check(tmp_path / "edits.csv", users=["x", "y"])
    assert (query(project.path, "SELECT status FROM residual WHERE user = 'x'") == [("blended",)]) == blended


def test_blend_takes_no_guess_for_cover(advised):
    Project(advised).recommend(method="blend", include_unknown=True)
    dense = Dense(advised, "city")
    after = dense.flipped(query(advised, "SELECT user, friend FROM edits WHERE run = 2"))
    statuses = dict(query(advised, "SELECT user, status FROM residual WHERE run = 2"))
    blended = [dense.row[user] for user, status in statuses.items() if status == "blended"]
    assert len(blended) > 100
    assert "guess_changed" in statuses.values()
    for row in blended:
        assert dense.truth[(after == after[row]).all(axis=1)].any(axis=0).sum() > 1


def test_a_stray_third_value_leaves_an_attribute_two_valued():
    assert Labels.from_codes(np.array([0, 1] * 50 + [2]), 3).two_valued
    assert not Labels.from_codes(np.array([0, 1, 2] * 50), 3).two_valued
