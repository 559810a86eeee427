"""Options that several commands share, each declared once."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Group = dict[str, tuple[Any, Any]]
"""By parameter name: the annotation and the default."""

Database = Annotated[Path, Argument(metavar="DB", help="The SQLite file.", show_default=False)]
Edges = Annotated[str, Argument(metavar="EDGES", help="An edge list or a graph file; - for standard input.")]
UsersFile = Annotated[str | None, Option("--users", metavar="FILE", help="A table of users and their attributes.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Run = Annotated[int | None, Option(help="The run's number. Default: the latest.")]
Users = Annotated[list[str] | None, Option("--user", metavar="ID", help="Just this user; repeat it for more.")]
FailAbove = Annotated[
    float | None,
    Option(
        min=0, max=1, metavar="SHARE", help="Exit with status 3 if more than this share of hidden users is exposed."
    ),
]


def _option(kind: Any, default: Any, text: str, *names: str, **more: Any) -> tuple[Any, Any]:
    return Annotated[kind, Option(*names, help=text, **more)], default


def _file(text: str) -> tuple[Any, Any]:
    return _option(Path | None, None, text, metavar="FILE")


def _flag(name: str, text: str) -> tuple[Any, Any]:
    return _option(bool, False, text, name)


ATTRIBUTES: Group = {
    "attributes": _option(
        list[str] | None, None, "Just this attribute; repeat it for more.", "--attribute", metavar="NAME"
    )
}
SEED: Group = {"seed": _option(int, 0, "Fixes every random choice.")}
ENCODING: Group = {"encoding": _option(str, "utf-8", "The files' text encoding, such as cp1252.")}
CLUSTER: Group = {"scheduler": _option(str | None, None, "Run on this Dask scheduler's workers.", metavar="ADDRESS")}
READING: Group = {
    "public_share": _option(float | None, None, "Make this share of the known values public, and the rest private."),
    "mutual_only": _flag("--mutual-only", "Keep only ties given in both directions."),
    "header": _option(bool | None, None, "Whether the edges have a header."),
    "users_header": _option(bool | None, None, "Whether the users file has a header."),
    "delimiter": _option(str | None, None, "One character, tab or space."),
    "sheet": _option(str | None, None, "The workbook's sheet."),
    "source_column": _option(str | None, None, "One end's column, by name or number."),
    "target_column": _option(str | None, None, "The other end's column."),
    "id_column": _option(str | None, None, "The users' id column."),
    **ENCODING,
}
AUDITING: Group = {
    "min_risk": _option(float, 0.2, "The least risk at which a named user is exposed."),
    "weight": _option(float | None, None, "Use the authors' clamped LinLBP with this w. Default: 0.5/ρ, converged."),
}
MEASURING: Group = {
    "only": _file("Just the users in this file, one id a line."),
    "attackers": _option(
        list[str] | None,
        None,
        "Also measure with lbp, rw, jwp, line, deepwalk, node2vec or gcn.",
        "--attacker",
        metavar="NAME",
    ),
    "budget": _option(int, 20, "K: the most edits that any user takes part in."),
    "max_loss": _option(float, 0.5, "The largest share of their friends that anyone loses."),
}
ADVISING: Group = {
    "method": _option(str, "minimal", "minimal, blend, pgd, influence or random."),
    "group_size": _option(int | None, None, "For blend: the users in a group. Default: chosen from the values."),
    "layers": _option(int | None, None, "For influence: the layers of the network that it plans against. Default: 2."),
    "include_unknown": _flag("--include-unknown", "Also advise users whose value is only inferred."),
    **MEASURING,
    "costs": _file("user,friend,cost: a positive number or never."),
    "add_cost": _option(float, 1.0, "The cost of an addition that is not listed."),
    "remove_cost": _option(float, 1.0, "The cost of a removal that is not listed."),
    "add_only": _flag("--add-only", "Suggest no removals."),
    "remove_only": _flag("--remove-only", "Suggest no additions."),
    "add_from": _option(str, "anyone", "anyone or friends-of-friends."),
    "no_suggest": _file("Users never to suggest as a new friend, one id a line."),
    "no_touch": _file("Users whose friendships must stay as they are, one id a line."),
}


def taking(*groups: Group) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Show Typer these options in place of a command's `**options`, which then receives them."""

    def extend(command: Callable[..., None]) -> Callable[..., None]:
        own = [each for each in inspect.signature(command).parameters.values() if each.kind != each.VAR_KEYWORD]
        shared = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            for group in groups
            for name, (annotation, default) in group.items()
        ]
        vars(command)["__signature__"] = inspect.Signature(own + shared)
        command.__annotations__ = {each.name: each.annotation for each in own + shared}
        return command

    return extend
