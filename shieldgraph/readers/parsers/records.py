"""Tables whose columns are named by the format itself: Parquet, JSON, and columns held in memory."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy from pyarrow.parquet import ParquetFile

from shieldgraph.model import Ints
from shieldgraph.readers import limits
from shieldgraph.readers.parsers.source import Source, parsing, too_packed
from shieldgraph.readers.remarks import shown
from shieldgraph.readers.table import Block, Table
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.memory import require_memory
from shieldgraph.runtime.progress import track

_BATCH_ROWS = 1 << 18
_NEEDLESS_TIME = r"( 00:00:00)?(\.0+)?$"
_SEVERAL = (list, tuple, set, frozenset, np.ndarray)
# Numbers stay as they were written, since an id of twenty digits does not survive a float.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)


def cell_text(value: Any) -> str:
    """One cell as a person would type it."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return _number_text(float(value))
    if isinstance(value, datetime):
        return re.sub(_NEEDLESS_TIME, "", str(value), count=1)
    return "" if value is None else value.decode() if isinstance(value, bytes) else str(value)


def _number_text(number: float) -> str:
    if abs(number) >= 1e15:  # It may have lost digits, which the notation should go on showing.
        return np.format_float_scientific(number, trim="-").upper()
    return "" if number != number else str(int(number)) if number.is_integer() else repr(number)


def text_column(name: str, values: Any) -> pa.Array:
    """An Arrow or NumPy array or any sequence as text, or as lists of text if it holds lists."""
    with parsing(name, "text"):
        if getattr(getattr(values, "dtype", None), "kind", "O") in "iubf":
            values = pa.array(values)
        if isinstance(values, pa.ChunkedArray):
            values = values.combine_chunks()
        if isinstance(values, pa.DictionaryArray):
            return text_column(name, values.dictionary).take(values.indices).fill_null("")
        if isinstance(values, pa.Array) and pa.types.is_timestamp(values.type):
            return pc.replace_substring_regex(values.cast(pa.large_string()), _NEEDLESS_TIME, "").fill_null("")
        if isinstance(values, pa.Array) and pa.types.is_floating(values.type):
            numbers = values.cast(pa.float64()).dictionary_encode()
            values = pa.array(map(cell_text, numbers.dictionary.to_pylist()), pa.large_string()).take(numbers.indices)
        if isinstance(values, pa.Array) and (pa.types.is_nested(values.type) or hasattr(values.type, "storage_type")):
            values = values.to_pylist()
        if not isinstance(values, pa.Array):
            if any(isinstance(value, _SEVERAL) for value in values):
                lists = [list(value) if isinstance(value, _SEVERAL) else [value] for value in values]
                ends = np.cumsum([0, *map(len, lists)])
                return pa.LargeListArray.from_arrays(ends, text_column(name, [*map(cell_text, chain(*lists))]))
            values = pa.array([cell_text(value) for value in values], pa.large_string())
        cells = values.cast(pa.large_string())
        cells.validate(full=True)
    if pc.match_substring(cells, "\0").true_count:
        raise Refusal(f"{name} has text with a NUL character in it.")
    return pc.utf8_trim_whitespace(cells.fill_null(""))


def columns_table(name: str, columns: Mapping[Any, Any], unit: str = "row") -> Table:
    return parallel_table(name, [*columns.items()], unit)


def parallel_table(name: str, columns: Sequence[tuple[Any, Any]], unit: str = "row") -> Table:
    """From each column's title and cells."""
    header, values = [str(title).strip() for title, _ in columns], [cells for _, cells in columns]
    if any(isinstance(column, str | Mapping) or not hasattr(column, "__len__") for column in values):
        raise Refusal(f"{name} must map each column's name to a sequence with one entry a row.")
    if len({len(column) for column in values}) != 1:
        raise Refusal(f"{name} must have columns, all of the same length.")
    count = len(values[0])
    step = _BATCH_ROWS if all(isinstance(each, pa.ChunkedArray | np.ndarray) for each in values) else max(count, 1)

    def block(start: int) -> Block:
        parts = [cells[start : start + step] for cells in values] if step < count else values
        return column_block(name, unit, np.arange(len(parts[0])) + start + 1, parts)

    return Table(name, header, len(header), map(block, range(0, max(count, 1), step)))


def numbered_index(schema: pa.Schema) -> list[tuple[str, int, int]]:
    """The title, start and step of an evenly spaced pandas index, which is stored as no column. It may be the ids."""
    return [
        (each["name"] or "", each["start"], each["step"])
        for each in (schema.pandas_metadata or {}).get("index_columns", ())
        if isinstance(each, dict) and each["name"] not in schema.names
        if (each["name"], each["start"], each["step"]) != (None, 0, 1)
    ]


def column_block(name: str, unit: str, lines: Ints, columns: Sequence[Any]) -> Block:
    texts = cache(lambda place: text_column(name, columns[place]))
    return Block(f"{name}, {unit}", lines, texts, lambda place: _is_rounded(columns[place]))


