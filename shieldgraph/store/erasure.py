"""Erasing users."""

import json
from collections.abc import Sequence
from typing import Any

from sqlite_utils import Database

from shieldgraph.store import summaries
from shieldgraph.store.migrations import TABLES


def erase(db: Database, users: Sequence[str]) -> dict[str, Any]:
    """Delete these users, every row that refers to them and the values that only they held. Returns the new counts."""
    keys = ", ".join(sorted({str(summaries.key_of(db, user)) for user in users}))
    _delete(db, "users", keys)
    unheld = "SELECT key FROM attribute_values EXCEPT SELECT value FROM label_rows"
    values = ", ".join(str(key) for (key,) in db.execute(unheld))
    for table, column in _references(db, "attribute_values"):
        db.execute(f"UPDATE {table} SET {column} = NULL WHERE {column} IN ({values})")
    db.execute(f"DELETE FROM attribute_values WHERE key IN ({values})")
    for table in ("audits", "runs"):
        db.execute(f"UPDATE {table} SET outdated = 1")

    counts = {"users": db.table("users").count, "friendships": db.table("friendship_rows").count}
    tally = """
        SELECT count(DISTINCT held.key) AS "values", count(DISTINCT iif(public, user, NULL)) AS public,
            count(DISTINCT iif(public, NULL, user)) AS private
        FROM label_rows JOIN attribute_values AS held ON held.key = label_rows.value WHERE attribute = ?
    """
    attributes = {name: next(db.query(tally, [key])) for key, name in db.execute("SELECT * FROM attributes").fetchall()}
    for each in attributes.values():
        each["unknown"] = counts["users"] - each["public"] - each["private"]
    summary = {**(summaries.imported(db) or {}), **counts, "attributes": attributes}
    db.execute("UPDATE imports SET summary = ?", [json.dumps(summary)])
    # A number is a code that happens to equal an id.
    words = json.dumps([user.strip() for user in users if not user.strip().isdecimal()])
    holding = "SELECT DISTINCT name FROM attribute_values JOIN attributes ON attributes.key = attribute"
    named = db.execute(f"{holding} WHERE value IN (SELECT value FROM json_each(?))", [words])
    return {"forgotten": keys.count(",") + bool(keys), **counts, "still_a_value_of": [name for (name,) in named]}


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
    return [(table, column) for table, column in db.execute(query, [parent]) if table in TABLES]
