"""One database, and everything that can be asked of it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlite_utils import Database
lazy import pyarrow as pa

from shieldgraph.defences.options import AdviceOptions
from shieldgraph.options import (
    AuditOptions,
    LetterOptions,
    PathLike,
    ReadOptions,
    ReleaseOptions,
    RunOptions,
    ScenarioOptions,
    SnapshotOptions,
    Tabular,
    UserId,
    id_text,
    listed,
    options_from,
)
from shieldgraph.readers.summary import ImportSummary
from shieldgraph.risk.audit.summary import Audits
from shieldgraph.risk.residual.summary import RunSummary
from shieldgraph.runtime.errors import Refusal
from shieldgraph.store import summaries
from shieldgraph.store.database import Access, erasing, transaction
from shieldgraph.store.summaries import Status
from shieldgraph.workflow.results import Result, Written, status_result
lazy from shieldgraph.readers.network import read_network
lazy from shieldgraph.report.letter import Letter, letter
lazy from shieldgraph.risk.audit.changes import Diff
lazy from shieldgraph.risk.audit.scenarios import Simulation
lazy from shieldgraph.risk.residual.explanation import Explanation
lazy from shieldgraph.store.erasure import Dropped, Forgotten, drop, erase
lazy from shieldgraph.workflow.advising import check, recommend
lazy from shieldgraph.workflow.auditing import audit
lazy from shieldgraph.workflow.comparing import diff
lazy from shieldgraph.workflow.explaining import explain
lazy from shieldgraph.workflow.exporting import export, table
lazy from shieldgraph.workflow.importing import import_graph
lazy from shieldgraph.workflow.letters import stationery, stored_letter
lazy from shieldgraph.workflow.releasing import Released, release
lazy from shieldgraph.workflow.reporting import report
lazy from shieldgraph.workflow.session import Session, workers_for
lazy from shieldgraph.workflow.simulating import simulate


class Project:
    """A graph and its results in the SQLite file at `path`.

    With a Dask `client`, or a scheduler's address in its place, the attackers and the planner run on its workers.
    """

    def __init__(self, path: PathLike, client: Any = None) -> None:
        self.path, self.client = Path(path), client
        self._held: Session | None = None

    def import_graph(
        self, edges: Any, users: Any = None, *, replace: bool = False, snapshot: str | None = None, **options: Any
    ) -> Result[ImportSummary]:
        """Store a graph from files, frames, networkx or SciPy; `options` are `ReadOptions` and `SnapshotOptions`."""
        reading = options_from(ReadOptions, options, SnapshotOptions)
        insisting = options_from(SnapshotOptions, options, ReadOptions)
        name = None if snapshot is None else str(snapshot).strip()
        with self.transaction("create") as session:
            summary = import_graph(session, lambda: read_network(edges, users, reading), name, replace, insisting)
            self._held = Session(self.path, session.db, session.workers)  # What it had loaded is stale.
            return Result(summary)

    def audit(self, attributes: Sequence[str] = (), *, snapshot: str | None = None, **options: Any) -> Result[Audits]:
        """Find whose hidden values can be inferred, and store each user's exposure; `options` are `AuditOptions`."""
        with self.transaction("write", snapshot) as session:
            return Result(audit(session, listed(attributes), options_from(AuditOptions, options)))

    def recommend(
        self, attributes: Sequence[str] = (), *, snapshot: str | None = None, **options: Any
    ) -> Result[RunSummary]:
        """Plan edits, measure what is left after them, and store both as a run; `options` are `AdviceOptions`."""
        with self.transaction("write", snapshot) as session:
            return Result(recommend(session, options_from(AdviceOptions, options | {"attributes": attributes})))

    def check(
        self, edits: Tabular, attributes: Sequence[str] = (), *, snapshot: str | None = None, **options: Any
    ) -> Result[RunSummary]:
        """Measure what is left after edits made elsewhere, and store that as a run; `options` are `RunOptions`."""
        with self.transaction("write", snapshot) as session:
            return Result(check(session, edits, options_from(RunOptions, options | {"attributes": attributes})))

    def explain(
        self,
        user: UserId,
        attributes: Sequence[str] = (),
        *,
        run: int | None = None,
        snapshot: str | None = None,
        budget: int | None = None,
        **options: Any,
    ) -> Result[Explanation]:
        """What gives one user away and what they can do, fit to show to that user; `options` are `LetterOptions`."""
        with self.transaction("read", snapshot, run) as session:
            return Result(
                explain(session, id_text(user), listed(attributes), run, budget, options_from(LetterOptions, options))
            )

    def letter(
        self,
        user: UserId,
        attributes: Sequence[str] = (),
        *,
        run: int | None = None,
        snapshot: str | None = None,
        budget: int | None = None,
        **options: Any,
    ) -> Result[Letter]:
        """Just the text of `explain`. Nothing is computed for a user whom the run advised, or who is not exposed."""
        with self.transaction("read", snapshot, run) as session:
            names, letters = listed(attributes), options_from(LetterOptions, options)
            if budget is None and (stored := stored_letter(session, id_text(user), names, run, letters)):
                return Result(stored)
            return Result(
                letter(explain(session, id_text(user), names, run, budget, letters).case, stationery(session, letters))
            )

    def table(self, name: str, *, run: int | None = None, snapshot: str | None = None, **options: Any) -> pa.Table:
        """`exposure`, `edits`, `requests`, `residual`, `advice`, `changes` or `groups`; with `LetterOptions`."""
        with self.transaction("read", snapshot, run) as session:
            return table(session, name, run, options_from(LetterOptions, options))

    def export(
        self, what: str, file: PathLike, *, run: int | None = None, snapshot: str | None = None, **options: Any
    ) -> Result[Written]:
        """Write a `table`, or the edited `graph`, in the format that the file's suffix names."""
        with self.transaction("read", snapshot, run) as session:
            return Result(export(session, what, Path(file), run, options_from(LetterOptions, options)))

    def report(
        self, file: PathLike, *, run: int | None = None, snapshot: str | None = None, title: str | None = None
    ) -> Result[Written]:
        """Write one HTML page that names no user."""
        with self.transaction("read", snapshot, run) as session:
            return Result(report(session, Path(file), run, title))

    def simulate(
        self, attributes: Sequence[str] = (), *, snapshot: str | None = None, **options: Any
    ) -> Result[Simulation]:
        """Audit what some product changes would leave public; `options` are `ScenarioOptions` and `AuditOptions`."""
        asked = options_from(ScenarioOptions, options | {"attributes": attributes}, AuditOptions)
        with self.transaction("read", snapshot) as session:
            return Result(simulate(session, asked, options_from(AuditOptions, options, ScenarioOptions)))

    def release(self, folder: PathLike, *, snapshot: str | None = None, **options: Any) -> Result[Released]:
        """Write a package that can be published, unless it would leak; `options` are `ReleaseOptions`."""
        with self.transaction("write", snapshot, options.get("run")) as session:
            return Result(release(session, Path(folder), options_from(ReleaseOptions, options)))

    def status(self, *, run: int | None = None, snapshot: str | None = None) -> Result[Status]:
        """The graph, each attribute's audit, and the latest run or the one asked for."""
        with nullcontext(self._held.db) if self._held else transaction(self.path, "read") as db:
            return status_result(Status.from_snapshot(summaries.snapshot(db, snapshot, run), run))

    def diff(self, old: str | None = None, new: str | None = None) -> Result[Diff]:
        """How exposure changed, and who followed their advice. Default: from the last snapshot but one to the last."""
        with self.transaction("write") as session:
            return Result(diff(session, old, new))

    def drop(self, snapshot: str) -> Result[Dropped]:
        """Erase a snapshot and its results from the file's bytes."""
        with self._erasing("drop") as db:
            return Result(drop(summaries.snapshot(db, snapshot)))

    def forget(self, users: UserId | Iterable[UserId]) -> Result[Forgotten]:
        """Erase users and all that refers to them from the file's bytes; earlier results become outdated."""
        with self._erasing("forget") as db:
            return Result(erase(db, listed(users)))

    def _erasing(self, command: str) -> AbstractContextManager[Database]:
        if self._held:
            raise Refusal(f"{command} rewrites the whole file, so it cannot be part of a transaction.")
        return erasing(self.path)

    @contextmanager
    def transaction(
        self, access: Access = "create", snapshot: str | None = None, run: int | None = None
    ) -> Iterator[Session]:
        """Calls made inside this block are stored together, or not at all."""
        with ExitStack() as stack:
            if self._held:
                stack.enter_context(self._held.db.atomic())
            else:
                workers = stack.enter_context(workers_for(self.client))
                self._held = Session(self.path, stack.enter_context(transaction(self.path, access)), workers)
                stack.callback(setattr, self, "_held", None)
            if summaries.has_graph(self._held.db):
                self._held = self._held.at(summaries.snapshot(self._held.db, snapshot, run))
            elif access != "create":
                raise Refusal(f"{self.path} holds no graph yet; `shieldgraph import` stores one.")
            yield self._held
