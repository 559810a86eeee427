"""Users' cases, from stored rows alone: no attacker runs, and the friendships are not loaded."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from shieldgraph.model.memberships import GROUPS
from shieldgraph.risk.residual.case import Case, Concern, RequestList, by_the_strongest
from shieldgraph.risk.residual.summary import RunSummary
from shieldgraph.risk.threshold import is_exposed
from shieldgraph.store import summaries
from shieldgraph.store.network import StoredNetwork
from shieldgraph.store.summaries import Snapshot


def load_cases(at: Snapshot, run: RunSummary, user: str | None = None) -> Iterator[Case]:
    """Of everyone whom the run advised, or of that one user, in the order of their ids."""
    db, advised = at.db, f"SELECT user FROM residual_rows WHERE run = {run.run} AND advised"
    if user is not None:
        advised += f" AND attribute IN (SELECT key FROM attributes) AND user = {summaries.key_of(db, user)}"
    concerns, steps = _concerns(at, run, advised), defaultdict(list)
    query = f"""
        SELECT user, action, coalesce(friends.id, name) FROM edit_rows
        LEFT JOIN user_rows AS friends ON friends.key = friend LEFT JOIN attributes ON attributes.key = attribute
        WHERE run = {run.run} AND user IN ({advised}) ORDER BY user, step
    """
    for key, action, target in db.execute(query):
        steps[key].append((action, GROUPS if action == "hide" and target is None else target))
    stored, settings = StoredNetwork(at), run.settings
    for key, text in db.execute(f"SELECT key, id FROM user_rows WHERE key IN ({advised}) ORDER BY id"):
        hiding = [name for action, name in steps[key] if action == "hide" and name in stored.attribute_keys]
        showing = (
            {each.name: each.shown_by(int(stored.users.rows(np.array([key]))[0])) for each in stored.attributes(hiding)}
            if hiding
            else {}
        )
        lists = _lists(at, run.run, key)
        yield Case(text, run.method, settings.budget, concerns[key], steps[key], lists, settings.acceptance, showing)


def _lists(at: Snapshot, run: int, user: int) -> list[RequestList]:
    query = """
        SELECT list, needed, id FROM request_rows JOIN user_rows ON key = friend
        WHERE run = ? AND user = ? ORDER BY list, position
    """
    by_list = groupby(at.db.execute(query, [run, user]), key=lambda row: row[:2])
    return [RequestList(needed, [friend for *_, friend in rows]) for (_, needed), rows in by_list]


def load_unexposed(at: Snapshot, run: RunSummary | None, user: str, attributes: Sequence[str]) -> Case | None:
    """For a user whom standing audits find exposed on none of these attributes, and whom the run does not expose."""
    db, key, audits = at.db, summaries.key_of(at.db, user), summaries.audits(at)
    standing = [name for name in attributes if name in audits and not audits[name].outdated]
    query = "SELECT visibility, exposed FROM finding_rows WHERE audit = ? AND user = ?"
    found = {name: db.execute(query, [audits[name].audit, key]).fetchone() for name in standing}
    if not found or not all(map(found.get, attributes)):
        return None
    touched = "run = ? AND attribute IN (SELECT key FROM attributes) AND user = ?"
    if run and db.table("residual_rows").count_where(touched, [run.run, key]):
        return None
    private = {name: each for name, each in found.items() if each[0] == "private"}
    concerned = private or found
    if any(visibility == "public" or exposed for visibility, exposed in concerned.values()):
        return None
    status = "hidden" if private else None
    concerns = [
        Concern(name, visibility, False, None, None, status, audits[name].too_fine)
        for name, (visibility, _) in concerned.items()
    ]
    return Case(db.table("user_rows").get(key)["id"], "", 0, concerns, [])


def _concerns(at: Snapshot, run: RunSummary, advised: str) -> dict[int, list[Concern]]:
    """By user: what the run measured, and their other private attributes, which it leaves as they were."""
    db, audits, concerns = at.db, summaries.audits(at, run), defaultdict(list)
    query = f"""
        SELECT users.key, visibility, exposed, confidence, found.named_by, cause, status, risk_before, advised,
            later.named_by
        FROM user_rows AS users
        LEFT JOIN finding_rows AS found ON audit = ? AND found.user = users.key
        LEFT JOIN residual_rows AS later ON run = {run.run} AND attribute = ? AND later.user = users.key
        WHERE users.key IN ({advised}) AND (status IS NOT NULL OR visibility = 'private')
    """
    for key, name in db.execute("SELECT key, name FROM attributes ORDER BY name").fetchall():
        audit = audits.get(name)
        min_risk = audit.settings.min_risk if audit else 0
        rows = db.execute(query, [audit and audit.audit, key])
        for user, visibility, exposed, sure, named_by, cause, status, risk, was_advised, named_later in rows:
            if visibility is None and not was_advised:  # It was not audited, and only a private value can be harmed.
                visibility = "private"
            elif visibility in ("public", None):  # The audit has no figures for a value that is shown.
                visibility, exposed = "public", risk is None or is_exposed(risk, min_risk)
            chance = sure if "learned" in (named_by or "").split() else None
            too_fine, named = bool(audit and audit.too_fine), by_the_strongest((named_later or "").split())
            concerns[user].append(Concern(name, visibility, bool(exposed), chance, cause, status, too_fine, named))
    return concerns
