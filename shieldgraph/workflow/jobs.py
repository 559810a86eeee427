"""Jobs of one call: the whole of it on a graph, or one person's own check."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from shieldgraph.defences import DEFAULT
from shieldgraph.defences.options import AdviceOptions
from shieldgraph.options import (
    AuditOptions,
    FriendListOptions,
    Graphlike,
    Names,
    PathLike,
    ReadOptions,
    Tabular,
    UserId,
    id_text,
    options_from,
)
from shieldgraph.readers.remarks import Remarks
from shieldgraph.readers.summary import ImportSummary
from shieldgraph.runtime.errors import Refusal
from shieldgraph.store import summaries
from shieldgraph.workflow.outputs import DATABASE, REPORT, Job
from shieldgraph.workflow.project import Project
from shieldgraph.workflow.results import Result, job_result
lazy from shieldgraph.defences.protocol import Defence
lazy from shieldgraph.defences.self_check import SelfCheck, self_check
lazy from shieldgraph.model.synthetic import town
lazy from shieldgraph.readers.contacts import read_contacts
lazy from shieldgraph.readers.network import Imported, counts_of, read_network
lazy from shieldgraph.workflow import advising, auditing, importing

DEMO_FOLDER = "shieldgraph-demo"
_TABLES = frozendict({name: f"{name}.csv" for name in ("exposure", "edits", "requests", "residual")})


def run(
    edges: Graphlike,
    users: Tabular | None = None,
    *,
    out: PathLike,
    replace: bool = False,
    client: Any = None,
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
    weight: float | None = None,
    min_risk: float = 0.2,
    ordered: Names = (),
    categorical: Names = (),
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
) -> Result[Job]:
    """Import, audit, recommend, export and report into the folder `out`, with the options of the first three."""
    options = locals() | {"users": (), "others_too": True}
    if not replace:
        _refuse_used(Path(out), "; --replace overwrites them")
    for given in (edges, users, only, groups, costs, no_suggest, no_touch):
        if isinstance(given, str | Path) and Path(given).resolve() in [file.resolve() for file in _files(Path(out))]:
            raise Refusal(f"{given} is an input, and would be overwritten; pick another folder for --out.")
    reading = options_from(ReadOptions, options)
    return _job(Path(out), client, lambda _: read_network(edges, users, reading), options)


def demo(
    out: PathLike = DEMO_FOLDER, *, method: str = DEFAULT, seed: int = 0, min_risk: float = 0.2, budget: int = 20
) -> Result[Job]:
    """The whole job on a synthetic town. It replaces an earlier demo, and nothing else."""
    options = locals()

    def make_town(db: Database) -> Imported:
        if summaries.has_graph(db) and not summaries.imported(summaries.snapshot(db)).synthetic:
            raise Refusal(f"{out} holds results that are not a demo's; pick another folder.")
        network = town(seed=seed)
        sizes = network.graph.user_count, network.graph.friendship_count
        return Imported(network, ImportSummary(*sizes, counts_of(network.attributes), synthetic=True))

    if not (Path(out) / DATABASE).exists():
        _refuse_used(Path(out), "; pick another folder")
    return _job(Path(out), None, make_town, options)


def me(
    friends: Tabular,
    value: str | int | None = None,
    *,
    encoding: str = "utf-8",
    column: str | int | None = None,
    header: bool | None = None,
) -> Result[SelfCheck]:
    """What one person's contacts say about their own `value`; without it, about each thing that they could tell."""
    own, remarks = None if value is None else id_text(value).strip(), Remarks()
    own = own and own.encode(errors="surrogateescape").decode(errors="replace")  # Arguments may come undecoded.
    contacts = read_contacts(friends, own, options_from(FriendListOptions, locals()), remarks)
    return Result(self_check(contacts, [*remarks.warnings, *remarks.notes]))


def _job(out: Path, client: Any, read: Callable[[Database], Imported], options: Mapping[str, Any]) -> Result[Job]:
    auditing_options, advice_options = (
        options_from(AuditOptions, options),
        options_from(AdviceOptions, options),
    )
    try:
        out.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Refusal(f"{out} cannot be used as a folder: {str(error.strerror).lower()}.") from None
    project = Project(out / DATABASE, client)
    with project.transaction("create") as session:
        imported = importing.store_first(session, read(session.db))
        session = session.at(summaries.snapshot(session.db))
        audited, advised = (
            auditing.audit(session, advice_options.attributes, auditing_options, advice_follows=True),
            advising.recommend(session, advice_options),
        )
    with project.transaction("read"):
        for table, file in _TABLES.items():
            project.export(table, out / file)
        project.report(out / REPORT)
    return job_result(Job(imported, audited, advised, list(map(str, _files(out)))))


def _files(out: Path) -> list[Path]:
    return [out / name for name in (DATABASE, *_TABLES.values(), REPORT)]


def _refuse_used(out: Path, remedy: str) -> None:
    if used := [file.name for file in _files(out) if file.is_file() and file.stat().st_size]:
        raise Refusal(f"{out} already holds results ({', '.join(used)}){remedy}.")
