"""A real scheduler and two worker processes, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

import shieldgraph
from benchmarks.towns import write_files, write_platform
from shieldgraph import Project, Refusal
from shieldgraph.defences.minimal import rounds
from shieldgraph.model import Graph, Labels
from shieldgraph.model.synthetic import town
from shieldgraph.runtime import progress
from tests.files import dump

pytestmark = pytest.mark.usefixtures("quick_attacker")

distributed = pytest.importorskip("distributed")


class Processes:
    def __init__(self, folder, stack):
        self.folder, self.stack, file = folder, stack, folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", file)
        for _ in range(600):
            if file.exists() and file.read_text().endswith("}"):
                break
            time.sleep(0.1)
        self.address = json.loads(file.read_text())["address"]
        self.client = stack.enter_context(distributed.Client(self.address, set_as_default=False, timeout=10))

    def start(self, *arguments, **environment):
        private = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        command = [sys.executable, "-m", "dask", *map(str, arguments), *private]
        process = subprocess.Popen(command, cwd=self.folder, env=os.environ | environment, stderr=subprocess.DEVNULL)
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process

    def add_workers(self, count, **environment):
        wanted = len(self.client.nthreads()) + count
        options = "--nthreads", "1", "--no-nanny"
        workers = [self.start("worker", self.address, *options, **environment) for _ in range(count)]
        self.client.wait_for_workers(wanted, timeout=90)
        return workers


@pytest.fixture
def processes(tmp_path):
    with ExitStack() as stack:
        yield Processes(tmp_path, stack)


def midway(action):
    """Do something once, when the second block of scores has come back."""
    actions = [action]

    def display(items, label, total):
        for count, item in enumerate(items):
            if label == "Running the attackers" and count == 1 and actions:
                actions.pop()()
            yield item

    return progress.shown_by(display)


@pytest.mark.parametrize("method", ["minimal", "camouflage"])
def test_a_cluster_gives_the_same_exports_even_if_a_worker_is_killed(cli, processes, tmp_path, monkeypatch, method):
    from shieldgraph.runtime.cluster import Cluster

    monkeypatch.setattr(rounds, "SHARD_SIZE", 100)
    monkeypatch.setattr("shieldgraph.runtime.cluster._FIELD_BYTES", 100_000)
    monkeypatch.setattr("shieldgraph.risk.residual.alone._MOST_RUNS", 1)
    monkeypatch.setattr("shieldgraph.defences.camouflage.schedule._TURNS", 3)
    monkeypatch.setattr("shieldgraph.defences.camouflage.schedule._FEWEST_ROUNDS", 2)
    monkeypatch.setattr("shieldgraph.defences.camouflage.describing._SHARD", 200)
    monkeypatch.setattr("shieldgraph.risk.residual.refining._MOST_ROUNDS", 0)
    edges, users = write_files(town(600, 2400, 20), tmp_path)
    workers, sent, send = processes.add_workers(2), [], Cluster._send
    monkeypatch.setattr(Cluster, "_send", lambda self, value: sent.append(value) or send(self, value))

    shieldgraph.run(edges, users, out=tmp_path / "local/out", method=method)
    cli(
        "run",
        edges,
        "--users",
        users,
        "--out",
        tmp_path / "cluster/out",
        "--scheduler",
        processes.address,
        "--method",
        method,
    )
    assert sum(isinstance(value, Graph) and not value.origin for value in sent) == 1
    assert all(processes.client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    assert not any(
        processes.client.run(lambda dask_worker: [*filter(lambda name: "shield" in name, dask_worker.plugins)]).values()
    )
    with midway(workers[0].kill):
        shieldgraph.run(edges, users, out=tmp_path / "killed/out", client=processes.client, method=method)
    assert workers[0].poll() is not None
    for name in ("exposure.csv", "edits.csv", "requests.csv", "residual.csv", "report.html"):
        assert len({(tmp_path / out / "out" / name).read_bytes() for out in ("local", "cluster", "killed")}) == 1


def test_a_cluster_reads_follows_and_groups_as_one_machine_does(processes, tmp_path, monkeypatch):
    monkeypatch.setattr("shieldgraph.risk.residual.alone._MOST_RUNS", 1)
    monkeypatch.setattr("shieldgraph.risk.residual.refining._MOST_ROUNDS", 0)
    follows, users, groups = write_platform(tmp_path)
    processes.add_workers(1)
    for out, client in (("local", None), ("cluster", processes.client)):
        shieldgraph.run(follows, users, groups=groups, out=tmp_path / out, client=client, rounds=2)
    for name in ("exposure.csv", "edits.csv", "residual.csv"):
        assert (tmp_path / "local" / name).read_bytes() == (tmp_path / "cluster" / name).read_bytes()


def test_a_workers_threads_share_one_copy(monkeypatch):
    from shieldgraph.runtime import cluster

    parts = {"head": cluster._Parcel(b"one ", ["tail"], cluster.release()), "tail": cluster._Parcel(b"graph", [], "")}
    monkeypatch.setattr(cluster, "get_worker", lambda: SimpleNamespace(address="here", plugins=parts))
    monkeypatch.setattr(cluster, "_unpack", lambda packed: time.sleep(0.05) or [packed])
    with ThreadPoolExecutor(4) as threads:
        copies = list(threads.map(cluster._opened, ["head"] * 4))
    assert (copies[0], len(set(map(id, copies)))) == ([b"one graph"], 1)


def test_another_version_or_a_lost_scheduler_changes_nothing(processes, advised, tmp_path):
    before, other = dump(advised), tmp_path / "other" / "shieldgraph"
    shutil.copytree(Path(shieldgraph.__file__).parent, other, ignore=shutil.ignore_patterns("__pycache__"))
    (other / "__main__.py").write_text((other / "__main__.py").read_text() + "# Another release.\n")
    (stranger,) = processes.add_workers(1, PYTHONPATH=str(other.parent))
    with pytest.raises(Refusal, match="another version"):
        Project(advised, processes.address).audit(min_risk=0.9)
    stranger.kill()
    while processes.client.nthreads():
        time.sleep(0.1)
    processes.add_workers(1)
    with midway(processes.scheduler.kill), pytest.raises(Refusal, match=r"scheduler .* was lost"):
        Project(advised, processes.address).audit(min_risk=0.9)
    assert dump(advised) == before


def test_an_unreachable_scheduler_is_one_sentence(cli, advised, monkeypatch):
    monkeypatch.setattr("shieldgraph.runtime.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        refused = cli("audit", advised, "--scheduler", f"tcp://127.0.0.1:{unused.getsockname()[1]}", status=1)
    assert "cannot be reached" in refused.err
    assert refused.err.count("\n") == 1


def test_workers_get_no_ids_and_private_values_only_for_the_users_whom_they_plan(advised, monkeypatch):
    import io
    import pickle

    from shieldgraph.runtime.workers import Threads

    planned, spread = [], Threads.map
    with Project(advised).transaction("read") as session:
        private = session.stored.attributes()[0].private

    def secrets_in(value):
        found = set()

        class Search(pickle.Pickler):
            def persistent_id(self, part):
                # Attackers pass on their own guesses too, but those are not all right.
                if isinstance(part, Labels) and (own := part.for_users(private.labelled)):
                    found.update(own.users.tolist() if private.holds(own.users, own.values).all() else ())

        Search(packed := io.BytesIO()).dump(value)
        assert b"u399" not in packed.getvalue() and b"Alderwick" not in packed.getvalue()
        return found

    def watched(self, work, shared, pieces):
        pieces = list(pieces)
        assert secrets_in((work, shared)) == set()
        for piece in pieces:
            planned.append(secrets_in(piece))
            assert planned[-1] <= set(getattr(piece, "users", []))
        return spread(self, work, shared, pieces)

    monkeypatch.setattr("shieldgraph.workflow.session.Threads", type("Watched", (Threads,), {"map": watched}))
    monkeypatch.setattr(rounds, "SHARD_SIZE", 50)
    Project(advised).audit()
    assert not any(planned)
    for method in ("minimal", "camouflage"):
        planned.clear()
        Project(advised).recommend(method=method)
        assert any(planned)
