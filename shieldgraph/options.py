"""What a user can ask for. Each field is a keyword of the API and an option of the command line."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields, is_dataclass
from numbers import Integral
from typing import Any, Protocol, TypeIs

from shieldgraph.runtime.errors import Refusal


class Frame(Protocol):
    """A pandas or Polars frame, an Arrow table, or anything else with the Arrow interface."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


class SparseMatrix(Protocol):
    def tocoo(self) -> Any: ...


type PathLike = str | os.PathLike[str]
type Tabular = PathLike | Frame | Collection[Any]
"""A file, a folder, a frame or plain columns. Where it lists users, their ids alone will do."""
type Graphlike = Tabular | SparseMatrix
"""A networkx graph counts, as the collection of its nodes."""
type UserId = str | int
type Names = str | Sequence[str]
MOST_LAYERS = 16
"""By then a graph network has smoothed every user into the same."""
FOLLOW_STEPS = ("follow", "unfollow", "remove_follower")
ADD_FROM = ("anyone", "friends-of-friends")


def is_path(given: object) -> TypeIs[PathLike]:
    return isinstance(given, str | os.PathLike)


def option(default: Any, text: str, *flags: str, metavar: str | None = None) -> Any:
    return field(default=default, metadata={"help": text, "flags": flags, "metavar": metavar})


def option_fields(record: Any) -> dict[str, Field[Any]]:
    """By name, with those of the records inside it."""
    found: dict[str, Field[Any]] = {}
    for each in fields(record):
        found |= option_fields(each.default) if is_dataclass(each.default) else {each.name: each}
    return found


def options_from[Record](record: type[Record], given: Mapping[str, Any]) -> Record:
    """The record for a call's arguments, of which it takes its own."""
    chosen: dict[str, Any] = {}
    for each in fields(record):  # type: ignore[arg-type]
        if is_dataclass(each.default):
            chosen[each.name] = options_from(type(each.default), given)
        elif each.name in given:
            value = given[each.name]
            is_name = each.type == str | None and isinstance(value, Integral)  # Such as a column's number.
            chosen[each.name] = listed(value) if each.default == () else str(value) if is_name else value
    return record(**chosen)


def listed(names: Any) -> tuple[str, ...]:
    """One name on its own is a list of one, not of its letters."""
    several = hasattr(names, "__iter__") and not isinstance(names, str)
    return tuple(map(id_text, names if several else () if names is None else [names]))


def id_text(user: Any) -> str:
    """pandas makes floats of the integers in a row or a column that has any."""
    return str(int(user)) if isinstance(user, float) and user.is_integer() and abs(user) < 2**53 else str(user)


@dataclass(frozen=True, kw_only=True)
class Scope:
    attributes: Sequence[str] = option((), "Just this attribute; repeat it for more.", "--attribute", metavar="NAME")


@dataclass(frozen=True, kw_only=True)
class Seeded:
    seed: int = option(0, "Fixes every random choice.")

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**32:
            raise Refusal(f"--seed must be from 0 to {2**32 - 1}, not {self.seed}.")


