"""The attack engine turned round: what a friend sends a user, and what a stranger would.

Hold the user's own scores at zero, and the sum of what friends then send ranks the values exactly as the
attacker does. So each friend's message is taken less its echo of the user, and a stranger's as it would be
with one friend more. Both corrections use only the nearest loops in the graph; the attackers check the result.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shieldgraph.arrays import Floats, Ints, freeze, offsets
from shieldgraph.attackers.relay import Relaying
from shieldgraph.attackers.scene import Observation, Scene
from shieldgraph.attributes import Labels
from shieldgraph.compiled import compiled, inner, wide
from shieldgraph.errors import Refusal

SOURCE, SOURCE_POWER, GAIN, GAIN_POWER, PUBLIC_GAIN = range(5)  # The fields of a `Relay`.
_FEW_FRIENDS = 24  # With more than this, one friendship hardly changes what a user sends.
_MAX_RETURN = 0.95


class Holdings(NamedTuple):
    """Labels for several attributes: user u's values for attribute a are `values[starts[a, u] : starts[a, u + 1]]`."""

    starts: Ints
    values: Ints

    @classmethod
    def of(cls, labels: Sequence[Labels]) -> Holdings:
        shifts = offsets(np.array([len(each) for each in labels]))
        starts = np.stack([each.indptr + shift for each, shift in zip(labels, shifts, strict=False)])
        return cls(starts, np.concatenate([each.values for each in labels]))


class World(NamedTuple):
    """An `Observation` as plain arrays."""

    indptr: Ints
    indices: Ints
    public: Holdings
    relays: Floats
    values: Ints
    """By attribute, user, attacker and place."""
    scores: Floats
    returns: Floats
    """By attribute, user and attacker: the share of a user's message that friends send straight back."""

    @classmethod
    def of(cls, scene: Scene, seen: Observation) -> World:
        relays = []
        for attacker in scene.panel:
            if not isinstance(attacker, Relaying):
                raise Refusal(f"The method minimal cannot plan against {attacker.name}.")
            relays.append(attacker.relay(seen.graph))
        values = _stacked([ranking.values for ranking in seen.rankings])
        scores = _stacked([ranking.scores for ranking in seen.rankings])
        freeze(values, scores)
        public = Holdings.of([attribute.public for attribute in scene.attributes])
        returns = np.zeros(values.shape[:3], np.float32)
        world = cls(seen.graph.indptr, seen.graph.indices, public, np.array(relays, float), values, scores, returns)
        _fill_returns(world, np.zeros(values.shape[1:3], np.float32))
        return world


def _stacked(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0][None] if len(arrays) == 1 else np.stack(arrays)  # One attribute needs no copy.


class Contest(NamedTuple):
    """One attacker's comparison of a decoy with a true value, which counts `weight` times."""

    attribute: int
    attacker: int
    decoy: int
    truth: int
    weight: float


@inner
def holds(holdings: Holdings, attribute: int, user: int, value: int) -> bool:
    for place in range(holdings.starts[attribute, user], holdings.starts[attribute, user + 1]):
        if holdings.values[place] == value:
            return True
    return False


@inner
def degree(world: World, user: int) -> int:
    return world.indptr[user + 1] - world.indptr[user]


@inner
def diluted(count: float, power: float) -> float:
    """`count ** -power`, quick for the powers in use."""
    count = max(count, 1.0)
    return 1.0 if power == 0 else 1 / count if power == 1 else 1 / np.sqrt(count) if power == 0.5 else count**-power


@inner
def gain(world: World, attribute: int, attacker: int, user: int, friends: int) -> float:
    relays, starts = world.relays, world.public.starts
    factor = relays[attacker, PUBLIC_GAIN] if starts[attribute, user + 1] > starts[attribute, user] else 1.0
    return factor * relays[attacker, GAIN] * diluted(float(friends), relays[attacker, GAIN_POWER])


@inner
def lead(world: World, contest: Contest, user: int) -> float:
    """The decoy's lead in the user's scores, on the scale of their message. Unlisted values count as zero."""
    total = 0.0
    for place in range(world.values.shape[3]):
        value = world.values[contest.attribute, user, contest.attacker, place]
        sign = (value == contest.decoy) - contest.weight * (value == contest.truth)
        total += sign * world.scores[contest.attribute, user, contest.attacker, place]
    return total * diluted(float(degree(world, user)), world.relays[contest.attacker, SOURCE_POWER])


@inner
def sent(world: World, contest: Contest, user: int, new_friends: int) -> float:
    """The decoy's lead in the user's message, once they have this many more friends who send nothing."""
    attribute, attacker, friends = contest.attribute, contest.attacker, degree(world, user)
    shown = 0.0
    for place in range(world.public.starts[attribute, user], world.public.starts[attribute, user + 1]):
        value = world.public.values[place]
        shown += (value == contest.decoy) - contest.weight * (value == contest.truth)
    shown *= world.relays[attacker, SOURCE]
    own = shown * diluted(float(friends + new_friends), world.relays[attacker, SOURCE_POWER])
    old_gain = gain(world, attribute, attacker, user, friends)
    if old_gain == 0:
        return own
    message = lead(world, contest, user)
    if new_friends == 0:
        return message
    kept = gain(world, attribute, attacker, user, friends + new_friends) / old_gain
    returned = min(old_gain * world.returns[attribute, user, attacker], _MAX_RETURN)
    passed_on = message * (1 - returned) - shown * diluted(float(friends), world.relays[attacker, SOURCE_POWER])
    return (own + kept * passed_on) / (1 - kept * returned)


@inner
def echoes(world: World, attribute: int, attacker: int, user: int, mutual: Ints, echo: Floats, grip: Floats) -> float:
    """For each friend, who has `mutual` friends in common with the user, fill in two shares.

    `echo` is the share of the user's message in that friend's. `grip` is the share of the friend's message
    that a removal really stops, as the rest finds its way through mutual friends. Returns the sum of the echoes.
    """
    count = degree(world, user)
    own_gain, direct, indirect = gain(world, attribute, attacker, user, count), 0.0, 0.0
    for place in range(count):
        friend = wide(world.indices[world.indptr[user] + place])
        friend_gain = gain(world, attribute, attacker, friend, degree(world, friend))
        elsewhere = max(world.returns[attribute, friend, attacker] - own_gain * (1 + mutual[place]), 0.0)
        echo[place] = friend_gain / (1 - min(friend_gain * elsewhere, _MAX_RETURN))
        direct += echo[place]
        indirect += echo[place] * mutual[place]
    typical, total = min(direct / max(count - indirect, 1e-9), 1.0), 0.0
    for place in range(count):
        detour = min(echo[place] * mutual[place] * typical, _MAX_RETURN)
        echo[place], grip[place] = min(echo[place] + detour, 1.0), 1 - detour
        total += echo[place]
    return total


@compiled
def _fill_returns(world: World, gains: Floats) -> None:
    attributes, users, attackers = world.returns.shape
    for attribute in range(attributes):
        for user in range(users):
            for attacker in range(attackers):
                gains[user, attacker] = gain(world, attribute, attacker, user, degree(world, user))
        for user in range(users):
            if degree(world, user) <= _FEW_FRIENDS:
                for place in range(world.indptr[user], world.indptr[user + 1]):
                    for attacker in range(attackers):
                        world.returns[attribute, user, attacker] += gains[world.indices[place], attacker]
