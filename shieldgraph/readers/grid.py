"""Finds the table in rows that may start with a title and may have no header."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import Ints, offsets, ranges
from shieldgraph.readers import limits
from shieldgraph.readers.remarks import Remarks, counted, listed
from shieldgraph.readers.splitting import Rows
from shieldgraph.readers.table import TOO_LONG, Block, Layout, Sample, Table, is_among
from shieldgraph.runtime.errors import Refusal

SAMPLE_ROWS = 200
TITLE_ROWS = 30


def named_header(top: Sample, layout: Layout) -> int | None:
    """The first row that names the layout's columns, unless it is a title such as "Friends from 2019 to 2020"."""
    named = [place for place, row in enumerate(top[:TITLE_ROWS]) if layout.names_columns(row)]
    fitting = [place for place in named if len(top[place]) <= max(map(len, top[place + 1 :]), default=limits.COLUMNS)]
    return next(iter(fitting or named), None)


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

    start, headed = _find_start(top, layout)
    _check_title(name, unit, top, lines, start, headed, remarks)
    header = _trimmed(top[start]) if headed else None
    if not headed and layout.header is None and len(commented) == len(top[start]) and layout.names_columns(commented):
        header = commented
        remarks.notes.append(f"{name}: the comment above {unit} {lines[start]} was read as the header.")
    elif layout.header is None and header:
        remarks.notes.append(f"{name}: {unit} {lines[start]} was read as the header ({listed(header)}).")
    elif layout.header is None:
        remarks.notes.append(
            f"{name}: no header was found, so row one was read as data; use --{layout.option} if it is a header."
        )
    body = (rows[rows.lines >= lines[start] + headed] for rows in chain(leading, pieces))
    body = (_without(header, rows) for rows in body if len(rows)) if header else body
    where, below = f"{name}, {unit}", [row for row in top[start + headed :] if not headed or row != top[start]]
    if len({row[0] for row in below}) == len(below) > 2:
        if layout.ragged and _lists_friends(header, below):
            return Table(name, header and [*header, ""][:2], 2, (_with_lists(where, rows) for rows in body))
        if header and {*map(len, below)} == {len(top[start]) + 1} and any(row[-1] for row in below):
            header = ["", *top[start]]  # R gives its row names no heading.
    # A column without a name still counts when the header has a place for it.
    width = max(len(top[start]), len(header or ()), layout.least_width)
    needed = len(header or _trimmed(top[start]))
    if (enough := layout.optional_from) and (enough == 1 or (header and layout.names_columns(header[:enough]))):
        needed = enough
    model = "the header" if header else f"{unit} {lines[start]}"
    header = header and [*header, *[""] * (width - len(header))]
    return Table(name, header, width, _blocks(where, body, needed, width, model))


def _without(header: Sequence[str], rows: Rows) -> Rows:
    """Files that were joined end to end repeat the header. Its names are ids only if they come in other rows too."""
    if pc.index(rows.cells, header[-1]).as_py() < 0:
        return rows
    alike = np.array([is_among(pc.utf8_trim(rows.column(at), '\ufeff"'), [name]) for at, name in enumerate(header)])
    return rows if len(header) == 2 and (alike[0] != alike[1]).any() else rows[alike.sum(axis=0) < len(header)]


def _lists_friends(header: Sequence[str] | None, rows: Sample) -> bool:
    """Whether rows that each start with another user are an adjacency list, and not rows with a stray cell."""
    users, friends = {row[0].rstrip(":") for row in rows}, {cell for row in rows for cell in row[1:] if cell}
    widths, known = {len(_trimmed(row)) for row in rows}, len(friends & users)
    if header:
        return len(header) < 3 and header[-1].lower().endswith("s") and max(widths) > 2
    if len(widths) > 2:
        return 2 * known > min(len(friends), len(users)) or all(re.fullmatch(r"\w*\d\w*", cell) for cell in friends)
    return len(widths) == 2 and max(widths) > 3 and friends <= users


def _with_lists(where: str, rows: Rows) -> Block:
    sizes = np.maximum(rows.widths - 1, 0)
    friends = pa.LargeListArray.from_arrays(offsets(sizes), rows.cells.take(ranges(rows.starts + 1, sizes)))
    return Block(where, rows.lines, [pc.utf8_rtrim(rows.column(0), ":"), friends].__getitem__)


def _find_start(top: Sample, layout: Layout) -> tuple[int, bool]:
    """The table's first row, and whether it is a header."""
    named = named_header(top, layout)
    if named is not None and layout.header is not False:
        return named, True
    titles, least = 0, min(layout.least_width, max(map(len, top)))
    while titles < min(len(top) - 1, TITLE_ROWS) and sum(map(bool, top[titles])) < least:
        titles += 1
    if layout.header:
        return titles, True
    if layout.header is None:
        for place in range(min(len(top), TITLE_ROWS)):
            if layout.seems_header(top[:place], top[place], top[place + 1 :]):
                return place, True
    # With no header to follow it, a lone word is more likely a row that lost a cell than a title.
    ids = {cell for row in top[titles:] for cell in row[:2]}
    worded = all(len(row) == 1 and " " in row[0] and ids.isdisjoint(row[0].split()[:2]) for row in top[:titles])
    return titles if worded and layout.header is None else 0, False


def _check_title(name: str, unit: str, top: Sample, lines: Ints, start: int, headed: bool, remarks: Remarks) -> None:
    below = {cell for row in top[start + 1 :] for cell in row[:2] if cell}
    for place, row in enumerate(top[:start]):
        if len(row) == len(top[start]) > 1 and all(row[:2]) and not below.isdisjoint(row[:2]):
            raise Refusal(
                f"{name}, {unit} {lines[place]}: this looks like data, yet the header is further down, "
                f"on {unit} {lines[start]}; move or remove one of them."
            )
    if start:
        doubtful = not headed or (all(top[0][:2]) and len(top[0]) == len(top[start]))
        said = remarks.warnings if doubtful else remarks.notes
        said.append(f"{name}: skipped {counted(start, 'row')} above {unit} {lines[start]} as a title.")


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


def _trimmed(row: Sequence[str]) -> Sequence[str]:
    return row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)]