@dataclass(frozen=True, kw_only=True)
class Encoded:
    encoding: str = option("utf-8", "The files' text encoding, such as cp1252.")


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Encoded, Seeded, Scope):
    """`None` leaves a choice to the reader, which reports what it assumed."""

    users_encoding: str | None = option(None, "The users file's, if it differs.", metavar="NAME")
    groups_encoding: str | None = option(None, "The groups file's, if it differs.", metavar="NAME")
    public_share: float | None = option(None, "Make a random share of the users public, and the rest private.")
    draw_each: bool = option(False, "With --public-share, draw afresh for each attribute.", "--draw-each")
    groups: Any = option(None, "user,group: a row for each membership or like.", metavar="FILE")
    group_column: str | None = option(None, "The groups' column in that file, by name or number.")
    groups_table: str | None = option(None, "Their table or SELECT query in a SQLite file.")
    directed: bool | None = option(None, "Whether the ties are follows, or friendships.", "--directed/--undirected")
    mutual_only: bool = option(False, "Keep only ties given in both directions.", "--mutual-only")
    header: bool | None = option(None, "Whether the edges have a header.")
    users_header: bool | None = option(None, "Whether the users file has a header.")
    delimiter: str | None = option(None, "One character, tab or space.")
    sheet: str | None = option(None, "The workbook's sheet.")
    source_column: str | None = option(None, "One end's column, by name or number.")
    target_column: str | None = option(None, "The other end's column, or several with commas between.")
    where: Sequence[str] = option((), "Only rows with COLUMN=A,B or COLUMN!=A or COLUMN>N.", metavar="RULE")
    table: str | None = option(None, "The edges' table or SELECT query in a SQLite file.")
    users_table: str | None = option(None, "The same for the users.")
    public_column: str | None = option(None, "The users' yes/no column that says who shows their values.")
    id_column: str | None = option(None, "The users' id column.")
    name_column: str | None = option(
        None, "The users' names, for letters. They are never evidence, and never published."
    )
    by_position: bool = option(False, "The users have no ids, but a row for each node, in order.", "--by-position")
    users_offset: int | None = option(None, "Add this to the ids in the users file; 0 takes them as they are.")
    groups_offset: int | None = option(None, "The same for the users' ids in the groups file.")
    missing_ids: Sequence[str] = option((), "This id stands for nobody; repeat it.", "--missing-id", metavar="ID")
    value_separator: str | None = option(None, "What parts several values in a users cell, or none.", metavar="TEXT")
    others_too: bool = False
    """Whether the attributes that were not asked for are kept as well, since they are evidence."""


@dataclass(frozen=True, kw_only=True)
class SnapshotOptions:
    """Ways to insist on a snapshot that looks like a mistake."""

    same_ids: bool = option(False, "The ids mean the same people, however much their friends changed.", "--same-ids")
    now_public: Sequence[str] = option((), "This attribute's private values have become public.", metavar="NAME")


@dataclass(frozen=True, kw_only=True)
class FriendListOptions(Encoded):
    column: str | None = option(None, "Just this column, by name or number.")
    header: bool | None = option(None, "Whether the file has a header.")


