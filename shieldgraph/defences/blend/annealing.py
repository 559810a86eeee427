"""One sweep of simulated annealing over who is grouped with whom, and which friends each group keeps."""

import numpy as np

from shieldgraph.arrays import NONE, Ints, Mask
from shieldgraph.compiled import compiled, inner
from shieldgraph.defences.blend.draft import Draft, chance, flip_groups, list_circle, regroup, take_back
from shieldgraph.defences.blend.moves import join, leave, win_back
from shieldgraph.defences.blend.terms import Mix, Tariff, Weights, edit_cost, group_cost, judge


@compiled
def sweep(draft: Draft, mix: Mix, tariff: Tariff, weights: Weights, movers: Ints, hosts: Ints, P) -> None:
    users = draft.users
    for user in movers:
        for _ in range(int(P[0])):
            _try_links(draft, tariff, weights, user)
        host = _nearby(draft, user) if chance(draft) < P[1] else user
        if users[host].group == users[user].group or mix.indptr[host] == mix.indptr[host + 1]:
            host = hosts[int(chance(draft) * len(hosts))]
        if chance(draft) < P[2]:
            host = user
        if host == user or users[host].group != users[user].group:
            _try_move(draft, mix, tariff, weights, user, host, P)


@compiled
def mark_hidden(users: np.ndarray, mix: Mix, members: Ints, hidden: Mask) -> None:
    for index, member in enumerate(members):
        hidden[index] = users[member].size >= mix.smallest and judge(users, mix, member)[1]


@inner
def _any_place(draft: Draft, user: int) -> int:
    degree = draft.indptr[user + 1] - draft.indptr[user]
    return draft.indptr[user] + int(chance(draft) * degree) if degree else NONE


@inner
def _nearby(draft: Draft, user: int) -> int:
    """A friend of a friend or of a friend's twin: one link would serve both."""
    place = _any_place(draft, user)
    if place == NONE:
        return user
    friend = np.int64(draft.indices[place])
    for _ in range(int(chance(draft) * draft.users[friend].size)):
        friend = np.int64(draft.users[friend].twin)
    place = _any_place(draft, friend)
    return user if place == NONE else np.int64(draft.indices[place])


@inner
def _begin(draft: Draft, weights: Weights) -> float:
    """Start a trial, and say how much worse it may leave things."""
    draft.tally[0].flips = draft.tally[0].overdraft = 0
    return -weights.temperature * np.log(chance(draft))


@inner
def _try_links(draft: Draft, tariff: Tariff, weights: Weights, user: int) -> None:
    """Keep or drop one of the user's friends, or trade one for another."""
    first, second = _any_place(draft, user), _any_place(draft, user)
    if first == NONE:
        return
    allowance = _begin(draft, weights)
    for place in (first, second if draft.cut[first] != draft.cut[second] else NONE):
        if place != NONE:
            friend = np.int64(draft.indices[place])
            if draft.users[friend].group != draft.users[user].group and draft.users[user].size > 1:
                flip_groups(draft, user, friend, draft.cut[place])
    if edit_cost(draft, tariff, weights) > allowance:
        take_back(draft)


@inner
def _try_move(draft: Draft, mix: Mix, tariff: Tariff, weights: Weights, user: int, host: int, P) -> None:
    """Move `user` to the group of `host`, or out if that is themselves; someone there may take their place."""
    users, allowance = draft.users, _begin(draft, weights)
    home = np.int64(users[user].twin)
    if host == user == home:
        return
    ousted = NONE
    if host != user and users[host].size > 1:
        for _ in range(users[host].size):
            host = np.int64(users[host].twin)
            if mix.values[mix.indptr[host]] == mix.values[mix.indptr[user]]:
                ousted = host
        if ousted == NONE and (users[host].size >= mix.largest or chance(draft) < P[3]):
            ousted = host
        elif users[host].size < mix.largest and chance(draft) < P[4]:
            ousted = NONE
        if ousted != NONE:
            host = np.int64(users[ousted].twin)
    if host != user and not _within_sight(draft, user, host, P):
        return
    refuge = ousted if home == user else home

    allowance += group_cost(users, mix, weights, user)
    if host != user:
        allowance += group_cost(users, mix, weights, host)
    leave(draft, user)
    if ousted != NONE:
        leave(draft, ousted)
        join(draft, ousted, refuge)
    join(draft, user, host)
    win_back(draft, weights, user)
    allowance -= group_cost(users, mix, weights, user)
    if refuge != NONE:
        win_back(draft, weights, refuge if ousted == NONE else ousted)
        allowance -= group_cost(users, mix, weights, refuge)

    if edit_cost(draft, tariff, weights) > allowance:
        take_back(draft)
        regroup(users, user, home)
        if ousted != NONE:
            regroup(users, ousted, host)


@inner
def _within_sight(draft: Draft, user: int, host: int, P) -> bool:
    """Whether the user has few enough friends that the group lacks, which spares trying most hubs."""
    degree = draft.indptr[user + 1] - draft.indptr[user]
    if degree <= P[5]:
        return True
    list_circle(draft, host, np.bool_(False))
    for friend in draft.indices[draft.indptr[user] : draft.indptr[user + 1]]:
        degree -= draft.users[friend].mark == draft.tally[0].mark
    return degree <= 2 * P[5]
