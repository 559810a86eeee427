"""Adding and dropping snapshots. The latest is stored whole, and each earlier one as its difference from the next."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from sqlite_utils import Database

from shieldgraph.model import NONE, Attribute, Ints, Network, distinct, ordered_keys, pair_ends
from shieldgraph.readers.guessing.values import folded_texts
from shieldgraph.readers.numbering import places
from shieldgraph.readers.summary import ImportSummary
from shieldgraph.store import summaries
from shieldgraph.store.bulk import insert, integers
from shieldgraph.store.migrations import our_tables
from shieldgraph.store.network import LABEL, StoredNetwork, stored_groups, stored_ids
from shieldgraph.store.people import save_people
from shieldgraph.store.summaries import Snapshot, to_text

_KEYS = frozendict(
    {
        "friendship": ("low", "high"),
        "label": ("user", "value", "public"),
        "follow": ("follower", "followee"),
        "membership": ("user", "group_key"),
    }
)
"""By kind: the columns of KIND_rows, and of KIND_change_rows."""


def save_first(db: Database, network: Network, summary: ImportSummary, name: str, marks: Sequence[str]) -> None:
    """In place of all that the database holds, results included."""
    for table in our_tables():
        db.execute(f"DELETE FROM {table}")
    db.table("imports").insert({"key": 1, "sources": json.dumps(marks)})
    (index,) = db.execute("SELECT sql FROM sqlite_schema WHERE name = 'users_by_id'").fetchone()
    db.execute("DROP INDEX users_by_id")  # One sort afterwards is far quicker than an insertion a user.
    insert(db, "user_rows", key=(users := np.arange(len(network.ids))), id=network.ids)
    db.execute(index)
    save_people(db, users, network)
    for kind, packed in _pairs(db, network, None):
        insert(db, f"{kind}_rows", **dict(zip(_KEYS[kind], pair_ends(packed), strict=True)))
    insert(db, "label_rows", **_label_columns(_labels(db, network.attributes, users)[1]))
    _name(db, name, summary)


def save_next(before: StoredNetwork, network: Network, summary: ImportSummary, name: str) -> None:
    """After the latest one, which is `before`."""
    db, last = before.db, before.snapshot.key
    known = distinct(np.concatenate([*integers(db, "key", "user_rows", "key")]))
    rows = places(network.ids, stored_ids(db))
    users, joined = np.append(known, NONE)[rows], rows == NONE
    users[joined] = known.max(initial=-1) + 1 + np.arange(np.count_nonzero(joined))
    insert(db, "user_rows", key=users[joined], id=network.ids.filter(joined))
    save_people(db, users, network)
    for earlier in summaries.snapshots(db):
        insert(db, "absent_rows", snapshot=earlier.key, user=users[joined])

    for kind, packed in _pairs(db, network, users):
        changed = pair_ends(np.setxor1d(before.packed(kind), packed, assume_unique=True))
        insert(db, f"{kind}_change_rows", snapshot=last, **dict(zip(_KEYS[kind], changed, strict=True)))
    names, labels = _labels(db, network.attributes, users)
    old = np.concatenate([*integers(db, LABEL, "label_rows", "user")])
    insert(db, "label_change_rows", snapshot=last, **_label_columns(np.setxor1d(old, labels, assume_unique=True)))
    _flip(db, last, into=None)

    spelling = dict(zip(summary.attributes, names, strict=True))
    counts = {spelling[given]: each for given, each in summary.attributes.items()}
    flags = {spelling[given]: flag for given, flag in summary.flags.items()}
    key = _name(db, name, replace(summary, attributes=counts, flags=flags))
    insert(db, "absent_rows", snapshot=key, user=np.setdiff1d(known, users))


def unlink(snapshot: Snapshot) -> None:
    """Take its differences out of the chain, so that the others stay as they were."""
    db, keys = snapshot.db, [each.key for each in summaries.snapshots(snapshot.db)]
    earlier = max((key for key in keys if key < snapshot.key), default=None)
    if earlier is not None and snapshot.key == keys[-1]:
        _flip(db, earlier, into=None)
        for kind in _KEYS:
            db.execute(f"DELETE FROM {kind}_change_rows WHERE snapshot = {earlier}")
    elif earlier is not None:
        _flip(db, snapshot.key, into=earlier)


def _flip(db: Database, snapshot: int, into: int | None) -> None:
    """Apply a snapshot's differences to those of another, or to the latest graph."""
    for kind, keys in _KEYS.items():
        columns = ", ".join(keys)
        table, own = (f"{kind}_rows", "") if into is None else (f"{kind}_change_rows", f"snapshot = {into} AND ")
        changes = f"SELECT {columns} FROM {kind}_change_rows AS flipped WHERE snapshot = {snapshot}"
        same = " AND ".join(f"there.{key} = flipped.{key}" for key in keys)
        db.execute(
            f"CREATE TEMP TABLE added AS {changes} AND NOT EXISTS (SELECT 1 FROM {table} AS there WHERE {own}{same})"
        )
        db.execute(f"DELETE FROM {table} WHERE {own}({columns}) IN ({changes})")
        db.execute(f"INSERT INTO {table} SELECT {'' if into is None else f'{into}, '}* FROM temp.added")
        db.execute("DROP TABLE temp.added")


