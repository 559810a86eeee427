"""Columns in and out of SQLite, many rows at a time."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sqlite_utils import Database

from shieldgraph.model import NONE, Ints, Mask
from shieldgraph.runtime.progress import track

_STATEMENT_ROWS = 200
_CHUNK_ROWS = 500 * _STATEMENT_ROWS
_CHUNK_USERS = 50_000


def insert(db: Database, table: str, **columns: Any) -> None:
    """Each column is a NumPy or Arrow array, or one value for all rows. NaN becomes null, and so does a masked cell.

    Foreign keys are not looked up row by row, which would double the time: keys come from the model's own rows.
    """
    lists = {name: column for name, column in columns.items() if hasattr(column, "tolist")}
    fixed = {name: column for name, column in columns.items() if name not in lists}
    width, count = len(lists), len(next(iter(lists.values())))
    row = ", ".join(
        [*(str(value) if isinstance(value, int) else db.quote(value) for value in fixed.values()), *"?" * width]
    )
    start = f"INSERT OR FAIL INTO {table} ({', '.join([*fixed, *lists])}) VALUES "
    for first in track(range(0, count, _CHUNK_ROWS), "Storing", -(-count // _CHUNK_ROWS)):
        cells: list[Any] = [None] * (min(_CHUNK_ROWS, count - first) * width)
        for place, column in enumerate(lists.values()):
            cells[place::width] = column[first : first + _CHUNK_ROWS].tolist()
        full = start + ", ".join([f"({row})"] * _STATEMENT_ROWS)
        for at in range(0, len(cells), _STATEMENT_ROWS * width):
            part = cells[at : at + _STATEMENT_ROWS * width]
            short = len(part) < _STATEMENT_ROWS * width
            db.conn.execute(start + ", ".join([f"({row})"] * (len(part) // width)) if short else full, part)


def integers(db: Database, expression: str, table: str, user: str) -> Iterator[Ints]:
    """An integer for each row of a table whose key starts with `user`, as text in chunks: twice a cursor's speed."""
    (last,) = db.execute(f"SELECT coalesce(max({user}), -1) FROM {table}").fetchone()
    query = f"SELECT group_concat({expression}) FROM {table} WHERE {user} >= ? AND {user} < ?"
    yield np.empty(0, np.int64)
    for first in track(range(0, last + 1, _CHUNK_USERS), "Loading", last // _CHUNK_USERS + 1):
        (text,) = db.execute(query, [first, first + _CHUNK_USERS]).fetchone()
        if text:
            yield np.fromstring(text, np.int64, sep=",")


class RowKeys:
    """Between the model's rows and the keys of a table, which have gaps once a user has been forgotten."""

    def __init__(self, keys: Ints | Sequence[int]) -> None:
        self._keys = np.asarray(keys, np.int32)
        self.gapless = np.array_equal(self._keys, np.arange(len(self._keys)))

    def __len__(self) -> int:
        return len(self._keys)

    def keys(self, rows: Ints) -> Ints:
        """Masked where the row is `NONE`."""
        keys = self._keys[rows] if len(self) else rows
        return np.ma.masked_where(rows == NONE, keys) if (rows == NONE).any() else keys

    def has(self, keys: Ints) -> Mask:
        return np.isin(keys, self._keys)

    def rows(self, keys: Ints) -> Ints:
        if self.gapless:
            return np.asarray(keys, np.int32)
        order = np.argsort(self._keys, kind="stable").astype(np.int32)
        return order.take(np.searchsorted(self._keys[order], keys), mode="clip")
