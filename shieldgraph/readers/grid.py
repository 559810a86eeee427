"""Finds the table in rows that may start with a title and may have no header."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow.compute as pc

from shieldgraph.model import Ints
from shieldgraph.readers import limits
from shieldgraph.readers.remarks import Remarks, counted, listed
from shieldgraph.readers.splitting import Rows
from shieldgraph.readers.table import TOO_LONG, Block, Layout, Sample, Table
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
    # A column without a name still counts when the header has a place for it.
    width = max(len(top[start]), layout.least_width)
    if header:
        needed = len(header)
        if layout.optional_from and layout.names_columns(header[: layout.optional_from]):
            needed = layout.optional_from
        header = [*header, *[""] * (width - len(header))]
    else:
        needed = len(_trimmed(top[start]))
    body = (rows[rows.lines >= lines[start] + headed] for rows in chain(leading, pieces))
    model = "the header" if header else f"{unit} {lines[start]}"
    return Table(name, header, width, _blocks(f"{name}, {unit}", body, needed, width, model))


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
