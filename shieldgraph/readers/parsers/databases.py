"""A table or a query in somebody else's SQLite file."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from shieldgraph.readers.parsers.records import column_block
from shieldgraph.readers.parsers.source import Source, parsing
from shieldgraph.readers.table import Block, Table
from shieldgraph.runtime.errors import Refusal

_BATCH_ROWS = 1 << 16


def table_names(source: Source) -> list[str]:
    own = "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
    with parsing(source.name, "SQLite"), closing(_connect(source)) as database:
        return [table for (table,) in database.execute(own)]


def _connect(source: Source) -> sqlite3.Connection:
    if not source.plain_file:
        raise Refusal(f"{source.name} is a SQLite database, which can only be read from an unpacked file.")
    database = sqlite3.connect(f"{Path(source.name).resolve().as_uri()}?mode=ro", uri=True)
    database.execute("PRAGMA query_only = ON")
    return database


def database_table(source: Source, wanted: str) -> Table:
    name, is_query = source.name, re.match(r"\s*(select|with)\s", wanted, re.IGNORECASE)
    with parsing(name, "SQLite"), ExitStack() as on_failure:
        database = on_failure.enter_context(closing(_connect(source)))
        cursor = database.execute(wanted if is_query else f"SELECT * FROM `{wanted.replace('`', '``')}`")
        on_failure.pop_all()

    def blocks(done: int = 0) -> Iterator[Block]:
        with closing(database), parsing(name, "SQLite"):
            while rows := cursor.fetchmany(_BATCH_ROWS):
                yield column_block(name, "row", np.arange(len(rows)) + done + 1, [*zip(*rows, strict=True)])
                done += len(rows)

    return Table(name, [column[0] for column in cursor.description], len(cursor.description), blocks())
