"""What the runs on earlier snapshots advised, held against the snapshots since."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shieldgraph.model import NONE, Ints, Mask, Steps, among, distinct, pair_ends, pair_keys
from shieldgraph.model.earlier import EarlierAdvice
from shieldgraph.model.steps import HIDE, UNLIST
from shieldgraph.store import summaries
from shieldgraph.store.bulk import insert
from shieldgraph.store.network import StoredNetwork
from shieldgraph.store.runs import read_steps, step_columns
from shieldgraph.store.summaries import Snapshot


def load_earlier(stored: StoredNetwork) -> EarlierAdvice:
    """In the rows of this snapshot. Steps by or about users who have left are passed over."""
    db, chain = stored.db, [each for each in summaries.snapshots(stored.db) if each.key <= stored.snapshot.key]
    kept = dict(db.execute("SELECT key, kept_method FROM snapshot_rows WHERE kept_method IS NOT NULL"))
    chain = chain[max((at for at, each in enumerate(chain) if each.key in kept), default=0) :]
    earlier, since = EarlierAdvice.none(), np.full(len(stored.users), NONE)
    if chain[0].key in kept:
        done, waiting = (
            read_steps(stored, f"kept_step_rows WHERE snapshot = {chain[0].key} AND {each}")
            for each in ("taken", "NOT taken")
        )
        earlier = EarlierAdvice(done, np.ones(len(done), bool), kept[chain[0].key])
        earlier = earlier.beside(waiting, _taken(stored, waiting, chain[0]))
        since[earlier.steps.users] = chain[0].key
    for snapshot in chain[:-1]:
        for method, steps, taken in _given(stored, snapshot):
            earlier, since[steps.users] = replace(earlier.beside(steps, taken), method=method), snapshot.key
    return replace(earlier, new_friends=_new_friends(stored, earlier, since)) if len(earlier) else earlier


def keep_advice(stored: StoredNetwork) -> None:
    """Store what leads up to this snapshot with it, so that the runs that it comes from can go."""
    db, key, earlier = stored.db, stored.snapshot.key, load_earlier(stored)
    db.execute("DELETE FROM kept_step_rows WHERE snapshot = ?", [key])
    db.execute("UPDATE snapshot_rows SET kept_method = ? WHERE key = ?", [earlier.method, key])
    insert(db, "kept_step_rows", snapshot=key, **step_columns(stored, earlier.steps), taken=earlier.taken.view(np.int8))


def _given(stored: StoredNetwork, snapshot: Snapshot) -> Iterator[tuple[str, Steps, Mask]]:
    """Each user's plan is their latest, unless they took most of another: several runs may have been tried."""
    count, runs = len(stored.users), []
    for number in summaries.methods(snapshot):
        run = summaries.run(snapshot, number)
        if run and run.method != "check" and not run.settings.for_release:
            steps = read_steps(stored, f"edit_rows WHERE run = {number}")
            runs.append((run.method, EarlierAdvice(steps, _taken(stored, steps, snapshot))))
    if not runs:
        return
    shares = np.array([each.shares(count) for _, each in runs])
    merits = np.where(np.isnan(shares), -1, np.where(shares > 0.5, shares, 0)) + 1e-6 * np.arange(len(runs))[:, None]
    best = merits.argmax(axis=0)
    parts = [(method, each, best[each.steps.users] == at) for at, (method, each) in enumerate(runs)]
    for method, each, own in sorted(parts, key=lambda part: part[1].taken[part[2]].sum()):  # The most followed last.
        if own.any():
            yield method, each.steps[own], each.taken[own]


def _taken(stored: StoredNetwork, steps: Steps, given_on: Snapshot) -> Mask:
    """An edit flips its pair, so the first change to that pair is the edit."""
    taken, plans = np.zeros(len(steps), bool), steps.plans
    pairs = pair_keys(stored.users.keys(plans.users), stored.users.keys(plans.friends))
    taken[steps.aimed_at("friend")] = among(pairs, _changed(stored, given_on.key))
    for place, attribute in enumerate(stored.attributes() if (steps.actions == HIDE).any() else ()):
        rows = (steps.actions == HIDE) & (steps.targets == place)
        taken[rows] = ~attribute.public.labelled[steps.users[rows]]
    if (rows := steps.actions == UNLIST).any():
        taken[rows] = stored.graph.degrees[steps.users[rows]] == 0
    return taken


def _changed(stored: StoredNetwork, since: int) -> Ints:
    """The pairs, by their users' keys, that have changed at all from that snapshot to this one."""
    return distinct(np.concatenate([np.empty(0, np.int64), *stored.changes("friendship", since, stored.snapshot.key)]))


def _new_friends(stored: StoredNetwork, earlier: EarlierAdvice, since: Ints) -> Ints:
    counts, advised = np.zeros(len(since), np.int32), earlier.done.plans.edits.keys
    present = stored.graph.keys(stored.users.keys(np.arange(len(since))))
    for key in np.unique(since[since != NONE]).tolist():
        changed = _changed(stored, key)
        ends = [stored.users.rows(each) for each in pair_ends(changed[among(changed, present)])]
        fresh = ~among(pair_keys(*ends), advised)
        counts += (since == key) * np.bincount(np.concatenate([each[fresh] for each in ends]), minlength=len(since))
    return counts
