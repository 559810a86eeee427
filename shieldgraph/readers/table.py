"""What every tabular format is read into: named columns of text, a block of rows at a time."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import Ints, Mask
from shieldgraph.readers import limits
from shieldgraph.readers.remarks import listed, shown
from shieldgraph.runtime.errors import Refusal

type Sample = Sequence[Sequence[str]]
_TEXT = pa.large_string()
TOO_LONG = f"longer than the limit of {limits.FIELD_BYTES:,} bytes"


@dataclass(frozen=True)
class Block:
    where: str
    """The file and what its rows are called, as in "edges.csv, line"."""
    lines: Ints
    column: Callable[[int], pa.Array]
    """Text without outer spaces, empty for nothing. Formats that have lists may give lists of such text."""
    rounded: Callable[[int], bool] = lambda _: False
    """Whether a column holds floats too large for each whole number to have its own."""

    def only(self, kept: Mask) -> Block:
        return replace(self, lines=self.lines[kept], column=lambda place: self.column(place).filter(kept))

    def refuse(self, faulty: Mask | pa.BooleanArray, cause: str, cells: pa.Array | None = None) -> None:
        """Refuse the first faulty row, if there is one. Its cell replaces `{}` in `cause`."""
        rows = np.flatnonzero(faulty)
        if len(rows):
            cause = cause if cells is None else cause.replace("{}", shown(cells[rows[0]].as_py()), 1)
            raise Refusal(f"{self.where} {self.lines[rows[0]]}: {cause}.")

    def text(self, place: int, role: str) -> pa.LargeStringArray:
        cells = self.column(place)
        if cells.type != pa.large_string():
            self.refuse(np.ones(len(cells), bool), f"the {role} column holds lists, not text")
        self.refuse(lengths(cells) > limits.FIELD_BYTES, f"the {role} is {TOO_LONG}")
        return cells

    def refuse_rounded(self, place: int, role: str) -> None:
        cause = f"the {role} column holds floats so large that they have rounded the ids; save them as text or integers"
        self.refuse(np.array([len(self.lines) > 0 and self.rounded(place)]), cause)

    def required(self, place: int, role: str) -> pa.LargeStringArray:
        cells = self.text(place, role)
        self.refuse_rounded(place, role)
        self.refuse(lengths(cells) == 0, f"the {role} is empty")
        return cells


@dataclass(frozen=True)
class Table:
    name: str
    header: Sequence[str] | None
    width: int
    blocks: Iterator[Block]
    sample: Sequence[pa.Array | None] = ()
    """The first rows of each column, once they are `sampled`; None for a column that is not text."""
    sampled_whole: bool = False
    numbered_by: str = ""
    """What numbers the rows from 0, with no column for it: a frame's `index`, or the `order` of plain columns."""

    @property
    def titles(self) -> list[str]:
        """A column without a name goes by its number."""
        return [name or str(at) for at, name in enumerate(self.header or [""] * self.width, 1)]

    @property
    def texts(self) -> dict[int, pa.Array]:
        """The `sample`, less the columns of lists."""
        return {at: cells for at, cells in enumerate(self.sample) if cells is not None and cells.type == _TEXT}

    def with_row_numbers(self, title: str) -> Table:
        """From 0, as a first column."""

        def numbered(block: Block) -> Block:
            numbers = pa.array(block.lines - 1).cast(_TEXT)
            return replace(
                block,
                column=lambda at: block.column(at - 1) if at else numbers,
                rounded=lambda at: at > 0 and block.rounded(at - 1),
            )

        return Table(self.name, [title, *self.titles], self.width + 1, map(numbered, self.blocks))

    def sampled(self, cells: int = 1) -> Table:
        """With a `sample` of at least so many cells, in whole blocks."""
        first: list[Block] = []
        for block in self.blocks:
            first.append(block)
            if sum(len(each.lines) for each in first[:-1]) * self.width >= cells:
                break
        else:
            cells = 0
        sample = [_joined(first[:-1] if cells else first, place) for place in range(self.width)]
        return replace(self, blocks=chain(first, self.blocks), sample=sample, sampled_whole=not cells)


def _joined(blocks: Sequence[Block], place: int) -> pa.Array | None:
    try:
        parts = [block.column(place) for block in blocks] or [pa.array([], pa.large_string())]
    except Refusal:
        return None
    return pa.concat_arrays([part for part in parts if part.type == parts[0].type])


@dataclass(frozen=True)
class Layout:
    """What one kind of table looks like, by which its header is told from a title and from data."""

    names_columns: Callable[[Sequence[str]], bool]
    """Whether a row is certainly the header."""
    seems_header: Callable[[Sample, Sequence[str], Sample], bool]
    """Whether a row of unfamiliar names is a header, given the rows above and below it."""
    header: bool | None = None
    """What the user said."""
    option: str = ""
    """How they say it."""
    sheets: tuple[str, ...] = ()
    """The usual names of its sheet in a workbook, its table in a database, or its file in an archive."""
    query: str | None = None
    """Its table or query in a SQLite file."""
    query_option: str = ""
    title: str = "The table"
    """What it is called where it has no file name."""
    keyed: bool = False
    """Whether it has a row for each user, so that a frame's index may be the ids."""
    ragged: bool = False
    """Whether it may be an adjacency list."""
    least_width: int = 2
    lacks_comments: Callable[[Sequence[str]], bool] = lambda _: False
    """Whether a header shows that a program wrote the table, so that a row may start with # or %."""
    own_delimiter: bool = False
    """Whether `--delimiter` may be meant for another file, and so is only tried first."""
    optional_from: int | None = None
    """Under a header that starts with the columns that matter, a row may stop after this many; if 1, any row may."""


def trimmed(row: Sequence[str]) -> Sequence[str]:
    return row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)]


def lengths(cells: pa.Array) -> Ints:
    return pc.binary_length(cells).to_numpy()


def unlisted(cells: pa.Array) -> pa.Array:
    return cells if cells.type == pa.large_string() else cells.flatten()


def share_matching(cells: pa.Array, pattern: str) -> float:
    """Going by a few thousand."""
    some = cells[:: 1 + len(cells) // 4000]
    return pc.match_substring_regex(some, pattern).true_count / max(len(some), 1)


def is_among(cells: pa.Array, words: Iterable[str]) -> Mask:
    return np.asarray(pc.is_in(cells, pa.array(words, pa.large_string())))


def plain(name: str) -> str:
    """A column's name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold()) or name


def find_column(header: Sequence[str], names: Iterable[str]) -> int | None:
    """The place of the first of these plain names that the header has."""
    plains = [plain(cell) for cell in header]
    return next((plains.index(name) for name in names if name in plains), None)


def named_column(table: Table, name: str, option: str) -> int:
    """The column that an option names, by its header or by its number from 1."""
    header = list(table.header or ())
    place = header.index(name) if name in header else find_column(header, [plain(name)])
    if place is None and name.isdecimal() and 1 <= int(name) <= table.width:
        place = int(name) - 1
    if place is None:
        has = f"its columns are {listed(header)}" if header else "it has no header, so give the column's number"
        raise Refusal(f"{table.name} has no column {shown(name)} for {option}; {has}.")
    return place


def refuse_repeated(table: Table, places: Iterable[int]) -> None:
    plains = [plain(cell) for cell in table.header or ()]
    for place in places if table.header else ():
        if table.header and plains[place] and plains.count(plains[place]) > 1:
            raise Refusal(f"{table.name} has two columns named {shown(table.header[place])}; rename or remove one.")
