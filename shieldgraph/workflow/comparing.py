"""Compare two snapshots, from their audits."""

from dataclasses import replace

import numpy as np

from shieldgraph.model import NONE, Attribute, Graph, Ints, Labels, Mask, Memberships, PublicView, end_counts, mask_of
from shieldgraph.risk.audit.changes import ADVICE, Diff, Events, State, advice_taken, changes, compared, has_risen
from shieldgraph.runtime.errors import Refusal
from shieldgraph.store import statistics, summaries
from shieldgraph.store.changes import save_changes
from shieldgraph.workflow.auditing import as_audited, assessment_for, audit_missing, with_private_users
from shieldgraph.workflow.session import Session


def diff(session: Session, first: str | None, second: str | None) -> Diff:
    new = session.at(summaries.snapshot(session.db, second))
    earlier = [each for each in summaries.snapshots(session.db) if each.key < new.snapshot.key]
    if not earlier:
        raise Refusal(
            f"There is no snapshot before {new.snapshot.name}; `shieldgraph import --snapshot NAME` adds one."
        )
    old = session.at(earlier[-1] if first is None else summaries.snapshot(session.db, first))
    if old.snapshot.key >= new.snapshot.key:
        raise Refusal(f"{old.snapshot.name} is not older than {new.snapshot.name}; give the older snapshot first.")

    attributes, skipped = with_private_users(new, ())
    keys = [each.stored.users.keys(np.arange(len(each.stored.users))) for each in (old, new)]
    count = int(np.concatenate(keys).max()) + 1
    before, after = old.stored.friendship_keys, new.stored.friendship_keys
    added, removed = _differences(before, after)
    directed = all(summaries.imported(each.snapshot).directed for each in (old, new))
    follows = _differences(*(each.stored.packed("follow") if directed else before[:0] for each in (old, new)))
    memberships = _differences(old.stored.packed("membership"), new.stored.packed("membership"))
    taken = advice_taken(new.earlier.shares(len(keys[1])), new.earlier.ran_out(len(keys[1])))
    advice = _spread(taken, keys[1], count, NONE)
    audit_missing(new, attributes, like=old)
    states = {each.name: _states(old, new, each.name, keys, count) for each in attributes}
    showing = _showing_changed(old, new, keys, count)
    gained, lost_ties = (end_counts(each, count) for each in (follows if directed else (added, removed)))
    regrouped = mask_of(np.concatenate(memberships) >> 32, count)
    events = Events(gained, lost_ties, _friends_among(after, showing), showing, regrouped, advice)

    found = {
        each.name: compared(
            *states[each.name], events, each.private.baseline, _is_worse(old, new, each, *states[each.name])
        )
        for each in attributes
    }
    save_changes(old.snapshot, new.stored, {name: changes(*each, events) for name, each in states.items()}, advice)
    counts = {name: int(np.count_nonzero(advice == at)) for at, name in enumerate(ADVICE)}
    moved = len(np.setdiff1d(keys[1], keys[0])), len(np.setdiff1d(keys[0], keys[1]))
    earlier_counts = summaries.imported(old.snapshot).attributes
    lost = [name for name, each in earlier_counts.items() if each.private and each.public and name not in found]
    return Diff(
        old.snapshot.name,
        new.snapshot.name,
        *moved,
        len(added),
        len(removed),
        found,
        counts,
        skipped,
        lost,
        *map(len, (*follows, *memberships)),
    )


def _differences(before: Ints, after: Ints) -> tuple[Ints, Ints]:
    """What was added, and what was removed."""
    return np.setdiff1d(after, before, assume_unique=True), np.setdiff1d(before, after, assume_unique=True)


def _states(old: Session, new: Session, name: str, keys: list[Ints], count: int) -> tuple[State, State]:
    """By the users' keys, which both snapshots share."""
    if name in old.stored.attribute_keys:
        audit_missing(old, [each for each in as_audited(old, [name]) if each.public and each.private], like=new)
    return _state(old, name, keys[0], count), _state(new, name, keys[1], count)


