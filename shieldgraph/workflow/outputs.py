"""What the commands that write files have written."""

from dataclasses import dataclass

from shieldgraph.readers.summary import ImportSummary
from shieldgraph.risk.audit.summary import Audits
from shieldgraph.risk.residual.summary import RunSummary

DATABASE, REPORT = "shieldgraph.db", "report.html"
"""In the folder of a whole job."""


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
