"""Excel workbooks: which sheet holds the table, and its cells as text."""

import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
lazy from openpyxl import load_workbook
lazy from openpyxl.utils import range_boundaries

from shieldgraph.readers import limits
from shieldgraph.readers.grid import SAMPLE_ROWS, grid_table, named_header
from shieldgraph.readers.records import cell_text
from shieldgraph.readers.remarks import Remarks, listed, shown
from shieldgraph.readers.source import Source, parsing, too_packed
from shieldgraph.readers.splitting import Rows
from shieldgraph.readers.table import Layout, Table, plain
from shieldgraph.runtime.errors import Refusal

_KIND = "an xlsx workbook"
_BATCH_ROWS = 1000
_FORMULA = rb'<c r="(\w+)"(?:[^>]*?( t="str"))?[^>]*><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v>([^<]*))?'
_SHEET_ROWS = 1 << 20


def workbook_table(source: Source, layout: Layout, wanted: str | None, remarks: Remarks) -> Table:
    name, file = source.name, source.seekable()
    with parsing(name, _KIND), warnings.catch_warnings(action="ignore"):
        parts = zipfile.ZipFile(file).infolist()
        if "[Content_Types].xml" not in (part.filename for part in parts):
            raise Refusal(f"{name} is a zip archive but no xlsx workbook; unpack it, or save it as xlsx or CSV.")
        if limits.unpacks_too_far(sum(part.compress_size for part in parts), sum(part.file_size for part in parts)):
            raise too_packed(name)
        sheets = load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets
    sheet = _named_sheet(name, sheets, wanted) if wanted else _likely_sheet(name, sheets, layout)
    if len(sheets) > 1:
        name = f"{name}, sheet {shown(sheet.title)}"
    return grid_table(name, "row", _rows(name, sheet, _merged_ranges(name, sheet)), layout, remarks)


def _merged_ranges(name: str, sheet: Any) -> list[tuple[int, ...]]:
    """While it streams, openpyxl shows neither these nor formulas that have no result, so the XML is searched."""
    with parsing(name, _KIND), sheet._get_source() as file:
        xml = file.read()
        results = re.findall(_FORMULA, xml)
        ranges = [range_boundaries(found.decode()) for found in re.findall(rb'mergeCell ref="(\w+:\w+)"', xml)]
    # XlsxWriter stores 0 for every result.
    unknown = [cell for cell, text, value in results if not (value or text)]
    if unknown or (len(results) > 1 and all(value == b"0" for *_, value in results)):
        raise Refusal(
            f"{name}, cell {(unknown or results[0])[0].decode()}: the formula has no stored result; "
            "open the workbook in a spreadsheet program and save it again."
        )
    return sorted(ranges, key=lambda each: -each[1])


def _named_sheet(name: str, sheets: list[Any], wanted: str) -> Any:
    for sheet in sheets:
        if sheet.title.strip().casefold() == wanted.strip().casefold():
            return sheet
    raise Refusal(f"{name} has no sheet {shown(wanted)} for --sheet; it has {listed(s.title for s in sheets)}.")


def _likely_sheet(name: str, sheets: list[Any], layout: Layout) -> Any:
    tops = {sheet: next(_rows(name, sheet), None) for sheet in sheets if sheet.sheet_state == "visible"}
    filled = {sheet: rows[:SAMPLE_ROWS].to_lists() for sheet, rows in tops.items() if rows}
    if not filled:
        raise Refusal(f"{name} has no rows.")
    headed = [sheet for sheet, top in filled.items() if named_header(top, layout) is not None]
    tabular = headed or [sheet for sheet, top in filled.items() if len(top[-1]) >= layout.least_width] or list(filled)
    likely = [sheet for sheet in tabular if plain(sheet.title) in layout.sheets] or tabular
    if len(likely) > 1:
        titles = listed(sheet.title for sheet in likely)
        raise Refusal(f"{name} has several sheets that could be meant, {titles}; name one with --sheet.")
    return likely[0]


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