def _is_rounded(cells: Any) -> bool:
    if isinstance(cells, pa.Array | pa.ChunkedArray) and not pa.types.is_floating(cells.type):
        return False
    numbers = np.array(
        [cell for cell in cells if isinstance(cell, float)] if isinstance(cells, list | tuple) else cells
    )
    return numbers.dtype.kind == "f" and bool((np.spacing(np.abs(numbers)) > 1).any())


def columns_of(name: str, records: Sequence[Mapping[Any, Any]]) -> dict[Any, list[Any]]:
    keys = dict.fromkeys(chain.from_iterable(records))
    if len(keys) > limits.COLUMNS:
        raise Refusal(f"{name} has more than the limit of {limits.COLUMNS:,} columns.")
    require_memory(32 * len(keys) * len(records), f"Reading {name}")
    return {key: [record.get(key) for record in records] for key in keys}


def parquet_table(source: Source) -> Table:
    name = source.name
    with parsing(name, "Parquet"):
        file = ParquetFile(content := source.seekable())
        header, count, groups = file.schema_arrow.names, file.metadata.num_rows, range(file.num_row_groups)
        index = numbered_index(file.schema_arrow)
        chunks = [group.column(at) for group in map(file.metadata.row_group, groups) for at in range(group.num_columns)]
        # Read as a dictionary, a text that is repeated can be measured before it is spelled out.
        coded = {chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page}
        file = ParquetFile(content, metadata=file.metadata, read_dictionary=sorted(coded))
    packed = sum(chunk.total_compressed_size for chunk in chunks)
    if limits.unpacks_too_far(packed, sum(max(chunk.total_uncompressed_size, chunk.num_values) for chunk in chunks)):
        raise too_packed(name)
    require_memory(8 * count, f"Reading {name}")

    def blocks() -> Iterator[Block]:
        done = unpacked = 0
        with parsing(name, "Parquet"):
            for batch in track(file.iter_batches(_BATCH_ROWS), f"Reading {name}", -(-count // _BATCH_ROWS)):
                unpacked += sum(map(_spelled_bytes, batch.columns))
                if limits.unpacks_too_far(packed, unpacked):
                    raise too_packed(name)
                rows = np.arange(len(batch)) + done
                yield column_block(
                    name, "row", rows + 1, [*(rows * step + at for _, at, step in index), *batch.columns]
                )
                done += len(batch)

    header = [*(title for title, *_ in index), *header]
    return Table(name, header, len(header), blocks())


def _spelled_bytes(cells: pa.Array) -> int:
    if pa.types.is_dictionary(cells.type):
        return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
    if pa.types.is_nested(cells.type):
        return sum(map(_spelled_bytes, cells.flatten() if pa.types.is_struct(cells.type) else [cells.values]))
    return cells.nbytes


def parse_json(name: str, text: str, line: int = 1) -> Any:
    try:
        return _JSON.decode(text)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        raise Refusal(f"{name}, line {line + error.lineno - 1}: this is not valid JSON ({cause}).") from None
    except RecursionError:
        raise Refusal(f"{name}, line {line}: the JSON is nested too deeply.") from None


def json_table(source: Source) -> Table:
    return records_table(source.name, parse_json(source.name, source.text(growth=20)))


def records_table(name: str, records: Any, unit: str = "record") -> Table:
    """From a list of objects, or of rows."""
    if isinstance(records, list) and records and all(isinstance(row, list) and len(row) > 1 for row in records):
        records = [dict(enumerate(row)) for row in records]
        return replace(columns_table(name, columns_of(name, records), unit), header=None)
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise Refusal(f"{name} must hold a list with one object for each {unit}.")
    return columns_table(name, columns_of(name, records), unit) if any(records) else Table(name, [], 0, iter(()))


def json_lines_table(source: Source) -> Table:
    name = source.name
    batches = _json_lines(source)
    first = next(batches, None)
    if first is None:
        return Table(name, [], 0, iter(()))
    keys = list(first[1])

    def block(lines: Ints, columns: dict[str, list[Any]]) -> Block:
        for key in sorted(columns.keys() - keys):
            for line, value in zip(lines, columns[key], strict=True):
                if value is not None:
                    raise Refusal(f"{name}, line {line}: {shown(key)} is new here; add it to the first record.")
        return column_block(name, "line", lines, [columns.get(key, [""] * len(lines)) for key in keys])

    return Table(name, [key.strip() for key in keys], len(keys), (block(*batch) for batch in chain([first], batches)))


def _json_lines(source: Source) -> Iterator[tuple[Ints, dict[str, list[Any]]]]:
    pending, line = "", 0
    for text in chain(source.texts(), ["\n"]):
        *rows, pending = (pending + text).split("\n")
        records = {}
        for row in rows:
            line += 1
            if row.strip():
                records[line] = parse_json(source.name, row, line)
                if not isinstance(records[line], dict):
                    raise Refusal(f"{source.name}, line {line}: each line must hold one JSON object.")
        if len(pending) > limits.ROW_BYTES:
            raise Refusal(f"{source.name}, line {line + 1} is longer than the limit of {limits.ROW_BYTES:,} bytes.")
        if records:
            yield np.array(list(records)), columns_of(source.name, list(records.values()))
