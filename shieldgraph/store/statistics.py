"""What the report needs beyond the stored summaries: counts and bare columns, with no user's id."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shieldgraph.model import NONE, Attribute, Floats, Ints, Mask, pair_ends
from shieldgraph.residual.summary import RunSummary
from shieldgraph.store.bulk import integers
from shieldgraph.store.network import StoredNetwork

_MILLIONTHS = 1_000_000  # The audit rounds to these, so whole numbers carry its figures exactly.


@dataclass(frozen=True, eq=False)
class Audited:
    """One entry for each of `users`. A missing confidence is 0, and so is a missing or negative risk."""

    users: Ints
    exposed: Mask
    risk: Floats
    inferred: Ints
    confidence: Floats


def audited(stored: StoredNetwork, attribute: Attribute, audit: int, visibility: str) -> Audited:
    db = stored.db
    rows = f"(SELECT * FROM finding_rows WHERE audit = {audit} AND visibility = {db.quote(visibility)})"

    def column(figure: str) -> tuple[Ints, Ints]:
        """With its user, since SQLite promises no order within `group_concat`."""
        return pair_ends(np.sort(np.concatenate([*integers(db, f"user << 32 | ({figure})", rows, "user")])))

    users, flagged_risk = column(f"{_whole('risk')} * 2 + exposed")
    guesses, confidence = column(f"coalesce(inferred, {NONE}) + 1")[1] - 1, column(_whole("confidence"))[1]
    return Audited(
        stored.users.rows(users),
        flagged_risk & 1 == 1,
        (flagged_risk >> 1) / _MILLIONTHS,
        np.where(guesses == NONE, NONE, stored.values(attribute).rows(guesses)),
        confidence / _MILLIONTHS,
    )


def exposed_private_users(stored: StoredNetwork, name: str, audit: int, run: int | None) -> Ints:
    """On one attribute: as the run left them, or else as the audit found them."""
    measured = (
        f"SELECT user, status FROM residual_rows WHERE run = {run or 0} AND attribute = {stored.attribute_keys[name]}"
    )
    rows = f"""(
        SELECT user FROM finding_rows LEFT JOIN ({measured}) USING (user)
        WHERE audit = {audit} AND visibility = 'private' AND coalesce(status NOT IN ('hidden', 'blended'), exposed)
    )"""
    return stored.users.rows(np.concatenate([*integers(stored.db, "user", rows, "user")]))


def protected_by_plan_length(stored: StoredNetwork, run: int, name: str) -> dict[int, int]:
    query = """
        SELECT edits, count(*) FROM residual_rows
        WHERE run = ? AND attribute = ? AND status IN ('hidden', 'blended') GROUP BY edits
    """
    return dict(stored.db.execute(query, [run, stored.attribute_keys[name]]).fetchall())


def exposed_without_advice(stored: StoredNetwork, run: RunSummary, name: str) -> int:
    """Private or unknown, they are flagged by the audit, and the run says nothing about them."""
    query = """
        SELECT count(*) FROM finding_rows AS found WHERE audit = ? AND exposed AND NOT EXISTS (
            SELECT 1 FROM residual_rows
            WHERE run = ? AND attribute = ? AND user = found.user AND advised
        )
    """
    return stored.db.execute(query, [run.audits.get(name), run.run, stored.attribute_keys[name]]).fetchone()[0]


def advised_on_a_guess(stored: StoredNetwork, run: int, name: str) -> int:
    query = """
        SELECT count(*) FROM residual_rows AS later WHERE run = ? AND attribute = ? AND NOT EXISTS (
            SELECT 1 FROM label_rows JOIN attribute_values ON key = label_rows.value
            WHERE user = later.user AND attribute = later.attribute
        )
    """
    return stored.db.execute(query, [run, stored.attribute_keys[name]]).fetchone()[0]


def ids_among(stored: StoredNetwork, texts: Sequence[str]) -> set[str]:
    query = f"SELECT id FROM user_rows WHERE id IN ({', '.join('?' * len(texts))})"
    return {text for (text,) in stored.db.execute(query, list(texts))}


def _whole(column: str) -> str:
    return f"CAST(round(max(coalesce({column}, 0), 0) * {_MILLIONTHS}) AS INTEGER)"
