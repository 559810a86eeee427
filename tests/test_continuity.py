"""What must carry from one snapshot to the next: the advice, the ids, who is private, and what is out of date."""

import json
import shutil
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

from shieldgraph import Project, Refusal
from shieldgraph.attackers import ATTACKERS, EVIDENCE
from shieldgraph.risk.audit.changes import has_risen
from tests.files import dump, query, rows
from tests.test_months import exposed, flipped, plans_of

pytestmark = pytest.mark.usefixtures("quick_attacker")


def columns_of(users):
    return {key: [row[key] for row in users] for key in users[0]}


@pytest.fixture
def town(advised, town_files):
    project = Project(advised)
    graph, plans = nx.Graph(query(advised, "SELECT * FROM friendships")), plans_of(project, 1)
    users = rows(town_files[1])
    return SimpleNamespace(**locals(), columns=columns_of(users), followed=flipped(graph, plans))


def remembered(project, snapshot=None):
    """Each step by ids, whether it was taken, and whose plan is worn."""
    with project.transaction("read", snapshot) as session:
        earlier, ids = session.earlier, session.stored.ids.to_pylist()
    steps = zip(earlier.steps.users, earlier.steps.actions, earlier.steps.targets, earlier.taken, strict=True)
    worn = {ids[user] for user in np.flatnonzero(earlier.worn)}
    return {(ids[user], int(action), ids[friend], bool(taken)) for user, action, friend, taken in steps}, worn


def test_replacing_a_snapshot_keeps_the_advice_that_was_sent_on_it(town, tmp_path):
    town.project.recommend(method="random", budget=2)  # Tried, and never sent.
    untouched = Project(shutil.copy(town.project.path, tmp_path / "untouched.db"))
    town.project.import_graph(town.graph, town.columns, snapshot="initial", replace=True)
    for project in (town.project, untouched):
        project.import_graph(town.followed, town.columns, snapshot="feb")
    assert town.project.diff()["advice"] == untouched.diff()["advice"]
    assert remembered(town.project) == remembered(untouched)
    assert len(exposed(town.project, "feb") & town.plans.keys()) > len(town.plans) / 2


@pytest.mark.parametrize("next_is_there", [True, False])
def test_dropping_the_snapshot_that_showed_steps_leaves_them_taken(town, next_is_there):
    project = town.project
    project.import_graph(town.followed, town.columns, snapshot="feb")
    if not next_is_there:
        project.drop("feb")
    project.import_graph(town.graph, town.columns, snapshot="mar")  # Every step has lapsed.
    if next_is_there:
        project.drop("feb")
    found = project.diff()["advice"]
    assert found["followed"] + found["ran_out"] == len(town.plans) and found["ran_out"] < 0.1 * len(town.plans)


def test_what_a_replaced_snapshot_showed_does_not_count(town):
    town.project.import_graph(town.followed, town.columns, snapshot="feb")
    town.project.import_graph(town.graph, town.columns, snapshot="feb", replace=True)
    assert town.project.diff()["advice"] == {"followed": 0, "partly": 0, "ignored": len(town.plans), "ran_out": 0}


@settings(max_examples=8)
@given(st.integers(0, 99), st.permutations(range(3)), st.sampled_from([None, 1]))
def test_no_drop_changes_what_is_remembered(tmp_path_factory, seed, order, acceptance):
    random, project = np.random.default_rng(seed), Project(tmp_path_factory.mktemp("drops") / "a.db")
    graph = nx.relabel_nodes(nx.gnm_random_graph(40, 120, seed=seed), str)
    users, public = [*graph], random.random(40) < 0.5
    for month in range(4):
        columns = {"user": users, "city": [f"c{int(user) % 3}" for user in users], "public": public.tolist()}
        project.import_graph(graph, columns, snapshot=f"m{month}")
        if month < 2:
            run = project.recommend(method="random", budget=2 + 2 * month, everyone=True, acceptance=acceptance)
            plans = plans_of(project, run["run"])
        graph = flipped(graph, {user: plan for user, plan in plans.items() if random.random() < 0.5})
        graph.add_edges_from(random.choice(users, 2, replace=False) for _ in range(15))
        public = public ^ (random.random(40) < 0.05)
    steps, worn = remembered(project)
    assert {taken for *_, taken in steps} == {True, False} and worn
    for month in order:
        project.drop(f"m{month}")
        now = remembered(project)
        assert now[0] == steps and dump(project.path)
        # Wear is then added up month by month, so a friend who came and went again still counts.
        assert len(worn - now[1]) <= 1