def _pairs(db: Database, network: Network, users: Ints | None) -> Iterator[tuple[str, Ints]]:
    """By kind, packed and sorted. `users` are their keys, where those are not their rows."""
    yield "friendship", network.graph.keys(users)
    yield "follow", network.graph.follows(users)
    if network.groups is None:
        yield "membership", np.empty(0, np.int64)
        return
    members, groups = network.groups.pairs()
    keys = _group_keys(db, network.group_names)
    yield "membership", distinct(ordered_keys(members if users is None else users[members], keys[groups]))


def _group_keys(db: Database, names: pa.Array) -> Ints:
    """New ones are stored."""
    known, known_names = stored_groups(db)
    keys = np.append(known, NONE)[places(names, known_names)]
    new = keys == NONE
    keys[new] = known.max(initial=-1) + 1 + np.arange(np.count_nonzero(new))
    insert(db, "group_rows", key=keys[new], name=names.filter(new))
    return keys


def _name(db: Database, name: str, summary: ImportSummary) -> int:
    text = to_text(replace(summary, notes=[], warnings=[]))
    return db.execute("INSERT INTO snapshot_rows (name, summary) VALUES (?, ?)", [name, text]).lastrowid or 0


def _labels(db: Database, attributes: Sequence[Attribute], users: Ints) -> tuple[list[str], Ints]:
    """The attributes' stored names, and every label as `LABEL` has it. A known name or value keeps its spelling."""
    names, labels = [], [np.empty(0, np.int64)]
    for attribute in attributes:
        (key,), (name,) = _keys(db, "attributes", "name", [attribute.name], "1")
        values, _ = _keys(
            db, "attribute_values", "value", attribute.values, f"attribute = {key} AND NOT is_range", attribute=key
        )
        known = attribute.known
        labels.append(
            users[known.users].astype(np.int64) << 32
            | np.array(values, np.int64)[known.values] * 2 + attribute.public.labelled[known.users]
        )
        names.append(name)
    return names, np.sort(np.concatenate(labels))


def _keys(
    db: Database, table: str, column: str, texts: Sequence[str], where: str, **fixed: int
) -> tuple[list[int], list[str]]:
    """The key and the stored spelling of each text. New ones are stored."""
    wanted = folded_texts(texts)
    rows = db.execute(f"SELECT key, {column} FROM {table} WHERE {where}").fetchall()
    found = dict(zip(folded_texts([text for _, text in rows]), rows, strict=True))
    (first,) = db.execute(f"SELECT coalesce(max(key) + 1, 0) FROM {table}").fetchone()
    new = {key: text for key, text in zip(wanted, texts, strict=True) if key not in found}
    found |= {key: (first + at, text) for at, (key, text) in enumerate(new.items())}
    insert(db, table, **fixed, key=first + np.arange(len(new)), **{column: np.array([*new.values()], object)})
    chosen = [found[key] for key in wanted]
    return [key for key, _ in chosen], [text for _, text in chosen]


def _label_columns(labels: Ints) -> dict[str, Ints]:
    users, tagged = pair_ends(labels)
    return {"user": users, "value": tagged >> 1, "public": tagged & 1}
