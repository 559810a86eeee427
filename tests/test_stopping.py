"""A signal at the worst moment, also for a container's first process, which the kernel shields from its own."""

import shutil
import signal
import subprocess
import sys

import pytest

from shieldgraph import Project
from tests.files import dump, query

# Runs a command, and signals itself as soon as a draft file is there to be used.
STOPPED_WITH_A_DRAFT = """
import contextlib, os, signal, sys
from shieldgraph.cli import main
from shieldgraph.store import database
from shieldgraph.writers import files
draft_beside = files.draft_beside
@contextlib.contextmanager
def stopped(target):
    with draft_beside(target) as draft:
        os.kill(os.getpid(), signal.SIGTERM)
        yield draft
files.draft_beside = database.draft_beside = stopped
main()
"""
FIRST_PROCESS = ["unshare", "--pid", "--fork", "--map-root-user"]


@pytest.fixture(params=[[], FIRST_PROCESS], ids=["anywhere", "first process"])
def stopped(request):
    if request.param and (not shutil.which("unshare") or subprocess.run([*FIRST_PROCESS, "true"]).returncode):
        pytest.skip("this machine makes no PID namespaces")

    def run(*command):
        job = subprocess.run([*request.param, sys.executable, "-c", STOPPED_WITH_A_DRAFT, *map(str, command)])
        assert job.returncode == (128 + signal.SIGTERM if request.param else -signal.SIGTERM)

    return run


def test_forget_is_finished_and_the_rest_is_whole(stopped, advised):
    stopped("forget", advised, "u007")
    assert [file.name for file in advised.parent.glob(".shieldgraph*")] == [] and b"u007" not in advised.read_bytes()
    assert Project(advised).status()["users"] == 399 and query(advised, "SELECT * FROM edits") and dump(advised)


def test_drop_is_finished_and_the_rest_is_whole(stopped, advised, town_files):
    Project(advised).import_graph(*town_files, snapshot="feb")
    stopped("drop", advised, "feb")
    assert Project(advised).status()["snapshots"] == ["initial"] and query(advised, "SELECT * FROM edits")


def test_an_export_leaves_nothing(stopped, advised, tmp_path):
    (out := tmp_path / "out").mkdir()
    stopped("export", advised, "edits", out / "edits.csv")
    assert not any(out.iterdir())
