import hashlib
import json
import re
import runpy
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.package_attack import Package, above_base, by_oracle
from shieldgraph import Project
from shieldgraph.model import Graph, Labels
from shieldgraph.report import usefulness
from tests.files import dump, query, rows

pytestmark = pytest.mark.usefixtures("quick_attacker")
FILES = ["datasheet.html", "edges.csv", "manifest.json", "users.csv"]


@pytest.fixture(scope="module")
def released(town_files, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    project = Project(folder / "a.db")
    project.import_graph(*town_files)
    return project, folder, project.release(folder / "package", key=folder / "key.csv")


def worst_excess(package, attribute, blanks=True):
    """For an attacker who knows the values of each set of identical users."""
    return max(above_base(package, attribute, by_oracle, blanks, fewest=1).values())


def key_in(file):
    return {row["user"]: row["pseudonym"] for row in rows(file)}


def test_the_package_is_what_it_says(released):
    project, folder, result = released
    package, key = folder / "package", key_in(folder / "key.csv")
    assert sorted(file.name for file in package.iterdir()) == FILES
    manifest = json.loads((package / "manifest.json").read_text())
    assert manifest["sha256"] == {
        name: hashlib.sha256((package / name).read_bytes()).hexdigest() for name in FILES if name != "manifest.json"
    }
    users, edges = rows(package / "users.csv"), [tuple(row.values()) for row in rows(package / "edges.csv")]
    assert [row["user"] for row in users] == sorted(key.values()) and edges == sorted(edges)
    held = query(project.path, "SELECT user, value, public FROM user_values")
    assert {(row["user"], row["city"]) for row in users if row["city"]} == {
        (key[a], b) for a, b, shown in held if shown
    }

    real = nx.relabel_nodes(nx.Graph(query(project.path, "SELECT * FROM friendships")), key)
    graph, private = nx.Graph(edges), {key[user]: value for user, value, shown in held if not shown}
    assert result["changes"]["made_up"] == sum(not real.has_edge(*pair) for pair in edges) > 0
    assert result["changes"]["private_friendships_kept"] == sum(graph.has_edge(*pair) for pair in real.edges(private))
    assert worst_excess(Package.read(project.path, package, folder / "key.csv"), "city") < 0.2
    city = result["attributes"]["city"]
    assert city["named"]["users"] == len(private) and city["named"]["share"] <= city["baseline"] + 0.1

    again = Project(folder / "again.db").import_graph(package / "edges.csv", package / "users.csv")
    assert (again["users"], again["friendships"], again["warnings"]) == (len(key), len(edges), [])


def test_pseudonyms_last_until_someone_is_forgotten(cli, released, tmp_path):
    project, folder, _ = released
    database = shutil.copy(project.path, tmp_path)
    cli("release", database, tmp_path / "package", "--run", 1, "--key", tmp_path / "key.csv")
    assert key_in(tmp_path / "key.csv") == key_in(folder / "key.csv")
    assert "no advice yet" in cli("export", database, "advice", tmp_path / "letters.csv", status=1).err
    assert "--replace" in cli("release", database, tmp_path / "package", status=1).err
    ((secret,),) = query(database, "SELECT secret FROM imports")
    cli("forget", database, "u001")
    assert secret not in Path(database).read_bytes()
    assert "outdated" in cli("release", database, tmp_path / "package", "--run", 1, "--replace", status=1).err


def test_a_graph_that_leaks_is_not_written(cli, advised, tmp_path):
    before, files = dump(advised), set(tmp_path.iterdir())
    refused = cli("release", advised, tmp_path / "package", "--run", 1, "--key", tmp_path / "key.csv", status=1)
    assert "Nothing was written" in refused.err and "blind guess" in refused.err
    assert "must not go into" in cli("release", advised, tmp_path / "a", "--key", tmp_path / "a/k.csv", status=1).err
    assert "would be published" in cli("release", advised, tmp_path, status=1).err
    assert (dump(advised), set(tmp_path.iterdir())) == (before, files)


def test_remove_only_invents_nothing_and_a_telling_profile_is_withheld(tmp_path):
    graph = nx.planted_partition_graph(4, 60, 0.1, 0.005, seed=0)
    columns = {"user": list(graph), "city": [f"c{user // 60}" for user in graph]}
    columns |= {"region": [f"r{user // 120}" for user in graph], "region_public": [user % 3 > 0 for user in graph]}
    project = Project(tmp_path / "a.db")
    project.import_graph(graph, columns)
    project.release(tmp_path / "package", remove_only=True, publish="city", key=tmp_path / "key.csv")
    real = {pseudonym: int(user) for user, pseudonym in key_in(tmp_path / "key.csv").items()}
    assert all(graph.has_edge(*map(real.get, row.values())) for row in rows(tmp_path / "package/edges.csv"))
    assert {bool(row["city"]) == (real[row["user"]] % 3 > 0) for row in rows(tmp_path / "package/users.csv")} == {True}


@settings(max_examples=4)
@given(st.integers(0, 1000), st.sampled_from(["person-{}", "=née {}@x", "{:09d}x"]))
def test_no_id_or_private_value_is_in_it_and_two_databases_share_no_pseudonym(tmp_path_factory, seed, form):
    folder, random = tmp_path_factory.mktemp("small"), np.random.default_rng(seed)
    graph = nx.relabel_nodes(nx.gnm_random_graph(60, 240, seed=seed), form.format)
    holders = [*graph, *random.choice(list(graph), 5).tolist()]
    shown = dict(zip(graph, random.random(60) < 0.9, strict=True))
    users = {
        "user": holders,
        "club": [f"{'open' if shown[user] else 'hush-hush'},{random.integers(3)}" for user in holders],
        "boss": [form.format(random.choice([0, 1, 2, 99])).upper() for _ in holders],
        "club_public": [bool(shown[user]) for user in holders],
    }
    for name in "ab":
        project = Project(folder / f"{name}.db")
        project.import_graph(graph, users)
        project.release(folder / name, publish="boss", key=folder / f"{name}.csv")
        text = "".join((folder / name / file).read_text("utf-8") for file in FILES)
        assert not re.search("|".join(["hush-hush", *map(re.escape, [*graph, form.format(99)])]), text, re.IGNORECASE)
        real = {pseudonym: user.lstrip("'") for user, pseudonym in key_in(folder / f"{name}.csv").items()}
        clubs = {(real[row["user"]], row["club"]) for row in rows(folder / name / "users.csv") if row.get("club")}
        assert clubs and clubs <= {pair for pair in zip(holders, users["club"], strict=True) if shown[pair[0]]}
    assert not {*key_in(folder / "a.csv").values()} & {*key_in(folder / "b.csv").values()}


def test_the_datasheets_measures_agree_with_networkx():
    club = nx.Graph(nx.karate_club_graph().edges)
    graph, groups = Graph.from_pairs(34, *np.array(club.edges).T), np.arange(34) // 12
    parts = [set(np.flatnonzero(groups == group).tolist()) for group in range(3)]
    assert usefulness.modularity(graph, groups) == pytest.approx(nx.community.modularity(club, parts))
    assert usefulness.page_rank(graph) == pytest.approx([nx.pagerank(club)[user] for user in range(34)], abs=1e-4)
    nx.set_node_attributes(club, dict(enumerate(groups)), "group")
    expected = nx.attribute_assortativity_coefficient(club.subgraph(range(5, 34)), "group")
    other = np.arange(34) // 5
    assert usefulness.agreement(groups, other) == pytest.approx(normalized_mutual_info_score(groups, other))
    shown = Labels.from_codes(groups, 3).for_users(np.arange(34) >= 5)
    assert usefulness.assortativity(graph, shown) == pytest.approx(expected)


@pytest.mark.parametrize(("script", "said"), [("publish.py", "made up"), ("compare_changes.py", "should unlist")])
def test_the_examples_run(script, said, capsys):
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / script))
    assert said in capsys.readouterr().out
