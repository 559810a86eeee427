"""From groups and the friendships that they keep to plans that keep every limit."""

import numpy as np

from shieldgraph.defences.ledger import Ledger
from shieldgraph.model import NONE, Ints, Mask, Plans, among, distinct, in_order_of_appearance, ranges


def settle(ledger: Ledger, groups: Ints, cut: Mask, random: np.random.Generator) -> tuple[Plans, Ints]:
    """Dissolve groups until the rest keep the limits; that never adds to anyone's edits."""
    groups = groups.copy()
    while True:
        plans = _plans(ledger, groups, cut)
        spent = ledger.after(plans.edits)
        over = (spent.edits_left < 0) | (spent.losses_left < 0)
        barred = np.isinf(ledger.prices(plans.users, plans.friends))
        blamed = random.permutation(np.flatnonzero(over[plans.users] | over[plans.friends]))
        if not len(blamed) and not barred.any():
            # Numbered by their first rows, so that a number says nothing of how its group came about.
            groups[groups != NONE] = in_order_of_appearance(groups[groups != NONE])
            return plans, groups
        # One group at a time for each overdrawn user: a hub has edits with many.
        overdrawn = np.where(over[plans.users[blamed]], plans.users[blamed], plans.friends[blamed])
        barred[blamed[np.unique(overdrawn, return_index=True)[1]]] = True
        groups = np.where(np.isin(groups, groups[plans.users[barred]]), NONE, groups)


def _plans(ledger: Ledger, groups: Ints, cut: Mask) -> Plans:
    """Each member's steps to the friends that any member keeps, and those friends' twins; additions come first."""
    members = np.flatnonzero(groups != NONE)
    members = members[np.argsort(groups[members], kind="stable")]
    users, places = friendships(ledger, members)
    friends = ledger.indices[places]

    def with_twins(first: Ints, second: Ints) -> tuple[Ints, Ints]:
        """Each pair again for every twin of its second user."""
        low, high = (np.searchsorted(groups[members], groups[second], side) for side in ("left", "right"))
        pairs, twins = _runs(low, high)
        alone = low == high
        return np.append(first[pairs], first[alone]), np.append(members[twins], second[alone])

    kept = ~cut[places] & (groups[users] != groups[friends])
    wanted = distinct(_steps(*with_twins(*with_twins(friends[kept], users[kept])[::-1])))
    present = np.sort(_steps(users, friends))
    steps = np.concatenate([wanted[~among(wanted, present)], present[~among(present, wanted)]])
    return Plans.from_steps(steps >> 32, steps.astype(np.int32))


def friendships(ledger: Ledger, users: Ints) -> tuple[Ints, Ints]:
    """Each of these users once a friend, beside that friend's place in `indices`."""
    owners, places = _runs(ledger.indptr[users], ledger.indptr[users + 1])
    return users[owners], places


def _steps(users: Ints, friends: Ints) -> Ints:
    return users.astype(np.int64) << 32 | friends


def _runs(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Every number in each range, beside the range's index."""
    return np.repeat(np.arange(len(starts)), stops - starts), ranges(starts, stops - starts)
