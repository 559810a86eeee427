"""Whether an edge list has a header."""

import re
from collections.abc import Sequence
from dataclasses import replace

from shieldgraph.options import ReadOptions
from shieldgraph.readers.guessing.ends import named_ends, paired_ends
from shieldgraph.readers.guessing.missing import PLACEHOLDERS
from shieldgraph.readers.table import Layout, Sample, plain

_NUMBER = r"[-+.]?\d[-+\d.,:/ TEZe]*$"


def edge_layout(options: ReadOptions) -> Layout:
    columns = (options.source_column, (options.target_column or "").partition(",")[0])
    asked = {plain(name) for name in columns if name and not name.isdecimal()}

    def names_columns(row: Sequence[str]) -> bool:
        return asked <= set(map(plain, row)) if asked else bool(named_ends(row))

    sheets = ("edges", "edgelist", "links", "friendships", "friends", "ties", "connections")
    layout = Layout(names_columns, _seems_header, options.header, "header", sheets, options.table, "table", ragged=True)
    return replace(layout, optional_from=None if asked else 2, title="The edges table")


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
