"""Each command parses, calls the API and prints."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from shieldgraph import workflow
from shieldgraph.cli import changes, explanation, publishing, self_check, summaries
from shieldgraph.cli.options import Database, Edges, Json, Run, Scheduler, Snapshot, UsersFile, taking
from shieldgraph.cli.printing import OUTDATED, emit, say, warn
from shieldgraph.cli.run_summary import show_run
from shieldgraph.defences import METHODS
from shieldgraph.defences.options import AdviceOptions
from shieldgraph.options import (
    AuditOptions,
    FriendListOptions,
    LetterOptions,
    ReadOptions,
    ReleaseOptions,
    RunOptions,
    ScenarioOptions,
    Scope,
    Seeded,
    SnapshotOptions,
)
from shieldgraph.readers.summary import ImportSummary
from shieldgraph.risk.audit.summary import Audits
from shieldgraph.risk.by_value import worth_a_headline
from shieldgraph.workflow import Project
from shieldgraph.workflow.jobs import DEMO_FOLDER
from shieldgraph.workflow.outputs import Written, WrittenGraph
from shieldgraph.workflow.results import Result
from shieldgraph.writers.files import stream_of

TOO_EXPOSED = 3
Replace = Annotated[bool, Option("--replace", help="Overwrite what is there, results included.")]
FailAbove = Annotated[
    float | None,
    Option(
        min=0, max=1, metavar="SHARE", help="Exit with status 3 if a larger share is exposed, of all or of one value."
    ),
]
OutFile = Annotated[
    Path, Argument(metavar="FILE", help="The file to write, replacing one that is there; - for standard output.")
]


class Export(StrEnum):
    exposure = "exposure"
    edits = "edits"
    requests = "requests"
    residual = "residual"
    advice = "advice"
    changes = "changes"
    graph = "graph"
    groups = "groups"


@taking(Seeded)
def demo(
    out: Annotated[Path, Argument(metavar="[DIR]", help="The folder for the results.")] = Path(DEMO_FOLDER),
    method: Annotated[str, Option(help=", ".join(METHODS))] = AdviceOptions.method,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Do the whole job on a built-in synthetic town.

    Example: shieldgraph demo
    """
    emit(workflow.demo(out, method=method, **options), as_json, summaries.show_job)


