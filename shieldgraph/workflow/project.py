"""One database, and everything that can be asked of it."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlite_utils import Database
lazy import networkx as nx
lazy import pyarrow as pa

from shieldgraph.defences import DEFAULT
from shieldgraph.defences.options import AdviceOptions
from shieldgraph.options import (
    AuditOptions,
    Graphlike,
    LetterOptions,
    Names,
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
from shieldgraph.workflow.outputs import Written
from shieldgraph.workflow.results import Result, explanation_result, status_result
lazy from shieldgraph.defences.protocol import Defence
lazy from shieldgraph.readers.network import read_network
lazy from shieldgraph.report.letter import Letter, letter
lazy from shieldgraph.risk.audit.changes import Diff
lazy from shieldgraph.risk.audit.scenarios import Simulation
lazy from shieldgraph.risk.residual.explanation import Explanation
lazy from shieldgraph.runtime.scratch import scratch_in
lazy from shieldgraph.store.erasure import Dropped, Forgotten, drop, erase
lazy from shieldgraph.workflow.advising import check, recommend
lazy from shieldgraph.workflow.auditing import audit
lazy from shieldgraph.workflow.comparing import diff
lazy from shieldgraph.workflow.explaining import explain, write_page
lazy from shieldgraph.workflow.exporting import export, networkx_graph, table
lazy from shieldgraph.workflow.importing import import_graph
lazy from shieldgraph.workflow.letters import stationery, stored_letter
lazy from shieldgraph.workflow.releasing import Released, release
lazy from shieldgraph.workflow.reporting import report
lazy from shieldgraph.workflow.session import Session, workers_for
lazy from shieldgraph.workflow.simulating import simulate


class Project:
    """A graph and its results in the SQLite file at `path`.

    With a Dask `client`, or a scheduler's address in its place, the attackers and the planner run on its workers.
    Each keyword is an option of the command, and `shieldgraph.options` says what it does.
    """

    def __init__(self, path: PathLike, client: Any = None) -> None:
        self.path, self.client = Path(path), client
        self._held: Session | None = None

    def __repr__(self) -> str:
        return f"Project({str(self.path)!r})"

    def import_graph(
        self,
        edges: Graphlike,
        users: Tabular | None = None,
        *,
        replace: bool = False,
        snapshot: str | None = None,
        attributes: Names = (),
        seed: int = 0,
        encoding: str = "utf-8",
        users_encoding: str | None = None,
        groups_encoding: str | None = None,
        public_share: float | None = None,
        draw_each: bool = False,
        groups: Graphlike | None = None,
        group_column: str | int | None = None,
        groups_table: str | None = None,
        directed: bool | None = None,
        mutual_only: bool = False,
        header: bool | None = None,
        users_header: bool | None = None,
        delimiter: str | None = None,
        sheet: str | None = None,
        source_column: str | int | None = None,
        target_column: str | int | None = None,
        where: Names = (),
        table: str | None = None,
        users_table: str | None = None,
        public_column: str | int | None = None,
        id_column: str | int | None = None,
        name_column: str | int | None = None,
        by_position: bool = False,
        users_offset: int | None = None,
        groups_offset: int | None = None,
        missing_ids: UserId | Iterable[UserId] = (),
        value_separator: str | None = None,
        same_ids: bool = False,
        now_public: Names = (),
    ) -> Result[ImportSummary]:
        """Store a graph from files, frames, networkx or SciPy."""
        reading, insisting = options_from(ReadOptions, locals()), options_from(SnapshotOptions, locals())
        name = None if snapshot is None else str(snapshot).strip()
        with self.transaction("create") as session:
            summary = import_graph(session, lambda: read_network(edges, users, reading), name, replace, insisting)
            self._held = Session(self.path, session.db, session.workers)  # What it had loaded is stale.
            return Result(summary)

    def audit(
        self,
        attributes: Names = (),
        *,
        snapshot: str | None = None,
        seed: int = 0,
        weight: float | None = None,
        min_risk: float = 0.2,
        ordered: Names = (),
        categorical: Names = (),
    ) -> Result[Audits]:
        """Find whose hidden values can be inferred, and store each user's exposure."""
        options = options_from(AuditOptions, locals())
        with self.transaction("write", snapshot) as session:
            return Result(audit(session, listed(attributes), options))

    def recommend(
        self,
        attributes: Names = (),
        *,
        snapshot: str | None = None,
        seed: int = 0,
        encoding: str = "utf-8",
        users: UserId | Iterable[UserId] = (),
        only: Tabular | None = None,
        attackers: Names = (),
        budget: int = 20,
        max_loss: float = 0.5,
        add_cost: float = 1.0,
        remove_cost: float = 1.0,
        add_only: bool = False,
        remove_only: bool = False,
        follow_cost: float | None = None,
        unfollow_cost: float | None = None,
        remove_follower_cost: float | None = None,
        rule_out: Names = (),
        add_from: str = "anyone",
        method: str | Defence = DEFAULT,
        group_size: int | None = None,
        rounds: int | None = None,
        retries: int | None = None,
        layers: int | None = None,
        everyone: bool = False,
        include_unknown: bool = False,
        fallback: str | None = None,
        acceptance: float | tuple[float, float] | str | None = None,
        max_requests: int = 100,
        within: str | None = None,
        costs: Tabular | None = None,
        no_suggest: Tabular | None = None,
        no_touch: Tabular | None = None,
    ) -> Result[RunSummary]:
        """Plan edits, measure what is left after them, and store both as a run."""
        options = options_from(AdviceOptions, locals())
        with self.transaction("write", snapshot) as session:
            return Result(recommend(session, options))

    def check(
        self,
        edits: Tabular,
        attributes: Names = (),
        *,
        snapshot: str | None = None,
        seed: int = 0,
        encoding: str = "utf-8",
        users: UserId | Iterable[UserId] = (),
        only: Tabular | None = None,
        attackers: Names = (),
        budget: int = 20,
        max_loss: float = 0.5,
        add_cost: float = 1.0,
        remove_cost: float = 1.0,
        add_only: bool = False,
        remove_only: bool = False,
        follow_cost: float | None = None,
        unfollow_cost: float | None = None,
        remove_follower_cost: float | None = None,
        rule_out: Names = (),
        add_from: str = "anyone",
    ) -> Result[RunSummary]:
        """Measure what is left after edits made elsewhere, and store that as a run."""
        options = options_from(RunOptions, locals())
        with self.transaction("write", snapshot) as session:
            return Result(check(session, edits, options))

    def explain(
        self,
        user: UserId,
        attributes: Names = (),
        *,
        run: int | None = None,
        snapshot: str | None = None,
        budget: int | None = None,
        html: PathLike | None = None,
        profile_url: str | None = None,
        template: PathLike | None = None,
    ) -> Result[Explanation]:
        """What gives one user away and what they can do, fit to show to them. `html` is a file for their picture."""
        letters = options_from(LetterOptions, locals())
        with self.transaction("read", snapshot, run) as session:
            explanation = explain(session, id_text(user), listed(attributes), run, budget, letters)
            if html is not None:
                write_page(session, explanation, Path(html))
            return explanation_result(explanation)

    def letter(
        self,
        user: UserId,
        attributes: Names = (),
        *,
        run: int | None = None,
        snapshot: str | None = None,
        budget: int | None = None,
        profile_url: str | None = None,
        template: PathLike | None = None,
    ) -> Result[Letter]:
        """Just the text of `explain`. Nothing is computed for a user whom the run advised, or who is not exposed."""
        letters, name, names = options_from(LetterOptions, locals()), id_text(user), listed(attributes)
        with self.transaction("read", snapshot, run) as session:
            if budget is None and (stored := stored_letter(session, name, names, run, letters)):
                return Result(stored)
            case = explain(session, name, names, run, budget, letters).case
            return Result(letter(case, stationery(session, letters)))

    def table(
        self,
        name: str,
        *,
        run: int | None = None,
        snapshot: str | None = None,
        profile_url: str | None = None,
        template: PathLike | None = None,
    ) -> pa.Table:
        """`exposure`, `edits`, `requests`, `residual`, `advice`, `changes` or `groups`."""
        letters = options_from(LetterOptions, locals())
        with self.transaction("read", snapshot, run) as session:
            return table(session, name, run, letters)

    def to_networkx(self, *, run: int | None = None, snapshot: str | None = None) -> nx.Graph:
        """The ties and the values that the public sees after the run's steps, or as imported if there is no run."""
        with self.transaction("read", snapshot, run) as session:
            return networkx_graph(session, run)

    def export(
        self,
        what: str,
        file: PathLike,
        *,
        run: int | None = None,
        snapshot: str | None = None,
        profile_url: str | None = None,
        template: PathLike | None = None,
    ) -> Result[Written]:
        """Write a `table`, or the edited `graph`, in the format that the file's suffix names."""
        letters = options_from(LetterOptions, locals())
        with self.transaction("read", snapshot, run) as session:
            return Result(export(session, what, Path(file), run, letters))

    def report(
        self,
        file: PathLike,
        *,
        run: int | None = None,
        snapshot: str | None = None,
        title: str | None = None,
        simulate: bool | None = None,
    ) -> Result[Written]:
        """Write one HTML page that names no user. On a large graph, it compares product changes only if asked."""
        with self.transaction("read", snapshot, run) as session:
            return Result(report(session, Path(file), run, title, simulate))

    def simulate(
        self,
        attributes: Names = (),
        *,
        snapshot: str | None = None,
        encoding: str = "utf-8",
        hide: Tabular | None = None,
        also_hide: float | None = None,
        unlist: Tabular | None = None,
        hide_groups: Tabular | None = None,
        one_sided: bool = False,
        coarsen: Tabular | None = None,
        seed: int = 0,
        weight: float | None = None,
        min_risk: float = 0.2,
        ordered: Names = (),
        categorical: Names = (),
    ) -> Result[Simulation]:
        """Audit what some product changes would leave public. Nothing stored changes."""
        asked, auditing = options_from(ScenarioOptions, locals()), options_from(AuditOptions, locals())
        with self.transaction("read", snapshot) as session:
            return Result(simulate(session, asked, auditing))

    def release(
        self,
        folder: PathLike,
        *,
        snapshot: str | None = None,
        seed: int = 0,
        attributes: Names = (),
        publish: Names = (),
        take_out: bool = False,
        title: str | None = None,
        key: PathLike | None = None,
        run: int | None = None,
        remove_only: bool = False,
        replace: bool = False,
    ) -> Result[Released]:
        """Write a package that can be published, unless it would leak."""
        options = options_from(ReleaseOptions, locals())
        with self.transaction("write", snapshot, run) as session:
            return Result(release(session, Path(folder), options))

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
                stack.enter_context(scratch_in(self.path.resolve().parent))
                self._held = Session(self.path, stack.enter_context(transaction(self.path, access)), workers)
                stack.callback(setattr, self, "_held", None)
            if summaries.has_graph(self._held.db):
                self._held = self._held.at(summaries.snapshot(self._held.db, snapshot, run))
            elif access != "create":
                raise Refusal(f"{self.path} holds no graph yet; `shieldgraph import` stores one.")
            yield self._held
