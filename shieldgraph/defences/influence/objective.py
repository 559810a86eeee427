"""The influence (Ŝ^L g)_v on a target v, computed exactly on the graph with some of v's friendships flipped.

Ŝ is the normalised adjacency with self loops. It is similar to the matrix of a random walk, so with degrees d
that count the self loop, the influence is √d_v times the mean of g/√d at the end of an L-step walk from v.
Only users within L steps of the target are read, and the edited graph is never built.
"""

from typing import NamedTuple

import numpy as np

from shieldgraph.model import Floats, Graph, Ints, Labels, Mask
from shieldgraph.runtime.compiled import compiled


class Signal(NamedTuple):
    """How strongly each user speaks for each value, as a CSR matrix."""

    indptr: Ints
    values: Ints
    weights: Floats
    value_count: int

    @classmethod
    def of_labels(cls, labels: Labels) -> Signal:
        return cls(labels.indptr, labels.values.copy(), np.ones(len(labels)), labels.value_count)

    @classmethod
    def of_scores(cls, scores: Floats) -> Signal:
        """From a users-by-values array. Only differences within a row matter, so rows are centred."""
        users, values = scores.shape
        centred = scores - scores.mean(axis=1, keepdims=True, dtype=np.float64)
        columns = np.tile(np.arange(values, dtype=np.int32), users)
        return cls(np.arange(users + 1) * values, columns, centred.ravel(), values)


class Objective(NamedTuple):
    """g is the signal times `direction`. The arrays after that are working space, reused from target to target."""

    indptr: Ints
    indices: Ints
    signal: Signal
    layers: int
    direction: Floats
    era: Ints
    """One number, raised whenever `direction` changes."""
    eras: Ints
    sums: Floats
    """What `_received` last found for each user; it holds while their entry in `eras` is the current one."""
    changes: Ints
    """To each user's degree."""
    reached: Ints
    seen: Mask
    mass: Floats
    share: Floats

    @classmethod
    def from_signal(cls, graph: Graph, signal: Signal, layers: int) -> Objective:
        users = graph.user_count
        return cls(
            graph.indptr,
            graph.indices,
            signal,
            layers,
            direction=np.zeros(signal.value_count),
            era=np.ones(1, np.int64),
            eras=np.zeros(users, np.int64),
            sums=np.zeros(users),
            changes=np.zeros(users, np.int32),
            reached=np.zeros(users, np.int32),
            seen=np.zeros(users, bool),
            mass=np.zeros(users),
            share=np.zeros(users),
        )

    def aim(self, towards: Ints, away: Ints) -> None:
        """Make g the signal of the first values less that of the second."""
        self.direction[:] = 0
        self.direction[towards], self.direction[away] = 1, -1
        self.era[0] += 1

    def leanings(self, users: Ints) -> tuple[Floats, Floats]:
        """For each of these users, g and the sum of g/√d over them and their friends."""
        own, around = np.empty((2, len(users)))
        _leanings(self, np.array(users, np.int32), own, around)
        return own, around


@compiled
def influence(objective: Objective, target: int, others: Ints, signs: Ints) -> float:
    """With the target befriending (+1) or leaving (−1) each of `others`."""
    changes, share = objective.changes, objective.share
    for edit in range(len(others)):
        changes[others[edit]] = signs[edit]
        changes[target] += signs[edit]
    count = _walk(objective, target, others)

    # The last step is the widest. Read it from the unedited graph's sums, and correct those for the edits.
    total = _shift(objective, target)
    for user in objective.reached[:count]:
        total += share[user] * _received(objective, np.int64(user))
    for edit in range(len(others)):
        other = np.int64(others[edit])
        across = share[target] * _sent(objective, other, changes[other])
        across += share[other] * _sent(objective, target, changes[target])
        total += _shift(objective, other) + signs[edit] * across
    total *= np.sqrt(_degree(objective, target) + changes[target])

    for user in objective.reached[:count]:
        objective.seen[user], share[user] = False, 0
    for user in others:
        changes[user] = 0
    changes[target] = 0
    return total


@compiled
def _walk(objective: Objective, target: int, others: Ints) -> int:
    """Take all steps but the last, leave what each user passes on in `share`, and count the users reached."""
    mass, share, reached, changes = objective.mass, objective.share, objective.reached, objective.changes
    count = _reach(objective, target, 1.0, np.int64(0))
    for step in range(objective.layers):
        for user in reached[:count]:
            share[user], mass[user] = mass[user] / (_degree(objective, np.int64(user)) + changes[user]), 0
        if step == objective.layers - 1:
            break
        for user in reached[:count]:
            mass[user] += share[user]
            for friend in objective.indices[objective.indptr[user] : objective.indptr[user + 1]]:
                count = _reach(objective, np.int64(friend), share[user], count)
        for other in others:
            count = _reach(objective, np.int64(other), changes[other] * share[target], count)
            mass[target] += changes[other] * share[other]
    return count


@compiled
def _reach(objective: Objective, user: int, mass: float, count: int) -> int:
    objective.mass[user] += mass
    if objective.seen[user]:
        return count
    objective.seen[user], objective.reached[count] = True, user
    return count + 1


@compiled
def _shift(objective: Objective, user: int) -> float:
    """What the change in a user's degree does to the walks that end at them by an old friendship."""
    arriving = objective.share[user]
    for friend in objective.indices[objective.indptr[user] : objective.indptr[user + 1]]:
        arriving += objective.share[friend]
    return arriving * (_sent(objective, user, objective.changes[user]) - _sent(objective, user, np.int32(0)))


@compiled
def _received(objective: Objective, user: int) -> float:
    if objective.eras[user] != objective.era[0]:
        total = _sent(objective, user, np.int32(0))
        for friend in objective.indices[objective.indptr[user] : objective.indptr[user + 1]]:
            total += _sent(objective, np.int64(friend), np.int32(0))
        objective.sums[user], objective.eras[user] = total, objective.era[0]
    return objective.sums[user]


@compiled
def _sent(objective: Objective, user: int, change: int) -> float:
    return _own(objective, user) / np.sqrt(_degree(objective, user) + change)


@compiled
def _own(objective: Objective, user: int) -> float:
    signal, total = objective.signal, 0.0
    for place in range(signal.indptr[user], signal.indptr[user + 1]):
        total += signal.weights[place] * objective.direction[signal.values[place]]
    return total


@compiled
def _degree(objective: Objective, user: int) -> int:
    return objective.indptr[user + 1] - objective.indptr[user] + 1


@compiled
def _leanings(objective: Objective, users: Ints, own: Floats, around: Floats) -> None:
    for place in range(len(users)):
        user = np.int64(users[place])
        own[place], around[place] = _own(objective, user), _received(objective, user)
