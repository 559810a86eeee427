import os
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import networkx as nx
import pytest

from shieldgraph import Project, Refusal
from shieldgraph.store import database
from tests.files import Dense, dump, query

DB = Path(__file__).parents[1] / "db"

# Runs a command, and kills itself as SQLite starts its nth statement. A tiny cache makes it spill to the file first.
KILLED_AT = """
import os, signal, sqlite3, sys
from shieldgraph.cli import main
left, connect = int(sys.argv.pop(1)), sqlite3.connect
def counting(*arguments, **options):
    connection = connect(*arguments, **options)
    def count(statement):
        global left
        left -= statement.startswith(("INSERT", "DELETE", "COMMIT"))
        if left == 0 or statement == "COMMIT":
            os.kill(os.getpid(), signal.SIGKILL)
    connection.set_trace_callback(count)
    return connection
sqlite3.connect = counting
from shieldgraph.store import database
database.CACHE_KIB = 8
main()
"""


def test_schema_sql_is_where_the_migrations_lead(advised):
    with closing(sqlite3.connect(":memory:")) as documented:
        documented.executescript((DB / "schema.sql").read_text())
        listing = "SELECT name, sql FROM sqlite_schema WHERE tbl_name != '_sqlite_migrations' ORDER BY name"
        assert query(advised, listing) == documented.execute(listing).fetchall()
    assert (
        query(
            advised,
            "SELECT name FROM pragma_table_list WHERE type = 'table' AND NOT strict AND name NOT LIKE 'sqlite%'",
        )
        == []
    )


@pytest.mark.parametrize("file", sorted((DB / "queries").glob("*.sql")), ids=lambda file: file.stem)
def test_ready_queries_answer(advised, file):
    assert query(advised, file.read_text().replace(":user", "(SELECT min(user) FROM edits)"))


def test_sql_sees_the_graph_by_its_own_ids(tmp_path):
    graph = nx.relabel_nodes(nx.karate_club_graph(), lambda node: f"0{node}")
    Project(tmp_path / "club.db").import_graph(graph)
    assert query(tmp_path / "club.db", "SELECT * FROM friendships ORDER BY 1, 2") == sorted(
        tuple(sorted(pair)) for pair in graph.edges
    )
    assert dict(query(tmp_path / "club.db", "SELECT user, value FROM user_values")) == dict(graph.nodes("club"))


def test_replace_is_needed_and_drops_results_and_their_bytes(advised):
    project, club = Project(advised), nx.karate_club_graph()
    with pytest.raises(Refusal, match="--replace"):
        project.import_graph(club)
    project.import_graph(club, replace=True)
    status = project.status()
    assert (status["users"], status["audit"], status["runs"]) == (34, {}, [])
    assert b"Alderwick" not in advised.read_bytes()


def test_a_bad_file_leaves_the_database_as_it_was_or_not_there(cli, advised, tmp_path):
    (tmp_path / "bad.csv").write_text("source,target\na,b\nb,\n")
    before = advised.read_bytes()
    for target in (advised, tmp_path / "new.db"):
        assert "bad.csv, line 3" in cli("import", target, tmp_path / "bad.csv", "--replace", status=1).err
    assert advised.read_bytes() == before
    assert not (tmp_path / "new.db").exists()


@pytest.mark.parametrize(("command", "moment"), [("import", 16), ("import", 10**6), ("audit", 10**6), ("recommend", 4)])
def test_a_kill_leaves_the_old_state(advised, town_files, command, moment):
    before, extra = dump(advised), {"import": [town_files[0], "--replace"], "audit": ["--min-risk", "0.9"]}
    extra["recommend"] = ["--method", "minimal"]
    job = subprocess.run([sys.executable, "-c", KILLED_AT, str(moment), command, advised, *extra.get(command, [])])
    assert job.returncode == -signal.SIGKILL
    assert Project(advised).status()["run"] == 1
    assert dump(advised) == before


