"""The whole job in one call."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

from shieldgraph.errors import Refusal
from shieldgraph.readers.options import ReadOptions
from shieldgraph.settings import AuditSettings, PathLike, check_seed
from shieldgraph.store import summaries
from shieldgraph.workflow.project import Project, Summary

DATABASE, REPORT = "shieldgraph.db", "report.html"
_TABLES = {"exposure": "exposure.csv", "edits": "edits.csv", "residual": "residual.csv"}


def run(
    edges: Any, users: Any = None, *, out: PathLike, replace: bool = False, client: Any = None, **options: Any
) -> Summary:
    """Import, audit, recommend, export and report into the folder `out`. `options` are those of the first three."""
    if not replace:
        _refuse_used(Path(out), "; --replace overwrites them")
    for given in (edges, users, *(options.get(name) for name in ("only", "costs", "no_suggest", "no_touch"))):
        if isinstance(given, str | Path) and Path(given).resolve() in [file.resolve() for file in _files(Path(out))]:
            raise Refusal(f"{given} is an input, and would be overwritten; pick another folder for --out.")
    reading = _taken(options, ReadOptions)
    shared = {name: reading[name] for name in ("encoding", "seed") if name in reading}
    return _job(
        Path(out), client, lambda project: project.import_graph(edges, users, replace=True, **reading), options | shared
    )


def demo(out: PathLike = "shieldgraph-demo", *, seed: int = 0, **options: Any) -> Summary:
    """The whole job on a synthetic town. It replaces an earlier demo, and nothing else."""
    from shieldgraph.readers.network import Imported, counts_of
    from shieldgraph.synthetic import town

    def store_town(project: Project) -> Summary:
        with project.transaction() as session:
            if (earlier := summaries.imported(session.db)) and not earlier.get("synthetic"):
                raise Refusal(f"{out} holds results that are not a demo's; pick another folder.")
        network = town(seed=seed)
        summary = {
            "synthetic": True,
            "users": network.graph.user_count,
            "friendships": network.graph.friendship_count,
            "duplicates": 0,
            "self_loops": 0,
            "attributes": {attribute.name: counts_of(attribute) for attribute in network.attributes},
        }
        return project.store(Imported(network, summary, (), (), ()), replace=True)

    check_seed(seed)
    if not (Path(out) / DATABASE).exists():
        _refuse_used(Path(out), "; pick another folder")
    return _job(Path(out), None, store_town, options | {"seed": seed})


def _job(out: Path, client: Any, fill: Callable[[Project], Summary], options: dict[str, Any]) -> Summary:
    try:
        out.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Refusal(f"{out} cannot be used as a folder: {str(error.strerror).lower()}.") from None
    project, auditing = Project(out / DATABASE, client), _taken(options, AuditSettings)
    with project.transaction("create"):
        imported = fill(project)
        audited = project.audit(**auditing)
        advised = project.recommend(**options, seed=auditing.get("seed", 0))
    with project.transaction("read"):
        for table, file in _TABLES.items():
            project.export(table, out / file)
        project.report(out / REPORT)
    return {"import": imported, "audit": audited, "recommend": advised, "files": list(map(str, _files(out)))}


def _files(out: Path) -> list[Path]:
    return [out / name for name in (DATABASE, *_TABLES.values(), REPORT)]


def _refuse_used(out: Path, remedy: str) -> None:
    if used := [file.name for file in _files(out) if file.is_file() and file.stat().st_size]:
        raise Refusal(f"{out} already holds results ({', '.join(used)}){remedy}.")


def _taken(options: dict[str, Any], settings: type) -> dict[str, Any]:
    """Move the options that belong to these settings out of `options`."""
    return {field.name: options.pop(field.name) for field in fields(settings) if field.name in options}
