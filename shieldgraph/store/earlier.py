"""What the runs on earlier snapshots advised, held against the snapshots since."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from shieldgraph.model import NONE, Ints, Mask, Steps, among, pair_ends, pair_keys
from shieldgraph.model.earlier import EarlierAdvice, Wear
from shieldgraph.model.steps import ADD, HIDE, UNLIST
from shieldgraph.store import summaries
from shieldgraph.store.network import StoredNetwork
from shieldgraph.store.requests import ADDING, AS_SENT, read_lists
from shieldgraph.store.runs import read_steps
from shieldgraph.store.summaries import GIVES_ADVICE


@dataclass(frozen=True)
class _SentRun:
    """A run that gave advice. Its snapshot may have gone; see `kept_run_rows`."""

    number: int
    method: str
    given_after: int
    round: int
    """0 while its snapshot is there."""
    worn_since: int

    @property
    def step_rows(self) -> str:
        if self.round:
            return f"kept_step_rows WHERE run = {self.number}"
        return f"edit_rows WHERE run = {self.number} AND {AS_SENT}"

    @property
    def request_rows(self) -> str:
        return f"{'kept_request_rows' if self.round else 'request_rows'} WHERE run = {self.number}"


def load_earlier(stored: StoredNetwork) -> EarlierAdvice:
    """In the rows of this snapshot. Steps by or about users who have left are passed over."""
    count = len(stored.users)
    earlier = EarlierAdvice.none()
    worn_since = np.full(count, NONE)
    wear = Wear.none(count)
    for _, rivals in groupby(_sent_before(stored), key=lambda run: (run.given_after, run.round)):
        for run, given in _followed_most(stored, list(rivals)):
            earlier = replace(earlier.beside(given), method=run.method)
            worn_since[given.steps.users] = run.worn_since
            wear = wear.renewed(given.steps.users, _kept_wear(stored, run))
    earlier = earlier.in_sight(count)
    if not len(earlier):
        return earlier
    return replace(earlier, worn=_worn(stored, earlier, worn_since, wear))


def newcomers_since(stored: StoredNetwork, key: int, done: Steps) -> Ints:
    """For each user, the friends gained since that snapshot other than by these steps."""
    pairs = stored.changed_since("friendship", key)
    present = stored.graph.keys(stored.users.keys(np.arange(len(stored.users))))
    low, high = map(stored.users.rows, pair_ends(pairs[among(pairs, present)]))
    unadvised = ~among(pair_keys(low, high), done.plans.edits.keys)
    return np.bincount(np.append(low[unadvised], high[unadvised]), minlength=len(stored.users))


def faded_since(stored: StoredNetwork, key: int, done: Steps) -> Mask:
    """Which of these friendship edits added someone who has changed what they show since that snapshot."""
    labels = stored.changed_since("label", key)
    changed_users = labels[labels & 1 == 1] >> 32
    return (done.actions == ADD) & np.isin(stored.users.keys(done.targets), changed_users)


def _sent_before(stored: StoredNetwork) -> list[_SentRun]:
    """The oldest comes first."""
    query = f"""
        SELECT run, method, snapshot, 0, snapshot FROM runs WHERE snapshot < :key AND {GIVES_ADVICE}
        UNION ALL SELECT key, method, given_after, round, worn_since FROM kept_run_rows WHERE given_after < :key
        ORDER BY 3, 4, 1
    """
    return [_SentRun(*row) for row in stored.db.execute(query, {"key": stored.snapshot.key})]


def _followed_most(stored: StoredNetwork, runs: Sequence[_SentRun]) -> Iterator[tuple[_SentRun, EarlierAdvice]]:
    """Each user's plan is their latest, unless they took most of another: several runs may have been tried."""
    tried = [_answered(stored, run) for run in runs]
    shares = np.array([each.shares(len(stored.users)) for each in tried])
    merits = np.where(np.isnan(shares), -1, np.where(shares > 0.5, shares, 0))
    best = (merits + 1e-6 * np.arange(len(runs))[:, None]).argmax(axis=0)
    parts = [
        (run, own)
        for at, (run, each) in enumerate(zip(runs, tried, strict=True))
        if len(own := each.for_users(best == at))
    ]
    # The most followed comes last, so that its method stands.
    yield from sorted(parts, key=lambda part: part[1].taken.sum())


