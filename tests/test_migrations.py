import os
import runpy
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from shieldgraph import Project, store
from tests.files import dump, query, rows

pytestmark = pytest.mark.usefixtures("quick_attacker")

DOCUMENTED = {
    "users": "id",
    "friendships": "*",
    "user_values": "*",
    "runs": "run, method, summary, outdated",
    "exposure": "user, attribute, visibility, inferred, confidence, risk, exposed, named_by, linlbp_score, outdated",
    "edits": "*",
    "residual": "run, user, attribute, status, edits, guess_before, guess_after, risk_before, risk_after, named_by",
    "notes": "*",
    "flagged": "*",
}


@pytest.fixture
def old(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as db:
        db.executescript((Path(__file__).parent / "fixtures" / "format-1.sql").read_text())
    return tmp_path / "old.db"


def contents(database):
    return {name: query(database, f"SELECT {columns} FROM {name}") for name, columns in DOCUMENTED.items()}


def test_format_1_opens_whole_and_goes_on_working(cli, old, advised, tmp_path):
    before = contents(old)
    assert all(before.values())
    assert cli("status", old, "--json").json["runs"][-1] == {"run": 3, "method": "minimal"}
    assert {name: set(found) for name, found in contents(old).items()} == {
        name: set(found) for name, found in before.items()
    }
    assert dump(old)
    schema = "SELECT sql FROM sqlite_schema WHERE tbl_name NOT IN ('notes', 'flagged') ORDER BY name"
    assert query(old, schema) == query(advised, schema)

    for run in (1, 2, 3):
        cli("report", old, tmp_path / "report.html", "--run", run)
        cli("status", old, "--run", run)
    assert cli("explain", old, before["edits"][-1][1], "--json").json["run_outdated"]
    assert "earlier release" in cli("status", old).out
    assert cli("recommend", old, "--json").json["run"] == 4
    cli("forget", old, "u02")
    assert b"u02" not in old.read_bytes()


def test_a_migrated_run_is_joined_only_to_the_audit_that_it_was_made_on(old):
    assert [list(Project(old).status(run=run)["audit"]) for run in (1, 2, 3)] == [[], ["city"], ["city"]]


def test_a_broken_view_of_the_operators_does_not_stop_the_migration(old):
    query(old, "CREATE VIEW stale AS SELECT * FROM gone")
    assert Project(old).status()["users"] == 39
    assert query(old, "SELECT sql FROM sqlite_schema WHERE name = 'stale'")


def test_a_read_only_file_is_read_as_it_is(old, monkeypatch):
    before = old.read_bytes()
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert len(Project(old).table("exposure")) == 39
    assert old.read_bytes() == before


@pytest.mark.parametrize("release", ["format-1", "format-2"])
def test_the_released_database_opens_whole_and_exports_the_same(cli, shared, tmp_path, release):
    folder = shared / "released" / release
    database = shutil.copyfile(folder / "town.db", tmp_path / "town.db")
    names = [*(DOCUMENTED.keys() - {"notes", "flagged", "runs"}), "my_notes"]

    def stored():
        return {name: set(query(database, f"SELECT {DOCUMENTED.get(name, '*')} FROM {name}")) for name in names}

    before = stored()
    for file in folder.glob("*.csv"):
        what, _, run = file.stem.partition("-")
        cli("export", database, what, tmp_path / "now.csv", *["--run", run] * bool(run))
        then, now = rows(file), rows(tmp_path / "now.csv")
        assert [{column: row[column] for column in then[0]} for row in now] == then
    assert stored() == before and all(before.values()) and dump(database)
    for run in (1, 2, 3):
        assert "earlier release" in cli("status", database, "--run", run).out
        cli("report", database, tmp_path / "report.html", "--run", run)
    assert not query(database, "SELECT 1 FROM runs WHERE json_extract(summary, '$.run') != run")
    assert not cli("recommend", database, "--json").json["outdated"]


@pytest.mark.parametrize("release", ["format-1", "format-2"])
def test_the_released_program_runs(shared, capsys, release):
    runpy.run_path(shared / "released" / release / "program.py")
    assert capsys.readouterr().out == "works\n"


def test_advice_that_format_2_kept_is_still_remembered(old):
    with closing(sqlite3.connect(old)) as db, db:
        db.executescript((Path(store.__file__).parent / "sql" / "format_2.sql").read_text())
        db.execute("INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('shieldgraph', 'format_2')")
        db.execute("PRAGMA user_version = 2")
        db.execute("UPDATE snapshot_rows SET kept_method = 'camouflage'")
        (low, high), (other, stranger) = (
            db.execute("SELECT low, high FROM friendship_rows LIMIT 1").fetchone(),
            (20, 38),
        )
        steps = [(low, 1, "add", high, 1), (low, 0, "gone", None, 0), (other, 1, "add", stranger, 0)]
        db.executemany("INSERT INTO kept_step_rows VALUES (1, ?, ?, ?, ?, NULL, ?)", steps)
    with Project(old).transaction("read") as session:
        earlier, users = session.earlier, session.stored.users
    assert users.keys(earlier.steps.users).tolist() == [low, other] and earlier.taken.tolist() == [True, False]
    assert earlier.method == "camouflage" and users.keys(earlier.worn.nonzero()[0]).tolist() == [low]
