"""Excel workbooks: their sheets, and the cells as text."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
lazy from defusedxml.ElementTree import iterparse
lazy from openpyxl import load_workbook
lazy from openpyxl.utils import range_boundaries

from shieldgraph.readers import limits
from shieldgraph.readers.parsers.records import cell_text
from shieldgraph.readers.parsers.source import Source, parsing, too_packed
from shieldgraph.readers.parsers.splitting import Rows
from shieldgraph.readers.remarks import printable, shown
from shieldgraph.runtime.errors import Refusal

_KIND = "an xlsx workbook"
_BATCH_ROWS = 1000
_FORMULA_OR_RANGE = re.compile(rb"<(\w+:)?(f|mergeCell)[\s>/]")
_RECALCULATE = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
_SHEET_ROWS = 1 << 20


@dataclass(frozen=True)
class Sheet:
    name: str
    """For messages."""
    title: str
    visible: bool
    cells: Any
    uncalculated: bool
    """Whether its workbook says that the formulas' results are still to be worked out."""

    def top(self, count: int) -> list[list[str]]:
        rows = next(_rows(self.name, self.cells), None)
        return rows[:count].to_lists() if rows else []

    def rows(self) -> Iterator[Rows]:
        return _rows(self.name, self.cells, _merged_ranges(self))


def sheets_of(source: Source) -> list[Sheet]:
    name, file = source.name, source.seekable()
    with parsing(name, _KIND), warnings.catch_warnings(action="ignore"):
        archive = zipfile.ZipFile(file)
        parts = archive.infolist()
        if limits.unpacks_too_far(sum(part.compress_size for part in parts), sum(part.file_size for part in parts)):
            raise too_packed(name)
        books = (archive.read(part) for part in parts if part.filename.endswith("workbook.xml"))
        uncalculated = any(map(_RECALCULATE.search, books))  # openpyxl says so of every workbook.
        sheets = load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets
    return [
        Sheet(
            f"{name}, sheet {shown(each.title)}" if len(sheets) > 1 else name,
            each.title,
            each.sheet_state == "visible",
            each,
            uncalculated,
        )
        for each in sheets
    ]


def _merged_ranges(sheet: Sheet) -> list[tuple[int, ...]]:
    """While it streams, openpyxl shows neither these nor formulas that have no result, so the XML is read as well."""
    ranges: list[tuple[int, ...]] = []
    results: list[tuple[str, str | None]] = []
    with parsing(sheet.name, _KIND), sheet.cells._get_source() as file:
        xml = file.read()
        for _, element in iterparse(io.BytesIO(xml)) if _FORMULA_OR_RANGE.search(xml) else ():
            match element.tag.rpartition("}")[2]:
                case "mergeCell":
                    ranges.append(range_boundaries(element.get("ref")))
                case "c" if element.find("{*}f") is not None:
                    is_text = element.get("t") in ("str", "inlineStr")
                    results.append((element.get("r", "?"), element.findtext("{*}v") or ("" if is_text else None)))
                case "row":
                    element.clear()
    unknown = [cell for cell, value in results if value is None]
    if sheet.uncalculated and all(value == "0" for _, value in results):  # XlsxWriter stores 0 for every result.
        unknown = [cell for cell, _ in results]
    if unknown:
        raise Refusal(
            f"{sheet.name}, cell {printable(unknown[0])}: the formula has no stored result; "
            "open the workbook in a spreadsheet program and save it again."
        )
    return sorted(ranges, key=lambda each: -each[1])


def _unmerged(rows: Iterator[Sequence[Any]], waiting: list[tuple[int, ...]]) -> Iterator[Sequence[Any]]:
    """A merged cell's value goes to all that it covers, unless it is a title, alone in its row."""
    open_ranges: list[tuple[int, int, int, Any]] = []
    for line, row in enumerate(rows, 1):
        filled, cells = sum(cell is not None for cell in row), list(row)
        while waiting and waiting[-1][1] <= line:
            left, _, right, bottom = waiting.pop()
            open_ranges += [(left, right if filled > 1 else left, bottom, value) for value in row[left - 1 : left]]
        open_ranges = [each for each in open_ranges if each[2] >= line]
        for left, right, _, value in open_ranges * bool(filled):
            cells += [None] * (right - len(cells))
            cells[left - 1 : right] = [value] * (right - left + 1)
        yield cells


def _rows(name: str, sheet: Any, merged: Sequence[tuple[int, ...]] = ()) -> Iterator[Rows]:
    sheet.reset_dimensions()  # The size that a sheet declares can be too small, which would drop rows.
    numbered = enumerate(_unmerged(sheet.iter_rows(values_only=True), [*merged]), 1)
    margin = width = None
    while True:
        with parsing(name, _KIND), warnings.catch_warnings(action="ignore"):
            batch = list(islice(numbered, _BATCH_ROWS))
        if not batch:
            return
        if batch[0][0] > _SHEET_ROWS:
            raise Refusal(f"{name} has more rows than a sheet can hold.")
        texts = {line: cells for line, row in batch if any(cells := [cell_text(cell).strip() for cell in row])}
        if not texts:
            continue
        if margin is None or width is None:
            filled = [np.flatnonzero([*map(bool, cells)]) for cells in texts.values()]
            # A title in the corner does not say where the table starts.
            margin = min([places[0] for places in filled if len(places) > 1] or [places[0] for places in filled])
            margin = min(margin, *(places[0] for places in filled[len(filled) // 2 :]))
            width = max(places[-1] for places in filled) + 1
        # A sheet leaves out the empty cells that end a row.
        rows = Rows.from_lists([cells + [""] * (width - len(cells)) for cells in texts.values()], list(texts))
        yield replace(rows, starts=rows.starts + margin, widths=rows.widths - margin)
