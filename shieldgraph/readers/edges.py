"""Edge lists: their header, and the ties in their rows."""

import re
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from shieldgraph.model import Ints
from shieldgraph.options import ReadOptions
from shieldgraph.readers.ends import end_columns, named_ends, paired_ends
from shieldgraph.readers.friend_lists import FriendLists
from shieldgraph.readers.numbering import Numbering
from shieldgraph.readers.picking import Picker
from shieldgraph.readers.remarks import Remarks, listed
from shieldgraph.readers.table import Layout, Sample, Table, plain
from shieldgraph.readers.two_modes import refuse_named_groups
from shieldgraph.readers.values import PLACEHOLDERS
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.memory import require_memory

_BLOCKS_AHEAD = 4
_TIES_BETWEEN_CHECKS = 1 << 22
_NUMBER = r"[-+.]?\d[-+\d.,:/ TEZe]*$"
_SAMPLE_CELLS = 1 << 21


@dataclass(frozen=True)
class Ties:
    """Friendships as a file gives them, with repeats and self loops."""

    name: str
    ids: pa.LargeStringArray
    """Distinct, in any order."""
    ends: list[tuple[Ints, Ints]]
    """Blocks of sources and targets, as places in `ids`."""
    directed: bool = True
    """False if the format says that each tie stands for both directions."""
    header: bool | None = None
    nodes: dict[Any, list[Any]] = field(default_factory=dict)
    """What a graph file says about its nodes: columns in the order of `ids`."""
    namings: dict[str, pa.Array] = field(default_factory=dict)
    """The node attributes that could serve as `ids`, starting with the one that does."""
    links: dict[Any, list[Any]] = field(default_factory=dict)
    """What it says about its ties: columns beside `ends`."""
    declared: bool = False
    """Whether the file itself says that its ties have a direction."""
    two_kinds: bool = False
    """Whether it says that each tie joins two kinds of node."""


def edge_layout(options: ReadOptions) -> Layout:
    columns = (options.source_column, (options.target_column or "").partition(",")[0])
    asked = {plain(name) for name in columns if name and not name.isdecimal()}

    def names_columns(row: Sequence[str]) -> bool:
        return asked <= set(map(plain, row)) if asked else bool(named_ends(row))

    sheets = ("edges", "edgelist", "links", "friendships", "friends", "ties", "connections")
    layout = Layout(names_columns, _seems_header, options.header, "header", sheets, options.table, "table", ragged=True)
    return replace(layout, optional_from=None if asked else 2)


def _seems_header(above: Sample, row: Sequence[str], below: Sample) -> bool:
    """A header's cells do not come again, and are unlike those below them."""
    ends, cells = paired_ends(row), {cell for other in below for cell in other if cell}
    if not (above or row[0]) and len(row) > 2 and all(row[1:]) and below:  # pandas writes its index under no name.
        return all(other[0].isdecimal() for other in below)
    if not cells or (cells & {*row} and row not in below) or len(row) < 2:
        return not below and bool(ends) and len(row[ends[0][0]]) > 5
    columns = [[other[at] for other in below if other != row and any(other[at : at + 1])] for at in range(len(row))]
    if ends:
        return all(_shape(row[at]) not in map(_shape, columns[at]) for at in ends[0])
    if sum(map(bool, row)) < 2 or any(re.match(_NUMBER, cell) for cell in row):
        return False
    numbers = sum(bool(cells) and all(re.match(_NUMBER, cell) for cell in cells) for cells in columns)
    marked = sum(
        len(cells) > 2 and all(re.search(r"[\d@]", cell) for cell in cells) and not re.search(r"[\d@]", name)
        for name, cells in zip(row, columns, strict=True)
    )
    return (numbers > 1 and len(below) > 4) if above else max(numbers, marked) > (row[-1].lower() in PLACEHOLDERS)


def _shape(text: str) -> str:
    """The same for user1 and user27, and for a and c."""
    return re.sub(r"\d+|(?<![^\W\d_])[^\W\d_](?![^\W\d_])", lambda part: "0" if part[0].isdecimal() else "a", text)


def read_ties(table: Table, options: ReadOptions, remarks: Remarks) -> Ties:
    if table.width < 2:
        raise Refusal(f"{table.name} has {'only one column' if table.width else 'no rows'}.")
    table = table.sampled(_SAMPLE_CELLS if table.width > 2 else 1)
    if not (options.source_column and options.target_column):
        refuse_named_groups(table)
    source, *targets = end_columns(table, options)
    picker, lists = Picker(table, [source, *targets], options.where), FriendLists(table, source, targets)
    if table.width > 2 or lists.found:
        names = listed(table.titles[at] for at in (source, *targets))
        remarks.notes.append(f"{table.name}: the ids are in columns {names}{', several a row' * lists.found}.")
    table, numbering = replace(table, sample=()), Numbering()

    def numbered(users: pa.Array, rows: Ints | slice, friends: pa.Array) -> tuple[Ints, Ints]:
        return numbering.add(users)[rows], numbering.add(friends)

    ends: list[Future[tuple[Ints, Ints]]] = []
    count = checked = 0
    # One thread numbers a block, in turn, while this one reads the next.
    with ThreadPoolExecutor(1) as numberer:
        for block in table.blocks:
            block = block if (kept := picker.kept(block)).all() else block.only(kept)
            users = block.required(source, "source endpoint")
            rows, friends = (
                lists.in_block(block) if lists.found else (slice(None), block.required(targets[0], "target endpoint"))
            )
            ends.append(numberer.submit(numbered, users, rows, friends))
            if len(ends) > _BLOCKS_AHEAD:
                ends[-_BLOCKS_AHEAD].result()
            count += len(friends)
            if count > checked + _TIES_BETWEEN_CHECKS:
                require_memory(count * 10, f"Reading {table.name}")
                checked = count
    picker.report(remarks)
    return Ties(table.name, numbering.texts, [block.result() for block in ends], header=table.header is not None)
