"""Erasing users."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlite_utils import Database

from shieldgraph.readers.summary import AttributeCounts
from shieldgraph.store import summaries
from shieldgraph.store.migrations import our_tables
from shieldgraph.store.summaries import LATEST_SNAPSHOT, to_text


@dataclass(frozen=True)
class Forgotten:
    forgotten: int
    users: int
    friendships: int
    still_a_value_of: list[str]


def erase(db: Database, users: Sequence[str]) -> Forgotten:
    """Delete these users, every row that refers to them and the values that only they held."""
    keys = ", ".join(sorted({str(summaries.key_of(db, user)) for user in users}))
    _delete(db, "user_rows", keys)
    held = "SELECT value FROM label_rows UNION SELECT value FROM label_change_rows"
    unheld = f"SELECT key FROM attribute_values WHERE NOT is_range AND key NOT IN ({held})"
    values = ", ".join(str(key) for (key,) in db.execute(unheld))
    for table, column in _references(db, "attribute_values"):
        db.execute(f"UPDATE {table} SET {column} = NULL WHERE {column} IN ({values})")
    db.execute(f"DELETE FROM attribute_values WHERE key IN ({values})")
    for table in ("audit_rows", "runs"):
        db.execute(f"UPDATE {table} SET outdated = 1")
    db.execute("UPDATE imports SET secret = NULL")  # With it and an old copy, their pseudonyms could be found again.

    left, friendships = db["users"].count, db["friendship_rows"].count
    tally = """
        SELECT count(DISTINCT held.key), count(DISTINCT iif(public, user, NULL)),
            count(DISTINCT iif(public, NULL, user)), ? - count(DISTINCT user)
        FROM label_rows JOIN attribute_values AS held ON held.key = label_rows.value WHERE attribute = ?
    """
    attributes = db.execute("SELECT key, name FROM attributes").fetchall()
    counts = {name: AttributeCounts(*db.execute(tally, [left, key]).fetchone()) for key, name in attributes}
    summary = replace(summaries.imported(db), users=left, friendships=friendships, attributes=counts)
    db.execute(f"UPDATE snapshot_rows SET summary = ? WHERE key = {LATEST_SNAPSHOT}", [to_text(summary)])
    # A number is a code that happens to equal an id.
    words = json.dumps([user.strip() for user in users if not user.strip().isdecimal()])
    holding = "SELECT DISTINCT name FROM attribute_values JOIN attributes ON attributes.key = attribute"
    named = db.execute(f"{holding} WHERE value IN (SELECT value FROM json_each(?))", [words])
    return Forgotten(keys.count(",") + bool(keys), left, friendships, [name for (name,) in named])


def _delete(db: Database, table: str, keys: str) -> None:
    for child, column in _references(db, table):
        db.execute(f"DELETE FROM {child} WHERE {column} IN ({keys})")
    db.execute(f"DELETE FROM {table} WHERE key IN ({keys})")


def _references(db: Database, parent: str) -> list[tuple[str, str]]:
    """From the schema itself, so that a new table cannot be overlooked."""
    query = """
        SELECT child.name, link."from" FROM sqlite_schema AS child, pragma_foreign_key_list(child.name) AS link
        WHERE child.type = 'table' AND link."table" = ?
    """
    return [(table, column) for table, column in db.execute(query, [parent]) if table in our_tables()]
