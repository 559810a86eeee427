"""One database, and everything that can be asked of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shieldgraph.errors import Refusal
from shieldgraph.readers.options import ReadOptions
from shieldgraph.settings import Audience, AuditSettings, LimitFiles, LimitSettings, PathLike, check_seed, listed
from shieldgraph.store import summaries
from shieldgraph.store.database import Access, compact, transaction
from shieldgraph.store.erasure import erase

if TYPE_CHECKING:
    import pyarrow as pa
    from sqlite_utils import Database

    from shieldgraph.defences.protocol import Defence
    from shieldgraph.readers.network import Imported
    from shieldgraph.workflow.session import Session

Summary = dict[str, Any]


class Project:
    """A graph and its results in the SQLite file at `path`.

    With a Dask `client`, or a scheduler's address in its place, the attackers and the planner run on its workers.
    """

    def __init__(self, path: PathLike, client: Any = None) -> None:
        self.path, self.client = Path(path), client
        self._held: Session | None = None

    def import_graph(self, edges: Any, users: Any = None, *, replace: bool = False, **options: Any) -> Summary:
        """Store a graph from a file, a networkx graph or a SciPy matrix; `options` are those of `ReadOptions`."""
        from shieldgraph.readers.network import read_network

        reading = ReadOptions(attributes=listed(options.pop("attributes", ())), **options)
        check_seed(reading.seed)
        with self.transaction("create") as session:
            self._refuse_overwrite(session.db, replace)
            return self.store(read_network(edges, users, reading), replace=True)

    def store(self, imported: Imported, *, replace: bool = False) -> Summary:
        """Store a network that is already in memory."""
        from shieldgraph.workflow.importing import store

        with self.transaction("create") as session:
            self._refuse_overwrite(session.db, replace)
            return store(session, imported)

    def audit(
        self, attributes: Sequence[str] = (), *, min_risk: float = 0.2, weight: float | None = None, seed: int = 0
    ) -> Summary:
        """Find whose hidden values can be inferred, and store each user's exposure."""
        from shieldgraph.workflow.auditing import audit

        settings = AuditSettings(min_risk, weight, seed)
        with self.transaction("write") as session:
            return audit(session, listed(attributes), settings)

    def recommend(
        self,
        attributes: Sequence[str] = (),
        *,
        users: Sequence[str] = (),
        only: PathLike | None = None,
        include_unknown: bool = False,
        method: str | Defence = "minimal",
        group_size: int | None = None,
        layers: int | None = None,
        attackers: Sequence[str] = (),
        costs: PathLike | None = None,
        no_suggest: PathLike | None = None,
        no_touch: PathLike | None = None,
        encoding: str = "utf-8",
        seed: int = 0,
        **limits: Any,
    ) -> Summary:
        """Plan edits, measure what is left after them, and store both as a run; `limits` are `LimitSettings`."""
        from shieldgraph.defences import METHODS
        from shieldgraph.workflow.advising import recommend

        check_seed(seed)
        defence = METHODS.create(method, group_size=group_size, layers=layers) if isinstance(method, str) else method
        audience, files = Audience(listed(users), only, include_unknown), LimitFiles(costs, no_suggest, no_touch)
        with self.transaction("write") as session:
            settings = LimitSettings(**limits)
            return recommend(
                session, listed(attributes), audience, defence, settings, files, listed(attackers), encoding, seed
            )

    def check(
        self,
        edits: PathLike,
        attributes: Sequence[str] = (),
        *,
        users: Sequence[str] = (),
        only: PathLike | None = None,
        attackers: Sequence[str] = (),
        encoding: str = "utf-8",
        seed: int = 0,
        **limits: Any,
    ) -> Summary:
        """Measure what is left after the edits in a file, and store that as a run."""
        from shieldgraph.workflow.advising import check

        check_seed(seed)
        with self.transaction("write") as session:
            audience, settings = Audience(listed(users), only), LimitSettings(**limits)
            return check(session, edits, listed(attributes), audience, settings, listed(attackers), encoding, seed)

    def explain(
        self, user: str, attributes: Sequence[str] = (), *, run: int | None = None, budget: int | None = None
    ) -> Summary:
        """What gives one user away and what they can do, fit to show to that user."""
        from shieldgraph.workflow.explaining import explain

        with self.transaction("read") as session:
            return explain(session, user, listed(attributes), run, budget)

    def table(self, name: str, *, run: int | None = None) -> pa.Table:
        """The `exposure`, `edits` or `residual` table."""
        from shieldgraph.workflow.exporting import table

        with self.transaction("read") as session:
            return table(session, name, run)

    def export(self, what: str, file: PathLike, *, run: int | None = None) -> Summary:
        """Write `exposure`, `edits`, `residual` or the edited `graph`, in the format that the file's suffix names."""
        from shieldgraph.workflow.exporting import export

        with self.transaction("read") as session:
            return export(session, what, Path(file), run)

    def report(self, file: PathLike, *, run: int | None = None) -> Summary:
        """Write one HTML page that names no user."""
        from shieldgraph.workflow.reporting import report

        with self.transaction("read") as session:
            return report(session, Path(file), run)

    def status(self, *, run: int | None = None) -> Summary:
        """The graph, each attribute's audit, and the latest run or the one asked for."""
        with nullcontext(self._held.db) if self._held else transaction(self.path, "read") as db:
            return summaries.status(db, run)

    def forget(self, users: Sequence[str]) -> Summary:
        """Erase users and all that refers to them from the file's bytes; earlier results become outdated."""
        if self._held:
            raise Refusal("forget rewrites the whole file, so it cannot be part of a transaction.")
        with transaction(self.path, "write") as db:
            counts = erase(db, listed(users))
        try:
            compact(self.path)
        except Refusal as refusal:
            raise Refusal(
                f"The users were deleted, but stale bytes may remain until the file is vacuumed: {refusal}"
            ) from refusal
        return counts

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

    def _refuse_overwrite(self, db: Database, replace: bool) -> None:
        if summaries.imported(db) and not replace:
            raise Refusal(f"{self.path} already holds a graph; --replace drops it, with its results.")
