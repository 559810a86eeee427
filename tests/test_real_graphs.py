"""The product's headline claims, on public data sets that are not in the repository."""

import json

import networkx as nx
import pytest

from shieldgraph import Project, Refusal
from tests.files import Dense, query


def imported(shared, folder, name, *attributes):
    project, data = Project(folder / f"{name}.db"), shared / "data" / name
    project.import_graph(data / "edges.csv", data / "users.csv", public_share=0.5, attributes=attributes)
    return project


def named(project):
    sql = "SELECT DISTINCT user FROM exposure WHERE visibility = 'private' AND named_by IS NOT NULL ORDER BY 1"
    return [user for (user,) in query(project.path, sql)]


@pytest.fixture(scope="module")
def lastfm(shared, tmp_path_factory):
    project = imported(shared, tmp_path_factory.mktemp("lastfm"), "lastfm")
    project.audit()
    return project


def test_lastfm_leaks_and_confidence_is_calibrated(lastfm):
    found = lastfm.status()["audit"]["country"]
    assert found["accuracy"]["share"] >= 0.86
    assert found["calibration_error"] <= 0.04
    assert 0.75 <= found["exposed_share"] <= 0.92


def test_deezer_gender_hardly_leaks(shared, tmp_path):
    assert imported(shared, tmp_path, "deezer_europe").audit()["attributes"]["gender"]["exposed_share"] <= 0.1


def test_lastfm_advice_is_cheap_but_does_not_stop_the_informed(lastfm):
    result = lastfm.recommend(users=named(lastfm))
    assert result["protected"] >= 0.94 * result["advised"]
    assert result["edits_each"] <= 5.5
    assert result["hidden_alone"]["share"] >= 0.95
    assert result["residual"]["country"]["named_share"]["informed"] >= 0.9


def test_lastfm_friends_of_friends_are_just_that(lastfm):
    result = lastfm.recommend(users=named(lastfm)[:200], add_from="friends-of-friends")
    graph = nx.Graph(query(lastfm.path, "SELECT * FROM friendships"))
    added = query(lastfm.path, "SELECT user, friend FROM edits WHERE run = ? AND action = 'add'", result["run"])
    assert len(added) > 100
    assert all(nx.common_neighbors(graph, *pair) for pair in added)


def test_polblogs_hidden_users_are_hidden_from_an_independent_panel(shared, tmp_path):
    project = imported(shared, tmp_path, "polblogs")
    assert project.recommend()["residual"]["leaning"]["two_values"]
    hidden = {user for (user,) in query(project.path, "SELECT user FROM residual WHERE status = 'hidden'")}
    assert len(hidden) > 300
    assert hidden <= Dense(project.path, "leaning").concealed(query(project.path, "SELECT user, friend FROM edits"))


def test_input_cases_audit_as_expected(shared, tmp_path):
    for case in ("hub-divergence", "no-evidence", "nothing-public"):
        folder, project = shared / "inputs" / case, Project(tmp_path / case)
        expected = json.loads((folder / "expect.json").read_text())
        project.import_graph(folder / "edges.csv", folder / "users.csv")
        if "audit_refused" in expected:
            with pytest.raises(Refusal, match="no city is public"):
                project.audit()
            continue
        project.audit()
        found = {row["user"]: row for row in project.table("exposure").to_pylist()}
        assert {user: found[user]["inferred"] for user in expected["predicted"]} == expected["predicted"]
        assert sorted(user for user, row in found.items() if not row["inferred"]) == expected.get("no_evidence", [])
        assert not any(row["exposed"] for row in found.values() if not row["inferred"])
        assert all(abs(row["linlbp_score"]) < 10 for row in found.values())
