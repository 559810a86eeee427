"""One database, and everything that can be asked of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shieldgraph.audit.summary import Audits
from shieldgraph.options import (
    AdviceOptions,
    AuditOptions,
    PathLike,
    ReadOptions,
    ReleaseOptions,
    RunOptions,
    ScenarioOptions,
    listed,
    options_from,
)
from shieldgraph.readers.summary import ImportSummary
from shieldgraph.residual.summary import RunSummary
from shieldgraph.runtime.errors import Refusal
from shieldgraph.store import summaries
from shieldgraph.store.database import Access, erasing, transaction
from shieldgraph.store.erasure import Forgotten, erase
from shieldgraph.store.summaries import Status
from shieldgraph.workflow.results import Result, Written, status_result

if TYPE_CHECKING:
    import pyarrow as pa

    from shieldgraph.audit.scenarios import Simulation
    from shieldgraph.report.letter import Letter
    from shieldgraph.residual.explanation import Explanation
    from shieldgraph.workflow.releasing import Released
    from shieldgraph.workflow.session import Session


class Project:
    """A graph and its results in the SQLite file at `path`.

    With a Dask `client`, or a scheduler's address in its place, the attackers and the planner run on its workers.
    """

    def __init__(self, path: PathLike, client: Any = None) -> None:
        self.path, self.client = Path(path), client
        self._held: Session | None = None

    def import_graph(
        self, edges: Any, users: Any = None, *, replace: bool = False, **options: Any
    ) -> Result[ImportSummary]:
        """Store a graph from a file, a networkx graph or a SciPy matrix; `options` are those of `ReadOptions`."""
        from shieldgraph.readers.network import read_network

        reading = options_from(ReadOptions, options)
        with self.transaction("create") as session:
            if summaries.has_graph(session.db) and not replace:
                raise Refusal(f"{self.path} already holds a graph; --replace drops it, with its results.")
            return Result(session.store(read_network(edges, users, reading)))

    def audit(self, attributes: Sequence[str] = (), **options: Any) -> Result[Audits]:
        """Find whose hidden values can be inferred, and store each user's exposure; `options` are `AuditOptions`."""
        from shieldgraph.workflow.auditing import audit

        with self.transaction("write") as session:
            return Result(audit(session, listed(attributes), options_from(AuditOptions, options)))

    def recommend(self, attributes: Sequence[str] = (), **options: Any) -> Result[RunSummary]:
        """Plan edits, measure what is left after them, and store both as a run; `options` are `AdviceOptions`."""
        from shieldgraph.workflow.advising import recommend

        with self.transaction("write") as session:
            return Result(recommend(session, options_from(AdviceOptions, options | {"attributes": attributes})))

    def check(self, edits: PathLike, attributes: Sequence[str] = (), **options: Any) -> Result[RunSummary]:
        """Measure what is left after the edits in a file, and store that as a run; `options` are `RunOptions`."""
        from shieldgraph.workflow.advising import check

        with self.transaction("write") as session:
            return Result(check(session, edits, options_from(RunOptions, options | {"attributes": attributes})))

    def explain(
        self, user: str, attributes: Sequence[str] = (), *, run: int | None = None, budget: int | None = None
    ) -> Result[Explanation]:
        """What gives one user away and what they can do, fit to show to that user."""
        from shieldgraph.workflow.explaining import explain

        with self.transaction("read") as session:
            return Result(explain(session, user, listed(attributes), run, budget))

    def letter(
        self, user: str, attributes: Sequence[str] = (), *, run: int | None = None, budget: int | None = None
    ) -> Result[Letter]:
        """Just the text of `explain`. For a user whom the run advised, nothing is computed."""
        from shieldgraph.workflow.letters import letter_to

        with self.transaction("read") as session:
            return Result(letter_to(session, user, listed(attributes), run, budget))

    def table(self, name: str, *, run: int | None = None) -> pa.Table:
        """The `exposure`, `edits`, `residual` or `advice` table."""
        from shieldgraph.workflow.exporting import table

        with self.transaction("read") as session:
            return table(session, name, run)

    def export(self, what: str, file: PathLike, *, run: int | None = None) -> Result[Written]:
        """Write a `table`, or the edited `graph`, in the format that the file's suffix names."""
        from shieldgraph.workflow.exporting import export

        with self.transaction("read") as session:
            return Result(export(session, what, Path(file), run))

    def report(self, file: PathLike, *, run: int | None = None, title: str | None = None) -> Result[Written]:
        """Write one HTML page that names no user."""
        from shieldgraph.workflow.reporting import report

        with self.transaction("read") as session:
            return Result(report(session, Path(file), run, title))

    def simulate(self, attributes: Sequence[str] = (), **options: Any) -> Result[Simulation]:
        """Audit what some product changes would leave public; `options` are `ScenarioOptions` and `AuditOptions`."""
        from shieldgraph.workflow.simulating import simulate

        asked = options_from(ScenarioOptions, options | {"attributes": attributes}, AuditOptions)
        with self.transaction("read") as session:
            return Result(simulate(session, asked, options_from(AuditOptions, options, ScenarioOptions)))

    def release(self, folder: PathLike, **options: Any) -> Result[Released]:
        """Write a package that can be published, unless it would leak; `options` are `ReleaseOptions`."""
        from shieldgraph.workflow.releasing import release

        with self.transaction("write") as session:
            return Result(release(session, Path(folder), options_from(ReleaseOptions, options)))

    def status(self, *, run: int | None = None) -> Result[Status]:
        """The graph, each attribute's audit, and the latest run or the one asked for."""
        with nullcontext(self._held.db) if self._held else transaction(self.path, "read") as db:
            return status_result(Status.of(db, run))

    def forget(self, users: Sequence[str]) -> Result[Forgotten]:
        """Erase users and all that refers to them from the file's bytes; earlier results become outdated."""
        if self._held:
            raise Refusal("forget rewrites the whole file, so it cannot be part of a transaction.")
        with erasing(self.path) as db:
            return Result(erase(db, listed(users)))

    @contextmanager
    def transaction(self, access: Access = "create") -> Iterator[Session]:
        """Calls made inside this block are stored together, or not at all."""
        from shieldgraph.workflow.session import Session, workers_for

        if self._held:
            with self._held.db.atomic():
                yield self._held
            return
        with workers_for(self.client) as workers, transaction(self.path, access) as db:
            self._held = Session(self.path, db, workers)
            try:
                yield self._held
            finally:
                self._held = None
