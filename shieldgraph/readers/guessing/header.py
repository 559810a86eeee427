"""Where a table starts, in rows that may have a title above them and may have no header."""

import re
from collections.abc import Sequence

from shieldgraph.model import Ints
from shieldgraph.readers import limits
from shieldgraph.readers.remarks import Remarks, counted
from shieldgraph.readers.table import Layout, Sample, trimmed
from shieldgraph.runtime.errors import Refusal

SAMPLE_ROWS = 200
TITLE_ROWS = 30


def named_header(top: Sample, layout: Layout) -> int | None:
    """The first row that names the layout's columns, unless it is a title such as "Friends from 2019 to 2020"."""
    named = [place for place, row in enumerate(top[:TITLE_ROWS]) if layout.names_columns(row)]
    fitting = [place for place in named if len(top[place]) <= max(map(len, top[place + 1 :]), default=limits.COLUMNS)]
    return next(iter(fitting or named), None)


def is_numbered(row: Sequence[str]) -> bool:
    """As pandas heads columns that have no names."""
    return len(row) > 1 and [*row] == [*map(str, range(len(row)))]


def find_start(top: Sample, layout: Layout) -> tuple[int, bool]:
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


def check_title(name: str, unit: str, top: Sample, lines: Ints, start: int, headed: bool, remarks: Remarks) -> None:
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


def lists_friends(header: Sequence[str] | None, rows: Sample) -> bool:
    """Whether rows that each start with another user are an adjacency list, and not rows with a stray cell."""
    users, friends = {row[0].rstrip(":") for row in rows}, {cell for row in rows for cell in row[1:] if cell}
    widths, known = {len(trimmed(row)) for row in rows}, len(friends & users)
    if header:
        return len(header) < 3 and header[-1].lower().endswith("s") and max(widths) > 2
    if len(widths) > 2:
        return 2 * known > min(len(friends), len(users)) or all(re.fullmatch(r"\w*\d\w*", cell) for cell in friends)
    return len(widths) == 2 and max(widths) > 3 and friends <= users
