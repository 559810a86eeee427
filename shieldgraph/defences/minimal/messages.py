"""The attack engine turned round: what a friend sends a user, and what a stranger would.

Hold the user's own scores at zero, and the sum of what friends then send ranks the values exactly as the
attacker does. So each friend's message is taken less its echo of the user, and a stranger's as it would be
with one friend more. Both corrections use only the nearest loops in the graph; the attackers check the result.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.propagation.messages import Propagating
from shieldgraph.model import Floats, Ints, Labels, freeze, offsets
from shieldgraph.runtime.compiled import compiled, inner, wide

SOURCE, SOURCE_POWER, GAIN, GAIN_POWER, PUBLIC_GAIN = range(5)  # The fields of a `MessageRule`.
_FEW_FRIENDS = 24  # With more than this, one friendship hardly changes what a user sends.
_MAX_RETURN = 0.95


class Holdings(NamedTuple):
    """Labels for several attributes: user u's values for attribute a are `values[starts[a, u] : starts[a, u + 1]]`."""

    starts: Ints
    values: Ints

    @classmethod
    def from_labels(cls, labels: Sequence[Labels]) -> Holdings:
        shifts = offsets(np.array([len(each) for each in labels]))
        starts = np.stack([each.indptr + shift for each, shift in zip(labels, shifts, strict=False)])
        return cls(starts, np.concatenate([each.values for each in labels]))


class PanelState(NamedTuple):
    """The panel's rankings of one view, as plain arrays."""

    indptr: Ints
    indices: Ints
    public: Holdings
    rules: Floats
    values: Ints
    """By attribute, user, attacker and place."""
    scores: Floats
    returns: Floats
    """By attribute, user and attacker: the share of a user's message that friends send straight back."""

    @classmethod
    def from_attack(cls, seen: Attack, attributes: Iterable[str]) -> PanelState:
        rules = [cast(Propagating, attacker).rule(seen.graph) for attacker in seen.attackers]
        values = _stacked([seen.ranking(name).values for name in attributes])
        scores = _stacked([seen.ranking(name).scores for name in attributes])
        freeze(values, scores)
        public = Holdings.from_labels([seen.view.public[name] for name in attributes])
        returns = np.zeros(values.shape[:3], np.float32)
        state = cls(seen.graph.indptr, seen.graph.indices, public, np.array(rules, float), values, scores, returns)
        _fill_returns(state, np.zeros(values.shape[1:3], np.float32))
        return state


def _stacked(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0][None] if len(arrays) == 1 else np.stack(arrays)  # One attribute needs no copy.


class Comparison(NamedTuple):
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
def holds_any(holdings: Holdings, attribute: int, user: int) -> bool:
    return holdings.starts[attribute, user + 1] > holdings.starts[attribute, user]


@inner
def degree(state: PanelState, user: int) -> int:
    return state.indptr[user + 1] - state.indptr[user]


@inner
def diluted(count: float, power: float) -> float:
    """`count ** -power`, quick for the powers in use."""
    count = max(count, 1.0)
    return 1.0 if power == 0 else 1 / count if power == 1 else 1 / np.sqrt(count) if power == 0.5 else count**-power


@inner
def gain(state: PanelState, attribute: int, attacker: int, user: int, friends: int) -> float:
    rules = state.rules
    factor = rules[attacker, PUBLIC_GAIN] if holds_any(state.public, attribute, user) else 1.0
    return factor * rules[attacker, GAIN] * diluted(float(friends), rules[attacker, GAIN_POWER])


@inner
def lead(state: PanelState, comparison: Comparison, user: int) -> float:
    """The decoy's lead in the user's scores, on the scale of their message. Unlisted values count as zero."""
    total = 0.0
    for place in range(state.values.shape[3]):
        value = state.values[comparison.attribute, user, comparison.attacker, place]
        sign = (value == comparison.decoy) - comparison.weight * (value == comparison.truth)
        total += sign * state.scores[comparison.attribute, user, comparison.attacker, place]
    return total * diluted(float(degree(state, user)), state.rules[comparison.attacker, SOURCE_POWER])


@inner
def sent(state: PanelState, comparison: Comparison, user: int, new_friends: int) -> float:
    """The decoy's lead in the user's message, once they have this many more friends who send nothing."""
    attribute, attacker, friends = comparison.attribute, comparison.attacker, degree(state, user)
    shown = 0.0
    for place in range(state.public.starts[attribute, user], state.public.starts[attribute, user + 1]):
        value = state.public.values[place]
        shown += (value == comparison.decoy) - comparison.weight * (value == comparison.truth)
    shown *= state.rules[attacker, SOURCE]
    own = shown * diluted(float(friends + new_friends), state.rules[attacker, SOURCE_POWER])
    old_gain = gain(state, attribute, attacker, user, friends)
    if old_gain == 0:
        return own
    message = lead(state, comparison, user)
    if new_friends == 0:
        return message
    kept = gain(state, attribute, attacker, user, friends + new_friends) / old_gain
    returned = min(old_gain * state.returns[attribute, user, attacker], _MAX_RETURN)
    passed_on = message * (1 - returned) - shown * diluted(float(friends), state.rules[attacker, SOURCE_POWER])
    return (own + kept * passed_on) / (1 - kept * returned)


@inner
def echoes(
    state: PanelState, attribute: int, attacker: int, user: int, mutual: Ints, echo: Floats, grip: Floats
) -> float:
    """For each friend, who has `mutual` friends in common with the user, fill in two shares.

    `echo` is the share of the user's message in that friend's. `grip` is the share of the friend's message
    that a removal really stops, as the rest finds its way through mutual friends. Returns the sum of the echoes.
    """
    count = degree(state, user)
    own_gain, direct, indirect = gain(state, attribute, attacker, user, count), 0.0, 0.0
    for place in range(count):
        friend = wide(state.indices[state.indptr[user] + place])
        friend_gain = gain(state, attribute, attacker, friend, degree(state, friend))
        elsewhere = max(state.returns[attribute, friend, attacker] - own_gain * (1 + mutual[place]), 0.0)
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
def _fill_returns(state: PanelState, gains: Floats) -> None:
    attributes, users, attackers = state.returns.shape
    for attribute in range(attributes):
        for user in range(users):
            for attacker in range(attackers):
                gains[user, attacker] = gain(state, attribute, attacker, user, degree(state, user))
        for user in range(users):
            if degree(state, user) <= _FEW_FRIENDS:
                for place in range(state.indptr[user], state.indptr[user + 1]):
                    for attacker in range(attackers):
                        state.returns[attribute, user, attacker] += gains[state.indices[place], attacker]