def _answered(stored: StoredNetwork, run: _SentRun) -> EarlierAdvice:
    """A list is followed whichever of its people accepted."""
    steps, lists = read_steps(stored, run.step_rows).by_pair(), read_lists(stored, run.request_rows)
    shown_before = read_lists(stored, f"{run.request_rows} AND shown_after < {stored.snapshot.key}").requests
    accepted = among(pair_keys(lists.requests.users, lists.friends), shown_before.edits.keys)
    accepted |= _ever_shown(stored, Steps.joined((lists.requests.users, ADD, lists.friends)), run.given_after)
    return EarlierAdvice.from_answers(steps, _taken(stored, steps, run), lists, accepted, len(stored.users))


def _kept_wear(stored: StoredNetwork, run: _SentRun) -> Wear:
    """What snapshots that have gone showed, and the friends to add who are not in this one."""
    absent = f"SELECT user FROM absent_rows WHERE snapshot = {stored.snapshot.key}"
    query = f"SELECT user, 1, 0, 0 FROM {run.step_rows} AND {ADDING} AND friend IN ({absent})"
    if run.round:
        query += f" UNION ALL SELECT user, departed, faded, newcomers FROM kept_wear_rows WHERE run = {run.number}"
    rows = np.fromiter(stored.db.execute(query), "4i4")
    keys, *counts = rows[stored.users.has(rows[:, 0])].T
    return Wear(*(np.bincount(stored.users.rows(keys), each, len(stored.users)).astype(int) for each in counts))


def _taken(stored: StoredNetwork, steps: Steps, run: _SentRun) -> Mask:
    """An edit is taken once a later snapshot with both its users shows it. Other steps must show now."""
    shown_before = read_steps(stored, f"{run.step_rows} AND shown_after < {stored.snapshot.key}").by_pair()
    taken = np.isin(steps.keys, shown_before.keys)
    edits = steps.aimed_at("friend")
    taken[edits] |= _ever_shown(stored, steps[edits], run.given_after)
    for place, attribute in enumerate(stored.attributes() if (steps.actions == HIDE).any() else ()):
        rows = (steps.actions == HIDE) & (steps.targets == place)
        taken[rows] |= ~attribute.public.labelled[steps.users[rows]]
    if (rows := steps.hides_groups).any() and stored.groups:
        taken[rows] |= stored.groups.degrees[steps.users[rows]] == 0
    if (rows := steps.actions == UNLIST).any():
        taken[rows] |= stored.graph.degrees[steps.users[rows]] == 0
    return taken


def _ever_shown(stored: StoredNetwork, edits: Steps, after: int) -> Mask:
    """Going back from this snapshot, through each one whose key is above `after`."""
    ends = np.array([stored.users.keys(edits.users), stored.users.keys(edits.targets)])
    friends = stored.graph.are_friends(edits.users, edits.targets)
    shown = friends == (edits.actions == ADD)
    between = [each.key for each in summaries.snapshots(stored.db) if after < each.key < stored.snapshot.key]
    for key in reversed(between):
        friends ^= np.isin(pair_keys(*ends), next(stored.changes("friendship", key)))
        absent = [user for (user,) in stored.db.execute("SELECT user FROM absent_rows WHERE snapshot = ?", [key])]
        shown |= (friends == (edits.actions == ADD)) & ~np.isin(ends, absent).any(axis=0)
    return shown


def _worn(stored: StoredNetwork, earlier: EarlierAdvice, since: Ints, kept: Wear) -> Mask:
    done = earlier.done_edits
    newcomers = kept.newcomers.copy()
    faded = np.zeros(len(done), bool)
    for key in np.unique(since[since != NONE]).tolist():
        newcomers += (since == key) * newcomers_since(stored, key, done)
        faded |= (since[done.users] == key) & faded_since(stored, key, done)
    shows_any = np.zeros(len(since), bool)
    for attribute in stored.attributes() if stored.attribute_keys else ():
        shows_any |= attribute.public.labelled
    return replace(kept, newcomers=newcomers).worn(stored.graph, done, faded, shows_any)