@dataclass(frozen=True, kw_only=True)
class Detecting(Seeded):
    weight: float | None = option(
        None, "Use LinLBP as its authors' code has it, with this w. Default: 0.5/ρ, converged."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weight is not None and not 0 < self.weight <= 0.5:
            raise Refusal(f"--weight must be above 0 and at most 0.5, not {self.weight}.")


@dataclass(frozen=True, kw_only=True)
class AuditOptions(Detecting):
    min_risk: float = option(0.2, "The least risk at which a user is exposed.")
    ordered: Sequence[str] = option((), "Assess this attribute's numbers or dates as ranges.", metavar="NAME")
    categorical: Sequence[str] = option((), "Assess each of its numbers or dates on its own.", metavar="NAME")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.min_risk <= 1:
            raise Refusal(f"--min-risk must be from 0 to 1, not {self.min_risk}.")
        for name in {*map(str.casefold, self.ordered)} & {*map(str.casefold, self.categorical)}:
            raise Refusal(f"{name} cannot be both --ordered and --categorical.")


@dataclass(frozen=True, kw_only=True)
class Budgeted:
    budget: int = option(20, "K: the most edits that any user takes part in.")


@dataclass(frozen=True, kw_only=True)
class LimitOptions(Budgeted):
    max_loss: float = option(0.5, "The largest share of their friends that anyone loses.")
    add_cost: float = option(1.0, "The cost of an addition that is not listed.")
    remove_cost: float = option(1.0, "The cost of a removal that is not listed.")
    add_only: bool = option(False, "Allow no removals.", "--add-only")
    remove_only: bool = option(False, "Allow no additions.", "--remove-only")
    follow_cost: float | None = option(None, "On a follow graph: the cost of a follow. Default: --add-cost.")
    unfollow_cost: float | None = option(None, "The same to unfollow. Default: --remove-cost.")
    remove_follower_cost: float | None = option(None, "The same to remove a follower. Default: --remove-cost.")
    rule_out: Sequence[str] = option((), f"On a follow graph, never advise {', '.join(FOLLOW_STEPS)}.", metavar="STEP")
    add_from: str = option(ADD_FROM[0], " or ".join(ADD_FROM) + ".")

    def __post_init__(self) -> None:
        if self.add_from not in ADD_FROM:
            raise Refusal(f"--add-from must be {' or '.join(ADD_FROM)}, not {self.add_from!r}.")
        for step in self.rule_out:
            if step.replace("-", "_") not in FOLLOW_STEPS:
                raise Refusal(f"--rule-out must be one of {', '.join(FOLLOW_STEPS)}, not {step!r}.")
        for step in ("add", "remove", *FOLLOW_STEPS):
            if (cost := getattr(self, f"{step}_cost")) is not None and not 1e-6 <= cost <= 1e9:
                name = step.replace("_", "-")
                raise Refusal(f"--{name}-cost must be a positive number from 0.000001 to 1,000,000,000, not {cost}.")


@dataclass(frozen=True, kw_only=True)
class LimitFiles:
    costs: Tabular | None = option(None, "user,friend,cost: a positive number or never.", metavar="FILE")
    no_suggest: Tabular | None = option(None, "Users never to suggest as a new friend, one id a line.", metavar="FILE")
    no_touch: Tabular | None = option(None, "Users whose friendships must stay, one id a line.", metavar="FILE")


@dataclass(frozen=True, kw_only=True)
class RunOptions(Encoded, Seeded, Scope):
    """For measuring any edits."""

    users: Sequence[str] = option((), "Just this user; repeat it for more.", "--user", metavar="ID")
    only: Tabular | None = option(None, "Just the users in this file, one id a line.", metavar="FILE")
    attackers: Sequence[str] = option((), "Also measure with {optional_attackers}.", "--attacker", metavar="NAME")
    limits: LimitOptions = LimitOptions()

    @property
    def chooses_users(self) -> bool:
        return bool(self.users) or self.only is not None


@dataclass(frozen=True, kw_only=True)
class LetterOptions:
    profile_url: str | None = option(
        None, "A link to each person in a letter, with {{id}} for their id.", metavar="URL"
    )
    template: PathLike | None = option(None, "Your own Jinja template for the letters, in UTF-8.", metavar="FILE")


@dataclass(frozen=True, kw_only=True)
class ScenarioOptions(Encoded, Scope):
    hide: Tabular | None = option(None, "These users hide their values; one id a line.", metavar="FILE")
    also_hide: float | None = option(None, "This share of the public users hide their value too.", metavar="SHARE")
    unlist: Any = option(None, "Who shows no friendships.", metavar="private|exposed|FILE")
    hide_groups: Any = option(None, "Who shows no groups.", metavar="private|exposed|everyone|FILE")
    one_sided: bool = option(False, "Friends' pages still show an unlisted user.", "--one-sided")
    coarsen: Tabular | None = option(None, "value,wider: such as each city and its region.", metavar="FILE")

    def __post_init__(self) -> None:
        if self.also_hide is not None and not 0 <= self.also_hide <= 1:
            raise Refusal(f"--also-hide must be from 0 to 1, not {self.also_hide}.")


@dataclass(frozen=True, kw_only=True)
class ReleaseOptions(Seeded):
    attributes: Sequence[str] = option(
        (), "This column must stay secret, though nothing flags it.", "--attribute", metavar="NAME"
    )
    publish: Sequence[str] = option((), "Publish this column too, though nothing flags it.", metavar="NAME")
    take_out: bool = option(False, "Take out all the private users' friendships, and blend nobody.", "--take-out")
    title: str | None = option(None, "What the datasheet calls the data set.")
    key: PathLike | None = option(None, "Also write user,pseudonym to this file, outside DIR.", metavar="FILE")
    run: int | None = option(None, "Publish the graph as this run left it, and make no new one.")
    remove_only: bool = option(False, "Invent no friendship.", "--remove-only")
    replace: bool = option(False, "Overwrite an earlier package in DIR.", "--replace")
