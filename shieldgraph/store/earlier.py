"""What the runs on earlier snapshots advised, held against the snapshots since."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shieldgraph.model import NONE, Ints, Mask, Steps, among, pair_ends, pair_keys
from shieldgraph.model.earlier import NEARLY_ALL, EarlierAdvice
from shieldgraph.model.steps import ADD, HIDE, UNLIST
from shieldgraph.store import summaries
from shieldgraph.store.bulk import insert
from shieldgraph.store.network import StoredNetwork
from shieldgraph.store.runs import read_steps, step_columns
from shieldgraph.store.summaries import Snapshot

_FEWEST_NEW = 3
_GONE = "gone"
"""Among kept steps, it stands for the addition of someone who has left."""


def load_earlier(stored: StoredNetwork) -> EarlierAdvice:
    """In the rows of this snapshot. Steps by or about users who have left are passed over."""
    db, chain = stored.db, [each for each in summaries.snapshots(stored.db) if each.key <= stored.snapshot.key]
    kept = dict(db.execute("SELECT key, kept_method FROM snapshot_rows WHERE kept_method IS NOT NULL"))
    chain = chain[max((at for at, each in enumerate(chain) if each.key in kept), default=0) :]
    earlier, since = EarlierAdvice.none(), np.full(len(stored.users), NONE)
    if chain[0].key in kept:
        rows = f"kept_step_rows WHERE snapshot = {chain[0].key}"
        done, waiting = (
            read_steps(stored, f"{rows} AND action != '{_GONE}' AND {each}") for each in ("taken", "NOT taken")
        )
        earlier = EarlierAdvice(done, np.ones(len(done), bool), kept[chain[0].key], _departed(stored, rows))
        earlier = earlier.beside(waiting, _taken(stored, waiting, chain[0]))
        since[earlier.steps.users] = chain[0].key
    for snapshot in chain[:-1]:
        for given in _given(stored, snapshot):
            departed, since[given.steps.users] = np.maximum(earlier.departed, given.departed), snapshot.key
            earlier = replace(earlier.beside(given.steps, given.taken), method=given.method, departed=departed)
    earlier = earlier.in_sight(len(since))
    return replace(earlier, worn=_worn(stored, earlier, since)) if len(earlier) else earlier


def keep_advice(stored: StoredNetwork) -> None:
    """Store what leads up to this snapshot with it, so that the runs that it comes from can go."""
    db, key, earlier = stored.db, stored.snapshot.key, load_earlier(stored)
    db.execute("DELETE FROM kept_step_rows WHERE snapshot = ?", [key])
    db.execute("UPDATE snapshot_rows SET kept_method = ? WHERE key = ?", [earlier.method, key])
    insert(db, "kept_step_rows", snapshot=key, **step_columns(stored, earlier.steps), taken=earlier.taken.view(np.int8))
    users = stored.users.keys(np.arange(len(stored.users)).repeat(earlier.departed))
    insert(db, "kept_step_rows", snapshot=key, user=users, step=-np.arange(len(users)), action=_GONE, taken=0)


def has_advice(snapshot: Snapshot) -> bool:
    """Whether to drop it would lose any."""
    return bool(summaries.methods(snapshot) or snapshot.db.table("snapshot_rows").get(snapshot.key)["kept_method"])


def _given(stored: StoredNetwork, snapshot: Snapshot) -> Iterator[EarlierAdvice]:
    """Each user's plan is their latest, unless they took most of another: several runs may have been tried."""
    count, runs = len(stored.users), []
    for number in summaries.methods(snapshot):
        run = summaries.run(snapshot, number)
        if run and run.method != "check" and not run.settings.for_release:
            steps = read_steps(stored, rows := f"edit_rows WHERE run = {number}")
            runs.append(EarlierAdvice(steps, _taken(stored, steps, snapshot), run.method, _departed(stored, rows)))
    if not runs:
        return
    shares = np.array([each.shares(count) for each in runs])
    merits = np.where(np.isnan(shares), -1, np.where(shares > 0.5, shares, 0)) + 1e-6 * np.arange(len(runs))[:, None]
    best = merits.argmax(axis=0)
    parts = [
        EarlierAdvice(each.steps[own], each.taken[own], each.method, each.departed * (best == at))
        for at, each in enumerate(runs)
        if (own := best[each.steps.users] == at).any()
    ]
    yield from sorted(parts, key=lambda each: each.taken.sum())  # The most followed last, so that its method stands.


