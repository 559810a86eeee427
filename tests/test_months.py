"""Advice in January, and a February in which half of it has been followed."""

import shutil
from collections import Counter
from types import SimpleNamespace

import networkx as nx
import pytest

from benchmarks.towns import write_files
from shieldgraph import Project
from shieldgraph.defences import METHODS
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.limits import Limits
from shieldgraph.model import Steps
from shieldgraph.model.synthetic import town
from tests.files import query, rows
from tests.strategies import random_case, request_for

pytestmark = pytest.mark.usefixtures("quick_attacker")


def plans_of(project, run):
    plans = {}
    for user, friend in query(project.path, "SELECT user, friend FROM edits WHERE run = ?", run):
        plans.setdefault(user, set()).add(friend)
    return plans


def flipped(graph, plans):
    pairs = set(map(frozenset, graph.edges)) ^ {frozenset((user, other)) for user in plans for other in plans[user]}
    return nx.Graph(map(tuple, pairs))


def exposed(project, snapshot):
    found = "SELECT user FROM exposure_by_snapshot WHERE snapshot = ? AND exposed AND visibility = 'private'"
    return {user for (user,) in query(project.path, found, snapshot)}


@pytest.fixture(scope="module")
def _months(tmp_path_factory):
    folder = tmp_path_factory.mktemp("months")
    project, (edges, users) = Project(folder / "a.db"), write_files(town(1100, 3000, 6), folder)
    project.import_graph(edges, users, snapshot="jan")
    project.recommend(acceptance=1)
    project.export("edits", folder / "edits.csv")
    plans, january = plans_of(project, 1), nx.Graph(query(project.path, "SELECT * FROM friendships"))
    followed = {user: plans[user] for user in sorted(plans) if int(user[1:]) % 8}
    project.import_graph(february := flipped(january, followed), users, snapshot="feb")
    return SimpleNamespace(**locals(), diff=project.diff())


@pytest.fixture
def months(_months, tmp_path):
    return SimpleNamespace(**vars(_months) | {"project": Project(shutil.copy(_months.project.path, tmp_path))})


def test_diff_finds_the_followers_and_what_changed(cli, months, tmp_path):
    project, diff, city = months.project, months.diff, months.diff["attributes"]["city"]
    assert 0 <= diff["advice"]["followed"] - len(months.followed) <= 2 >= diff["advice"]["partly"]
    assert sum(diff["advice"].values()) == len(months.plans)
    cli("export", project.path, "changes", tmp_path / "changes.csv")
    before, after, changes = exposed(project, "jan"), exposed(project, "feb"), rows(tmp_path / "changes.csv")
    for change, users in {"newly_exposed": after - before, "no_longer_exposed": before - after}.items():
        assert {row["user"] for row in changes if row["change"] == change} == users and city[change] == len(users)
    assert city["reasons"]["no_longer_exposed"]["followed_advice"] == len((before - after) & months.followed.keys())
    followed, ignored = (city["named_by_advice"][key] for key in ("followed", "ignored"))
    assert followed["now"]["share"] < 0.6 < ignored["now"]["share"] and followed["with_earlier_snapshot"]["share"] > 0.9
    assert "followed their advice" in cli("diff", project.path, "jan", "feb", "--fail-if-worse").out
    assert "no snapshot before" in cli("diff", project.path, "feb", "jan", status=1).err
    cli("report", project.path, tmp_path / "report.html")
    assert "How exposure has changed" in (tmp_path / "report.html").read_text("utf-8")


def test_a_rise_fails_and_names_its_reason(cli, months):
    months.project.import_graph(months.january, months.users, snapshot="mar")
    found = cli("diff", months.project.path, "--fail-if-worse", "--json", status=3).json["attributes"]["city"]
    reasons = found["reasons"]["newly_exposed"]
    assert reasons.get("lost_friendships", 0) + reasons.get("new_friendships", 0) > 0.9 * found["newly_exposed"] > 50


@pytest.mark.parametrize("dropped", [False, True])
def test_advice_carries_on_even_once_its_snapshot_is_dropped(months, dropped, monkeypatch):
    monkeypatch.setattr("shieldgraph.risk.residual.refining._MOST_ROUNDS", 0)  # Withdraw nobody's steps.
    project = months.project
    if dropped:
        project.drop("jan")
        project.import_graph(months.february, months.users, snapshot="feb", replace=True)
    run = project.recommend(users=months.plans, acceptance=1)
    plans = plans_of(project, run["run"])
    assert not plans.keys() & months.followed.keys() and run["already_taken"] > 0
    for user in months.plans.keys() - months.followed.keys():
        waiting = {
            each
            for each in months.plans[user]
            if months.january.has_edge(user, each) == months.february.has_edge(user, each)
        }
        assert plans.get(user, set()) == waiting
    assert run["protected"] > 0.5 * run["advised"]


