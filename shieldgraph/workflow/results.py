"""What the API answers with."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

lazy from matplotlib.axes import Axes

from shieldgraph.store.summaries import Status
from shieldgraph.workflow.outputs import Job
lazy from shieldgraph.risk.residual.explanation import Explanation
lazy from shieldgraph.workflow import views


class Fields(dict[str, Any]):
    """A dict whose keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"There is no {name!r} here; there are {', '.join(self)}.")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(str.isidentifier, self)]


class Result[Answer](Fields):
    """What the command prints with `--json`. `record` holds the same, typed."""

    def __init__(self, record: Answer, plain: Mapping[str, Any] | None = None) -> None:
        super().__init__(json.loads(json.dumps(plain or asdict(record)), object_hook=Fields))  # type: ignore[call-overload]
        self.record = record

    def __repr__(self) -> str:
        return views.short_text(self.record)

    def _repr_html_(self) -> str:
        return views.html(self.record)

    def plot(self, axes: Axes | None = None) -> Axes:
        """Draw its main figures on these matplotlib axes, or on new ones."""
        return views.plot(self.record, axes)


def explanation_result(explanation: Explanation) -> Result[Explanation]:
    plain = asdict(replace(explanation, circles={}))
    del plain["circles"]
    return Result(explanation, plain)


def status_result(status: Status) -> Result[Status]:
    """The graph's keys and the run's stand at the top level."""
    plain = asdict(status)
    runs = [{"run": run, "method": method} for run, method in status.methods.items()]
    own = {"audit": plain["audit"], "runs": runs, "audited_since": status.audited_since}
    own |= {"snapshot": status.snapshot, "snapshots": status.snapshots, "earlier_advice": plain["earlier_advice"]}
    return Result(status, plain["imported"] | own | (plain["run"] or {"run": None, "residual": {}}))


def job_result(job: Job) -> Result[Job]:
    plain = asdict(job)
    result = Result(job, {"import": plain.pop("imported"), **plain})
    vars(result)["imported"] = result["import"]  # The key is a reserved word.
    return result
