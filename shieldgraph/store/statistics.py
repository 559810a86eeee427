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

    def columns(high: str, low: str) -> tuple[Ints, Ints]:
        return pair_ends(np.concatenate([*integers(db, f"({high}) << 32 | ({low})", rows, "user")]))

    users, flagged_risk = columns("user", f"{_whole('risk')} * 2 + exposed")
    guesses, confidence = columns(f"coalesce(inferred, {NONE})", _whole("confidence"))
    return Audited(
        stored.users.rows(users),
        flagged_risk & 1 == 1,
        (flagged_risk >> 1) / _MILLIONTHS,
        np.where(guesses == NONE, NONE, stored.values(attribute).rows(guesses)),
        confidence / _MILLIONTHS,
    )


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
