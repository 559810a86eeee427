"""Runs: steps, the limits that they were given under, and their residual."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sqlite_utils import Database

from shieldgraph.attackers import model_version
from shieldgraph.model import ACTIONS, NONE, Attribute, Floats, Ints, Steps, pair_ends, pair_keys
from shieldgraph.risk.release.summary import ReleaseSummary
from shieldgraph.risk.residual.measure import MeasuredRun
from shieldgraph.risk.residual.statuses import STATUSES
from shieldgraph.risk.residual.summary import ResidualRow, RunSummary
from shieldgraph.store.audits import namers, texts
from shieldgraph.store.bulk import RowKeys, insert
from shieldgraph.store.network import StoredNetwork
from shieldgraph.store.requests import save_lists
from shieldgraph.store.summaries import GIVES_ADVICE, mark_outdated, to_text

BARS = ("not_suggested", "not_touched")


def save_run(
    stored: StoredNetwork, measured: MeasuredRun, attributes: Sequence[Attribute], audits: dict[str, int]
) -> RunSummary:
    """`audits` are those that it was made on, by attribute."""
    db, users, limits, steps = stored.db, stored.users, measured.limits, measured.steps
    (run,) = db.execute("SELECT coalesce(max(run), 0) + 1 FROM runs").fetchone()
    summary = replace(measured.summary, run=run, audits=audits)
    query = "INSERT INTO runs (run, snapshot, method, summary, model_version) VALUES (?, ?, ?, ?, ?)"
    db.execute(query, [run, stored.snapshot.key, summary.method, to_text(summary), model_version()])
    if db.table("runs").count_where(f"run = {run} AND {GIVES_ADVICE}"):
        # Later snapshots were judged without knowing who may have followed it.
        mark_outdated(db, after=stored.snapshot.key)
    insert(db, "run_audit_rows", run=run, audit=np.fromiter(audits.values(), int))
    low, high = map(users.keys, pair_ends(limits.costs.pairs))
    insert(db, "cost_rows", run=run, user=low, friend=high, cost=limits.costs.pair_costs)
    for bar in BARS:
        insert(db, "barred_rows", run=run, bar=bar, user=users.keys(getattr(limits, bar)))
    insert(db, "edit_rows", run=run, **_step_columns(stored, steps), cost=measured.costs)
    save_lists(stored, run, measured.lists)
    for attribute in attributes:
        if (residual := measured.residuals.get(attribute.name)) is None:
            continue
        before, after, values = residual.before, residual.after, stored.values(attribute)
        insert(
            db,
            "residual_rows",
            run=run,
            attribute=stored.attribute_keys[attribute.name],
            user=users.keys(before.users),
            status=texts(STATUSES, residual.status),
            edits=np.bincount(steps.users[steps.aimed_at("friend")], minlength=len(users))[before.users],
            guess_before=values.keys(before.inferred),
            guess_after=values.keys(after.inferred),
            risk_before=before.risk,
            risk_after=after.risk,
            named_by=namers(after),
            advised=residual.advised.view(np.int8),
        )
    return summary


def mark_released(db: Database, run: int, release: ReleaseSummary) -> None:
    query = "UPDATE runs SET summary = json_set(summary, '$.release', json(?)) WHERE run = ?"
    db.execute(query, [to_text(release), run])


def _step_columns(stored: StoredNetwork, steps: Steps) -> dict[str, np.ndarray]:
    targets = {name: keys.keys(np.where(steps.aimed_at(name), steps.targets, NONE)) for name, keys in _targets(stored)}
    actions = texts([action.name for action in ACTIONS], steps.actions)
    return {"user": stored.users.keys(steps.users), "step": steps.numbers, "action": actions, **targets}


def load_steps(stored: StoredNetwork, run: int, user: int | None = None) -> Steps:
    """Everyone's steps, or those of one row."""
    whose = "" if user is None else f" AND user = {stored.users.keys(np.array([user]))[0]}"
    return read_steps(stored, f"edit_rows WHERE run = {run}{whose}")


def read_steps(stored: StoredNetwork, rows: str) -> Steps:
    """Those that name nobody and nothing that this snapshot lacks."""
    cases = " ".join(f"WHEN '{action.name}' THEN {place}" for place, action in enumerate(ACTIONS))
    query = f"SELECT user, CASE action {cases} END, coalesce(friend, attribute, {NONE}) FROM {rows} ORDER BY user, step"
    users, actions, targets = _records(stored, query, [], "3i4").T.copy()
    steps, present = Steps(stored.users.rows(users), actions, targets), stored.users.has(users)
    for target, keys in _targets(stored):
        aimed = steps.aimed_at(target) & (targets != NONE)
        present[aimed] &= keys.has(targets[aimed])
        targets[aimed] = keys.rows(targets[aimed])
    return steps[present]


def load_limit_files(stored: StoredNetwork, run: int) -> tuple[Ints, Floats, list[Ints]]:
    """The listed pairs, their costs, and the users under each of `BARS`."""
    rows = stored.users.rows
    listed = _records(stored, "SELECT user, friend, cost FROM cost_rows WHERE run = ? ORDER BY 1, 2", [run], "i4,i4,f8")
    query = "SELECT user FROM barred_rows WHERE run = ? AND bar = ?"
    bars = [rows(_records(stored, query, [run, bar], [("user", "i4")])["user"]) for bar in BARS]
    return pair_keys(rows(listed["f0"]), rows(listed["f1"])), listed["f2"].copy(), bars


def load_outcomes(stored: StoredNetwork, run: int, user: str) -> dict[str, ResidualRow]:
    """By attribute."""
    query = "SELECT attribute, status, advised, risk_after, named_by FROM residual WHERE run = ? AND user = ?"
    return {
        name: ResidualRow(status, bool(advised), risk, (named_by or "").split())
        for name, status, advised, risk, named_by in stored.db.execute(query, [run, user])
    }


def _targets(stored: StoredNetwork) -> list[tuple[str, RowKeys]]:
    return [("friend", stored.users), ("attribute", RowKeys([*stored.attribute_keys.values()]))]


def _records(stored: StoredNetwork, query: str, parameters: Sequence[Any], kinds: Any) -> np.ndarray:
    return np.fromiter(stored.db.execute(query, parameters), kinds)
