"""Which of a user's new friends can stand in for each other, and so go on one list."""

from typing import NamedTuple

import numpy as np

from shieldgraph.attackers.propagation.spreading import Spreading
from shieldgraph.defences.discretion import may_add_hidden_users
from shieldgraph.defences.protocol import Request
from shieldgraph.model import NONE, Graph, Ints, Lists, Mask, Plans, Secrets, mutual_friends
from shieldgraph.runtime.compiled import compiled, wide


class Likeness(NamedTuple):
    """What a reserve must share with the person whom they stand in for. The attributes come finest first."""

    blanks: Ints
    """For each user, a number for which attributes they show. A mixed list would tell the values of its blanks."""
    seeming: Ints
    """By user and attribute: the value that they show, or seem to hold."""
    discreet: Mask
    """Beside `seeming`: where it is hidden, and values are so few that lists sorted by it would tell the reader."""
    secret: Mask
    """Beside `seeming`: what each user has to hide."""

    @classmethod
    def from_request(cls, request: Request, secrets: Secrets) -> Likeness:
        public = request.panel.view.public
        names = [name for name in secrets if secrets[name]]
        names.sort(key=lambda name: public[name].shares @ public[name].shares)
        blanks = np.zeros(request.graph.user_count, np.int64)
        for shown in (*request.shown_now.values(), *public.values()):
            blanks = np.unique(2 * blanks + ~shown.labelled, return_inverse=True)[1]
        few = [~public[name].labelled & (not may_add_hidden_users(public[name], request.min_risk)) for name in names]
        seeming = np.column_stack([_seeming(request, name) for name in names])
        return cls(blanks, seeming, np.column_stack(few), np.column_stack([secrets[name].labelled for name in names]))

    def compared(self, graph: Graph, additions: Plans) -> Mask:
        """By addition and attribute. A stranger is a decoy for one; a friend's friend was weighed on them all."""
        mutual, compared = np.zeros(len(additions), bool), self.secret[additions.users]
        _mark_mutual(graph.indptr, graph.indices, additions.users, additions.friends, mutual)
        return compared & (mutual[:, None] | (compared.cumsum(axis=1) == 1))


def grouped(additions: Plans, likeness: Likeness, graph: Graph, random: np.random.Generator) -> Lists:
    """Lists of those who show their values come first, and otherwise the order is by lot: it would pair them off."""
    users, friends, compared = additions.users, additions.friends, likeness.compared(graph, additions)
    values = np.where(compared & ~likeness.discreet[friends], likeness.seeming[friends], NONE)
    keys = np.column_stack([users, likeness.blanks[friends], values, compared])
    order = np.lexsort((random.random(len(users)), *keys.T[::-1]))
    starts = np.flatnonzero(np.diff(keys[order], axis=0, prepend=NONE).any(axis=1))
    lengths, first = np.diff(starts, append=len(order)).astype(np.int32), order[starts]
    turns = np.lexsort((random.random(len(first)), likeness.blanks[friends[first]], users[first]))
    return Lists(users[first], lengths, lengths, friends[order])[turns]


def _seeming(request: Request, attribute: str) -> Ints:
    public, suspected = request.panel.view.public[attribute], request.suspected.get(attribute)
    guesses = request.panel.alone(Spreading(), attribute).guesses[:, 0]
    if suspected:
        guesses = np.where(suspected.labelled, suspected.first, guesses)
    return np.where(public.labelled, public.first, guesses).astype(np.int32)


@compiled
def _mark_mutual(indptr: Ints, indices: Ints, users: Ints, friends: Ints, found: Mask) -> None:
    for pair in range(len(users)):
        found[pair] = mutual_friends(indptr, indices, wide(users[pair]), wide(friends[pair])) > 0