def test_a_plan_stays_worn_when_its_snapshot_is_dropped(town):
    user = min(town.plans)
    strangers = sorted(set(town.followed) - {user, *town.followed[user], *town.graph[user]})
    town.followed.add_edges_from((user, other) for other in strangers[:30])
    town.project.import_graph(town.followed, town.columns, snapshot="feb")
    before = remembered(town.project)
    town.project.drop("initial")
    assert user in before[1] and remembered(town.project) == before


@pytest.mark.parametrize("replacing", [False, True])
def test_whatever_erases_users_destroys_the_pseudonym_secret(town, replacing):
    town.project.import_graph(town.graph, town.columns, snapshot="feb")
    query(town.project.path, "UPDATE imports SET secret = ?", b"a well kept secret")
    if replacing:
        town.project.import_graph(town.graph, town.columns, snapshot="feb", replace=True)
    else:
        town.project.drop("initial")
    assert b"a well kept secret" not in town.project.path.read_bytes()


def test_advising_an_earlier_snapshot_outdates_what_was_found_on_later_ones(town, town_files, tmp_path):
    project = Project(tmp_path / "late.db")
    project.import_graph(*town_files, snapshot="jan")
    project.import_graph(town.followed, town.columns, snapshot="feb")
    project.audit()
    unaware = exposed(project, "feb")
    project.recommend(method="minimal", snapshot="jan")
    assert project.status()["audit"]["city"]["outdated"] and not project.status(snapshot="jan")["outdated"]
    told = {user: project.letter(user)["text"] for user in sorted(town.plans.keys() - unaware)[:3]}
    project.diff()
    found = exposed(project, "feb") & told.keys()
    assert found and not any("nothing that you need to change" in told[user] for user in found)


def test_results_are_outdated_once_the_evidence_changes(cli, town, monkeypatch):
    monkeypatch.setitem(ATTACKERS.entries, "rw", ATTACKERS.entries["rw"]._replace(role=EVIDENCE))
    status = town.project.status()
    assert status["outdated"] and status["audit"]["city"]["outdated"]
    assert "outdated" in cli("export", town.project.path, "advice", "-", status=1).err
    assert town.project.recommend(method="minimal")["audits"] != status["audits"]
    assert not town.project.status()["outdated"] and town.project.table("residual", run=1)


def changed_flags(town, change):
    columns = dict(town.columns)
    if change == "all true":
        return columns | {"city_public": [True] * len(town.users)}
    del columns["city_public"]
    if change == "renamed":
        columns["town"] = columns.pop("city")
    elif change == "another flag":
        columns["public"] = [at % 4 > 0 for at in range(len(town.users))]
    return columns


@pytest.mark.parametrize("change", ["lost", "renamed", "all true", "another flag"])
@pytest.mark.parametrize("where", [{"snapshot": "feb"}, {"snapshot": "initial", "replace": True}])
def test_private_values_do_not_turn_public_by_mistake(town, change, where):
    columns, before = changed_flags(town, change), dump(town.project.path)
    name = "town" if change == "renamed" else "city"
    with pytest.raises(Refusal, match=f"--now-public '{name}'"):
        town.project.import_graph(town.graph, columns, **where)
    assert dump(town.project.path) == before
    town.project.import_graph(town.graph, columns, now_public=name, **where)
    town.project.import_graph(town.graph, columns, snapshot="mar")  # Once is enough.


def test_a_month_without_the_attribute_does_not_excuse_a_lost_flag(town):
    town.project.import_graph(town.graph, snapshot="feb")
    for options in ({}, {"public_share": 0.5}):
        with pytest.raises(Refusal, match="private in initial"):
            town.project.import_graph(town.graph, changed_flags(town, "lost"), snapshot="mar", **options)


