"""Delimited text to rows of cells.

Arrow's CSV reader knows neither comments nor runs of spaces, loses line numbers, and lets an unclosed quote swallow
the rest of a file, so a compiled loop fills Arrow's buffers instead.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import Ints, Mask, offsets
from shieldgraph.readers import limits
from shieldgraph.runtime.compiled import compiled
from shieldgraph.runtime.errors import Refusal
from shieldgraph.writers.formulas import unescaped

_TAB, _LF, _CR, _SPACE, _QUOTE, _HASH, _PERCENT = b'\t\n\r "#%'
_OPEN_QUOTE, _STRAY_QUOTE = 1, 2


@dataclass(frozen=True)
class Rows:
    """Rows of any width: each is a run of `cells`, which have no outer spaces."""

    cells: pa.LargeStringArray
    starts: Ints
    widths: Ints
    lines: Ints

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[str]], lines: Sequence[int]) -> Rows:
        cells = pc.utf8_trim_whitespace(pa.array([cell for row in rows for cell in row], pa.large_string()))
        widths = np.array([len(row) for row in rows], np.int64)
        return cls(cells, offsets(widths)[:-1], widths, np.array(lines, np.int64))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: Mask | slice) -> Rows:
        return Rows(self.cells, self.starts[chosen], self.widths[chosen], self.lines[chosen])

    def column(self, place: int) -> pa.LargeStringArray:
        """Empty where a row is too short."""
        return self.cells.take(pa.array(self.starts + place, mask=self.widths <= place)).fill_null("")

    def filled_from(self, place: int) -> Mask:
        """Whether each row has any text in this column or a later one."""
        bounds = np.frombuffer(self.cells.buffers()[1], np.int64)
        return bounds[self.starts + self.widths] > bounds[self.starts + np.minimum(self.widths, place)]

    def to_lists(self) -> list[list[str]]:
        return [
            self.cells.slice(start, width).to_pylist() for start, width in zip(self.starts, self.widths, strict=True)
        ]


def split(name: str, texts: Iterable[str], delimiter: str, comments: bool = True) -> Iterator[tuple[Rows, Rows]]:
    """The rows and the comments of each piece of text. A space as `delimiter` means any run of spaces and tabs."""
    pending, line = b"", 1
    pieces = filter(None, texts)
    text = next(pieces, None)
    while text is not None:
        pending += text.encode(errors="replace")
        text = next(pieces, None)
        rows, remarks, used, line, fault = _split_bytes(pending, delimiter, comments, line, final=text is None)
        pending = pending[used:]
        yield rows, remarks
        if fault == _STRAY_QUOTE:
            raise Refusal(f'{name}, line {line}: a quote is not closed where its cell ends; write "" for one inside.')
        if fault == _OPEN_QUOTE and (text is None or len(pending) > limits.ROW_BYTES):
            raise Refusal(f"{name}, line {line}: a quote is opened and never closed.")
        if len(pending) > limits.ROW_BYTES:
            raise Refusal(f"{name}, line {line}: the row is longer than the limit of {limits.ROW_BYTES:,} bytes.")


def sample(text: str, delimiter: str, count: int) -> list[list[str]]:
    """The first rows, as far as they can be split this way."""
    return _split_bytes(text.encode(errors="replace"), delimiter, True, 1, final=True)[0][:count].to_lists()


def _split_bytes(
    text: bytes, delimiter: str, comments: bool, line: int, final: bool
) -> tuple[Rows, Rows, int, int, int]:
    if final:
        text += b"\n\n"
    data = np.empty(len(text), np.uint8)
    cell_ends, row_ends, lines = np.empty((3, len(text) + 2), np.int64)
    count, used, line, fault = _scan(
        np.frombuffer(text, np.uint8), ord(delimiter), comments, line, data, cell_ends, row_ends, lines
    )
    cells = pa.LargeStringArray.from_buffers(row_ends[count], pa.py_buffer(cell_ends), pa.py_buffer(data))
    cells = unescaped(pc.utf8_trim_whitespace(cells))
    rows = Rows(cells, row_ends[:count], np.diff(row_ends[: count + 1]), np.abs(lines[:count]))
    comment = lines[:count] < 0
    return rows[rows.filled_from(0) & ~comment], rows[comment], used, line, fault


@compiled
def _scan(
    text: Ints, delimiter: int, comments: bool, line: int, data: Ints, cell_ends: Ints, row_ends: Ints, lines: Ints
) -> tuple[int, int, int, int]:
    """Return the count of whole rows, the bytes that they took, the line after them and any fault there.

    A comment becomes a row of one cell with its line negated.
    """
    end = len(text) - 1  # One byte is held back, so that looking ahead is always safe.
    at = size = cells = rows = cell_ends[0] = row_ends[0] = 0
    spaced = delimiter == _SPACE
    while True:
        row_start, inner_lines, comment = at, 0, False
        while True:
            while at < end and _is_padding(text[at], delimiter):
                at += 1
            if at >= end:
                return rows, row_start, line, 0
            if comments and cells == row_ends[rows] and (text[at] == _HASH or text[at] == _PERCENT):
                comment = True
            if text[at] == _QUOTE and (delimiter != _TAB or _is_quoted(text, at + 1, end)):
                at += 1
                while at < end and (text[at] != _QUOTE or text[at + 1] == _QUOTE):
                    inner_lines += text[at] == _LF or (text[at] == _CR and text[at + 1] != _LF)
                    data[size] = text[at]
                    size += 1
                    at += 2 if text[at] == _QUOTE else 1
                if at >= end:
                    return rows, row_start, line, _OPEN_QUOTE
                at += 1
                while at < end and not spaced and _is_padding(text[at], delimiter):
                    at += 1
                if at < end and not _ends_cell(text[at], delimiter):
                    return rows, row_start, line, _STRAY_QUOTE
            else:
                stop = _LF if comment else delimiter
                while at < end and not _ends_cell(text[at], stop):
                    data[size] = text[at]
                    size += 1
                    at += 1
            cells += 1
            cell_ends[cells] = size
            while at < end and spaced and _is_padding(text[at], delimiter):
                at += 1
            if at >= end:
                return rows, row_start, line, 0
            if text[at] == _LF or text[at] == _CR:
                break
            at += not spaced
        at += 2 if text[at] == _CR and text[at + 1] == _LF else 1
        lines[rows] = -line if comment else line
        line += inner_lines + 1
        rows += 1
        row_ends[rows] = cells


@compiled
def _is_quoted(text: Ints, at: int, end: int) -> bool:
    """Most tab-separated text quotes nothing. A quote counts only if it closes with its cell, and takes no row in."""
    broken = False
    while at < end and (text[at] != _QUOTE or text[at + 1] == _QUOTE):
        broken |= text[at] == _LF or text[at] == _CR
        if broken and (text[at] == _TAB or (at == end - 1 and text[end] == _LF)):
            return False
        at += 2 if text[at] == _QUOTE else 1
    at += 1
    while at < end and text[at] == _SPACE:
        at += 1
    return at >= end or _ends_cell(text[at], _TAB)


@compiled
def _is_padding(byte: int, delimiter: int) -> bool:
    return byte == _SPACE or (byte == _TAB and delimiter != _TAB)


@compiled
def _ends_cell(byte: int, delimiter: int) -> bool:
    return (byte == delimiter) | (byte == _LF) | (byte == _CR) | ((byte == _TAB) & (delimiter == _SPACE))