def _departed(stored: StoredNetwork, rows: str) -> Ints:
    left = f"friend IN (SELECT user FROM absent_rows WHERE snapshot = {stored.snapshot.key})"
    query = f"SELECT user FROM {rows} AND (action = '{_GONE}' OR action = 'add' AND {left})"
    keys = np.array([key for (key,) in stored.db.execute(query)], np.int32)
    return np.bincount(stored.users.rows(keys[stored.users.has(keys)]), minlength=len(stored.users))


def _taken(stored: StoredNetwork, steps: Steps, given_on: Snapshot) -> Mask:
    """An edit flips its pair. So it is taken once the pair stands flipped in a snapshot that has both its ends."""
    taken, plans, edits = np.zeros(len(steps), bool), steps.plans, steps.aimed_at("friend")
    ends, flipped = (
        np.array([stored.users.keys(plans.users), stored.users.keys(plans.friends)]),
        np.zeros(len(plans), bool),
    )
    later = [each for each in summaries.snapshots(stored.db) if given_on.key < each.key <= stored.snapshot.key]
    for snapshot, changed in zip(later, stored.changes("friendship", given_on.key, stored.snapshot.key), strict=True):
        flipped ^= np.isin(pair_keys(*ends), changed)
        absent = [
            key for (key,) in stored.db.execute("SELECT user FROM absent_rows WHERE snapshot = ?", [snapshot.key])
        ]
        taken[edits] |= flipped & ~np.isin(ends, absent).any(axis=0)
    for place, attribute in enumerate(stored.attributes() if (steps.actions == HIDE).any() else ()):
        rows = (steps.actions == HIDE) & (steps.targets == place)
        taken[rows] = ~attribute.public.labelled[steps.users[rows]]
    if (rows := steps.actions == UNLIST).any():
        taken[rows] = stored.graph.degrees[steps.users[rows]] == 0
    return taken


def _worn(stored: StoredNetwork, earlier: EarlierAdvice, since: Ints) -> Mask:
    """Whose edits have lapsed, or are outweighed by new friends. No private value decides it: that would be a sign."""
    graph, done, count = stored.graph, earlier.done[earlier.done.aimed_at("friend")], len(since)
    lapsed, newcomers = graph.are_friends(done.users, done.targets) != (done.actions == ADD), np.zeros(count, np.int64)
    added, changed = done.actions == ADD, np.zeros(len(done), bool)
    present = graph.keys(stored.users.keys(np.arange(count)))
    for key in np.unique(since[since != NONE]).tolist():
        pairs, labels = (stored.changed_since(kind, key) for kind in ("friendship", "label"))
        ends = [stored.users.rows(each) for each in pair_ends(pairs[among(pairs, present)])]
        fresh = ~among(pair_keys(*ends), done.plans.edits.keys)
        newcomers += (since == key) * np.bincount(np.concatenate([each[fresh] for each in ends]), minlength=count)
        changed_what_they_show = np.isin(stored.users.keys(done.targets), labels[labels & 1 == 1] >> 32)
        changed |= (since[done.users] == key) & added & changed_what_they_show
    lost, made = (
        np.bincount(users, minlength=count) + earlier.departed for users in (done.users[lapsed | changed], done.users)
    )
    # The new friends who show a value may be few, and yet be most of the cover.
    showing = changed.copy()
    for attribute in stored.attributes() if stored.attribute_keys else ():
        showing |= added & attribute.public.labelled[done.targets]
    faded, cover = (np.bincount(done.users[rows], minlength=count) for rows in (changed, showing))
    slack = 1 - NEARLY_ALL + 1e-9
    outweighed = newcomers >= np.maximum(_FEWEST_NEW, slack * graph.degrees)
    return (lost > slack * made) | (faded > slack * cover) | outweighed