def test_a_lost_flag_that_is_already_stored_passes_no_gate(cli, town, tmp_path):
    clubs = {"club": [f"c{at % 2}" for at in range(400)], "club_public": [at % 3 > 0 for at in range(400)]}
    town.project.import_graph(town.graph, changed_flags(town, "lost") | clubs, snapshot="feb", now_public="city")
    query(town.project.path, "UPDATE snapshot_rows SET summary = json_remove(summary, '$.flags')")  # As in format 2.
    assert "city: it had private users" in cli("diff", town.project.path, "--fail-if-worse", status=3).err
    assert "Every city is public" in cli("release", town.project.path, tmp_path / "package", status=1).err


@pytest.mark.parametrize("graph", [nx.barabasi_albert_graph(300, 3, seed=0), nx.gnp_random_graph(150, 0.4, seed=0)])
def test_ids_that_were_given_out_afresh_are_refused(cli, tmp_path, graph):
    project, count, random = Project(tmp_path / "a.db"), len(graph), np.random.default_rng(0)
    project.import_graph(graph)
    shuffled = dict(enumerate(random.permutation(count).tolist()))
    one_left = {user: user - (user > count // 2) for user in graph}
    for numbers in (shuffled, one_left):
        nx.write_edgelist(nx.relabel_nodes(graph, numbers), tmp_path / "feb.txt", data=False)
        assert "--same-ids" in cli("import", project.path, tmp_path / "feb.txt", "--snapshot", "feb", status=1).err
    churned = graph.copy()
    churned.remove_edges_from(random.permutation(graph.edges)[: graph.size() // 3].tolist())
    churned.add_edges_from(random.integers(count, size=(graph.size() // 3, 2)).tolist())
    project.import_graph(churned, snapshot="feb")
    cli("import", project.path, tmp_path / "feb.txt", "--snapshot", "mar", "--same-ids")


def state(exposed, private=None):
    return SimpleNamespace(exposed=exposed, private=np.ones(len(exposed), bool) if private is None else private)


@given(st.integers(0, 80), st.integers(0, 80), st.integers(0, 3000))
def test_on_the_same_users_a_rise_is_mcnemars(newly, cleared, always):
    users = np.arange(3812)
    before, after = users < always + cleared, (users >= cleared) & (users < always + cleared + newly)
    expected = newly > cleared and norm.sf((newly - cleared) / (newly + cleared) ** 0.5) < norm.sf(2.33)
    assert has_risen(state(before), state(after)) == expected


def test_other_users_who_are_as_exposed_seldom_make_a_rise():
    random, users = np.random.default_rng(0), np.arange(1500)
    old, new, draws = users < 1000, users >= 500, random.random((2000, 1500)) < 0.6
    alarms = sum(has_risen(state(each & old, old), state(each & new, new)) for each in draws)
    assert alarms < 20 + 4 * 20**0.5  # One in a hundred, and four standard deviations.
    assert has_risen(state(draws[0] & old, old), state((draws[0] | ~old) & new, new))


def test_a_new_snapshot_does_not_make_earlier_advice_unsaid(cli, town, tmp_path):
    town.project.import_graph(town.followed, town.columns, snapshot="feb")
    town.project.audit()
    for said in ("on the snapshot initial, as run 1", "on a snapshot that has since been dropped"):
        town.project.report(tmp_path / "a.html")
        page = (tmp_path / "a.html").read_text("utf-8")
        assert said in page and "No advice has been made" not in page
        assert said in cli("status", town.project.path).out
        assert said in cli("export", town.project.path, "edits", tmp_path / "edits.csv", status=1).err
        if "initial" in said:
            town.project.drop("initial")


def test_a_stored_summary_says_what_its_row_does(town):
    run = town.project.recommend(method="minimal", budget=3)
    assert json.loads(query(town.project.path, "SELECT summary FROM runs WHERE run = 2")[0][0]) == run
    town.project.forget("u007")
    stored = "SELECT json_extract(summary, '$.run'), json_extract(summary, '$.outdated') FROM runs"
    assert query(town.project.path, stored) == [(1, True), (2, True)]
