"""One way in which people may answer the requests."""

from typing import NamedTuple

import numpy as np

from shieldgraph.defences.acceptance import Acceptance
from shieldgraph.model import NONE, Floats, Graph, Ints, Lists, Mask
from shieldgraph.runtime.compiled import compiled


class Answers(NamedTuple):
    """Beside the lists' entries."""

    asked: Mask
    accepted: Mask


def draw_answers(
    lists: Lists, graph: Graph, room: Ints, acceptance: Acceptance, random: np.random.Generator
) -> Answers:
    """`graph` and `room` are after the removals. Whoever has no room left in K beside their own plan declines."""
    spare = room - np.bincount(lists.users, lists.needed, len(room)).astype(room.dtype)
    turns = np.argsort(random.permutation(len(room))[lists.users], kind="stable")
    answers = Answers(*np.zeros((2, len(lists.friends)), bool))
    chances = np.array([acceptance.stranger, acceptance.mutual])
    entries = lists.users, lists.needed, lists.starts, lists.friends
    friend_of = np.full(len(room), NONE, np.int32)
    _answer(
        graph.indptr,
        graph.indices,
        entries,
        turns,
        chances,
        random.random(len(lists.friends)),
        spare,
        friend_of,
        answers,
    )
    return answers


@compiled
def _answer(
    indptr: Ints,
    indices: Ints,
    lists: tuple[Ints, Ints, Ints, Ints],
    turns: Ints,
    chances: Floats,
    lots: Floats,
    spare: Ints,
    friend_of: Ints,
    answers: Answers,
) -> None:
    """A mutual friend is one whom the asker keeps, or has just made. Other people's new friendships do not count."""
    (users, needed, starts, friends), latest = lists, NONE
    for place in turns:
        user, missing = users[place], needed[place]
        if user != latest:
            latest = user
            for friend in indices[indptr[user] : indptr[user + 1]]:
                friend_of[friend] = user
        for entry in range(starts[place], starts[place + 1]):
            if not missing:
                break
            other, mutual = friends[entry], 0
            for friend in indices[indptr[other] : indptr[other + 1]]:
                if friend_of[friend] == user:
                    mutual = 1
                    break
            answers.asked[entry] = True
            if spare[other] > 0 and lots[entry] < chances[mutual]:
                answers.accepted[entry], friend_of[other] = True, user
                spare[other] -= 1
                missing -= 1
