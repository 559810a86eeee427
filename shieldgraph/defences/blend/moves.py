"""Changes to a draft that keep every group's members exact twins."""

import numpy as np

from shieldgraph.compiled import inner
from shieldgraph.defences.blend.draft import Draft, chance, flip, flip_groups, list_circle, overdraft, regroup
from shieldgraph.defences.blend.terms import Weights


@inner
def leave(draft: Draft, user: int) -> None:
    """Leave `user` alone and friendless; their group gives up the friends that it had only through them."""
    users, count, rest = draft.users, list_circle(draft, user, np.bool_(True)), np.int64(draft.users[user].twin)
    regroup(users, user, user)
    for friend in draft.circle[:count]:
        flip(draft, user, friend, np.bool_(False))
    if rest != user:
        list_circle(draft, rest, np.bool_(False))
        for friend in draft.circle[:count]:
            if users[friend].mark != draft.tally[0].mark:
                flip(draft, rest, friend, np.bool_(False))


@inner
def join(draft: Draft, user: int, host: int) -> None:
    """Give a friendless `user` the friends of `host`, and a place in their group."""
    for friend in draft.circle[: list_circle(draft, host, np.bool_(True))]:
        flip(draft, user, friend, np.bool_(True))
    regroup(draft.users, user, host)


@inner
def win_back(draft: Draft, weights: Weights, user: int) -> None:
    """Link the group to the user's lost friends, cheapest first: as many as they must keep, and any that pay."""
    users, start = draft.users, draft.indptr[user]
    scores, size = draft.scores[: draft.indptr[user + 1] - start], users[user].size
    for index in range(len(scores)):
        friend = users[draft.indices[start + index]]
        scores[index] = np.inf
        if draft.cut[start + index] and friend.group != users[user].group:
            growth = overdraft(friend.edits_left + 2 - size, friend.losses_left + 1)
            growth -= overdraft(friend.edits_left, friend.losses_left)
            twin = friend
            for _ in range(friend.size - 1):
                twin = users[twin.twin]
                growth += overdraft(twin.edits_left - size, 0) - overdraft(twin.edits_left, 0)
            edits = weights.add * (size * friend.size - 1) - weights.remove
            # Chance breaks ties, so that row numbers never do.
            scores[index] = edits + weights.overdraft * growth - weights.temperature * chance(draft)
    for _ in range(len(scores)):
        best = 0
        for index in range(len(scores)):
            if scores[index] < scores[best]:
                best = index
        if scores[best] >= (np.inf if users[user].losses_left < 0 else 0):
            return
        scores[best] = np.inf
        if draft.cut[start + best]:
            flip_groups(draft, user, np.int64(draft.indices[start + best]), np.bool_(True))
