"""The graph, its users and their values."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from sqlite_utils import Database

from shieldgraph.model import Attribute, Graph, Ints, Labels, Network, distinct, pair_ends, pair_keys
from shieldgraph.readers.summary import ImportSummary
from shieldgraph.runtime.errors import Refusal
from shieldgraph.store.bulk import RowKeys, insert, integers
from shieldgraph.store.migrations import our_tables
from shieldgraph.store.summaries import key_of, to_text


def save_network(db: Database, network: Network, summary: ImportSummary, source_marks: Sequence[str]) -> None:
    """In place of all that the database holds, results included."""
    for table in our_tables():
        db.execute(f"DELETE FROM {table}")
    db.table("imports").insert({"key": 1, "sources": json.dumps(source_marks)})
    db.table("snapshot_rows").insert({"key": 1, "summary": to_text(replace(summary, notes=[], warnings=[]))})
    (index,) = db.execute("SELECT sql FROM sqlite_schema WHERE name = 'users_by_id'").fetchone()
    db.execute("DROP INDEX users_by_id")  # One sort afterwards is far quicker than an insertion a user.
    insert(db, "user_rows", key=np.arange(len(network.ids)), id=network.ids)
    db.execute(index)
    low, high = network.graph.pairs()
    insert(db, "friendship_rows", low=low, high=high)
    first_value = 0
    for key, attribute in enumerate(network.attributes):
        db.table("attributes").insert({"key": key, "name": attribute.name})
        values = np.array(attribute.values, object)
        insert(db, "attribute_values", attribute=key, key=first_value + np.arange(len(values)), value=values)
        known = attribute.known
        public = attribute.public.labelled[known.users]
        insert(db, "label_rows", user=known.users, value=first_value + known.values, public=public)
        first_value += len(values)


class StoredNetwork:
    """Each part is read when it is first needed."""

    def __init__(self, db: Database) -> None:
        self.db = db

    @cached_property
    def users(self) -> RowKeys:
        count, last = self.db.execute(
            "SELECT (SELECT count(*) FROM user_rows), (SELECT max(key) FROM user_rows)"
        ).fetchone()
        if not count or last == count - 1:
            return RowKeys(np.arange(count))
        return RowKeys(distinct(np.concatenate([*integers(self.db, "key", "user_rows", "key")])))

    @cached_property
    def ids(self) -> pa.Array:
        cursor = self.db.execute("SELECT id FROM user_rows ORDER BY key")
        chunks = iter(lambda: cursor.fetchmany(100_000), [])
        texts = [pa.array([text for (text,) in chunk], pa.large_string()) for chunk in chunks]
        return pa.chunked_array(texts, pa.large_string()).combine_chunks()

    @cached_property
    def graph(self) -> Graph:
        keys = np.concatenate([*integers(self.db, "low << 32 | high", "friendship_rows", "low")])
        if not self.users.gapless:
            keys = pair_keys(*map(self.users.rows, pair_ends(keys)))
        return Graph.from_keys(len(self.users), distinct(keys))

    @cached_property
    def attribute_keys(self) -> dict[str, int]:
        return dict(self.db.execute("SELECT name, key FROM attributes ORDER BY key").fetchall())

    def attributes(self, names: Sequence[str] = ()) -> tuple[Attribute, ...]:
        """Those named, in any letter case, or all."""
        stored = {name.casefold(): name for name in self.attribute_keys}
        if not stored:
            raise Refusal("This graph has no attribute to assess; import it again with --users FILE --replace.")
        for name in names:
            if name.casefold() not in stored:
                raise Refusal(f"There is no attribute {name!r}; choose from {', '.join(self.attribute_keys)}.")
        wanted = {name if name in self.attribute_keys else stored[name.casefold()] for name in names}
        return tuple(each for each in self._attributes if each.name in wanted or not names)

    def values(self, attribute: Attribute) -> RowKeys:
        """Ranges are stored when they are first needed."""
        key, ranges = self.attribute_keys[attribute.name], attribute.values[: attribute.ranges]
        query = "SELECT is_range, value, key FROM attribute_values WHERE attribute = ?"
        keys = {(is_range, text): found for is_range, text, found in self.db.execute(query, [key])}
        for text in ranges:
            if (True, text) not in keys:
                row = {"attribute": key, "value": text, "is_range": True}
                keys[True, text] = self.db.table("attribute_values").insert(row).last_rowid
        return RowKeys([keys[at < len(ranges), text] for at, text in enumerate(attribute.values)])

    def rows_of(self, ids: Sequence[str]) -> Ints:
        return self.users.rows(np.array([key_of(self.db, str(text)) for text in ids], np.int32))

    def ids_of(self, rows: Ints) -> list[str]:
        query = "SELECT id FROM user_rows WHERE key = ?"
        return [self.db.execute(query, [key]).fetchone()[0] for key in self.users.keys(rows).tolist()]

    def _values(self, name: str) -> list[tuple[int, str]]:
        query = "SELECT key, value FROM attribute_values WHERE attribute = ? AND NOT is_range ORDER BY key"
        return self.db.execute(query, [self.attribute_keys[name]]).fetchall()

    @cached_property
    def _attributes(self) -> list[Attribute]:
        labels = np.concatenate([*integers(self.db, "user << 32 | value * 2 + public", "label_rows", "user")])
        return [self._attribute(name, *pair_ends(labels)) for name in self.attribute_keys]

    def _attribute(self, name: str, users: Ints, tagged: Ints) -> Attribute:
        keys, texts = [key for key, _ in self._values(name)], tuple(text for _, text in self._values(name))
        held = np.isin(tagged >> 1, keys)
        public, private = (
            Labels.from_pairs(
                len(self.users), len(keys), self.users.rows(users[rows]), np.searchsorted(keys, tagged[rows] >> 1)
            )
            for rows in (held & (tagged & 1 == 1), held & (tagged & 1 == 0))
        )
        return Attribute(name, texts, public, private)