def test_followers_of_minimal_are_still_found(advised, town_files):
    project = Project(advised)
    graph = flipped(nx.Graph(query(advised, "SELECT * FROM friendships")), plans := plans_of(project, 1))
    project.import_graph(graph, town_files[1], snapshot="feb")
    assert project.audit()["attributes"]["city"]["attackers"]["vote"]["share"] < 0.4
    assert len(exposed(project, "feb") & plans.keys()) > 0.7 * len(plans)
    later = plans_of(project, project.recommend(budget=6)["run"])
    old, new = ({frozenset((user, other)) for user in each for other in each[user]} for each in (plans, later))
    spent = Counter(user for pair in old | new for user in pair)
    assert new and not old & new and max(spent[user] for pair in new for user in pair) <= 6
    assert project.status(run=1)["snapshot"] == "initial" and len(project.table("exposure", snapshot="initial")) == 400


def test_check_counts_steps_that_the_graph_shows(months):
    graph, users = months.february.copy(), [row for row in rows(months.users) if row["user"] != min(months.plans)]
    graph.remove_node(min(months.plans))
    months.project.import_graph(graph, {key: [row[key] for row in users] for key in users[0]}, snapshot="mar")
    run = months.project.check(months.folder / "edits.csv")
    assert run["already_taken"] > 3 * run["edits"] > 0 and not run["breaches"]
    assert run["advised"] >= len(months.plans) - 2 and run["protected"] > 0.5 * run["advised"]


@pytest.mark.parametrize("method", ["minimal", "blend", "pgd", "random", "influence"])
def test_every_method_counts_taken_steps_and_undoes_none(method):
    graph, attributes = random_case(0, users=120, degree=5)
    first = METHODS.create("random").advise(request_for(graph, attributes, None, Limits(2))).plans
    limits, graph = Limits(5, taken=Steps.editing(graph, first)), graph.edited(first.edits)
    plans = METHODS.create(method).advise(request_for(graph, attributes, None, limits)).plans
    old, new = (set(zip(*each.edits.pairs(), strict=True)) for each in (first, plans))
    assert new and not old & new and max(Counter(user for pair in old | new for user in pair).values()) <= 5
    assert not Ledger.open(graph, limits).breaches(plans)


def test_a_follower_whose_plan_has_lapsed_is_not_called_safe(months):
    project, january = months.project, months.january
    undone, bare = (sorted(months.followed)[start::6] for start in (0, 1))
    graph = flipped(january, {user: plan for user, plan in months.followed.items() if user not in undone})
    hiding = {friend for user in bare for friend in months.followed[user] if not january.has_edge(user, friend)}
    users = [
        row | {"city": ""} if row["user"] in hiding and row["city_public"] == "true" else row
        for row in rows(months.users)
    ]
    columns = {key: [row[key] for row in users] for key in users[0]}
    (fresh := Project(project.path.with_name("fresh.db"))).import_graph(graph, columns)
    project.import_graph(graph, columns, snapshot="mar")
    for each in (fresh, project):
        each.audit()
    plainly = {user for (user,) in query(fresh.path, "SELECT user FROM exposure WHERE risk > 0.6")}
    assert len(plainly.intersection(undone)) > 0  # Mean 31, sd 7.
    assert plainly.intersection(undone) <= exposed(project, "mar")
    showed = hiding & {row["user"] for row in rows(months.users) if row["city_public"] == "true"}
    uncovered = {user for user in bare if (months.followed[user] - {*january[user]}) & showed}
    assert len(uncovered) > 10 and plainly & uncovered <= exposed(project, "mar")
    with project.transaction("read") as session:  # Even where those friends were a small part of the plan.
        assert session.earlier.worn[session.stored.rows_of(sorted(uncovered))].all()


def test_to_leave_and_come_back_is_not_to_follow_advice(advised, town_files):
    project, graph = Project(advised), nx.Graph(query(advised, "SELECT * FROM friendships"))
    project.import_graph(graph.subgraph(sorted(graph)[::2]), snapshot="feb")
    project.import_graph(*town_files, snapshot="mar")
    found = project.diff("initial", "mar")
    assert found["advice"] == {"followed": 0, "partly": 0, "ignored": len(plans_of(project, 1)), "ran_out": 0}
    assert found["attributes"]["city"]["newly_exposed"] == 0
