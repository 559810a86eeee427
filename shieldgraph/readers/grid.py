"""A table from the rows of a text file or a sheet."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import offsets, ranges
from shieldgraph.readers import limits
from shieldgraph.readers.guessing.ambiguity import settled
from shieldgraph.readers.guessing.header import SAMPLE_ROWS, check_title, find_start, lists_friends
from shieldgraph.readers.parsers.splitting import Rows
from shieldgraph.readers.remarks import Remarks, listed
from shieldgraph.readers.table import TOO_LONG, Block, Layout, Table, is_among, trimmed
from shieldgraph.runtime.errors import Refusal


def grid_table(
    name: str, unit: str, pieces: Iterator[Rows], layout: Layout, remarks: Remarks, commented: Sequence[str] = ()
) -> Table:
    """`commented` is the comment just above the rows, split into cells: some programs write their header so."""
    leading: list[Rows] = []
    while sum(map(len, leading)) < SAMPLE_ROWS and (rows := next(pieces, None)) is not None:
        leading += [rows] if len(rows) else []
    for rows in leading:
        Block(f"{name}, {unit}", rows.lines, rows.column).refuse(
            rows.widths > limits.COLUMNS, f"the row has more than the limit of {limits.COLUMNS:,} columns"
        )
    top = [row for rows in leading for row in rows[:SAMPLE_ROWS].to_lists()][:SAMPLE_ROWS]
    if not top:
        raise Refusal(f"{name} has no rows.")
    lines = np.concatenate([rows.lines[:SAMPLE_ROWS] for rows in leading])

    start, headed = find_start(top, layout)
    check_title(name, unit, top, lines, start, headed, remarks)
    header = trimmed(top[start]) if headed else None
    if not headed and layout.header is None and len(commented) == len(top[start]) and layout.names_columns(commented):
        header = commented
        remarks.notes.append(f"{name}: the comment above {unit} {lines[start]} was read as the header.")
    elif layout.header is None and header:
        remarks.notes.append(f"{name}: {unit} {lines[start]} was read as the header ({listed(header)}).")
    elif layout.header is None:
        guess = f"{name}: no header was found, so row one was read as data"
        remarks.notes.append(settled(guess, {f"--{layout.option}": "skips it"}) if layout.option else f"{guess}.")
    body = (_without_rules(rows[rows.lines >= lines[start] + headed]) for rows in chain(leading, pieces))
    body = (_without(header, rows) for rows in body if len(rows)) if header else body
    where, below = f"{name}, {unit}", [row for row in top[start + headed :] if not headed or row != top[start]]
    if len({row[0] for row in below}) == len(below) > 2:
        if layout.ragged and lists_friends(header, below):
            return Table(name, header and [*header, ""][:2], 2, (_with_lists(where, rows) for rows in body))
        if header and {*map(len, below)} == {len(top[start]) + 1} and any(row[-1] for row in below):
            header = ["", *top[start]]  # R gives its row names no heading.
    # A column without a name still counts when the header has a place for it.
    width = max(len(top[start]), len(header or ()), layout.least_width)
    needed = len(header or trimmed(top[start]))
    if (enough := layout.optional_from) and (enough == 1 or (header and layout.names_columns(header[:enough]))):
        needed = enough
    model = "the header" if header else f"{unit} {lines[start]}"
    header = header and [*header, *[""] * (width - len(header))]
    return Table(name, header, width, _blocks(where, body, needed, width, model))


def _without_rules(rows: Rows) -> Rows:
    """A table that was pasted from a page or a chat may end with a line such as ``` or -----."""
    lone = rows.widths == 1
    if not lone.any():
        return rows
    lone[lone] = np.asarray(pc.match_substring_regex(rows[lone].column(0), r"^(`{3,}|-{3,}|={3,})$"))
    return rows[~lone]


def _without(header: Sequence[str], rows: Rows) -> Rows:
    """Files that were joined end to end repeat the header. Its names are ids only if they come in other rows too."""
    if pc.index(rows.cells, header[-1]).as_py() < 0:
        return rows
    alike = np.array([is_among(pc.utf8_trim(rows.column(at), '\ufeff"'), [name]) for at, name in enumerate(header)])
    return rows if len(header) == 2 and (alike[0] != alike[1]).any() else rows[alike.sum(axis=0) < len(header)]


def _with_lists(where: str, rows: Rows) -> Block:
    sizes = np.maximum(rows.widths - 1, 0)
    friends = pa.LargeListArray.from_arrays(offsets(sizes), rows.cells.take(ranges(rows.starts + 1, sizes)))
    return Block(where, rows.lines, [pc.utf8_rtrim(rows.column(0), ":"), friends].__getitem__)


def _blocks(where: str, body: Iterator[Rows], needed: int, width: int, model: str) -> Iterator[Block]:
    for rows in filter(len, body):
        block = Block(where, rows.lines, rows.column)
        if pc.max(pc.binary_length(rows.cells)).as_py() > limits.FIELD_BYTES:
            oversize = np.cumsum(np.append(0, pc.binary_length(rows.cells).to_numpy() > limits.FIELD_BYTES))
            block.refuse(oversize[rows.starts + rows.widths] > oversize[rows.starts], f"a field is {TOO_LONG}")
        block.refuse(rows.widths < needed, f"the row has fewer fields than the {needed} of {model}")
        block.refuse(
            rows.filled_from(width),
            f"the row has more fields than the {width} of {model}; quote any cell that holds the delimiter",
        )
        yield block
