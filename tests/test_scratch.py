"""Large arrays in files beside the database."""

import os
import stat
import sys
from pathlib import Path

import numpy as np
import pytest

from shieldgraph import Project, Refusal
from shieldgraph.runtime import scratch
from shieldgraph.runtime.workers import Threads

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc."),
    pytest.mark.usefixtures("quick_attacker"),
]


def mapped_from(folder):
    return [line for line in Path("/proc/self/maps").read_text().splitlines() if str(folder) in line]


@pytest.fixture
def all_large(monkeypatch):
    monkeypatch.setattr(scratch, "_LARGE", 1)


def test_a_mapped_array_has_no_name_and_is_the_owners_alone(all_large, tmp_path, monkeypatch):
    reserve, seen = os.posix_fallocate, []
    monkeypatch.setattr(os, "posix_fallocate", lambda file, *span: seen.append(os.fstat(file)) or reserve(file, *span))
    with scratch.scratch_in(tmp_path):
        arrays = [*Threads(2).map(lambda _, rows: scratch.mapped_zeros((rows, 3), np.float32), None, [5, 7])]
    assert [(each.st_nlink, stat.S_IMODE(each.st_mode)) for each in seen] == [(0, 0o600)] * 2
    assert [each.shape for each in arrays] == [(5, 3), (7, 3)] and not arrays[1].any()
    assert len(mapped_from(tmp_path)) == 2 and not [*tmp_path.iterdir()]
    arrays = [scratch.mapped_zeros(9, np.int8)]
    assert not mapped_from(tmp_path)


def test_a_full_disk_leaves_it_in_memory(all_large, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "posix_fallocate", full)
    with scratch.scratch_in(tmp_path):
        array = scratch.mapped_zeros(9, np.int8)
    assert array.tolist() == [0] * 9 and not mapped_from(tmp_path)


def test_a_job_short_of_memory_gives_the_same_results(town_files, tmp_path, monkeypatch):
    def results(name):
        project = Project(tmp_path / name)
        project.import_graph(*town_files)
        with monkeypatch.context() as patch:
            if name == "short":
                for module in ("memory", "scratch"):
                    patch.setattr(f"shieldgraph.runtime.{module}.available_memory", lambda: 100_000)
                with patch.context() as no_disk:
                    no_disk.delattr(os, "posix_fallocate")
                    with pytest.raises(Refusal, match="needs about"):
                        project.audit()
                patch.setattr(scratch, "_LARGE", 4000)
                patch.setattr("shieldgraph.risk.model._AT_ONCE", 64)
            project.audit()
            project.recommend(method="minimal")
        return [project.table(table).to_pydict() for table in ("exposure", "edits", "residual")]

    for roomy, short in zip(results("roomy"), results("short"), strict=True):
        for name, column in roomy.items():
            assert short[name] == (
                pytest.approx(column, abs=1e-4) if "risk" in name or name == "confidence" else column
            )
