"""What the report and `diff` need beyond the stored summaries: counts and bare columns, with no user's id."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlite_utils import Database

from shieldgraph.model import NONE, Attribute, Floats, Ints, Mask, mask_of, pair_ends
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


@dataclass(frozen=True, eq=False)
class Standing:
    """On one attribute, an entry for each user of the graph."""

    private: Mask
    exposed: Mask
    """Private, and exposed in the audit."""
    exposed_after: Mask
    """Private, and not protected by the run's own measurement, or else exposed in the audit."""
    advised: Mask
    suspected: Mask
    """Flagged on a value that is not on record."""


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


def private_findings(db: Database, audit: int, count: int) -> tuple[Mask, Mask, Floats, Mask, Mask]:
    """By key, of `count`: who is exposed and who named, how surely, and whose profile or groups are the cause."""
    rows = f"(SELECT * FROM finding_rows WHERE audit = {audit} AND visibility = 'private')"
    named = "instr(coalesce(named_by, ''), 'learned') > 0"
    causes = "(cause IS 'groups') * 8 + (cause IS 'profile') * 4"
    packed = f"user << 32 | {_whole('confidence')} * 16 + {causes} + ({named}) * 2 + exposed"
    keys, found = pair_ends(np.concatenate([*integers(db, packed, rows, "user")]))
    figures = np.zeros(count, np.int32)
    figures[keys] = found
    return figures & 1 > 0, figures & 2 > 0, (figures >> 4) / _MILLIONTHS, figures & 4 > 0, figures & 8 > 0


def protected_by_plan_length(stored: StoredNetwork, run: int, name: str) -> dict[int, int]:
    query = """
        SELECT edits, count(*) FROM residual_rows
        WHERE run = ? AND attribute = ? AND status IN ('hidden', 'blended') GROUP BY edits
    """
    return dict(stored.db.execute(query, [run, stored.attribute_keys[name]]).fetchall())


def standing(stored: StoredNetwork, name: str, audit: int, run: int | None) -> Standing:
    rows = f"""(
        SELECT user, visibility, exposed, status, advised FROM finding_rows LEFT JOIN (
            SELECT user, status, advised FROM residual_rows
            WHERE run = {run or 0} AND attribute = {stored.attribute_keys[name]}
        ) USING (user) WHERE audit = {audit} AND visibility != 'public'
    )"""
    tests = (
        "visibility = 'private'",
        "exposed",
        "coalesce(status NOT IN ('hidden', 'blended'), exposed)",
        "advised IS 1",
    )
    bits = " | ".join(f"(({test}) << {place})" for place, test in enumerate(tests))
    keys, found = pair_ends(np.concatenate([*integers(stored.db, f"user << 32 | {bits}", rows, "user")]))
    users = stored.users.rows(keys)
    private, exposed, after, advised = (
        mask_of(users[found >> place & 1 == 1], len(stored.users)) for place in range(len(tests))
    )
    return Standing(private, private & exposed, private & after, advised, exposed & ~private)


def with_a_plan(stored: StoredNetwork, run: int) -> Mask:
    """Who has any step, of whatever kind."""
    rows = f"(SELECT user FROM edit_rows WHERE run = {run})"
    keys = np.concatenate([*integers(stored.db, "DISTINCT user", rows, "user")])
    return mask_of(stored.users.rows(keys), len(stored.users))


def exposed_by_cause(stored: StoredNetwork, audit: int, visibility: str) -> dict[str, int]:
    """The commonest comes first."""
    query = """
        SELECT cause, count(*) FROM finding_rows
        WHERE audit = ? AND visibility = ? AND exposed AND cause IS NOT NULL GROUP BY cause ORDER BY 2 DESC, 1
    """
    return dict(stored.db.execute(query, [audit, visibility]).fetchall())


def advised_on_a_guess(stored: StoredNetwork, run: int, name: str) -> int:
    rows = f"(SELECT user FROM residual_rows WHERE run = {run} AND attribute = {stored.attribute_keys[name]})"
    users = stored.users.rows(np.concatenate([*integers(stored.db, "user", rows, "user")]))
    return int(np.count_nonzero(~stored.attributes([name])[0].known.labelled[users]))


def ids_among(stored: StoredNetwork, texts: Sequence[str]) -> set[str]:
    query = f"SELECT id FROM user_rows WHERE id IN ({', '.join('?' * len(texts))})"
    return {text for (text,) in stored.db.execute(query, list(texts))}


def _whole(column: str) -> str:
    return f"CAST(round(max(coalesce({column}, 0), 0) * {_MILLIONTHS}) AS INTEGER)"
