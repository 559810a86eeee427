"""The product's headline claims, on public data sets that are not in the repository."""

import json
import random

import networkx as nx
import numpy as np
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
    found = imported(shared, tmp_path, "deezer_europe").audit()["attributes"]["gender"]
    assert found["exposed_share"] <= 0.25  # Mean 0.09, sd 0.04.


def test_lastfm_minimal_is_cheap_but_does_not_stop_the_informed(lastfm):
    result = lastfm.recommend(users=named(lastfm)[::3], method="minimal", acceptance=1)
    assert result["residual"]["country"]["statuses"]["fools_panel"] >= 0.85 * result["advised"]
    assert result["edits"] <= 5 * result["advised"]
    assert result["protected"] <= 0.05 * result["advised"]
    assert result["residual"]["country"]["named_share"]["informed"] >= 0.9


def assert_named_at_most(results, share, edits):
    residuals = [each for result in results for each in result["residual"].values()]
    assert np.mean([each["named_share"][each["worst"]] for each in residuals]) <= share
    assert all(result["edits"] <= edits * result["advised"] for result in results)


def test_lastfm_camouflage_stops_the_informed_and_singles_out_no_private_friend(lastfm):
    users = random.Random(0).sample(named(lastfm), 1000)
    assert_named_at_most([result := lastfm.recommend(users=users, retries=2)], 0.46, 12)  # Named: mean 0.395, sd 0.015.
    assert result["requests"] <= 35 * result["advised"]
    value = dict(query(lastfm.path, "SELECT user, value FROM user_values WHERE NOT public"))
    dropped = query(lastfm.path, "SELECT user, friend FROM edits WHERE run = ? AND action = 'remove'", result["run"])
    graph = nx.Graph(query(lastfm.path, "SELECT * FROM friendships"))
    chosen, general = (
        np.mean([value[user] == value[friend] for user, friend in pairs if friend in value])
        for pairs in (dropped, [(user, friend) for user, _ in dict(dropped).items() for friend in graph[user]])
    )
    assert chosen <= general + 0.03


def test_amherst_gender_leaks_and_camouflage_evens_it_out(shared, tmp_path):
    project = imported(shared, tmp_path, "amherst", "gender")
    assert project.audit()["attributes"]["gender"]["accuracy"]["share"] >= 0.81
    assert_named_at_most([project.recommend(everyone=True)], 0.72, 10)  # Named: mean 0.665, sd 0.012.


def test_twitch_partners_and_views_are_flagged(shared, tmp_path):
    project = imported(shared, tmp_path, "twitch_ptbr", "partner", "views")
    assert project.audit()["attributes"]["views"]["exposed_share"] > 0.05
    partners = """
        SELECT avg(exposed) FROM exposure JOIN user_values USING (user, attribute)
        WHERE attribute = 'partner' AND NOT public AND lower(value) IN ('true', '1')
    """
    assert query(project.path, partners)[0][0] >= 0.65


def test_lastfm_friends_of_friends_are_just_that(lastfm):
    result = lastfm.recommend(users=named(lastfm)[:1000], add_from="friends-of-friends")
    graph = nx.Graph(query(lastfm.path, "SELECT * FROM friendships"))
    added = query(lastfm.path, "SELECT user, friend FROM edits WHERE run = ? AND action = 'add'", result["run"])
    assert len(added) > 50  # Mean 280, sd 45.
    assert all(nx.common_neighbors(graph, *pair) for pair in added)


def test_polblogs_users_who_fool_our_panel_fool_an_independent_panel(shared, tmp_path):
    project = imported(shared, tmp_path, "polblogs")
    assert project.recommend(method="minimal", acceptance=1)["residual"]["leaning"]["two_values"]
    hidden = {user for (user,) in query(project.path, "SELECT user FROM residual WHERE status = 'fools_panel'")}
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
