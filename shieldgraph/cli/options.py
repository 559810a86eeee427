"""Arguments that several commands share, and options made from the records that declare them."""

import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from shieldgraph.attackers import ATTACKERS, EVIDENCE, OPTIONAL
from shieldgraph.defences import METHODS
from shieldgraph.options import PathLike, Tabular, option_fields

Database = Annotated[Path, Argument(metavar="DB", help="The SQLite file.", show_default=False)]
Edges = Annotated[str, Argument(metavar="EDGES", help="A table, a graph file or a folder; - for standard input.")]
UsersFile = Annotated[str | None, Option("--users", metavar="FILE", help="A table of users and their attributes.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Run = Annotated[int | None, Option(help="The run's number. Default: the latest.")]
Snapshot = Annotated[str | None, Option(metavar="NAME", help="The snapshot. Default: the latest.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]

# By a field's annotation, where Typer needs another.
_TYPES = frozendict(
    {
        Any: str,
        PathLike | None: Path | None,
        Tabular | None: Path | None,
        Sequence[str]: list[str],
        Sequence[int]: list[int],
    }
)
_NAMES = frozendict(
    {"methods": ", ".join(METHODS), "optional_attackers": ", ".join(ATTACKERS.with_role(EVIDENCE, OPTIONAL))}
)


def taking(*records: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Show Typer these records' fields in place of a command's `**options`, which then receives them."""

    def extend(command: Callable[..., None]) -> Callable[..., None]:
        parameters = dict(inspect.signature(command).parameters)
        del parameters["options"]
        for name, each in (item for record in records for item in option_fields(record).items()):
            if about := each.metadata:
                option = Option(*about["flags"], help=about["help"].format(**_NAMES), metavar=about["metavar"])
                annotation: Any = Annotated[_TYPES.get(each.type, each.type), option]
                made = inspect.Parameter(
                    name, inspect.Parameter.KEYWORD_ONLY, default=each.default, annotation=annotation
                )
                parameters.setdefault(name, made)
        vars(command)["__signature__"] = inspect.Signature([*parameters.values()])
        command.__annotations__ = {name: each.annotation for name, each in parameters.items()}
        return command

    return extend
