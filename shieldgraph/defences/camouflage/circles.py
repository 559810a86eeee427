"""Decoy circles: where friends are alike and few, thin out the real circle, and add others like it for other values."""

from typing import NamedTuple

import numpy as np

from shieldgraph.defences.chance import dice_from, roll, walk
from shieldgraph.defences.discretion import may_add_hidden_users
from shieldgraph.defences.ledger import Ledger, price, spend
from shieldgraph.defences.limits import Limits
from shieldgraph.evidence.ties.pointers import SEEMING, Pointers
from shieldgraph.model import (
    NONE,
    Edits,
    Floats,
    Graph,
    Ints,
    Labels,
    Mask,
    Plans,
    among,
    distinct,
    in_row,
    pair_keys,
    ranges,
)
from shieldgraph.model.graph import IN
from shieldgraph.runtime.compiled import compiled, inner, wide

_ALIKE = 0.2  # The least homophily, from 0 by chance to 1, at which friends are a circle that points to one value.
_MOST_DECOYS = 7
_WALKS, _ANCHORS, _ANCHOR_DRAWS = 100, 4, 8
_LEAST_TIGHTNESS, _STRAYS = 0.25, 0.5


class Pool(NamedTuple):
    """Those who may be put in a circle, by the value that they seem to hold."""

    seeming: Ints
    """For everyone; `NONE` for those who are not in the pool."""
    anchors: Ints
    """The users from whom a circle may grow."""
    keys: Ints
    """Beside them, and sorted: their band, and then their value."""
    clustering: Floats
    strays: float
    """The chance that someone who seems to hold another value is let in. Real circles have some."""

    @classmethod
    def from_pointers(cls, ledger: Ledger, pointers: Pointers, members: Mask, strays: float) -> Pool:
        seeming = np.where(members & ledger.suggestible, pointers.values[:, SEEMING, 0], NONE)
        anchors = np.flatnonzero((seeming != NONE) & (np.diff(ledger.indptr) > 0))
        keys = ledger.bands[anchors].astype(np.int64) << 32 | seeming[anchors]
        order = np.argsort(keys, kind="stable")
        return cls(seeming, anchors[order], keys[order], pointers.clustering, strays)


