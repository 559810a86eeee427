"""What later advice must remember of a snapshot that is about to go: the steps given on it, and those it showed."""

import numpy as np

from shieldgraph.store import summaries
from shieldgraph.store.bulk import insert
from shieldgraph.store.earlier import faded_since, load_earlier, newcomers_since
from shieldgraph.store.network import StoredNetwork
from shieldgraph.store.requests import ADDING, AS_SENT
from shieldgraph.store.summaries import GIVES_ADVICE, Snapshot

_STEP_COLUMNS = "user, step, action, friend, attribute, shown_after"
_REQUEST_COLUMNS = "user, list, position, needed, friend, shown_after"
_SHOWN_TABLES = "edit_rows", "request_rows", "kept_step_rows", "kept_request_rows"


def keep_steps_shown(snapshot: Snapshot) -> None:
    """Mark the friendship edits of earlier advice that it shows as taken."""
    key, previous = snapshot.key, _previous_key(snapshot)
    pair = "low = min(user, friend) AND high = max(user, friend)"
    # The latest graph is stored whole, and each snapshot since this one may have flipped the pair.
    friends = f"""(
        (SELECT count(*) FROM friendship_rows WHERE {pair})
        + (SELECT count(*) FROM friendship_change_rows
           WHERE snapshot IN (SELECT key FROM snapshot_rows WHERE key >= {key}) AND {pair})
    ) % 2"""
    absent = f"(SELECT user FROM absent_rows WHERE snapshot = {key})"
    runs = f"SELECT run FROM runs WHERE snapshot < {key}"
    kept_runs = f"SELECT key FROM kept_run_rows WHERE given_after < {key}"
    for table in _SHOWN_TABLES:
        adding = "1" if table.endswith("request_rows") else ADDING
        snapshot.db.execute(f"""
            UPDATE {table} SET shown_after = min(coalesce(shown_after, {previous}), {previous})
            WHERE run IN ({kept_runs if table.startswith("kept") else runs}) AND friend IS NOT NULL
            AND user NOT IN {absent} AND friend NOT IN {absent} AND {adding} = {friends}
        """)


def keep_advice(snapshot: Snapshot, leaving: str) -> None:
    """Copy its runs' steps, and hang all that refers to it on its neighbours. `leaving` selects who goes with it."""
    db, key, previous = snapshot.db, snapshot.key, _previous_key(snapshot)
    following = next((each for each in summaries.snapshots(db) if each.key > key), None)
    _copy_runs(snapshot, previous)
    for table in _SHOWN_TABLES:
        db.execute(f"UPDATE {table} SET shown_after = {previous} WHERE shown_after = {key}")
    db.execute(f"""
        INSERT INTO kept_wear_rows (run, user, departed)
        SELECT run, user, count(*) FROM kept_step_rows WHERE {ADDING} AND friend IN ({leaving}) GROUP BY run, user
    """)
    if following:
        _keep_wear(key, StoredNetwork(following))
    heir = following.key if following else previous
    db.execute(f"UPDATE kept_run_rows SET worn_since = {heir} WHERE worn_since = {key}")


def _copy_runs(snapshot: Snapshot, previous: int) -> None:
    """They become a round of their own, between the rounds that were kept before and after their snapshot."""
    db, key = snapshot.db, snapshot.key
    latest_round = "SELECT coalesce(max(round), 0) FROM kept_run_rows WHERE given_after = ?"
    own_round = db.execute(latest_round, [previous]).fetchone()[0] + 1
    db.execute(
        f"UPDATE kept_run_rows SET given_after = {previous}, round = round + {own_round} WHERE given_after = {key}"
    )
    runs = f"SELECT run, method FROM runs WHERE snapshot = {key} AND {GIVES_ADVICE} ORDER BY run"
    for run, method in db.execute(runs).fetchall():
        row = {"method": method, "given_after": previous, "round": own_round, "worn_since": key}
        kept = db.table("kept_run_rows").insert(row).last_rowid
        steps, requests = f"edit_rows WHERE run = {run} AND {AS_SENT}", f"request_rows WHERE run = {run}"
        db.execute(f"INSERT INTO kept_step_rows SELECT {kept}, {_STEP_COLUMNS} FROM {steps}")
        db.execute(f"INSERT INTO kept_request_rows SELECT {kept}, {_REQUEST_COLUMNS} FROM {requests}")


def _keep_wear(key: int, following: StoredNetwork) -> None:
    """How plans wore from that snapshot to the following one, which can no longer be worked out once it has gone."""
    db = following.db
    runs = db.execute("SELECT key FROM kept_run_rows WHERE worn_since = ?", [key]).fetchall()
    if not runs:
        return
    done = load_earlier(following).done_edits
    newcomers = newcomers_since(following, key, done)
    faded = np.bincount(done.users[faded_since(following, key, done)], minlength=len(newcomers))
    for (run,) in runs:
        query = (
            "SELECT user FROM kept_step_rows WHERE run = :run UNION SELECT user FROM kept_request_rows WHERE run = :run"
        )
        advised = [user for (user,) in db.execute(query, {"run": run})]
        rows = np.flatnonzero(newcomers + faded)
        rows = rows[np.isin(following.users.keys(rows), advised)]
        users = following.users.keys(rows)
        insert(db, "kept_wear_rows", run=run, user=users, faded=faded[rows], newcomers=newcomers[rows])


def _previous_key(snapshot: Snapshot) -> int:
    return max((each.key for each in summaries.snapshots(snapshot.db) if each.key < snapshot.key), default=0)
