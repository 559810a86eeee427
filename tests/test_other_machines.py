"""Readers, signals, pipes, and disks and consoles unlike ours."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import networkx as nx
import pyarrow as pa
import pytest

from shieldgraph import Project, Refusal
from shieldgraph.readers.network import read_network
from shieldgraph.store import database, statistics
from shieldgraph.writers.files import replacing
from tests.files import dump, query
from tests.test_readers import parquet


def shell(line, folder, **environment):
    command = f'set -o pipefail; shieldgraph() {{ "{sys.executable}" -m shieldgraph "$@"; }}; {line}'
    return subprocess.run(["bash", "-c", command], cwd=folder, capture_output=True, env=os.environ | environment)


def test_an_open_cursor_costs_no_job_and_the_files_stay_private(advised, monkeypatch):
    monkeypatch.setattr(database, "_PATIENCE", 0.05)
    with closing(sqlite3.connect(advised)) as reader:
        cursor = reader.execute("SELECT * FROM friendships")
        cursor.fetchone()
        assert Project(advised).audit(min_risk=0.5)["attributes"]["city"]["exposed"]
        assert {file.stat().st_mode & 0o777 for file in advised.parent.iterdir()} == {0o600}
        with pytest.raises(Refusal, match="locked"):
            Project(advised).forget("u007")
    assert Project(advised).status()["audited_since"]
    assert query(advised, "SELECT count(*) FROM users") == [(400,)]


def test_forget_keeps_its_copy_beside_the_database(advised, monkeypatch):
    statements, connect = [], sqlite3.connect

    def traced(*arguments, **options):
        (connection := connect(*arguments, **options)).set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    Project(advised).forget("u007")
    (vacuum,) = {each for each in statements if each.startswith("VACUUM")}
    assert vacuum.startswith(f"VACUUM INTO '{advised.parent}")
    assert os.listdir(advised.parent) == [advised.name]
    assert b"u007" not in advised.read_bytes()
    assert dump(advised)


def test_an_archive_opens_without_a_file_beside_it(advised, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_, **__: False)
    with Project(advised).transaction("read") as session:
        assert session.db["users"].count == 400
        assert os.listdir(advised.parent) == [advised.name]
    with pytest.raises(Refusal, match="read-only"):
        Project(advised).audit(min_risk=0.5)


def test_exports_stream_to_standard_output(advised, tmp_path):
    Project(advised).export("edits", tmp_path / "edits.csv")
    (tmp_path / "log.txt").write_text("earlier\n")
    job = shell("for file in - /dev/stdout; do shieldgraph export town.db edits $file >> log.txt; done", tmp_path)
    assert (tmp_path / "log.txt").read_text() == "earlier\n" + 2 * (tmp_path / "edits.csv").read_text()
    assert b"Wrote" in job.stderr
    assert not (tmp_path / "-").exists()


def test_a_stop_during_an_export_leaves_no_draft(tmp_path):
    code = (
        "import os, signal; from shieldgraph.writers.files import replacing\n"
        "with replacing('out.csv'): assert os.listdir(); signal.raise_signal(signal.SIGTERM)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -signal.SIGTERM
    assert os.listdir(tmp_path) == []


def test_a_draft_is_closed_before_it_is_renamed(tmp_path, monkeypatch):
    closed = []
    monkeypatch.setattr(os, "replace", lambda *_: closed.append(file.closed))
    with replacing(tmp_path / "out.csv") as file:
        file.write(b"text")
    assert closed == [True]


def test_a_graph_export_says_what_it_gives_away(cli, advised, town_files, tmp_path):
    ((private, exposed),) = query(advised, "SELECT count(*), sum(exposed) FROM exposure WHERE visibility = 'private'")
    Project(tmp_path / "raw.db").import_graph(*town_files)
    said = cli("export", tmp_path / "raw.db", "graph", tmp_path / "graph.csv").out
    assert f"with no edits. This graph gives away {exposed} of the {private} private users" in said
    left = """
        SELECT count(*) FROM exposure LEFT JOIN residual USING (user)
        WHERE visibility = 'private' AND coalesce(risk_after, risk) >= 0.2
    """
    found = cli("export", advised, "graph", tmp_path / "graph.csv", "--json").json
    assert (found["run"], [(found["exposed"],)]) == (1, query(advised, left))


def test_an_input_is_safe_on_a_disk_that_ignores_case(tmp_path):
    nx.write_edgelist(nx.karate_club_graph(), tmp_path / "edges.csv", data=False)
    for name in ("EDGES.CSV", "Edges.csv", "eDGES.CSV"):
        (tmp_path / name).hardlink_to(tmp_path / "edges.csv")
    (project := Project(tmp_path / "a.db")).import_graph(tmp_path / "edges.csv")
    with pytest.raises(Refusal, match="not overwritten"):
        project.export("graph", tmp_path / "Edges.csv")


def test_the_report_needs_no_order_from_sqlite(advised, tmp_path, monkeypatch):
    Project(advised).report(tmp_path / "first.html")
    integers, turns = statistics.integers, iter([1, -1] * 99)

    def in_any_order(*arguments):
        step = next(turns)
        return (part[::step] for part in integers(*arguments))

    monkeypatch.setattr(statistics, "integers", in_any_order)
    Project(advised).report(tmp_path / "second.html")
    assert (tmp_path / "first.html").read_bytes() == (tmp_path / "second.html").read_bytes()


@pytest.mark.parametrize("listed", [False, True])
def test_parquet_cannot_unpack_without_bound(tmp_path, listed):
    ids = pa.DictionaryArray.from_arrays([0] * 9000, ["x" * 100_000])
    friends = pa.ListArray.from_arrays(range(9001), ids) if listed else ids
    (tmp_path / "edges").write_bytes(parquet(source=range(9000), target=friends))
    with pytest.raises(Refusal, match="unpacks to more than 200 times its size, which is the limit"):
        read_network(tmp_path / "edges")


def test_layers_have_a_limit(cli, advised):
    assert "at most 16" in cli("recommend", advised, "--method", "influence", "--layers", 1000, status=1).err


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("shieldgraph audit town.db --fail-above 0.01 | true", 3),
        ("shieldgraph audit town.db --min-risk 0.5 > /dev/full", 4),
        ("shieldgraph status town.db >&-", 4),
        ("shieldgraph status town.db <&- 2>&- | true", 0),
    ],
)
def test_exit_statuses_tell_the_work_from_its_printing(advised, line, status):
    job = shell(line, advised.parent)
    assert (job.returncode, b"Traceback" in job.stderr) == (status, False)
    assert (b"The work was done" in job.stderr) == (status == 4)
    assert Project(advised).status()["audited_since"] == ("0.5" in line)


def test_output_in_cp1252(tmp_path):
    job = shell("shieldgraph audit --help", tmp_path, PYTHONIOENCODING="cp1252")
    assert (job.returncode, b"--weight" in job.stdout) == (0, True)


def test_an_old_sqlite_is_named(advised, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 36, 0))
    with pytest.raises(Refusal, match=r"needs 3\.37"):
        Project(advised).status()
