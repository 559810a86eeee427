"""The lists of people to ask."""

import numpy as np

from shieldgraph.model import NONE, Lists
from shieldgraph.store.bulk import insert
from shieldgraph.store.network import StoredNetwork

ADDING = "(action IN ('add', 'follow'))"
AS_SENT = "(action != 'add' OR NOT EXISTS (SELECT 1 FROM request_rows WHERE request_rows.run = edit_rows.run))"
"""Which of `edit_rows` people were told. Where a run has lists, its additions are only one way to fill them."""


def save_lists(stored: StoredNetwork, run: int, lists: Lists) -> None:
    on = lists.entry_lists
    user, friend = stored.users.keys(lists.users[on]), stored.users.keys(lists.friends)
    columns = {"list": lists.numbers[on], "needed": lists.needed[on], "position": lists.positions}
    insert(stored.db, "request_rows", run=run, user=user, friend=friend, **columns)


def load_lists(stored: StoredNetwork, run: int, user: int | None = None) -> Lists:
    """Everyone's, or those of one row."""
    whose = "" if user is None else f" AND user = {stored.users.keys(np.array([user]))[0]}"
    return read_lists(stored, f"request_rows WHERE run = {run}{whose}")


def read_lists(stored: StoredNetwork, rows: str) -> Lists:
    """Without the people whom this snapshot lacks."""
    query = f"SELECT user, list, needed, friend FROM {rows} ORDER BY user, list, position"
    found = np.fromiter(stored.db.execute(query), "4i4")
    found = found[stored.users.has(found[:, 0]) & stored.users.has(found[:, 3])]
    starts = np.flatnonzero(np.diff(found[:, :2], axis=0, prepend=NONE).any(axis=1))
    lengths, friends = np.diff(starts, append=len(found)), stored.users.rows(found[:, 3])
    return Lists.joined(
        Lists(stored.users.rows(found[starts, 0]), np.minimum(found[starts, 2], lengths), lengths, friends)
    )