@taking(ReadOptions, AuditOptions, AdviceOptions)
def run(
    edges: Edges,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the database, tables and report.")],
    users: UsersFile = None,
    replace: Replace = False,
    scheduler: Scheduler = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Do the whole job on your files: import, audit, recommend, export and report.

    Example: shieldgraph run edges.csv --users users.csv --out results
    """
    result = workflow.run(edges, users, out=out, replace=replace, client=scheduler, **options)
    _warn_about_import(result.record.imported)
    emit(result, as_json, summaries.show_job)


@taking(ReadOptions, SnapshotOptions)
def import_(
    database: Database,
    edges: Edges,
    users: UsersFile = None,
    replace: Replace = False,
    snapshot: Annotated[str | None, Option(metavar="NAME", help="Add it after the earlier ones, by this name.")] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Store a graph and its users' attributes.

    Example: shieldgraph import town.db edges.csv --users users.csv
    """
    result = Project(database).import_graph(edges, users, replace=replace, snapshot=snapshot, **options)
    _warn_about_import(result.record)
    emit(result, as_json, summaries.show_import)


@taking(Scope, AuditOptions)
def audit(
    database: Database,
    fail_above: FailAbove = None,
    scheduler: Scheduler = None,
    snapshot: Snapshot = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Find whose hidden values can be inferred, and how surely.

    Example: shieldgraph audit town.db --attribute city
    """
    result = Project(database, scheduler).audit(snapshot=snapshot, **options)
    emit(result, as_json, summaries.show_audit)
    failures = [] if fail_above is None else [*_above(result.record, fail_above)]
    for failure in failures:
        warn(f"{failure}, above --fail-above {fail_above:g}.", "Failed")
    if failures:
        raise Exit(TOO_EXPOSED)


def _above(audits: Audits, limit: float) -> Iterator[str]:
    """A value fails only where it is surely above the limit: among many values, some would be by chance."""
    for name, found in audits.attributes.items():
        values = [each for each in worth_a_headline(found.by_value) if each.surely_exposed_share > limit]
        if found.exposed_share > limit:
            yield f"{name}: {found.exposed_share:.1%} are exposed"
        elif values:
            yield f"{name}: {values[0].exposed_share:.1%} of those who keep {values[0].value} private are exposed"
        elif found.too_fine and limit < 1:
            yield f"{name}: it is too fine to assess, so the share exposed may be anything"


@taking(AdviceOptions)
def recommend(
    database: Database, scheduler: Scheduler = None, snapshot: Snapshot = None, as_json: Json = False, **options: Any
) -> None:
    """Plan friendship edits for the exposed users, and measure what is left after them.

    Example: shieldgraph recommend town.db --budget 10 --add-from friends-of-friends
    """
    emit(Project(database, scheduler).recommend(snapshot=snapshot, **options), as_json, show_run)


@taking(RunOptions)
def check(
    database: Database,
    edits: Annotated[Path, Argument(metavar="EDITS", help="An edits export, or pairs to flip.")],
    snapshot: Snapshot = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Measure what is left after edits made elsewhere, or only partly followed, and store it as a run.

    Example: shieldgraph check town.db followed.csv
    """
    emit(Project(database).check(edits, snapshot=snapshot, **options), as_json, show_run)


@taking(Scope, LetterOptions)
def explain(
    database: Database,
    user: Annotated[str, Argument(metavar="USER", help="The user's id.")],
    run: Run = None,
    budget: Annotated[int | None, Option(help="Plan afresh, for this user alone, with this K.")] = None,
    details: Annotated[bool, Option("--details", help="Add what each attacker infers, and from whom.")] = False,
    html: Annotated[Path | None, Option(metavar="FILE", help="Also write a page with their picture.")] = None,
    snapshot: Snapshot = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Tell one user what can be guessed about them, why, and what to do. It states nobody else's value.

    Example: shieldgraph explain town.db u0042
    """
    if details or as_json or html:
        result = Project(database).explain(user, run=run, snapshot=snapshot, budget=budget, html=html, **options)
        with redirect_stdout(sys.stderr if html and stream_of(html) == 1 else sys.stdout):
            emit(result, as_json, explanation.show_details if details else lambda _: say(f"Wrote {html}."))
    else:
        emit(
            Project(database).letter(user, run=run, snapshot=snapshot, budget=budget, **options),
            False,
            explanation.show_letter,
        )


@taking(FriendListOptions)
def me(
    friends: Annotated[
        str,
        Argument(metavar="CONTACTS", help="From LinkedIn, Google or Mastodon, a vCard file, or a table friend,value."),
    ],
    value: Annotated[str | None, Option(help="Your own value, such as your city. Default: try each field.")] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """See what your own contacts give away, and what would help. It needs no database.

    Example: shieldgraph me Connections.csv --value Equinor
    """
    result = workflow.me(friends, value, **options)
    for note in result.record.notes:
        warn(note, "Note")
    emit(result, as_json, self_check.show)


@taking(LetterOptions)
def export(
    database: Database,
    what: Annotated[Export, Argument(help="A table, the letters, or the graph or groups after the run's steps.")],
    file: OutFile,
    run: Run = None,
    snapshot: Snapshot = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Write a table or the edited graph, in the format that the file's suffix names.

    Example: shieldgraph export town.db edits edits.csv
    """
    result = Project(database).export(what.value, file, run=run, snapshot=snapshot, **options)
    written, text = result.record, f"Wrote {result.record.rows:,} rows to {file}."
    if isinstance(written, WrittenGraph):
        steps = f"after run {written.run}, which made {written.edits:,} edits for {written.advised:,} advised"
        ties = "follows" if written.directed else "friendships"
        text += f" They are the {ties} {steps if written.run else 'as imported, with no edits'}."
        text += f" This graph gives away {written.exposed:,} of the {written.private:,} private users."
    _show_written(result, as_json, text)


def report(
    database: Database,
    file: OutFile,
    run: Run = None,
    title: Annotated[str | None, Option(help="What the page calls the data set. Default: the database's name.")] = None,
    simulate: Annotated[bool | None, Option(help="Compare product changes. Default: on all but large graphs.")] = None,
    snapshot: Snapshot = None,
    as_json: Json = False,
) -> None:
    """Write one self-contained HTML page that names no user.

    Example: shieldgraph report town.db report.html
    """
    result = Project(database).report(file, run=run, snapshot=snapshot, title=title, simulate=simulate)
    _show_written(result, as_json, f"Wrote {file}.")


@taking(ScenarioOptions, AuditOptions)
def simulate(
    database: Database, scheduler: Scheduler = None, snapshot: Snapshot = None, as_json: Json = False, **options: Any
) -> None:
    """Compare today's exposure with what some product changes would leave. Nothing stored changes.

    Example: shieldgraph simulate town.db --unlist private --one-sided
    """
    emit(Project(database, scheduler).simulate(snapshot=snapshot, **options), as_json, publishing.show_simulation)


@taking(ReleaseOptions)
def release(
    database: Database,
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder for the package.")],
    scheduler: Scheduler = None,
    snapshot: Snapshot = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Write the graph for publishing, with every private user protected, under pseudonyms, with a datasheet.

    Example: shieldgraph release town.db package --key key.csv
    """
    emit(Project(database, scheduler).release(folder, snapshot=snapshot, **options), as_json, publishing.show_release)


def status(database: Database, run: Run = None, snapshot: Snapshot = None, as_json: Json = False) -> None:
    """Show what a database holds: the graph, the audit and the latest run.

    Example: shieldgraph status town.db --json
    """
    emit(Project(database).status(run=run, snapshot=snapshot), as_json, summaries.show_status)


def diff(
    database: Database,
    old: Annotated[str | None, Argument(metavar="[OLD]", help="Default: the one before NEW.")] = None,
    new: Annotated[str | None, Argument(metavar="[NEW]", help="Default: the latest snapshot.")] = None,
    fail_if_worse: Annotated[bool, Option("--fail-if-worse", help="Exit with status 3 if exposure has risen.")] = False,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Show who became exposed between two snapshots and why, and who followed their advice.

    Example: shieldgraph diff town.db january february --fail-if-worse
    """
    result = Project(database, scheduler).diff(old, new)
    emit(result, as_json, changes.show)
    worse = [name for name, each in result.record.attributes.items() if each.worse and fail_if_worse]
    for name in worse:
        warn(f"{name}: the share exposed has risen beyond chance.", "Failed")
    unmeasured = result.record.no_longer_assessed if fail_if_worse else []
    for name in unmeasured:
        warn(f"{name}: it had private users in {result.record.old}, and cannot be assessed now.", "Failed")
    if worse or unmeasured:
        raise Exit(TOO_EXPOSED)


def drop(
    database: Database,
    snapshot: Annotated[str, Argument(metavar="SNAPSHOT", help="Its name.")],
    as_json: Json = False,
) -> None:
    """Erase a snapshot and its results. Later advice still remembers the steps that were given.

    Example: shieldgraph drop town.db january
    """
    result = Project(database).drop(snapshot)
    emit(result, as_json, lambda done: say(f"Dropped {done.dropped}. Snapshots: {', '.join(done.snapshots)}."))


def forget(
    database: Database,
    users: Annotated[list[str], Argument(metavar="USER...", help="The users' ids.")],
    as_json: Json = False,
) -> None:
    """Erase users from the database's bytes, and mark earlier results as outdated.

    Example: shieldgraph forget town.db u0042 u0043
    """
    emit(Project(database).forget(users), as_json, summaries.show_forgotten)


def _show_written(result: Result[Written], as_json: bool, text: str) -> None:
    if result.record.outdated:
        warn(OUTDATED)
    with redirect_stdout(sys.stderr if stream_of(result.record.file) == 1 else sys.stdout):
        emit(result, as_json, lambda _: say(text))


def _warn_about_import(result: ImportSummary) -> None:
    for warning in result.warnings:
        warn(warning)
