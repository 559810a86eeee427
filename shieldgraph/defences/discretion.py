"""A plan must not tell its reader the hidden value of anyone whom it names."""

import numpy as np

from shieldgraph.model import Graph, Ints, Labels, Mask, Plans, among, distinct, pair_keys

_SLACK = 0.015


def may_add_hidden_users(public: Labels, min_risk: float) -> bool:
    """A new friend in a decoy circle lacks the reader's value. With few values, that would tell the reader theirs."""
    first, second = np.append(np.sort(public.shares)[::-1], 0)[:2]
    return bool(first < 1 and first * second < min_risk * (1 - first) * (1 - second))


def discreet(plans: Plans, graph: Graph, secret: Labels, private: Labels, random: np.random.Generator) -> Plans:
    """Spare friends by lot, until the private ones who are dropped share the value no more often than in general.

    Each reader drops them blind. But those who drop any may be the very readers whose friends are most like them.
    """
    readers = np.flatnonzero(secret.labelled)
    users, friends = readers.repeat(graph.degrees[readers]), graph.friends_of(readers)
    general = _alike(private, users, friends)[private.labelled[friends]]
    drops = (
        secret.labelled[plans.users] & private.labelled[plans.friends] & graph.are_friends(plans.users, plans.friends)
    )
    if not drops.any() or (most := general.mean() + _SLACK) >= 1:
        return plans
    keys, alike = pair_keys(plans.users, plans.friends), drops & _alike(private, plans.users, plans.friends)
    pairs, steps = np.unique(keys[alike], return_counts=True)
    order, excess = random.permutation(len(pairs)), (alike.sum() - most * drops.sum()) / (1 - most)
    spared = order[np.cumsum(steps[order]) - steps[order] < excess]
    return plans.where(~among(keys, distinct(pairs[spared])))


def _alike(private: Labels, users: Ints, friends: Ints) -> Mask:
    return private.holds(users, private.first[friends])
