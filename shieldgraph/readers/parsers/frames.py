"""Tables held in memory: whatever has the Arrow interface, such as pandas and Polars frames, and plain columns."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from shieldgraph.readers.parsers.records import cell_text, columns_of, numbered_index, parallel_table
from shieldgraph.readers.parsers.source import parsing
from shieldgraph.readers.parsers.splitting import Rows
from shieldgraph.readers.table import Table
from shieldgraph.runtime.errors import Refusal

type Columns = list[tuple[Any, Any]]


def frame_table(name: str, given: Any, keyed: bool) -> Table:
    """A pandas index comes first among the columns. One of bare numbers is kept only if the table is `keyed` by ids."""
    with parsing(name, "a table"):
        if _is_pandas(given):
            index = _index(given.index, keyed or given.ndim == 1 or given.shape[1] == 1)
            items = given.items() if given.ndim == 2 else [("value" if given.name is None else given.name, given)]
            columns = [(title, _cells(cells)) for title, cells in items]
            titles = [title for title, _ in columns]
            index = [(title, cells) for title, cells in index if not title or title not in titles]
            return replace(parallel_table(name, index + columns), numbered_by="" if index else "index")
        if isinstance(given, Mapping):
            indexes = [cells.index for cells in given.values() if _is_pandas(cells)]
            if not all(each.equals(indexes[0]) for each in indexes):
                raise Refusal(f"{name} has series whose indexes differ; make them one DataFrame, which lines them up.")
            has_index = any(_index(each, True) for each in indexes)
            table = parallel_table(name, [(title, _cells(cells)) for title, cells in given.items()])
            return replace(table, numbered_by="" if has_index else "order")
        if hasattr(given, "__arrow_c_stream__"):
            frame = pa.table(given)
            index = [
                (title, np.arange(len(frame)) * step + start) for title, start, step in numbered_index(frame.schema)
            ]
            return parallel_table(name, [*index, *zip(frame.column_names, frame.columns, strict=True)])
        if isinstance(given, np.ndarray) and given.ndim == 2:
            return parallel_table(name, [*enumerate(given.T)])
        if isinstance(given, list | tuple) and given and isinstance(given[0], Mapping):
            return frame_table(name, columns_of(name, given), keyed)
    hint = "; collect it first" if hasattr(given, "collect") else ""
    raise Refusal(f"{name} must be a path, a frame or a mapping of columns, not {type(given).__name__}{hint}.")


def listed_rows(name: str, given: Any) -> Rows | None:
    """Of a list of rows, which may start with a header, or of a networkx graph's `edges`; None for anything else."""
    if isinstance(given, dict) or hasattr(given, "shape") or not isinstance(given, Collection):
        return None
    if not isinstance(next(iter(given), None), list | tuple):
        return None
    with parsing(name, "a table"):
        rows = [[*map(cell_text, row)] for row in given]
        return Rows.from_lists(rows, range(1, len(rows) + 1))


def single_column(given: Any) -> Any | None:
    """The cells of a list, a set, an array or a series; None for a table."""
    if (
        isinstance(given, Mapping)
        or len(getattr(given, "shape", ())) > 1
        or not isinstance(given, Collection | pa.Array | pa.ChunkedArray)
    ):
        return None
    return _cells(given if hasattr(given, "__getitem__") else [*given])


def _is_pandas(given: Any) -> bool:
    return hasattr(getattr(given, "index", None), "nlevels")


def _index(index: Any, keep_numbers: bool) -> Columns:
    bare = index.names == [None] and index.dtype.kind in "iu"
    if bare and (not keep_numbers or np.array_equal(index, np.arange(len(index)))):
        return []
    return [
        ("" if title is None else title, _cells(index.get_level_values(at).to_series()))
        for at, title in enumerate(index.names)
    ]


def _cells(column: Any) -> Any:
    """Arrow has no type for a column of Python objects, which may mix numbers and text."""
    if _is_pandas(column) and column.dtype == object:
        return column.where(column.notna(), None).tolist()
    return pa.chunked_array(column) if hasattr(column, "__arrow_c_stream__") else column
