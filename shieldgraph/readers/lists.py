"""Lists about users who are already stored: whom to advise, what edits cost, and edits made elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import (
    NONE,
    Floats,
    Graph,
    Ints,
    Mask,
    Plans,
    PublicView,
    Steps,
    among,
    distinct,
    mask_of,
    ordered_keys,
    pair_keys,
)
from shieldgraph.model.steps import ACTIONS, ADD, FOLLOW, REMOVE, REMOVE_FOLLOWER, UNFOLLOW
from shieldgraph.options import FOLLOW_STEPS, ReadOptions, Tabular, is_path
from shieldgraph.readers.guessing.edge_header import edge_layout
from shieldgraph.readers.guessing.ends import ends_by_name
from shieldgraph.readers.guessing.header import is_numbered
from shieldgraph.readers.guessing.user_columns import ID_NAMES
from shieldgraph.readers.numbering import places
from shieldgraph.readers.opening import is_file, opened_file, opened_table, read_table
from shieldgraph.readers.parsers.formats import format_of
from shieldgraph.readers.parsers.frames import single_column
from shieldgraph.readers.parsers.source import Encoding, Source
from shieldgraph.readers.remarks import Remarks
from shieldgraph.readers.table import Block, Layout, Sample, Table, find_column, is_among, lengths, plain
from shieldgraph.runtime.errors import Refusal

_UNKNOWN = "there is no user {} in the database"
_POSITIVE = r"^\+?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$"
_MAY_BE_EMPTY = ("friend", "attribute")  # Each kind of step has at most one of them.
_ADDING = ("add", "added", "addition", "insert", "+")
_REMOVING = ("remove", "removed", "removal", "delete", "del", "drop", "-")


def read_users(given: Tabular, ids: pa.Array, encoding: str = ReadOptions.encoding) -> Ints:
    """The distinct rows, sorted, of some ids, of a file with one id a line, or of a table with an id column."""

    def names_columns(row: Sequence[str]) -> bool:
        return find_column(row, ID_NAMES) is not None and pc.index(ids, row[0]).as_py() < 0

    layout = Layout(names_columns, lambda *_: False, title="The list of users", keyed=True, least_width=1)
    if is_file(given):
        with opened_file(given, layout, Encoding(encoding)) as source:
            name, rows = source.name, _users_in_file(source, layout, ids)
    else:
        cells = None if is_path(given) else single_column(given)
        with opened_table(given if cells is None else {"user": cells}, layout, Encoding(encoding), Remarks()) as table:
            name, rows = table.name, _tabled_users(table, ids)
    if not len(rows):
        raise Refusal(f"{name} lists no users.")
    return distinct(rows.copy())


def _users_in_file(source: Source, layout: Layout, ids: pa.Array) -> Ints:
    if format_of(source) != "text":
        return _tabled_users(read_table(source, layout, Remarks()), ids)
    text = source.text(growth=8)
    lines = pc.utf8_trim_whitespace(pc.split_pattern_regex(pa.array([text], pa.large_string()), r"\r\n?|\n").flatten())
    rows = places(lines, ids)
    # A line that is a stored id is that id, whatever it holds. Anything more is a table's business.
    rest = lines.filter((rows == NONE) & (lengths(lines) > 0))
    if len(rest) and rest[0] == lines[0] and plain(rest[0].as_py()) in ID_NAMES:
        rest = rest[1:]
    if pc.match_substring_regex(rest, "^[#%]").false_count == 0:
        return rows[rows != NONE]
    again = replace(source, head=text.encode(), rest=iter(()), encoding=Encoding())
    return _tabled_users(read_table(again, layout, Remarks()), ids)


def _tabled_users(table: Table, ids: pa.Array) -> Ints:
    place = find_column(table.header or (), ID_NAMES)
    if place is None and table.width > 1:
        table = table.sampled()
        keys = (at for at, cells in table.texts.items() if table.header and len(cells.unique()) == len(cells))
        if len(found := [at for at in keys if (places(table.texts[at], ids) != NONE).all()]) != 1:
            raise Refusal(f"{table.name} must have one id a line, or a column named user.")
        place = found[0]
    return _Listing.from_table(table, {"user id": place or 0}).rows("user id", ids)


def read_costs(given: Tabular, ids: pa.Array, encoding: str = ReadOptions.encoding) -> tuple[Ints, Floats]:
    """Sorted, distinct `pair_keys` and the cost of each; `never` is infinite."""
    listing = _pairs(given, encoding, ids, "cost", ("cost", "costs", "price", "weight"))
    users, friends = listing.pairs(ids)
    if not len(users):
        return np.empty(0, np.int64), np.empty(0)
    if "cost" not in listing.cells:
        raise Refusal(f"{listing.name} has no cost column; its columns must be user, friend and cost.")
    words = pc.ascii_lower(listing.cells["cost"])
    never = is_among(words, ["never", "inf", "infinity"])
    # A decimal comma is safe to read unless it could be parting thousands.
    words = pc.replace_substring_regex(words, r"^(\d+),(\d\d?|\d{4,})$", r"\1.\2")
    numbers = pc.if_else(pc.match_substring_regex(words, _POSITIVE), words, "0").cast(pa.float64()).to_numpy()
    sound = never | ((numbers > 0) & np.isfinite(numbers))
    listing.block.refuse(~sound, "the cost {} is neither a positive number nor never", listing.cells["cost"])
    keys = pair_keys(users, friends)
    order = np.argsort(keys, kind="stable")
    keys, costs = keys[order], np.where(never, np.inf, numbers)[order]
    first = np.diff(keys, prepend=NONE) != 0
    conflicting = np.zeros(len(keys), bool)
    conflicting[order[1:]] = ~first[1:] & (costs[1:] != costs[:-1])
    listing.block.refuse(conflicting, "this pair was given a different cost further up")
    return keys[first], costs[first]


class ListedSteps(NamedTuple):
    plans: Plans
    hiding: dict[str, Ints]
    """By attribute, who hides it."""
    unlisting: Ints
    done: Steps
    """The edits that the graph already shows."""
    turning: Steps
    """On a follow graph, the steps that change who follows whom, and leave the two linked."""


def read_edits(
    given: Tabular, ids: pa.Array, graph: Graph, encoding: str = ReadOptions.encoding, gone: pa.Array | None = None
) -> ListedSteps:
    """Without an action, a row flips the pair. Rows that name users who are `gone` are passed over.

    A row is a step of the plan of whoever stands under `user`; with no such column, of both ends' plans.
    """
    listing = _pairs(given, encoding, ids, "action", ("action", "edit", "operation", "op", "change"))
    if gone is not None and len(gone):
        listing = listing.where(
            (places(listing.cells["user"], gone) == NONE) & (places(listing.cells["friend"], gone) == NONE)
        )
    hiding: dict[str, Ints] = {}
    unlisting: Ints = np.empty(0, np.int32)
    if "action" in listing.cells:
        unlists = np.asarray(pc.equal(pc.ascii_lower(listing.cells["action"]), "unlist"))
        unlisting, listing = listing.where(unlists).rows("user", ids), listing.where(~unlists)
    if "action" in listing.cells and "attribute" in listing.cells:
        hides = np.asarray(pc.equal(pc.ascii_lower(listing.cells["action"]), "hide"))
        hidden, listing = listing.where(hides), listing.where(~hides)
        hiders, names = hidden.rows("user", ids), np.array(hidden.cells["attribute"].to_pylist())
        hiding = {str(name): np.unique(hiders[names == name]) for name in np.unique(names)}
    users, friends = listing.pairs(ids)
    if graph.directed:
        plans, done, turning = _follow_steps(listing, users, friends, graph)
        return ListedSteps(plans, hiding, unlisting, done, turning)
    adds = ~graph.are_friends(users, friends)
    if "action" in listing.cells:
        actions = listing.cells["action"]
        adds, removes = (is_among(pc.ascii_lower(actions), words) for words in (_ADDING, _REMOVING))
        cause = "the action {} is for a follow graph, and this one was imported as friendships"
        listing.block.refuse(is_among(pc.ascii_lower(actions), FOLLOW_STEPS), cause, actions)
        listing.block.refuse(~(adds | removes), "the action {} is neither add nor remove, hide nor unlist", actions)
        keys = pair_keys(users, friends)
        listing.block.refuse(removes & np.isin(keys, keys[adds]), "it removes a friendship that another row adds")
    if not listing.owned:
        users, friends, adds = np.append(users, friends), np.append(friends, users), np.tile(adds, 2)
    first = np.sort(np.unique(ordered_keys(users, friends), return_index=True)[1])
    steps = Steps.joined((users[first], np.where(adds[first], ADD, REMOVE), friends[first]))
    done = graph.are_friends(steps.users, steps.targets) == (steps.actions == ADD)
    return ListedSteps(steps[~done].plans, hiding, unlisting, steps[done], Steps.joined())


def _follow_steps(listing: _Listing, users: Ints, others: Ints, graph: Graph) -> tuple[Plans, Steps, Steps]:
    """As in `ListedSteps`: the plans, what is done, and what only turns a tie."""
    if "action" not in listing.cells:
        raise Refusal(f"On a follow graph, the edits need an action column, with {', '.join(FOLLOW_STEPS)}.")
    words, actions = listing.cells["action"], np.full(len(users), NONE)
    names = pc.replace_substring_regex(pc.ascii_lower(words), "[ -]", "_")
    for action in (FOLLOW, UNFOLLOW, REMOVE_FOLLOWER):
        actions[is_among(names, [ACTIONS[action].name])] = action
    listing.block.refuse(
        actions == NONE, f"the action {{}} is none of {', '.join(FOLLOW_STEPS)}, hide or unlist", words
    )
    rows = Steps(users, actions, others)
    listing.block.refuse(
        ~rows.adds & np.isin(rows.ties, rows.ties[rows.adds]), "it ends a follow that another row makes"
    )
    steps = Steps.joined(rows[mask_of(np.unique(rows.keys, return_index=True)[1], len(rows))])
    done = among(steps.ties, graph.follows()) == steps.adds
    before, after = (
        each.are_friends(steps.users, steps.targets) for each in (graph, steps.applied_to(PublicView(graph, {})).graph)
    )
    return (
        steps[~done & (before != after)].plans,
        steps[done & (before == steps.adds)].by_pair(),
        steps[~done & (before == after)],
    )


@dataclass(frozen=True)
class _Listing:
    """Some columns of a whole table, by their roles."""

    name: str
    block: Block
    cells: dict[str, pa.Array]
    owned: bool = False
    """Whether the header says whose row it is."""

    @classmethod
    def from_table(cls, table: Table, columns: dict[str, int]) -> _Listing:
        where = table.name
        lines: list[Ints] = [np.empty(0, np.int64)]
        parts = {role: [pa.array([], pa.large_string())] for role in columns}
        for block in table.blocks:
            where = block.where
            lines.append(block.lines)
            for role, place in columns.items():
                parts[role].append(block.text(place, role) if role in _MAY_BE_EMPTY else block.required(place, role))
        cells = {role: pa.concat_arrays(arrays) for role, arrays in parts.items()}
        return cls(table.name, Block(where, np.concatenate(lines), list(cells.values()).__getitem__), cells)

    def where(self, kept: Mask) -> _Listing:
        block = replace(self.block, lines=self.block.lines[kept])
        return replace(self, block=block, cells={role: cells.filter(kept) for role, cells in self.cells.items()})

    def rows(self, role: str, ids: pa.Array) -> Ints:
        rows = places(self.cells[role], ids)
        self.block.refuse(rows == NONE, _UNKNOWN, self.cells[role])
        return rows

    def pairs(self, ids: pa.Array) -> tuple[Ints, Ints]:
        self.block.refuse(lengths(self.cells["friend"]) == 0, "the friend is empty")
        users, friends = np.split(places(pa.concat_arrays([self.cells["user"], self.cells["friend"]]), ids), 2)
        unknown = pc.if_else(users == NONE, self.cells["user"], self.cells["friend"])
        self.block.refuse((users == NONE) | (friends == NONE), _UNKNOWN, unknown)
        self.block.refuse(users == friends, "the user {} is paired with themselves", self.cells["user"])
        return users, friends


def _pairs(given: Tabular, encoding: str, ids: pa.Array, role: str, names: Sequence[str]) -> _Listing:
    """A table of two users a row and perhaps a third column, which has one of these names."""
    usual = edge_layout(ReadOptions())

    def seems_header(above: Sample, row: Sequence[str], below: Sample) -> bool:
        likely = usual.seems_header(above, row, below) or find_column(row, names) is not None
        return likely and bool((places(pa.array(row, pa.large_string()), ids) == NONE).all())

    remarks = Remarks()
    layout = Layout(usual.names_columns, seems_header, option="header", title=f"The table of {role}s")
    with opened_table(given, layout, Encoding(encoding), remarks) as table:
        listing = _listed_pairs(table, role, names)
    # There is no summary to carry a warning here, and a row that went missing would change the answer.
    if remarks.warnings:
        raise Refusal(remarks.warnings[0])
    return listing


def _listed_pairs(table: Table, role: str, names: Sequence[str]) -> _Listing:
    table = replace(table, header=None) if is_numbered(table.header or ()) else table
    third = find_column(table.header, names) if table.header is not None else 2 if table.width > 2 else None
    header = table.header and ["" if place == third else name for place, name in enumerate(table.header)]
    ends = ends_by_name(header) if header else [(0, 1)]
    if not ends:
        raise Refusal(f"{table.name} must have the columns user, friend and {role}.")
    if all(find_column(header or (), (name,)) is not None for name in ("needed", "position")):
        raise Refusal(
            f"{table.name} lists people to ask, not all of whom become friends; give the edits that were made."
        )
    user, friend = ends[0]
    columns = {"user": user, "friend": friend, role: third, "attribute": find_column(header or (), ("attribute",))}
    listing = _Listing.from_table(table, {name: place for name, place in columns.items() if place is not None})
    return replace(listing, owned=find_column(header or (), ("user",)) == user)