def friends_are_alike(graph: Graph, public: Labels) -> bool:
    """Whether public friends share a value far more often than by chance."""
    users = public.users[:: 1 + len(public) // 20_000]
    friends, users = graph.friends_of(users), users.repeat(graph.degrees[users])
    shown = public.labelled[friends]
    if np.count_nonzero(shown) < 20:  # Too few to tell, and most social graphs are so.
        return True
    alike, chance = public.holds(users[shown], public.first[friends[shown]]).mean(), public.shares @ public.shares
    return bool(alike - chance > _ALIKE * (1 - chance))


def circles(
    ledger: Ledger,
    limits: Limits,
    pointers: Pointers,
    public: Labels,
    secret: Labels,
    users: Ints,
    min_risk: float,
    random: np.random.Generator,
) -> Plans:
    """Plans for these holders of `secret`, who have none yet. They are charged to the `ledger`."""
    users, shown, mixed = random.permutation(users), public.labelled, may_add_hidden_users(public, min_risk)
    degrees = np.diff(ledger.indptr)[users]
    entries = ranges(ledger.indptr[users], degrees)
    owners, friends = users.repeat(degrees), ledger.indices[entries]
    pointing = secret.holds(owners, pointers.values[friends, SEEMING, 0])

    # A friend who shows no value is as likely to be dropped whatever they seem to hold.
    wanted = (pointing | ~shown[friends]) & (ledger.prices(owners, friends) <= 3 * ledger.add_cost)
    turns = random.permutation(np.flatnonzero(wanted))
    if not mixed:  # Those who show no value are the dearest to match, so they go first.
        turns = turns[np.argsort(shown[friends[turns]], kind="stable")]
    if len(ledger.ways):  # No decoy follows back, so followers go before all.
        turns = turns[np.argsort(ledger.ways[entries[turns]] & IN == 0, kind="stable")]
    dropped = distinct(pair_keys(owners, friends)[turns[ledger.admits(owners[turns], friends[turns])]])
    gone = among(pair_keys(owners, friends), dropped)
    ledger.charge(Edits(dropped))

    left, room = pointing & ~gone, np.minimum(ledger.edits_left[users], limits.most_additions)
    size, hidden = (np.bincount(owners[rows], minlength=len(shown))[users] for rows in (left, left & ~shown[friends]))
    most = int(min(_MOST_DECOYS, 1 / max(min_risk, 0.01) + 1, limits.most_lists))
    decoys = _decoys(secret, users, np.minimum(room // np.maximum(size, 1), most) * (size > 0), random)
    values, made_up = np.column_stack([secret.first[users], decoys]), np.column_stack([0 * size, decoys != NONE])
    layers = [(np.ones_like(shown), size[:, None] * made_up)]
    if not mixed:
        padded = _padded(hidden, values, public.shares, min_risk, random)
        fits = (padded.sum(axis=1) + (size - hidden) * made_up.sum(axis=1) <= room) & padded.any(axis=1)
        layers = [(shown, (size - hidden * fits)[:, None] * made_up), (~shown, padded * fits[:, None])]

    ledger.edits_left[users] -= sum(sizes.sum(axis=1) for _, sizes in layers)  # Kept for their own plans.
    plans = [Plans.from_steps(owners[gone & wanted], friends[gone & wanted])]
    for members, sizes in layers:
        # A stray would need a list of their own.
        pool = Pool.from_pointers(ledger, pointers, members, _STRAYS * (mixed and limits.acceptance.certain))
        added = np.full(sizes.sum(), NONE, np.int32)
        _grow(ledger, pool, dice_from(random), users, values, sizes, added, np.full(len(shown), NONE))
        plans.append(Plans.from_steps(users.repeat(sizes.sum(axis=1))[added != NONE], added[added != NONE]))
    return Plans.joined(plans)


def _padded(hidden: Ints, values: Ints, base: Floats, min_risk: float, random: np.random.Generator) -> Ints:
    """By user and value, the true one first: new friends who show no value, to match so many `hidden` real ones.

    The true value gets some too, enough that the reader cannot tell a new friend's value at `min_risk` or more.
    """
    decoys = values[:, 1:] != NONE
    surest = np.where(decoys, base[values[:, 1:]] * (1 - min_risk) + min_risk, 1).min(axis=1)
    share = (1 / (surest + 1e-9) - decoys.sum(axis=1)).clip(0, 0.99)  # Of the padding in each circle.
    padding = (hidden * share / (1 - share) + random.random(len(hidden))).astype(np.int64) * decoys.any(axis=1)
    return np.column_stack([padding, (hidden + padding)[:, None] * decoys])


def _decoys(secret: Labels, users: Ints, counts: Ints, random: np.random.Generator) -> Ints:
    """Other values for each user, such that their whole set is as likely whichever member is the true one.

    The values lie round a circle, each as long as it is common. The user stands somewhere in their own, and the
    decoys at equal distances from there (Madow's systematic sampling).
    """
    order = random.permutation(secret.value_count)
    ends, own = np.cumsum(secret.counts[order]) / len(secret), secret.first[users]
    points = ends[np.argsort(order)[own]] - random.random(len(users)) * secret.counts[own] / len(secret)
    turns = np.arange(1, _MOST_DECOYS + 1)
    decoys = order[np.searchsorted(ends[:-1], (points[:, None] + turns / (counts[:, None] + 1)) % 1, side="right")]
    repeated = np.diff(decoys, axis=1, prepend=NONE) == 0
    return np.where((turns > counts[:, None]) | repeated | secret.holds(users[:, None], decoys), NONE, decoys)


@compiled
def _grow(
    ledger: Ledger, pool: Pool, dice: Ints, users: Ints, values: Ints, sizes: Ints, added: Ints, taken_by: Ints
) -> None:
    """Each circle is found by random walks of one or three steps from a user who seems to hold its value.

    One step makes a tight circle, but also a copy of that user's. It is likelier the tighter the real circle is,
    and sure for a circle of one.
    """
    goal = 0
    for row, user in enumerate(users):
        for value, size in zip(values[row], sizes[row]):  # noqa: B905, as numba has no `strict`
            first, count, goal, anchor, patience = goal, goal, goal + size, wide(0), _WALKS + 4 * size
            ledger.edits_left[user] += size
            key = wide(ledger.bands[user]) << 32 | value
            anchors = pool.anchors[np.searchsorted(pool.keys, key) : np.searchsorted(pool.keys, key + 1)]
            for turn in range(_ANCHORS * patience * (len(anchors) > 0)):
                if count == goal:
                    break
                if turn % patience == 0:
                    anchor = _anchor(ledger.indptr, anchors, dice, wide(user))
                steps = 1 + 2 * (size > 1 and roll(dice) > _LEAST_TIGHTNESS + pool.clustering[user])
                other = walk(ledger.indptr, ledger.indices, dice, anchor, steps)
                seeming = pool.seeming[other]
                fits = seeming == value or (count > first and seeming != NONE and roll(dice) < pool.strays)
                if not fits or taken_by[other] == user or ledger.edits_left[other] <= 0:
                    continue
                friends = in_row(ledger.indptr, ledger.indices, user, other)
                if not friends and roll(dice) * price(ledger, user, other, friends) ** 2 < ledger.add_cost**2:
                    spend(ledger, user, other, friends, wide(1))
                    added[count], taken_by[other] = other, user
                    count += 1


@inner
def _anchor(indptr: Ints, anchors: Ints, dice: Ints, user: int) -> int:
    """Of a few drawn by lot, the one whose number of friends is most like the user's."""
    best, least = wide(NONE), np.inf
    for _ in range(_ANCHOR_DRAWS):
        anchor = wide(anchors[int(roll(dice) * len(anchors))])
        gap = abs(np.log((indptr[anchor + 1] - indptr[anchor]) / (indptr[user + 1] - indptr[user])))
        if gap < least:
            best, least = anchor, gap
    return best


def budget_for(friends: int) -> int:
    """Roughly what it takes to drop half of so many friends, and match the rest with four decoy circles."""
    return 5 * friends // 2
