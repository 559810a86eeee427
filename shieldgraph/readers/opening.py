"""From what the user gave, a file, a folder or a frame, to its table."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeGuard

from shieldgraph.options import PathLike, Tabular, is_path
from shieldgraph.readers.grid import grid_table
from shieldgraph.readers.guessing.containers import likely_file, likely_sheet, likely_table
from shieldgraph.readers.guessing.delimiter import delimiter_of
from shieldgraph.readers.guessing.header import TITLE_ROWS
from shieldgraph.readers.parsers.archives import unarchived
from shieldgraph.readers.parsers.databases import database_table, table_names
from shieldgraph.readers.parsers.delimited import DelimitedText
from shieldgraph.readers.parsers.formats import GRAPH_FORMATS, format_of
from shieldgraph.readers.parsers.frames import frame_table, listed_rows
from shieldgraph.readers.parsers.parts import folder_table
from shieldgraph.readers.parsers.records import json_lines_table, json_table, parquet_table
from shieldgraph.readers.parsers.source import Encoding, Source, opened
from shieldgraph.readers.parsers.splitting import sample
from shieldgraph.readers.parsers.workbook import sheets_of
from shieldgraph.readers.remarks import Remarks
from shieldgraph.readers.table import Layout, Table
from shieldgraph.runtime.errors import Refusal


def is_file(given: object) -> TypeGuard[PathLike]:
    """Standard input counts, and a folder or a frame does not."""
    return is_path(given) and not os.path.isdir(given)


@contextmanager
def opened_file(path: PathLike, layout: Layout, encoding: Encoding) -> Iterator[Source]:
    with (
        opened(path, encoding) as whole,
        unarchived(whole, lambda files: likely_file(whole.name, files, layout)) as source,
    ):
        yield source


@contextmanager
def opened_table(
    given: Tabular,
    layout: Layout,
    encoding: Encoding,
    remarks: Remarks,
    delimiter: str | None = None,
    sheet: str | None = None,
) -> Iterator[Table]:
    def part(file: Path, layout: Layout) -> AbstractContextManager[Table]:
        return opened_table(file, layout, encoding, replace(remarks, notes=[]), delimiter, sheet)

    if not is_path(given):
        if rows := listed_rows(layout.title, given):
            yield grid_table(layout.title, "row", iter([rows]), layout, remarks)
        else:
            yield frame_table(layout.title, given, layout.keyed)
    elif os.path.isdir(given):
        yield folder_table(Path(given), layout, part)
    else:
        with opened_file(given, layout, encoding) as source:
            yield read_table(source, layout, remarks, delimiter, sheet)


def read_table(
    source: Source, layout: Layout, remarks: Remarks, delimiter: str | None = None, sheet: str | None = None
) -> Table:
    match kind := format_of(source):
        case "text":
            return _text_table(DelimitedText(source), layout, delimiter, remarks)
        case "workbook":
            chosen = likely_sheet(source.name, sheets_of(source), layout, sheet)
            return grid_table(chosen.name, "row", chosen.rows(), layout, remarks)
        case "database" if layout.query_option:
            return database_table(source, layout.query or likely_table(source.name, table_names(source), layout))
        case "parquet":
            return parquet_table(source)
        case "json lines":
            return json_lines_table(source)
        case "json":
            return json_table(source)
    named = {**dict.fromkeys(GRAPH_FORMATS, "a graph file"), "database": "a SQLite database", "vcard": "a vCard file"}
    what = named.get(kind, kind)
    raise Refusal(f"{source.name} is {what}, which cannot be read here; save it as CSV, xlsx, Parquet or JSON Lines.")


def _text_table(text: DelimitedText, layout: Layout, asked: str | None, remarks: Remarks) -> Table:
    delimiter = delimiter_of(text, layout, asked)
    commented = text.last_comment(delimiter)
    if any(map(layout.lacks_comments, sample(text.start, delimiter, TITLE_ROWS))):
        rows = text.every_row(delimiter)
    else:
        rows = text.rows(delimiter, remarks, bool(commented) and layout.names_columns(commented))
    return grid_table(text.name, "line", rows, layout, remarks, commented)