def test_a_full_disk_is_one_sentence_and_leaves_the_old_state(advised):
    before, size = dump(advised), 40_000
    job = subprocess.run(
        [sys.executable, "-m", "shieldgraph", "recommend", advised, "--method", "minimal"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        capture_output=True,
        text=True,
    )
    assert (job.returncode, job.stderr.count("\n") - job.stderr.count("Note: Compiling")) == (1, 1), job.stderr
    assert "disk is full" in job.stderr
    assert dump(advised) == before


def test_files_that_cannot_be_used_each_get_their_sentence(advised, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_PATIENCE", 0.01)
    (tmp_path / "text").write_text("source,target\n" * 50)
    query(tmp_path / "foreign", "CREATE TABLE users (id)")
    query(shutil.copy(advised, tmp_path / "newer"), "PRAGMA user_version = 999")
    (tmp_path / "cut").write_bytes(advised.read_bytes()[:9000])
    causes = {"text": "not a shieldgraph", "foreign": "not a shieldgraph", "newer": "newer release", "cut": "damaged"}
    for name, cause in causes.items():
        before = (tmp_path / name).read_bytes()
        with pytest.raises(Refusal, match=cause):
            Project(tmp_path / name).import_graph(nx.karate_club_graph(), replace=True)
        assert (tmp_path / name).read_bytes() == before
    with pytest.raises(Refusal, match="does not exist"):
        Project(tmp_path / "missing").status()
    with closing(sqlite3.connect(advised)) as other, pytest.raises(Refusal, match="locked"):
        other.execute("BEGIN IMMEDIATE")
        Project(advised).audit()


def test_no_export_overwrites_the_database_or_an_input(advised, town_files, tmp_path):
    os.symlink(town_files[1], tmp_path / "link.csv")
    for target in (advised, *town_files, tmp_path / "link.csv"):
        with pytest.raises(Refusal, match="not overwritten"):
            Project(advised).export("edits", target)


def test_a_job_too_large_for_memory_says_so_first(advised, monkeypatch):
    monkeypatch.setattr("shieldgraph.runtime.memory.available_memory", lambda: 1000)
    with pytest.raises(Refusal, match="memory"):
        Project(advised).audit()


def test_forget_leaves_no_trace_and_the_rest_works(cli, town_files, tmp_path):
    edges, users = (Path(shutil.copy(file, tmp_path)) for file in town_files)
    users.write_text(re.sub(r"u007,.*", "u007,Solitude,true", users.read_text()))
    (tmp_path / "costs.csv").write_text("user,friend,cost\nu007,u100,3\n")
    project = Project(tmp_path / "town.db")
    project.import_graph(edges, users)
    project.recommend(costs=tmp_path / "costs.csv", method="minimal")
    ((advised,),) = query(project.path, "SELECT min(user) FROM edits")
    friendships = {pair for pair in query(project.path, "SELECT * FROM friendships") if not {"u007", advised} & {*pair}}

    cli("forget", project.path, "u007", advised)
    assert [text for text in ("u007", advised, "Solitude") if text.encode() in project.path.read_bytes()] == []
    assert dump(project.path)
    assert set(query(project.path, "SELECT * FROM friendships")) == friendships
    status = project.status()
    assert (status["users"], status["friendships"], status["attributes"]["city"]["values"]) == (
        398,
        len(friendships),
        4,
    )
    assert status["outdated"] and status["audit"]["city"]["outdated"]
    assert "outdated" in cli("export", project.path, "residual", tmp_path / "old.csv").err

    assert not project.recommend(method="minimal")["outdated"]
    assert not project.status()["audit"]["city"]["outdated"]
    fooling = "SELECT user FROM residual WHERE run = 2 AND status = 'fools_panel'"
    fooling = {user for (user,) in query(project.path, fooling)}
    assert len(fooling) > 100
    assert fooling <= Dense(project.path, "city").concealed(
        query(project.path, "SELECT user, friend FROM edits WHERE run = 2")
    )


def test_forget_leaves_peoples_own_tables_alone_and_says_where_an_id_stays_as_a_value(tmp_path):
    project, people = Project(tmp_path / "a.db"), ["1", "2", "3", "boss"]
    project.import_graph(nx.path_graph(people), {"user": people, "manager": ["boss", "boss", "boss", "1"]})
    query(project.path, "CREATE TABLE notes (user TEXT REFERENCES users (id))")
    query(project.path, "INSERT INTO notes VALUES ('1'), ('2')")
    assert project.forget(["3", "boss"])["still_a_value_of"] == ["manager"]
    assert query(project.path, "SELECT * FROM notes") == [("1",), ("2",)]


def test_calls_in_a_transaction_are_stored_together_or_not_at_all(tmp_path):
    project = Project(tmp_path / "a.db")
    with pytest.raises(Refusal, match="nobody is hidden"), project.transaction():
        project.import_graph(nx.karate_club_graph())
        assert project.status()["users"] == 34
        project.audit()
    assert not project.path.exists()


def test_a_run_stays_with_the_audit_that_it_was_made_on(cli, advised, tmp_path):
    project, page = Project(advised), tmp_path / "report.html"
    project.report(page)
    first, exposed = page.read_bytes(), project.status()["audit"]["city"]["exposed"]
    project.audit()
    assert not project.status()["audited_since"]

    for min_risk in (0.9, 0.95):
        stricter = project.audit(min_risk=min_risk)["attributes"]["city"]["exposed"]
    assert query(advised, "SELECT sum(exposed) FROM exposure") == [(stricter,)] != [(exposed,)]
    assert query(advised, "SELECT count(*) FROM audit_rows") == [(2,)]
    assert "made on an earlier audit" in cli("status", advised).out
    assert project.status(run=1)["audit"]["city"]["exposed"] == exposed
    assert project.report(page)["run"] is None and "Run 1 was made on an earlier audit" in page.read_text("utf-8")
    project.report(page, run=1)
    assert page.read_bytes() == first


def test_replace_empties_every_table_of_ours(advised):
    query(advised, "INSERT INTO absent_rows VALUES (1, 0)")
    query(advised, "CREATE TABLE notes AS SELECT 1")
    Project(advised).import_graph(nx.path_graph(3), replace=True)
    tables = [name for (name,) in query(advised, "SELECT name FROM sqlite_schema WHERE type = 'table'")]
    filled = {name for name in tables if query(advised, f"SELECT 1 FROM {name}")}
    assert filled == {"_sqlite_migrations", "imports", "snapshot_rows", "user_rows", "friendship_rows", "notes"}
