"""Which move to try next. Every choice is by chance or by value, never by row number."""

from shieldgraph.arrays import NONE, Ints
from shieldgraph.compiled import inner, wide
from shieldgraph.defences.blend.draft import Draft, chance, list_circle
from shieldgraph.defences.blend.mix import Mix

_LEAVE, _STAY, _NEARBY = 0.07, 0.05, 0.45
"""Shares of the moves; the others go to any group."""
_FILL_UP, _SHARE_A_VALUE, _SWAP_ANYONE = 0.5, 0.05, 0.1


@inner
def pick_host(draft: Draft, mix: Mix, user: int, hosts: Ints) -> int:
    """Whose group to join: the user themselves to be alone, or a twin to choose afresh which friends to keep."""
    users, dice = draft.users, chance(draft)
    if dice < _LEAVE + _STAY and users[user].size > 1:
        return user if dice < _LEAVE else wide(users[user].twin)
    if dice > 1 - _NEARBY:
        # With a friend of a friend, or of a friend's twin, one link serves both.
        friend = _any_friend(draft, user)
        for _ in range(int(chance(draft) * users[friend].size)):
            friend = wide(users[friend].twin)
        host = _any_friend(draft, friend)
        if users[host].group != users[user].group and mix.indptr[host] < mix.indptr[host + 1]:
            return host
    return hosts[int(chance(draft) * len(hosts))]


@inner
def pick_ousted(draft: Draft, mix: Mix, user: int, host: int) -> int:
    """Who of the host's group takes the user's old place, if anyone: as a rule, whoever has the user's value."""
    size = draft.users[host].size
    if size == 1 or (size < mix.largest and chance(draft) < (_FILL_UP if size < mix.smallest else _SHARE_A_VALUE)):
        return NONE
    for _ in range(size):
        if mix.values[mix.indptr[host]] == mix.values[mix.indptr[user]]:
            return host
        host = wide(draft.users[host].twin)
    return host if size == mix.largest or chance(draft) < _SWAP_ANYONE else NONE


@inner
def could_fit(draft: Draft, user: int, host: int, budget: int) -> bool:
    """Spares trying hubs: each friend whom the group lacks takes an edit from the user or from every twin."""
    lacking = draft.indptr[user + 1] - draft.indptr[user]
    if lacking > 2 * budget:
        list_circle(draft, host, wide(0))
        for place in range(draft.indptr[user], draft.indptr[user + 1]):
            lacking -= draft.users[draft.indices[place]].mark == draft.tally[0].mark
    return lacking <= 2 * budget


@inner
def _any_friend(draft: Draft, user: int) -> int:
    degree = draft.indptr[user + 1] - draft.indptr[user]
    return draft.indices[draft.indptr[user] + int(chance(draft) * degree)] if degree else user
