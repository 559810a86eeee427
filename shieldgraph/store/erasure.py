"""Erasing users and snapshots."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sqlite_utils import Database

from shieldgraph.model import Network, pair_ends
from shieldgraph.readers.network import counts_of
from shieldgraph.readers.summary import ImportSummary
from shieldgraph.runtime.errors import Refusal
from shieldgraph.store import summaries
from shieldgraph.store.kept_advice import keep_advice, keep_steps_shown
from shieldgraph.store.migrations import our_tables
from shieldgraph.store.network import StoredNetwork
from shieldgraph.store.snapshots import save_next, unlink
from shieldgraph.store.summaries import Snapshot, to_text


@dataclass(frozen=True)
class Forgotten:
    forgotten: int
    users: int
    friendships: int
    still_a_value_of: list[str]


@dataclass(frozen=True)
class Dropped:
    dropped: str
    snapshots: list[str]


def erase(db: Database, users: Sequence[str]) -> Forgotten:
    """Delete these users from every snapshot, with every row that refers to them and the values that only they held."""
    keys = {summaries.key_of(db, user) for user in users}
    _delete(db, "user_rows", f"key IN ({', '.join(map(str, keys))})")
    _delete_unheld_values(db)
    summaries.mark_outdated(db)
    _delete_figures_by_value(db)
    _destroy_secret(db)
    for snapshot in summaries.snapshots(db):
        stored = StoredNetwork(snapshot)
        counts = counts_of(stored.attributes() if stored.attribute_keys else ())
        sizes = {"users": len(stored.users), "friendships": len(stored.friendship_keys)}
        groups = pair_ends(stored.packed("membership"))[1]
        sizes |= {"follows": len(stored.packed("follow")), "memberships": len(groups), "groups": len(np.unique(groups))}
        summary = replace(summaries.imported(snapshot), attributes=counts, **sizes)  # type: ignore[arg-type]
        db.execute("UPDATE snapshot_rows SET summary = ? WHERE key = ?", [to_text(summary), snapshot.key])
    # A number is a code that happens to equal an id.
    words = json.dumps([user.strip() for user in users if not user.strip().isdecimal()])
    holding = "SELECT DISTINCT name FROM attribute_values JOIN attributes ON attributes.key = attribute"
    named = db.execute(f"{holding} WHERE value IN (SELECT value FROM json_each(?))", [words])
    return Forgotten(len(keys), summary.users, summary.friendships, [name for (name,) in named])


def drop(snapshot: Snapshot) -> Dropped:
    """With its results, and the users and values that no other has. What later advice must remember is kept."""
    others = [each.name for each in summaries.snapshots(snapshot.db) if each.key != snapshot.key]
    if not others:
        raise Refusal(f"{snapshot.name} is the only snapshot; delete the file, or import with --replace.")
    keep_steps_shown(snapshot)
    _remove(snapshot)
    return Dropped(snapshot.name, others)


def replace_latest(latest: StoredNetwork, network: Network, summary: ImportSummary) -> None:
    """It was wrong, so the steps that it showed do not count. But the advice that was given on it has gone out."""
    latest.db.execute("UPDATE snapshot_rows SET name = '' WHERE key = ?", [latest.snapshot.key])
    save_next(latest, network, summary, latest.snapshot.name)
    _remove(latest.snapshot)


def _remove(snapshot: Snapshot) -> None:
    db = snapshot.db
    others = [each for each in summaries.snapshots(db) if each.key != snapshot.key]
    absent_elsewhere = f"SELECT user FROM absent_rows WHERE snapshot != {snapshot.key}"
    leaving = f"{absent_elsewhere} GROUP BY user HAVING count(*) = {len(others)}"
    keep_advice(snapshot, leaving)
    unlink(snapshot)
    compared_with_it = f"SELECT new FROM change_rows WHERE old = {snapshot.key}"
    db.execute(f"UPDATE snapshot_rows SET compared = 0 WHERE key IN ({compared_with_it})")
    _delete(db, "snapshot_rows", f"key = {snapshot.key}")
    _delete(db, "user_rows", f"key IN ({leaving})")
    _delete_unheld_values(db)
    used = json.dumps([name for each in others for name in summaries.imported(each).attributes])
    _delete(db, "attributes", f"name NOT IN (SELECT value FROM json_each({db.quote(used)}))")
    _destroy_secret(db)


def _delete_figures_by_value(db: Database) -> None:
    """They may name a value that has gone, and beside today's counts they would tell which value was erased."""
    db.execute("UPDATE audit_rows SET summary = json_remove(summary, '$.by_value')")
    for run, text in db.execute("SELECT run, summary FROM runs").fetchall():
        summary = json.loads(text)
        for residual in summary["residual"].values():
            residual.pop("by_value", None)
        db.execute("UPDATE runs SET summary = ? WHERE run = ?", [json.dumps(summary), run])


def _destroy_secret(db: Database) -> None:
    """With it and an old copy, the pseudonyms of whoever was erased could be found again."""
    db.execute("UPDATE imports SET secret = NULL")


def _delete_unheld_values(db: Database) -> None:
    """And the groups that have no member in any snapshot."""
    joined = "SELECT group_key FROM membership_rows UNION SELECT group_key FROM membership_change_rows"
    db.execute(f"DELETE FROM group_rows WHERE key NOT IN ({joined})")
    held = "SELECT value FROM label_rows UNION SELECT value FROM label_change_rows"
    unheld = f"SELECT key FROM attribute_values WHERE NOT is_range AND key NOT IN ({held})"
    if values := ", ".join(str(key) for (key,) in db.execute(unheld)):
        for table, column in _references(db, "attribute_values"):
            db.execute(f"UPDATE {table} SET {column} = NULL WHERE {column} IN ({values})")
        db.execute(f"DELETE FROM attribute_values WHERE key IN ({values})")


def _delete(db: Database, table: str, condition: str) -> None:
    """With every row that refers to these, and so on."""
    if children := _references(db, table):
        keys = ", ".join(str(key) for (key,) in db.execute(f"SELECT rowid FROM {table} WHERE {condition}"))
        for child, column in children if keys else ():
            _delete(db, child, f"{column} IN ({keys})")
        condition = f"rowid IN ({keys})"
    db.execute(f"DELETE FROM {table} WHERE {condition}")


def _references(db: Database, parent: str) -> list[tuple[str, str]]:
    """From the schema itself, so that a new table cannot be overlooked."""
    query = """
        SELECT child.name, link."from" FROM sqlite_schema AS child, pragma_foreign_key_list(child.name) AS link
        WHERE child.type = 'table' AND link."table" = ?
    """
    return [(table, column) for table, column in db.execute(query, [parent]) if table in our_tables()]
