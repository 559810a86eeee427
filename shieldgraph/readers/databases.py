"""A table or a query in somebody else's SQLite file."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from shieldgraph.readers.records import column_block
from shieldgraph.readers.remarks import listed
from shieldgraph.readers.source import Source, parsing
from shieldgraph.readers.table import Block, Layout, Table, plain
from shieldgraph.runtime.errors import Refusal

_BATCH_ROWS = 1 << 16


def database_table(source: Source, layout: Layout) -> Table:
    name, wanted = source.name, layout.query
    if not source.plain_file or not layout.query_option:
        raise Refusal(f"{name} is a SQLite database, which can only be imported, and only from an unpacked file.")
    with parsing(name, "SQLite"):
        database = sqlite3.connect(f"{Path(name).resolve().as_uri()}?mode=ro", uri=True)
        try:
            database.execute("PRAGMA query_only = ON")
            if not wanted:
                own = "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
                tables = [table for (table,) in database.execute(own)]
                wanted, *rivals = [table for table in tables if plain(table) in layout.sheets] or tables or [""]
                if rivals or not wanted:
                    choices = f"the tables {listed(tables)}" if tables else "no tables"
                    raise Refusal(f"{name} has {choices}; name one, or give a query, with --{layout.query_option}.")
            is_query = re.match(r"\s*(select|with)\s", wanted, re.IGNORECASE)
            cursor = database.execute(wanted if is_query else f"SELECT * FROM `{wanted.replace('`', '``')}`")
        except BaseException:
            database.close()
            raise

    def blocks(done: int = 0) -> Iterator[Block]:
        with closing(database), parsing(name, "SQLite"):
            while rows := cursor.fetchmany(_BATCH_ROWS):
                yield column_block(name, "row", np.arange(len(rows)) + done + 1, [*zip(*rows, strict=True)])
                done += len(rows)

    return Table(name, [column[0] for column in cursor.description], len(cursor.description), blocks())
