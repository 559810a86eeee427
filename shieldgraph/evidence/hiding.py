"""Who shows nothing. Friends hide the same things, so a patch of blanks is evidence too."""

import numpy as np

from shieldgraph.attackers.propagation.adjacency import MUTUAL, Adjacency
from shieldgraph.attackers.propagation.simd import zero_block
from shieldgraph.model import Floats, Ints, PublicView

_FURTHER_STEPS = 4
_MOST_BLANKS = 10  # Other attributes whose blanks make up a pattern.


def blanks_around(view: PublicView, attribute: str, users: Ints) -> dict[str, Floats]:
    """By name, figures for these users. A share is given as its distance above that of all users."""
    graph = view.graph
    blank = ~view.public[attribute].labelled
    usual = np.float32(blank.mean())
    friends = graph.degrees.astype(np.float32)
    adjacency = Adjacency.from_graph(graph)

    own = zero_block(graph.user_count, 1)
    own[:, 0] = blank - usual
    one_step = adjacency.received(None, own)[:, 0]
    blank_friends = (one_step + usual * friends).clip(0, friends)
    close = Adjacency.from_graph(graph, np.log1p(MUTUAL) + 0.1)
    among_close = close.received(users, own)[:, 0] / (close.totals()[users] + 1)

    # What each user passes on: their friends' share, whether nearly all of those are blank, and what they hear.
    passed = zero_block(graph.user_count, 4)
    passed[:, 0] = one_step / (friends + 1)
    passed[:, 1] = blank * (blank_friends / (friends + 1)) ** 4
    passed[:, 2] = passed[:, 0]
    passed[:, 3] = blank * passed[:, 0]
    two_steps = adjacency.received(None, passed) / (friends[:, None] + 0.5)
    smoothed = two_steps[:, 2]
    for _ in range(_FURTHER_STEPS):
        passed[:, 2] = 0.85 * smoothed + 0.15 * own[:, 0]
        smoothed = adjacency.received(None, passed)[:, 2] / (friends + 0.5)

    return {
        "blank among friends": passed[users, 0],
        "blank among close friends": among_close,
        "blank two steps out": two_steps[users, 0],
        "blank around blank friends": two_steps[users, 3],
        "friends amid blanks": two_steps[users, 1],
        "blank, smoothed": smoothed[users],
        "blank friends": np.log1p(blank_friends[users]) / 4,
        "showing friends": np.log1p((friends - blank_friends)[users]) / 4,
    }


def own_blanks(view: PublicView, attribute: str, users: Ints) -> tuple[Ints, int]:
    """For these users, a code for which of the other attributes they show; and the number of such codes."""
    others = sorted(view.public.keys() - {attribute})[:_MOST_BLANKS]
    codes = np.zeros(len(users), np.int32)
    for at, name in enumerate(others):
        codes |= view.public[name].labelled[users].astype(np.int32) << at
    return codes, 1 << len(others)
