"""What is kept on people apart from their attributes, and is never evidence: their names, and who is a minor."""

import numpy as np
import pyarrow.compute as pc
from sqlite_utils import Database

from shieldgraph.model import Ints, Mask, Network, mask_of
from shieldgraph.store.bulk import RowKeys, insert


def save_people(db: Database, users: Ints, network: Network) -> None:
    """By the users' keys. Each kind takes the place of what was there; an import without it keeps that."""
    if network.names is not None:
        given = np.asarray(pc.greater(pc.binary_length(network.names), 0))
        db.execute("DELETE FROM name_rows")
        insert(db, "name_rows", user=users[given], name=network.names.filter(given))
    if network.minors is not None:
        db.execute("DELETE FROM minor_rows")
        insert(db, "minor_rows", user=users[network.minors])


def load_minors(db: Database, users: RowKeys) -> Mask:
    keys = np.fromiter((key for (key,) in db.execute("SELECT user FROM minor_rows")), np.int32)
    return mask_of(users.rows(keys[users.has(keys)]), len(users))


def has_names(db: Database) -> bool:
    return db.execute("SELECT EXISTS (SELECT 1 FROM name_rows)").fetchone()[0] == 1


def name_of(db: Database, user: str) -> str | None:
    row = db.execute("SELECT name FROM name_rows JOIN user_rows ON key = user WHERE id = ?", [user]).fetchone()
    return row[0] if row else None
