"""What the API answers with."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from shieldgraph.readers.summary import ImportSummary
from shieldgraph.risk.audit.summary import Audits
from shieldgraph.risk.residual.summary import RunSummary
from shieldgraph.store.summaries import Status

DATABASE, REPORT = "shieldgraph.db", "report.html"
"""In the folder of a whole job."""


class Result[Answer](dict[str, Any]):
    """What the command prints with `--json`. `record` holds the same, typed."""

    def __init__(self, record: Answer, plain: Mapping[str, Any] | None = None) -> None:
        super().__init__(json.loads(json.dumps(plain or asdict(record))))  # type: ignore[call-overload]
        self.record = record


@dataclass(frozen=True)
class Written:
    file: str
    rows: int | None
    run: int | None
    outdated: bool


@dataclass(frozen=True)
class WrittenGraph(Written):
    advised: int
    edits: int
    private: int
    exposed: int
    """How many of the `private` users this graph gives away, on any attribute, after all of the run's steps."""
    directed: bool


@dataclass(frozen=True)
class Job:
    imported: ImportSummary
    audit: Audits
    recommend: RunSummary
    files: list[str]


def status_result(status: Status) -> Result[Status]:
    """The graph's keys and the run's stand at the top level."""
    plain = asdict(status)
    runs = [{"run": run, "method": method} for run, method in status.methods.items()]
    own = {"audit": plain["audit"], "runs": runs, "audited_since": status.audited_since}
    own |= {"snapshot": status.snapshot, "snapshots": status.snapshots, "earlier_advice": plain["earlier_advice"]}
    return Result(status, plain["imported"] | own | (plain["run"] or {"run": None, "residual": {}}))


def job_result(job: Job) -> Result[Job]:
    plain = asdict(job)
    return Result(job, {"import": plain.pop("imported"), **plain})
