"""For each value, queues of its public holders: the strongest senders first, sinking as they are used."""

from typing import NamedTuple

import numpy as np

from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.minimal.messages import (
    GAIN,
    PUBLIC_GAIN,
    Comparison,
    PanelState,
    degree,
    diluted,
    sent,
)
from shieldgraph.model import NONE, Floats, Ints, Labels, offsets
from shieldgraph.runtime.compiled import compiled, inner, wide

_CROWDING = 0.5
"""New friends dilute a sender, or feed their own values back through it: either way it sends less."""


class Senders(NamedTuple):
    """One queue for each attribute, value, and attacker that hears some public users better than others."""

    attackers: Ints
    starts: Ints
    """By attribute, position in `attackers`, and value."""
    stops: Ints
    users: Ints
    strengths: Floats
    rooms: Ints
    """The edits that each had left when their strength was last brought up to date."""

    @classmethod
    def for_shards(
        cls, labels: list[Labels], state: PanelState, ledger: Ledger, shards: int, length: int
    ) -> list[Senders]:
        """Deal the senders out in turn, at most `length` to a queue, so that shards do not compete for them."""
        attackers = np.flatnonzero(state.rules[:, GAIN] * state.rules[:, PUBLIC_GAIN])
        attackers = attackers if len(attackers) else np.zeros(1, np.int64)
        shape = len(labels), len(attackers), max(each.value_count for each in labels)
        free = ledger.suggestible & (ledger.edits_left > 0) & np.isfinite(ledger.user_factors)
        parts = []
        for attribute, line in np.ndindex(shape[:2]):
            public = labels[attribute].for_users(free)
            strengths = np.empty(len(public))
            _measure(state, attribute, attackers[line], public.users, public.values, strengths)
            strengths /= ledger.user_factors[public.users]
            order = np.lexsort((-strengths, public.values))
            values = public.values[order]
            turn = np.arange(len(order)) - np.searchsorted(values, values)
            queue = np.ravel_multi_index((attribute, line, 0), shape) + values
            parts.append(
                [part[turn < length * shards] for part in (turn, queue, public.users[order], strengths[order])]
            )
        turn, queue, users, strengths = map(np.concatenate, zip(*parts, strict=True))
        sizes = np.bincount(queue, minlength=np.prod(shape))

        def deal(shard: int) -> Senders:
            # Too few senders to share out go to every shard; clashes are planned again.
            mine = (turn % shards == shard) | (sizes[queue] < 32 * shards)
            bounds = offsets(np.bincount(queue[mine], minlength=len(sizes)))
            starts, stops = bounds[:-1].reshape(shape), bounds[1:].reshape(shape).copy()
            rooms = np.full(np.count_nonzero(mine), ledger.edits_left.max(), np.int32)
            return cls(attackers, starts, stops, users[mine], strengths[mine], rooms)

        return [deal(shard) for shard in range(shards)]


@inner
def sender_at(
    senders: Senders, state: PanelState, ledger: Ledger, attribute: int, line: int, value: int, turn: int
) -> int:
    """The sender at this turn of a queue, or `NONE`. Those who gained friends meanwhile first sink to their place."""
    at = senders.starts[attribute, line, value] + turn
    while at < senders.stops[attribute, line, value]:
        user = wide(senders.users[at])
        room, used = ledger.edits_left[user], senders.rooms[at] - ledger.edits_left[user]
        if used <= 0:
            return user
        friends = degree(state, user) + 1.0
        strength = senders.strengths[at] * diluted((friends + used) / friends, _CROWDING) if room > 0 else -1.0
        place = at
        while place + 1 < senders.stops[attribute, line, value] and senders.strengths[place + 1] > strength:
            senders.users[place], senders.rooms[place] = senders.users[place + 1], senders.rooms[place + 1]
            senders.strengths[place] = senders.strengths[place + 1]
            place += 1
        senders.users[place], senders.rooms[place], senders.strengths[place] = user, room, strength
        senders.stops[attribute, line, value] -= room <= 0
    return NONE


@inner
def supply(senders: Senders, attribute: int, line: int, value: int, wanted: int) -> float:
    """Roughly what the first `wanted` senders of a queue would send together."""
    start = senders.starts[attribute, line, value]
    count = min(wanted, senders.stops[attribute, line, value] - start)
    return count * senders.strengths[start + count // 2] if count > 0 else 0.0


@compiled
def _measure(state: PanelState, attribute: int, attacker: int, users: Ints, values: Ints, strengths: Floats) -> None:
    for place in range(len(users)):
        comparison = Comparison(attribute, attacker, wide(values[place]), wide(NONE), 0.0)
        strengths[place] = max(sent(state, comparison, wide(users[place]), wide(1)), 0.0)
