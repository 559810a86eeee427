import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shieldgraph import Project, Refusal
from tests.files import dump, query
from tests.test_store import KILLED_AT

pytestmark = pytest.mark.usefixtures("quick_attacker")


def month(seed):
    """Friendships and values, of users and attributes that come and go."""
    random = np.random.default_rng(seed)
    users = ["stays", *(f"user{each}." for each in random.choice(12, 8, replace=False))]
    graph = nx.relabel_nodes(nx.gnm_random_graph(9, int(random.integers(1, 12)), seed=seed), dict(enumerate(users)))
    columns = {"user": users, "public": (random.random(9) < 0.5).tolist()}
    for name in ["city", "club"][random.integers(2) :]:
        columns[name] = [f"{name}{value}." for value in random.integers(6, size=9)]
    return graph, columns


def expected(graph, columns):
    names = columns.keys() - {"user", "public"}
    held = {(user, name, columns[name][at], columns["public"][at]) for name in names for at, user in enumerate(graph)}
    return set(graph), set(map(frozenset, graph.edges)), held


def loaded(project, name):
    with project.transaction("read", name) as session:
        ids, graph = session.stored.ids.to_pylist(), session.stored.graph
        held = {
            (ids[user], each.name, each.values[value], labels is each.public)
            for each in session.stored.attributes()
            for labels in (each.public, each.private)
            for user, value in zip(labels.users, labels.values, strict=True)
        }
        return set(ids), {frozenset((ids[a], ids[b])) for a, b in zip(*graph.pairs(), strict=True)}, held


@settings(max_examples=20)
@given(st.lists(st.integers(0, 99) | st.tuples(st.sampled_from(["drop", "forget"]), st.integers(0, 11)), max_size=9))
def test_every_snapshot_stays_as_it_was_imported(tmp_path_factory, actions):
    project, kept = Project(tmp_path_factory.mktemp("months") / "a.db"), {}
    for at, action in enumerate([0, 1, *actions]):
        if isinstance(action, int):
            project.import_graph(*month(action), snapshot=f"m{at}", attributes=[*month(action)[1]][2:])
            kept[f"m{at}"] = expected(*month(action))
        elif action[0] == "drop" and len(kept) > 1:
            del kept[project.drop([*kept][action[1] % len(kept)])["dropped"]]
        elif any((user := f"user{action[1]}.") in users for users, *_ in kept.values()):
            project.forget(user)
            kept = {
                name: (
                    users - {user},
                    {each for each in pairs if user not in each},
                    {each for each in held if each[0] != user},
                )
                for name, (users, pairs, held) in kept.items()
            }
    assert {name: loaded(project, name) for name in project.status()["snapshots"]} == kept
    assert {name: project.status(snapshot=name)["friendships"] for name in kept} == {
        a: len(b[1]) for a, b in kept.items()
    }
    users, pairs, held = [*kept.values()][-1]
    assert {user for (user,) in query(project.path, "SELECT id FROM users")} == users
    assert set(map(frozenset, query(project.path, "SELECT * FROM friendships"))) == pairs
    assert set(query(project.path, "SELECT * FROM user_values")) == held and dump(project.path)
    words = {word for _, _, held in kept.values() for row in held for word in row}
    every = [f"{kind}{number}." for kind in ("user", "city", "club") for number in range(12)]
    assert {word for word in every if word.encode() in project.path.read_bytes()} == words.intersection(every)


def test_only_the_named_snapshot_is_replaced_and_mistakes_lose_nothing(tmp_path):
    project = Project(tmp_path / "a.db")
    project.import_graph(*month(0))
    project.import_graph(*month(1), snapshot="feb")
    before = dump(project.path)
    mistakes = {"adds another": {}, "--replace over": {"snapshot": "feb"}, "another name": {"snapshot": "initial"}}
    for cause, options in (mistakes | {"no snapshot fbe": {"snapshot": "fbe", "replace": True}}).items():
        with pytest.raises(Refusal, match=cause):
            project.import_graph(*month(2), **options)
    with pytest.raises(Refusal, match="same ids"):
        project.import_graph(nx.path_graph(3), snapshot="mar")
    with pytest.raises(Refusal, match="choose from initial, feb"):
        project.audit(snapshot="mar")
    assert dump(project.path) == before
    project.import_graph(*month(2), snapshot="feb", replace=True)
    assert [loaded(project, name) for name in ("initial", "feb")] == [expected(*month(0)), expected(*month(2))]


def test_a_random_split_stays_as_it_was_drawn(tmp_path):
    project, graph = Project(tmp_path / "a.db"), nx.karate_club_graph()
    project.import_graph(graph, public_share=0.5)
    first = set(query(project.path, "SELECT * FROM user_values"))
    graph.remove_node(3)
    project.import_graph(graph, public_share=0.5, snapshot="next")
    assert set(query(project.path, "SELECT * FROM user_values")) < first


def test_twelve_snapshots_take_little_more_than_one(tmp_path):
    project, random, sizes = Project(tmp_path / "a.db"), np.random.default_rng(0), []
    graph = nx.gnm_random_graph(5000, 25_000, seed=0)
    for at in range(12):
        project.import_graph(graph, snapshot=str(at))
        sizes.append(project.path.stat().st_size)
        graph.remove_edges_from(random.permutation(graph.edges)[:500].tolist())
        graph.add_edges_from(random.integers(5000, size=(500, 2)).tolist())
    assert sizes[-1] <= 2 * sizes[0]


@pytest.mark.parametrize("moment", [3, 10**6])
def test_a_kill_during_a_snapshot_leaves_the_earlier_ones(advised, town_files, tmp_path, moment):
    (tmp_path / "edges.csv").write_text("\n".join(town_files[0].read_text().splitlines()[::2]) + "\nu001,newcomer\n")
    before, command = dump(advised), ["import", advised, tmp_path / "edges.csv", "--snapshot", "feb"]
    assert subprocess.run([sys.executable, "-c", KILLED_AT, str(moment), *command]).returncode == -signal.SIGKILL
    assert Project(advised).status()["snapshots"] == ["initial"] and dump(advised) == before


@pytest.mark.parametrize("moment", [3, 10**6])
def test_a_kill_during_the_migration_leaves_format_1(tmp_path, moment):
    with closing(sqlite3.connect(old := tmp_path / "old.db")) as db:
        db.executescript((Path(__file__).parent / "fixtures" / "format-1.sql").read_text())
    before, whole = dump(old), Project(shutil.copy(old, tmp_path / "whole.db"))
    assert subprocess.run([sys.executable, "-c", KILLED_AT, str(moment), "status", old]).returncode == -signal.SIGKILL
    assert dump(old) == before and query(old, "PRAGMA user_version") == [(1,)]
    assert Project(old).status() == whole.status() and whole.status()["snapshots"] == ["initial"]
    assert dump(old) == dump(whole.path)
