"""Tables as CSV, TSV, JSON Lines or Parquet."""

import gzip
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy from pyarrow.parquet import ParquetWriter

from shieldgraph.options import PathLike
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.progress import track
from shieldgraph.writers.files import replacing
from shieldgraph.writers.formulas import escaped

BATCH_ROWS = 1 << 19
type Speller = Callable[[pa.Array], pa.Array]
_DELIMITERS = frozendict({".tsv": "\t", ".tab": "\t"})
_JSON_LINES = (".jsonl", ".ndjson")
# Other programs would not open CSV under these names.
_FOREIGN = {".xlsx", ".xls", ".ods", ".json", ".html", ".xml", ".zip", ".bz2", ".xz", ".zst", ".feather", ".arrow"}
_FOREIGN |= {".graphml", ".gexf", ".gml", ".net", ".mtx", ".dot", ".adjlist"}


def write_table(table: pa.Table, path: PathLike, protected: Iterable[Path] = ()) -> None:
    """In the format that the suffix names, or else as CSV."""
    suffix = format_suffix(path)
    if suffix in _FOREIGN:
        raise Refusal(f"{path}: this cannot be written as {suffix}; use .csv, .tsv, .jsonl or .parquet.")
    with packing(path, protected) as file:
        if suffix == ".parquet":
            _write_parquet(table, file, f"Writing {path}")
        elif suffix in _JSON_LINES:
            keys = [f"{',' if place else '{'}{json.dumps(name)}:" for place, name in enumerate(table.column_names)]
            write_rows(table, file, json_cells, [*keys, "}\n"], f"Writing {path}")
        else:
            delimiter = _DELIMITERS.get(suffix, ",")
            file.write(delimiter.join(_csv_cells(pa.array(table.column_names)).to_pylist()).encode() + b"\n")
            write_rows(table, file, _csv_cells, ["", *delimiter * (table.num_columns - 1), "\n"], f"Writing {path}")


def format_suffix(path: PathLike) -> str:
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix


@contextmanager
def packing(path: PathLike, protected: Iterable[Path]) -> Iterator[Any]:
    """As `replacing`, and through gzip if the name asks for it."""
    with replacing(path, protected) as file:
        if os.fspath(path).lower().endswith(".gz"):
            # With no name or time in it, the same table gives the same bytes.
            with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as packed:
                yield packed
        else:
            yield file


def write_rows(table: pa.Table, file: BinaryIO, spell: Speller, frame: list[str], label: str) -> None:
    """Write each row's cells, as `spell` gives them, between the texts of `frame`."""
    columns = [_spelled(column, spell) for column in table.columns]
    texts = [pa.scalar(text, pa.large_string()) for text in [*frame, ""]]
    for start in track(range(0, len(table), BATCH_ROWS), label):
        parts = [part for text, column in zip(texts, columns, strict=False) for part in (text, column(start))]
        rows = pc.binary_join_element_wise(*parts, *texts[-2:])
        file.write(rows.buffers()[2][: np.frombuffer(rows.buffers()[1], np.int64)[len(rows)]])


def _spelled(column: pa.ChunkedArray, spell: Speller) -> Callable[[int], pa.Array]:
    """The batch of cells from a given row. A dictionary that the rows share is spelled once."""
    if pa.types.is_dictionary(column.type) and column.num_chunks == 1:
        indices, dictionary = column.chunk(0).indices, column.chunk(0).dictionary
        if len(dictionary) <= len(indices):
            words, null = spell(dictionary), spell(pa.nulls(1, dictionary.type))[0]
            return lambda start: words.take(indices.slice(start, BATCH_ROWS)).fill_null(null)
    return lambda start: spell(_decoded(column.slice(start, BATCH_ROWS)).combine_chunks())


def _decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def _is_text(cells: pa.Array) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def _as_text(cells: pa.Array) -> pa.Array:
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    return cells.cast(pa.large_string())


def _quoted(cells: pa.Array) -> pa.Array:
    quote = pa.scalar('"', pa.large_string())
    return pc.binary_join_element_wise(quote, cells, quote, pa.scalar("", pa.large_string()))


def _csv_cells(cells: pa.Array) -> pa.Array:
    if not _is_text(cells):
        return _as_text(cells).fill_null("")
    cells = escaped(_as_text(cells).fill_null(""))
    # Any delimiter is quoted, since a spreadsheet may split at another than ours; so is what starts a comment.
    special = pc.match_substring_regex(cells, r'[",;\t\r\n]|^[#% ]| $')
    if not special.true_count:
        return cells
    return pc.replace_with_mask(cells, special, _quoted(pc.replace_substring(cells.filter(special), '"', '""')))


def json_cells(cells: pa.Array) -> pa.Array:
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_finite(cells), cells, None)
    if not _is_text(cells):
        return _as_text(cells).fill_null("null")
    cells = _as_text(cells)
    dump = partial(json.dumps, ensure_ascii=True)
    return respelled(cells, r'["\\\x00-\x1f\x7f-\x9f\x{2028}\x{2029}]', dump, _quoted(cells)).fill_null("null")


def respelled(cells: pa.Array, pattern: str, spell: Callable[[str], str], usual: pa.Array) -> pa.Array:
    """`usual`, but for the few cells that match the pattern and so need `spell`."""
    special = pc.match_substring_regex(cells, pattern).fill_null(False)
    texts = [spell(text) for text in cells.filter(special).to_pylist()]
    return pc.replace_with_mask(usual, special, pa.array(texts, pa.large_string())) if texts else usual


def _write_parquet(table: pa.Table, file: BinaryIO, label: str) -> None:
    # A dictionary would be stored whole, and give away ids and values that no row has.
    def batch(start: int, count: int) -> pa.Table:
        return pa.table([_decoded(column) for column in table.slice(start, count).columns], table.column_names)

    with ParquetWriter(file, batch(0, 0).schema) as writer:
        for start in track(range(0, len(table), BATCH_ROWS), label):
            writer.write_table(batch(start, BATCH_ROWS))
