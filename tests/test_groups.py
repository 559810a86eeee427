"""Groups and likes: reading them, what they give away, and hiding them."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from scipy import sparse

from benchmarks.towns import write_platform
from shieldgraph import Project
from shieldgraph.evidence.groups import Groups
from shieldgraph.model import Graph, Labels, Memberships, PublicView
from tests.files import query, rows
from tests.oracles import ridge_scores

pytestmark = pytest.mark.usefixtures("quick_attacker")
FRIENDS = nx.path_graph(["ann", "bo", "cy", "di"])
JOINED = {"ann": ["chess", "go club"], "bo": ["chess"], "di": ["go club", "tea"]}
PAIRS = [(user, group) for user, groups in JOINED.items() for group in groups]
TEXTS = {
    "plain.csv": "user,group\n" + "".join(f"{user},{group}\n" for user, group in PAIRS * 2),
    "headless.tsv": "".join(f"{group}\t{user}\n" for user, group in PAIRS),
    "export.csv": "id,Page ID,Liked At,User ID\n"
    + "".join(f"{at},{b},2020-01-01,{a}\n" for at, (a, b) in enumerate(PAIRS)),
    "lists.csv": "user,likes\n" + "".join(f"{user},{'; '.join(groups)}\n" for user, groups in JOINED.items()) + "cy,\n",
    "wide.csv": "user,group1,group2\nann,chess,go club\nbo,chess,\ndi,tea,go club\n",
    "lists.json": json.dumps(JOINED),
    "records.jsonl": "".join(json.dumps({"user": user, "groups": groups}) + "\n" for user, groups in JOINED.items()),
    "two.graphml": "\n".join(nx.generate_graphml(nx.Graph(PAIRS))),
    "two.net": '*vertices 6 3\n1 ann\n2 bo\n3 di\n4 chess\n5 "go club"\n6 tea\n*edges\n1 4\n1 5\n2 4\n3 5\n3 6\n',
}


def memberships(project):
    return sorted(query(project.path, "SELECT * FROM memberships"))


@pytest.fixture(scope="module")
def _advised_groups(tmp_path_factory):
    folder = tmp_path_factory.mktemp("groups")
    follows, users, groups = write_platform(folder)
    project = Project(folder / "a.db")
    project.import_graph(follows, users, groups=groups, directed=False)
    return project, project.recommend(rounds=8)


@pytest.fixture
def advised_groups(_advised_groups, tmp_path):
    return Project(shutil.copy(_advised_groups[0].path, tmp_path)), _advised_groups[1]


def hiders(project):
    return {
        user for (user,) in query(project.path, "SELECT user FROM edits WHERE action = 'hide' AND attribute = 'groups'")
    }


@pytest.mark.parametrize("form", [*TEXTS, "parquet", "gzip", "sqlite", "columns", "networkx"])
def test_every_form_gives_the_same_memberships(tmp_path, form):
    given, columns = tmp_path / form, dict(zip(("user", "group"), map(list, zip(*PAIRS, strict=True)), strict=True))
    if form in TEXTS:
        given.write_text(TEXTS[form])
    elif form == "parquet":
        parquet.write_table(pa.table(columns), given)
    elif form == "gzip":
        given.write_bytes(gzip.compress(TEXTS["plain.csv"].encode()))
    elif form == "sqlite":
        with closing(sqlite3.connect(given)) as db, db:
            db.executescript("CREATE TABLE other (a, b); CREATE TABLE likes (user, page)")
            db.executemany("INSERT INTO likes VALUES (?, ?)", PAIRS)
    else:
        given = columns if form == "columns" else nx.Graph(PAIRS)
    summary = (project := Project(tmp_path / "a.db")).import_graph(FRIENDS, groups=given)
    assert (summary["memberships"], summary["groups"], summary["users"]) == (5, 3, 4) and memberships(project) == PAIRS


def test_a_matrix_has_a_row_for_each_user(tmp_path):
    (project := Project(tmp_path / "a.db")).import_graph(nx.path_graph(3), groups=sparse.eye_array(3, 2))
    assert memberships(project) == [("0", "0"), ("1", "1")]


def test_groups_of_other_people_are_refused(cli, tmp_path, town_files):
    (file := tmp_path / "g.csv").write_text(TEXTS["plain.csv"])
    assert "are no user's" in cli("import", tmp_path / "a.db", town_files[0], "--groups", file, status=1).err


@pytest.mark.parametrize("header", ["user_id,group_id\n", "source,target\n", ""])
def test_a_table_of_two_modes_is_no_edge_list(cli, tmp_path, header):
    _, users, groups = write_platform(tmp_path)
    groups.write_text(header + groups.read_text().partition("\n")[2])
    command = "import", tmp_path / "a.db", groups, "--users", users
    assert "--groups" in cli(*command, status=1).err
    cli(*command, "--source-column", 1, "--target-column", 2)


def test_the_regression_matches_a_dense_solve():
    random = np.random.default_rng(0)
    joined, public = (
        random.random((80, 30)) < np.linspace(0.05, 0.4, 30),
        Labels.from_codes(random.integers(-1, 3, 80), 3),
    )
    view = PublicView(
        Graph.from_keys(80, np.array([1])), {"city": public}, groups=Memberships.from_pairs(80, 30, *joined.nonzero())
    )
    rarities = (1 + np.log((1 + joined.any(axis=1).sum()) / (1 + joined.sum(axis=0)))) * (joined.sum(axis=0) > 1)
    expected = ridge_scores(joined * rarities, np.eye(4)[public.first][:, :3])
    assert Groups().prepare(view, "city")(np.arange(3), None) == pytest.approx(expected, abs=0.03)


def test_a_rare_value_that_nobody_shows_is_found_by_its_group(tmp_path):
    """Friends are not alike here, and the group is all there is to go on."""
    random, project = np.random.default_rng(0), Project(tmp_path / "a.db")
    ill = np.arange(1500) < 75
    users = {
        "user": [*range(1500)],
        "health": np.where(ill, "ill", "well"),
        "public": ~ill & (random.random(1500) < 0.7),
    }
    members = np.append(np.arange(1500).repeat(3), [*range(60), *range(100, 110)])
    groups = {"user": members.tolist(), "group": [*map(str, random.integers(40, size=4500)), *["clinic"] * 70]}
    project.import_graph(nx.gnm_random_graph(1500, 4000, seed=0), users, groups=groups)
    project.audit()
    found = query(project.path, "SELECT cause FROM exposure WHERE CAST(user AS INTEGER) < 60 AND exposed")
    assert found.count(("groups",)) >= 54


def test_the_plan_hides_the_groups_that_are_the_cause(advised_groups, cli, tmp_path):
    project, run = advised_groups
    caused = {user for (user,) in query(project.path, "SELECT user FROM exposure WHERE cause = 'groups'")}
    assert len(caused) > 100 and caused <= hiders(project) and run["hiding_groups"] == len(hiders(project))
    cli("export", project.path, "groups", tmp_path / "g.csv")
    left = [(each["user"], each["group"]) for each in rows(tmp_path / "g.csv")]
    assert left == [each for each in memberships(project) if each[0] not in hiders(project)]
    user = min(caused)
    assert "Hide your groups" in (letter := project.letter(user)["text"]) and "mostly your groups" in letter
    ((value,),) = query(project.path, "SELECT value FROM user_values WHERE user = ?", user)
    telling = project.explain(user)["attributes"]["interest"]["groups"][0]["group"]
    assert (user, telling) in memberships(project) and int(telling[4:]) % 4 == int(value[5:])
    project.report(tmp_path / "r.html")
    assert f"{run['hiding_groups']} must hide their groups" in (tmp_path / "r.html").read_text()


def test_hiding_groups_alone_is_judged_by_an_attacker_who_falls_back_on_friends(advised_groups, tmp_path):
    project, _ = advised_groups
    (file := tmp_path / "e.csv").write_text(
        "user,action,friend,attribute\n" + "".join(f"{each},hide,,groups\n" for each in hiders(project))
    )
    named = project.check(file)["residual"]["interest"]["named_share"]
    assert named["informed"] > named["harmonic"] - 0.06 and named["informed"] > 0.75


def test_simulate_hides_them_for_everyone(advised_groups, cli):
    today, hidden = cli("simulate", advised_groups[0].path, "--hide-groups", "everyone", "--json").json["scenarios"]
    assert 0.75 < hidden["attributes"]["interest"]["accuracy"] < today["attributes"]["interest"]["accuracy"] - 0.03


def test_snapshots_and_forget_cover_groups(advised_groups, _advised_groups):
    project, _ = advised_groups
    before, hidden, folder = memberships(project), hiders(project), _advised_groups[0].path.parent
    later = [each for each in before if each[0] not in hidden] + [(user := before[0][0], "a club of one")]
    groups = {"user": [each[0] for each in later], "group": [each[1] for each in later]}
    project.import_graph(folder / "follows.csv", folder / "users.csv", groups=groups, directed=False, snapshot="later")
    diff = project.diff()
    assert (diff["memberships_added"], diff["memberships_removed"]) == (1, len(before) - len(later) + 1)
    assert diff["advice"]["followed"] + diff["advice"]["partly"] >= len(hidden) - 1
    project.forget([user])
    assert b"a club of one" not in project.path.read_bytes()
    project.drop("later")
    assert memberships(project) == [each for each in before if each[0] != user]


def test_a_release_leaves_out_direction_and_groups_and_says_so(cli, tmp_path):
    folder, database = Path(__file__).parents[1] / "examples" / "platform", tmp_path / "a.db"
    files = folder / "follows.csv", "--users", folder / "users.csv", "--groups", folder / "groups.csv"
    assert "A follow graph" in cli("import", database, *files).out
    said = cli("release", database, tmp_path / "package", "--take-out").out
    for text in (said, (tmp_path / "package" / "datasheet.html").read_text()):
        assert "The direction of follows" in text and "none of them is here" in text
    assert all(each["source"] < each["target"] for each in rows(tmp_path / "package" / "edges.csv"))
    assert not any("club" in file.read_text() for file in (tmp_path / "package").iterdir())


def test_blogcatalog_is_named_by_its_groups(shared, tmp_path):
    project, data = Project(tmp_path / "a.db"), shared / "data" / "blogcatalog"
    project.import_graph(data / "edges.csv", data / "users.csv", groups=data / "memberships.csv", public_share=0.5)
    assert project.audit()["attributes"]["interest"]["accuracy"]["share"] > 0.96