def _state(session: Session, name: str, keys: Ints, count: int) -> State:
    public, private, values = np.zeros(count, bool), np.zeros(count, bool), np.zeros(count, np.uint64)
    if name in session.stored.attribute_keys:
        (attribute,) = session.stored.attributes([name])
        public[keys], private[keys], known = attribute.public.labelled, attribute.private.labelled, attribute.known
        tags = session.stored.values(attribute).keys(known.values).astype(np.uint64) + np.uint64(1)
        np.add.at(values, keys[known.users], tags**5)  # Sums of fifth powers seldom agree by chance.
    audit = summaries.audits(session.snapshot).get(name)
    found = statistics.private_findings(session.db, audit.audit if audit else 0, count)
    return State(mask_of(keys, count), public, private, values, *found)


def _is_worse(old: Session, new: Session, attribute: Attribute, before: State, after: State) -> bool:
    """On a faint leak two fits flag different shares, so a rise must also hold when the new one reads both."""
    if not has_risen(before, after):
        return False
    name = attribute.name
    if name not in summaries.audits(old.snapshot) or _kinds_of_evidence(old) != _kinds_of_evidence(new):
        return True
    model = assessment_for(new, [attribute], 0, store=False).models[name]
    new_keys = new.stored.users.keys(np.arange(len(new.stored.users)))
    followers = old.stored.users.keys(np.flatnonzero(old.earlier.acted(len(old.stored.users))))
    # It can read only the users of its own snapshot, and knows nothing of the advice that some had taken.
    comparable = (
        before.private & after.private & (before.values == after.values) & ~mask_of(followers, len(after.private))
    )
    truth = attribute.private.for_users(comparable[new_keys])
    users, earlier = np.flatnonzero(truth.labelled), model.attack.on(_as_it_was(old, new, model.attack.view))
    exposed = before.exposed.copy()
    exposed[new_keys[users]] = model.findings(model.evidence(earlier, truth.labelled), users, truth).exposed
    return has_risen(replace(before, exposed=exposed), after)


def _kinds_of_evidence(session: Session) -> tuple[dict[str, int], bool, bool]:
    return session.stored.attribute_keys, summaries.imported(session.snapshot).directed, bool(session.stored.groups)


def _as_it_was(old: Session, new: Session, view: PublicView) -> PublicView:
    """The ties, groups and public values of the old snapshot, in the rows and codes of the new one's `view`."""
    count = view.graph.user_count
    keys = old.stored.users.keys(np.arange(len(old.stored.users)))
    stayed = new.stored.users.has(keys)
    rows = np.full(len(keys), NONE, np.int32)
    rows[stayed] = new.stored.users.rows(keys[stayed])
    graph = old.stored.graph.without(~stayed)
    if graph.directed:
        view = replace(view, graph=Graph.from_follows(count, graph.follows(rows)))
    else:
        view = replace(view, graph=Graph.from_keys(count, graph.keys(rows)))
    if groups := old.stored.groups:
        members, held = groups.without(~stayed).pairs()
        view = replace(view, groups=Memberships.from_pairs(count, groups.column_count, rows[members], held))
    texts = {each.name: each.values for each in as_audited(new)}
    for each in as_audited(old):
        codes = {text: code for code, text in enumerate(texts[each.name])}
        values = np.array([codes.get(text, NONE) for text in each.values], np.int32)[each.public.values]
        users = rows[each.public.users]
        kept = (users != NONE) & (values != NONE) & (values < view.public[each.name].value_count)
        view = view.showing(
            each.name, Labels.from_pairs(count, view.public[each.name].value_count, users[kept], values[kept])
        )
    return view


def _showing_changed(old: Session, new: Session, keys: list[Ints], count: int) -> Mask:
    shown = {name: np.zeros(count, bool) for name in (*old.stored.attribute_keys, *new.stored.attribute_keys)}
    for session, own in zip((old, new), keys, strict=True):
        for each in session.stored.attributes() if session.stored.attribute_keys else ():
            shown[each.name][own] ^= each.public.labelled
    return np.logical_or.reduce([*shown.values()])


def _spread(figures: np.ndarray, keys: Ints, count: int, elsewhere: float) -> np.ndarray:
    whole = np.full(count, elsewhere)
    whole[keys] = figures
    return whole


def _friends_among(pairs: Ints, users: Mask) -> Ints:
    return np.bincount(Graph.from_keys(len(users), pairs).friends_of(np.flatnonzero(users)), minlength=len(users))
