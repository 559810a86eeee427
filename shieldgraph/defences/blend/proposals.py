"""Which move to try next. Every choice is by chance or by value, never by row number."""

from shieldgraph.defences.blend.group_values import GroupValues, count_named
from shieldgraph.defences.blend.grouping import Grouping, list_circle
from shieldgraph.defences.chance import roll, walk
from shieldgraph.model import NONE, Ints
from shieldgraph.runtime.compiled import inner, wide

_LEAVE, _STAY, _NEARBY = 0.07, 0.05, 0.45
"""Shares of the moves; the others go to any group."""
_FILL_UP, _SHARE_A_VALUE, _SWAP_ANYONE = 0.5, 0.05, 0.1


@inner
def pick_host(grouping: Grouping, held: GroupValues, user: int, hosts: Ints) -> int:
    """Whose group to join: the user themselves to be alone, or a twin to choose afresh which friends to keep."""
    users, lot = grouping.users, roll(grouping.dice)
    if lot < _LEAVE + _STAY and users[user].size > 1:
        return user if lot < _LEAVE else wide(users[user].twin)
    if lot > 1 - _NEARBY:
        # With a friend of a friend, or of a friend's twin, one link serves both.
        friend = walk(grouping.indptr, grouping.indices, grouping.dice, wide(user), wide(1))
        for _ in range(int(roll(grouping.dice) * users[friend].size)):
            friend = wide(users[friend].twin)
        host = walk(grouping.indptr, grouping.indices, grouping.dice, friend, wide(1))
        if users[host].group != users[user].group and held.indptr[host] < held.indptr[host + 1]:
            return host
    return hosts[int(roll(grouping.dice) * len(hosts))]


@inner
def pick_ousted(grouping: Grouping, held: GroupValues, user: int, host: int) -> int:
    """Who of the host's group takes the user's old place, if anyone: as a rule, whoever has the user's value."""
    size = grouping.users[host].size
    growing = size < held.smallest or (len(held.ceilings) > 0 and count_named(grouping.users, held, host)[1] > 0)
    if size == 1 or (size < held.largest and roll(grouping.dice) < (_FILL_UP if growing else _SHARE_A_VALUE)):
        return NONE
    for _ in range(size):
        if held.values[held.indptr[host]] == held.values[held.indptr[user]]:
            return host
        host = wide(grouping.users[host].twin)
    return host if size == held.largest or roll(grouping.dice) < _SWAP_ANYONE else NONE


@inner
def could_fit(grouping: Grouping, user: int, host: int, budget: int) -> bool:
    """Spares trying hubs: each friend whom the group lacks takes an edit from the user or from every twin."""
    lacking = grouping.indptr[user + 1] - grouping.indptr[user]
    if lacking > 2 * budget:
        list_circle(grouping, host, wide(0))
        for place in range(grouping.indptr[user], grouping.indptr[user + 1]):
            lacking -= grouping.users[grouping.indices[place]].mark == grouping.tally[0].mark
    return lacking <= 2 * budget
