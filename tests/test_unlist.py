import shutil

import networkx as nx
import pytest

from benchmarks.towns import write_files
from shieldgraph import Project
from shieldgraph.model.synthetic import town
from tests.files import query, rows

pytestmark = pytest.mark.usefixtures("quick_attacker")


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Too many friends for two edits to matter."""
    folder = tmp_path_factory.mktemp("crowded")
    project = Project(folder / "a.db")
    project.import_graph(*write_files(town(500, 4000, 4), folder))
    return project, project.recommend(budget=2).record, project.recommend(budget=2, fallback="unlist").record


def unlisted(project, run):
    found = query(project.path, "SELECT user, friend, cost FROM edits WHERE run = ? AND action = 'unlist'", run.run)
    assert {tuple(rest) for _, *rest in found} <= {(None, 0)}
    return {user for user, *_ in found}


def test_it_goes_to_those_whom_edits_do_not_help_and_stops_the_attacker(crowded):
    project, plain, run = crowded
    stuck = "SELECT user FROM residual WHERE run = ? AND status IN ('out_of_reach', 'still_named', 'fools_panel')"
    needy = {user for (user,) in query(project.path, stuck, plain.run)}
    assert not unlisted(project, plain) and len(needy) <= plain.unlisting_would_help <= 1.1 * len(needy)
    assert needy <= unlisted(project, run) and run.unlisted == len(unlisted(project, run)) < run.advised
    left = run.residual["city"]
    assert left.attackers[0].after.share <= left.baseline + 0.1 < plain.residual["city"].attackers[0].after.share
    assert left.attackers[0].before.share > 0.8 and not run.breaches


def test_the_exports_the_letter_and_check_know_the_step(cli, crowded, tmp_path):
    project, _, run = crowded
    users, graph = unlisted(project, run), nx.Graph(query(project.path, "SELECT * FROM friendships"))
    for what in ("graph", "edits"):
        project.export(what, tmp_path / f"{what}.csv", run=run.run)
    flips = {frozenset((row["user"], row["friend"])) for row in rows(tmp_path / "edits.csv") if row["friend"]}
    expected = {pair for pair in flips ^ set(map(frozenset, graph.edges)) if not pair & users}
    assert {frozenset(row.values()) for row in rows(tmp_path / "graph.csv")} == expected
    explained = project.explain(min(users), run=run.run)
    assert [step["action"] for step in explained["plan"]] == ["unlist"] and "shown neither" in explained["letter"]
    project.report(tmp_path / "report.html", run=run.run)
    assert f"{run.unlisted} must <em>unlist" in (tmp_path / "report.html").read_text("utf-8")
    assert "Friendships that are new" not in (tmp_path / "report.html").read_text("utf-8")
    checked = project.check(tmp_path / "edits.csv", budget=2).record
    assert unlisted(project, checked) == users and checked.protected > 0.8 * checked.advised
    assert "must be unlist" in cli("recommend", project.path, "--fallback", "hide", status=1).err


def test_to_be_unlisted_can_itself_give_a_value_away(tmp_path):
    """Only the stars have many friends, and only they unlist."""
    graph, stars = nx.gnm_random_graph(900, 1500, seed=0), range(0, 900, 5)
    graph.add_edges_from((star, (star * 7 + 11 * step) % 900) for star in stars for step in range(1, 30))
    role = ["star" if user in stars else "fan" for user in graph]
    project = Project(tmp_path / "a.db")
    project.import_graph(graph, {"user": list(graph), "role": role, "public": [user % 2 == 0 for user in graph]})
    (tmp_path / "edits.csv").write_text(
        "user,action,friend\n" + "".join(f"{user},unlist,\n" for user in stars if user % 2)
    )
    project.check(tmp_path / "edits.csv", users=range(1, 900, 2))
    hidden = "SELECT avg(status = 'hidden') FROM residual JOIN user_values USING (user) WHERE value = 'star'"
    assert query(project.path, hidden)[0][0] < 0.05


def test_whoever_takes_every_step_that_can_show_has_followed(crowded, tmp_path):
    project, _, run = crowded
    project = Project(shutil.copy(project.path, tmp_path))
    for what in ("graph", "edits"):
        project.export(what, tmp_path / f"{what}.csv", run=run.run)
    project.import_graph(tmp_path / "graph.csv", crowded[0].path.with_name("users.csv"), snapshot="feb")
    advice, checked = project.diff()["advice"], project.check(tmp_path / "edits.csv").record
    assert advice["followed"] >= run.unlisted and advice["partly"] + advice["ignored"] <= 0.02 * run.advised
    assert checked.edits == checked.unlisted == 0 < checked.already_taken


def test_the_report_leads_to_the_remedy_that_protects_most(crowded, tmp_path):
    project, plain, run = crowded
    more = run.remedies.steps - plain.remedies.steps
    assert plain.remedies.unlisting == pytest.approx(more, rel=0.2) and more > 2 * (plain.remedies.larger_budget or 0)
    project.report(tmp_path / "report.html", run=plain.run)
    next_step = (
        (tmp_path / "report.html").read_text("utf-8").split("What should you do next?")[1].split("</section>")[0]
    )
    assert "--fallback unlist" in next_step and "--budget 2" in next_step
