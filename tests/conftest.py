import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from benchmarks.towns import write_files
from shieldgraph import Project
from shieldgraph.cli import main
from shieldgraph.learned.model import _FOLDS_FROM
from shieldgraph.model.synthetic import town

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

threadpool_limits(1)  # BLAS threads only slow the small dense oracles down.


@pytest.fixture(scope="session", autouse=True)
def _few_tries():
    """Each retry, round of withdrawing, rehearsal and draw of answers runs the attacker again. Few tests need all."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("shieldgraph.defences.camouflage._RETRIES", 0)
        patch.setattr("shieldgraph.risk.residual.refining._MOST_ROUNDS", 1)
        patch.setattr("shieldgraph.defences.asking.DRAWS", 2)
        patch.setattr("shieldgraph.risk.residual.practice._WORK", 3000)
        patch.setattr("shieldgraph.workflow.reporting._MOST_SIMULATED", 0)
        patch.setenv("SHIELDGRAPH_THREADS", "1")  # The tests share the cores already. Those about threads set it.
        yield


def fewest_folds(patch):
    patch.setattr("shieldgraph.learned.model._FOLDS_FROM", (0, 0))


def less_effort(patch):
    patch.setattr("shieldgraph.learned.trees._MOST_TREES", 40)
    patch.setattr("shieldgraph.defences.camouflage.schedule._TURNS", 6)
    patch.setattr("shieldgraph.risk.residual.alone._MOST_RUNS", 2)


@pytest.fixture(scope="module")
def quick_attacker():
    """A third of the fits, trees and rounds, for tests of what is stored and shown, and not of how strong it is."""
    with pytest.MonkeyPatch.context() as patch:
        fewest_folds(patch)
        less_effort(patch)
        yield


@pytest.fixture(scope="session")
def shared():
    """Real graphs and input cases, which are not part of the repository."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("no shared folder beside the checkout")
    return folder


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the real entry point in this process. With `--json`, `.json` is the parsed output."""

    monkeypatch.setattr("shieldgraph.cli.compiling_listeners", [])  # Its note would depend on what ran before.

    def run(*arguments, status=0):
        monkeypatch.setattr("sys.argv", ["shieldgraph", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        return SimpleNamespace(out=out, err=err, json=json.loads(out) if out and "--json" in arguments else None)

    return run


@pytest.fixture(scope="session")
def town_files(tmp_path_factory):
    return write_files(town(400, 1500, 4), tmp_path_factory.mktemp("town"))


@pytest.fixture(scope="session")
def _advised(town_files, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("advised") / "town.db")
    project.import_graph(*town_files)
    with pytest.MonkeyPatch.context() as patch:  # The same whichever test asks first.
        patch.setattr("shieldgraph.learned.model._FOLDS_FROM", _FOLDS_FROM)
        less_effort(patch)
        project.recommend(method="minimal")
    return project.path


@pytest.fixture
def advised(_advised, tmp_path):
    """A database of a small town with an audit and one `minimal` run, to change at will."""
    return Path(shutil.copy(_advised, tmp_path))
