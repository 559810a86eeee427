"""The per-user rows of each snapshot's latest `diff`."""

from collections.abc import Mapping

import numpy as np

from shieldgraph.model import NONE, Ints
from shieldgraph.risk.audit.changes import ADVICE, CHANGES, REASONS
from shieldgraph.store.audits import texts
from shieldgraph.store.bulk import insert
from shieldgraph.store.network import StoredNetwork
from shieldgraph.store.summaries import Snapshot


def save_changes(old: Snapshot, new: StoredNetwork, found: Mapping[str, tuple[Ints, Ints]], advice: Ints) -> None:
    """By attribute, each user's change and its reason. All go by the users' keys."""
    new.db.execute("DELETE FROM change_rows WHERE new = ?", [new.snapshot.key])
    new.db.execute("UPDATE snapshot_rows SET compared = 1 WHERE key = ?", [new.snapshot.key])
    for name, (change, reason) in found.items():
        users = np.flatnonzero((change != NONE) | (advice != NONE))
        insert(
            new.db,
            "change_rows",
            new=new.snapshot.key,
            old=old.key,
            attribute=new.attribute_keys[name],
            user=users,
            change=texts((*CHANGES, None), change[users]),
            reason=texts((*REASONS, None), reason[users]),
            advice=texts((*ADVICE, None), advice[users]),
        )
