"""The few users whom a search need look at when the limits rule out strangers."""

import numpy as np

from shieldgraph.defences.limits import NEVER, Limits
from shieldgraph.model import Graph, Ints, distinct


def allows_strangers(limits: Limits) -> bool:
    return limits.costs.add != NEVER and not limits.friends_of_friends


def nearby(graph: Graph, limits: Limits, user: int) -> Ints:
    """The user's friends, sorted, with their friends too if additions must come from those."""
    friends = graph.friends(user)
    if not limits.friends_of_friends:
        return friends
    return distinct(np.concatenate([friends, *(graph.friends(friend) for friend in friends)]))
