"""Runs: advice, the limits that it was given under, and its residual."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from shieldgraph.arrays import Floats, Ints
from shieldgraph.audit.residual import STATUSES, Residual
from shieldgraph.defences.limits import Limits
from shieldgraph.graph import pair_ends, pair_keys
from shieldgraph.plans import Plans
from shieldgraph.store.audits import namers, texts
from shieldgraph.store.bulk import insert
from shieldgraph.store.network import StoredNetwork

BARS = ("not_suggested", "not_touched")


def start_run(stored: StoredNetwork, method: str, summary: dict[str, Any], limits: Limits) -> int:
    db, users = stored.db, stored.users
    run = db.execute("INSERT INTO runs (method, summary) VALUES (?, ?)", [method, json.dumps(summary)]).lastrowid
    low, high = map(users.keys, pair_ends(limits.costs.pairs))
    insert(db, "cost_rows", run=run, user=low, friend=high, cost=limits.costs.pair_costs)
    for bar in BARS:
        insert(db, "barred_rows", run=run, bar=bar, user=users.keys(getattr(limits, bar)))
    return int(run or 0)


def save_plans(stored: StoredNetwork, run: int, plans: Plans, costs: Floats, hiders: dict[str, Ints]) -> None:
    """`hiders` are, by attribute, the public users whose first step is to hide their value."""
    db, users, taken = stored.db, stored.users, np.zeros(len(stored.users), np.int32)
    for name, rows in hiders.items():
        taken[rows] += 1
        key = stored.attribute_keys[name]
        insert(db, "edit_rows", run=run, action="hide", cost=0, attribute=key, user=users.keys(rows), step=taken[rows])
    insert(
        db,
        "edit_rows",
        run=run,
        user=users.keys(plans.users),
        step=plans.steps + taken[plans.users],
        action=texts(("add", "remove"), stored.graph.are_friends(plans.users, plans.friends).view(np.int8)),
        friend=users.keys(plans.friends),
        cost=costs,
    )


def save_residual(stored: StoredNetwork, run: int, name: str, residual: Residual, plans: Plans) -> None:
    before, after, values = residual.before, residual.after, stored.values(name)
    insert(
        stored.db,
        "residual_rows",
        run=run,
        attribute=stored.attribute_keys[name],
        user=stored.users.keys(before.users),
        status=texts(STATUSES, residual.status),
        edits=plans.lengths(len(stored.users))[before.users],
        guess_before=values.keys(before.inferred),
        guess_after=values.keys(after.inferred),
        risk_before=before.risk,
        risk_after=after.risk,
        named_by=namers(tuple(verdict.attacker for verdict in residual.verdicts), after.named),
    )


def load_plans(stored: StoredNetwork, run: int, user: int | None = None) -> Plans:
    """Everyone's plans, or those of one row."""
    query = "SELECT user, friend FROM edit_rows WHERE run = ? AND friend IS NOT NULL"
    if user is not None:
        query += f" AND user = {stored.users.keys(np.array([user]))[0]}"
    steps = _records(stored, query + " ORDER BY user, step", [run], "i4,i4")
    return Plans.from_steps(stored.users.rows(steps["f0"]), stored.users.rows(steps["f1"]))


def load_lists(stored: StoredNetwork, run: int) -> tuple[Ints, Floats, dict[str, Ints]]:
    """The listed pairs, their costs, and the users under each bar."""
    rows = stored.users.rows
    listed = _records(stored, "SELECT user, friend, cost FROM cost_rows WHERE run = ? ORDER BY 1, 2", [run], "i4,i4,f8")
    query = "SELECT user FROM barred_rows WHERE run = ? AND bar = ?"
    bars = {bar: rows(_records(stored, query, [run, bar], [("user", "i4")])["user"]) for bar in BARS}
    return pair_keys(rows(listed["f0"]), rows(listed["f1"])), listed["f2"].copy(), bars


def load_statuses(stored: StoredNetwork, run: int, user: str) -> dict[str, str]:
    query = "SELECT attribute, status FROM residual WHERE run = ? AND user = ?"
    return dict(stored.db.execute(query, [run, user]).fetchall())


def load_hidden(stored: StoredNetwork, run: int, user: str) -> set[str]:
    """The attributes that the user's plan has them hide first."""
    query = "SELECT attribute FROM edits WHERE run = ? AND user = ? AND action = 'hide'"
    return {name for (name,) in stored.db.execute(query, [run, user])}


def _records(stored: StoredNetwork, query: str, parameters: Sequence[Any], kinds: Any) -> np.ndarray:
    return np.fromiter(stored.db.execute(query, parameters), kinds)
