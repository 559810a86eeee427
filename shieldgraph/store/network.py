"""The graph, its users and their values."""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce

import numpy as np
import pyarrow as pa
from sqlite_utils import Database

from shieldgraph.model import (
    Attribute,
    Graph,
    Ints,
    Labels,
    Memberships,
    distinct,
    offsets,
    ordered_keys,
    pair_ends,
    pair_keys,
)
from shieldgraph.runtime.errors import Refusal
from shieldgraph.store.bulk import RowKeys, integers
from shieldgraph.store.summaries import Snapshot, imported, key_of, snapshots

LABEL = "user << 32 | value * 2 + public"
_PACKED = frozendict(
    {
        "friendship": ("low << 32 | high", "low"),
        "label": (LABEL, "user"),
        "follow": ("follower << 32 | followee", "follower"),
        "membership": ("user << 32 | group_key", "user"),
    }
)


def stored_ids(db: Database, condition: str = "1") -> pa.Array:
    return _texts(db, f"SELECT id FROM user_rows WHERE {condition} ORDER BY key")


def stored_groups(db: Database) -> tuple[Ints, pa.Array]:
    """The keys and the names of those of every snapshot."""
    keys = distinct(np.concatenate([*integers(db, "key", "group_rows", "key")]))
    return keys, _texts(db, "SELECT name FROM group_rows ORDER BY key")


def _texts(db: Database, query: str) -> pa.Array:
    cursor = db.execute(query)
    chunks = iter(lambda: cursor.fetchmany(100_000), [])
    texts = [pa.array([text for (text,) in chunk], pa.large_string()) for chunk in chunks]
    return pa.chunked_array(texts, pa.large_string()).combine_chunks()


class StoredNetwork:
    """One snapshot. Each part is read when it is first needed."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.db, self.snapshot = snapshot.db, snapshot
        self._absent = f"(SELECT user FROM absent_rows WHERE snapshot = {snapshot.key})"

    @cached_property
    def users(self) -> RowKeys:
        sizes = f"SELECT (SELECT count(*) FROM user_rows), (SELECT max(key) FROM user_rows), EXISTS {self._absent}"
        count, last, absent = self.db.execute(sizes).fetchone()
        if not count or (last == count - 1 and not absent):
            return RowKeys(np.arange(count))
        present = f"(SELECT key FROM user_rows WHERE key NOT IN {self._absent})"
        return RowKeys(distinct(np.concatenate([*integers(self.db, "key", present, "key")])))

    @cached_property
    def ids(self) -> pa.Array:
        return stored_ids(self.db, f"key NOT IN {self._absent}")

    @property
    def absent_ids(self) -> pa.Array:
        """Of the users who are only in other snapshots."""
        return stored_ids(self.db, f"key IN {self._absent}")

    @property
    def friendship_keys(self) -> Ints:
        """Sorted, and by the users' keys, which every snapshot shares."""
        return self.packed("friendship")

    @cached_property
    def graph(self) -> Graph:
        if imported(self.snapshot).directed:
            follows = ordered_keys(*map(self.users.rows, pair_ends(self.packed("follow"))))
            return Graph.from_follows(len(self.users), follows)
        keys = self.friendship_keys
        if not self.users.gapless:
            keys = pair_keys(*map(self.users.rows, pair_ends(keys)))
        return Graph.from_keys(len(self.users), keys)

    @cached_property
    def groups(self) -> Memberships | None:
        """A group's number is its key."""
        if not imported(self.snapshot).memberships:
            return None
        users, groups = pair_ends(self.packed("membership"))
        (count,) = self.db.execute("SELECT max(key) + 1 FROM group_rows").fetchone()
        return Memberships(offsets(np.bincount(self.users.rows(users), minlength=len(self.users))), groups, count)

    def group_names(self, groups: Ints) -> list[str]:
        return [self.db.table("group_rows").get(key)["name"] for key in groups.tolist()]

    @cached_property
    def attribute_keys(self) -> dict[str, int]:
        held = imported(self.snapshot).attributes
        return {
            name: key for name, key in self.db.execute("SELECT name, key FROM attributes ORDER BY key") if name in held
        }

    def changes(self, kind: str, start: int, stop: float = np.inf) -> Iterator[Ints]:
        """The rows of one kind that differ from each snapshot to the next, between these two."""
        expression, user = _PACKED[kind]
        for key in (each.key for each in snapshots(self.db)[:-1] if start <= each.key < stop):
            rows = f"(SELECT * FROM {kind}_change_rows WHERE snapshot = {key})"
            yield np.concatenate([*integers(self.db, expression, rows, user)])

    def changed_since(self, kind: str, start: int) -> Ints:
        """Those that differ between that earlier snapshot and this one."""
        return reduce(np.setxor1d, self.changes(kind, start, self.snapshot.key), np.empty(0, np.int64))

    def packed(self, kind: str) -> Ints:
        """Its rows of one kind: sorted, and by keys, which every snapshot shares."""
        expression, user = _PACKED[kind]
        latest = distinct(np.concatenate([*integers(self.db, expression, f"{kind}_rows", user)]))
        flipped = reduce(np.setxor1d, self.changes(kind, self.snapshot.key), latest[:0])
        return np.setxor1d(latest, flipped, assume_unique=True) if len(flipped) else latest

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
        keys = np.array([key_of(self.db, str(text)) for text in ids], np.int32)
        for at in np.flatnonzero(~self.users.has(keys)).tolist():
            raise Refusal(f"The user {str(ids[at])!r} is not in the snapshot {self.snapshot.name}.")
        return self.users.rows(keys)

    def ids_of(self, rows: Ints) -> list[str]:
        query = "SELECT id FROM user_rows WHERE key = ?"
        return [self.db.execute(query, [key]).fetchone()[0] for key in self.users.keys(rows).tolist()]

    @cached_property
    def _attributes(self) -> list[Attribute]:
        labels = pair_ends(self.packed("label"))
        return [self._attribute(name, *labels) for name in self.attribute_keys]

    def _attribute(self, name: str, users: Ints, tagged: Ints) -> Attribute:
        """With just the values that someone holds in this snapshot."""
        query = "SELECT key, value FROM attribute_values WHERE attribute = ? AND NOT is_range ORDER BY value"
        in_use = set(np.flatnonzero(np.bincount(tagged >> 1)).tolist())
        values = {key: text for key, text in self.db.execute(query, [self.attribute_keys[name]]) if key in in_use}
        keys = RowKeys([*values])
        held = keys.has(tagged >> 1)
        public, private = (
            Labels.from_pairs(len(self.users), len(keys), self.users.rows(users[rows]), keys.rows(tagged[rows] >> 1))
            for rows in (held & (tagged & 1 == 1), held & (tagged & 1 == 0))
        )
        return Attribute(name, tuple(values.values()), public, private)
