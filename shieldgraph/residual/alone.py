"""Does a plan work when nobody else follows theirs? Measured on a sample, by running the panel."""

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.ranking import block_count, rank
from shieldgraph.audit.share import Share
from shieldgraph.defences.protocol import Advice
from shieldgraph.model import Graph, Ints, Mask, Plans
from shieldgraph.runtime.progress import track

_WORK = 8e6  # Friendships times blocks of values that all runs together may cost.
_MAX_RUNS, _SAMPLE = 60, 200
_USERS_EACH = 5000
"""One run tests a user for each so many in the graph: too few, and too far apart, to help each other."""


def alone_share(attack: Attack, advice: Advice, hidden: Mask, seed: int) -> Share:
    """Of the `hidden` users who have a plan, the share who stay hidden when they act alone."""
    graph, plans = attack.graph, advice.plans
    candidates = np.random.default_rng([seed, 2]).permutation(np.flatnonzero(hidden & (plans.lengths(len(hidden)) > 0)))
    blocks = sum(block_count(attack.view.public[name]) for name in advice.secrets)
    runs = int(np.clip(_WORK / (blocks * graph.friendship_count + 1), 1, _MAX_RUNS))
    each = int(np.clip(graph.user_count // _USERS_EACH, 1, _SAMPLE // runs))
    batches = [candidates[at : at + each] for at in range(0, min(len(candidates), runs * each), each)]
    results = [np.empty(0, bool)]
    for batch in track(batches, "Trying plans alone", len(batches)):
        chosen = _apart(graph, plans, batch)
        users, edited = np.flatnonzero(chosen), attack.view.edited(plans.of(chosen).edits)
        safe = np.ones(len(users), bool)
        for attribute, secret in advice.secrets.items():
            if secret.labelled[users].any():
                ranking = rank(attack.attackers, edited, attribute, users, workers=attack.workers)
                safe &= ranking.concealed(secret) | ~secret.labelled[users]
        results.append(safe)
    return Share.of(np.concatenate(results))


def _apart(graph: Graph, plans: Plans, users: Ints) -> Mask:
    """Those of `users` whose edits touch neither each other nor each other's friends."""
    chosen, near = np.zeros((2, graph.user_count), bool)
    touched = np.zeros_like(near)
    for user in users:
        ends = np.append(plans.friends[slice(*np.searchsorted(plans.users, [user, user + 1]))], user)
        circle = np.append(graph.friends(user), ends)
        if not (near[ends].any() or touched[circle].any()):
            chosen[user] = near[circle] = touched[ends] = True
    return chosen
