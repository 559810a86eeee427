"""What the report and `diff` need beyond the stored summaries: counts and bare columns, with no user's id."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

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
    """On one attribute or on several, an entry for each user of the graph."""

    GRAVITY: ClassVar = ("reduced", "fools_panel", "still_named")

    private: Mask
    exposed: Mask
    """Private, and exposed in the audit."""
    exposed_after: Mask
    """Private, and not protected by the run's own measurement, or else exposed in the audit."""
    advised: Mask
    suspected: Mask
    """Flagged on a value that is not on record."""
    risk: Floats
    risk_after: Floats
    """Both to a hundredth, and 0 where there is none."""
    gravity: Ints
    """For those `exposed_after`, a place in `GRAVITY`. Any other status counts as the last."""

    def without_advice(self) -> Standing:
        gravity = self.exposed * np.int32(len(self.GRAVITY) - 1)
        return replace(self, exposed_after=self.exposed, risk_after=self.risk, gravity=gravity)

    def __or__(self, other: Standing) -> Standing:
        """The worse of the two."""
        return Standing(*map(np.maximum, vars(self).values(), vars(other).values(), strict=True))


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


def protected_by_plan_length(stored: StoredNetwork, run: int, name: str, audit: int) -> dict[int, int]:
    query = """
        SELECT edits, count(*) FROM residual_rows JOIN finding_rows USING (user)
        WHERE run = ? AND attribute = ? AND audit = ? AND exposed AND status IN ('hidden', 'blended') GROUP BY edits
    """
    return dict(stored.db.execute(query, [run, stored.attribute_keys[name], audit]).fetchall())


def standing(stored: StoredNetwork, name: str, audit: int, run: int | None) -> Standing:
    rows = f"""(
        SELECT user, visibility, exposed, risk, status, advised, risk_after FROM finding_rows LEFT JOIN (
            SELECT user, status, advised, risk_after FROM residual_rows
            WHERE run = {run or 0} AND attribute = {stored.attribute_keys[name]}
        ) USING (user) WHERE audit = {audit} AND visibility != 'public'
    )"""
    tests = (
        "visibility = 'private'",
        "exposed",
        "coalesce(status NOT IN ('hidden', 'blended'), exposed)",
        "advised IS 1",
    )
    milder = " ".join(f"WHEN '{status}' THEN {place}" for place, status in enumerate(Standing.GRAVITY[:-1]))
    figures = (
        *tests,
        *(f"CAST(100 * max(coalesce({risk}, 0), 0) + 1e-9 AS INTEGER)" for risk in ("risk", "risk_after, risk")),
        f"CASE status {milder} ELSE {len(Standing.GRAVITY) - 1} END",
    )
    widths = (1, 1, 1, 1, 7, 7, 2)
    shifts = np.cumsum([0, *widths[:-1]]).tolist()
    bits = " | ".join(f"(({figure}) << {shift})" for figure, shift in zip(figures, shifts, strict=True))
    keys, found = pair_ends(np.concatenate([*integers(stored.db, f"user << 32 | {bits}", rows, "user")]))
    packed = np.zeros(len(stored.users), np.int32)
    packed[stored.users.rows(keys)] = found
    *flags, risk, risk_after, gravity = (
        packed >> at & (1 << width) - 1 for at, width in zip(shifts, widths, strict=True)
    )
    private, exposed, after, advised = (each > 0 for each in flags)
    before, after = private & exposed, private & after
    return Standing(
        private,
        before,
        after,
        advised,
        exposed & ~private,
        risk * before / 100,
        risk_after * after / 100,
        gravity * after,
    )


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
