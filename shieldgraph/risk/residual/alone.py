"""Does a plan work when nobody else follows theirs? Measured on a sample, by the informed attacker."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.ranking import block_count
from shieldgraph.defences.protocol import Advice
from shieldgraph.model import Graph, Ints, Mask, Plans, Secrets, Steps, in_parts
from shieldgraph.risk.informed import InformedModel
from shieldgraph.risk.residual.audience import Audience
from shieldgraph.risk.share import Share
from shieldgraph.runtime.progress import track

_WORK = 5e5  # Friendships times blocks of values that all runs together may cost; one is always allowed.
_MOST_RUNS, _SAMPLE = 5, 200
_USERS_EACH = 150
"""One run tests a user for each so many in the graph: too few, and too far apart, to help each other."""


def alone_share(
    audience: Audience, advice: Advice, models: Mapping[str, InformedModel], unfamiliar: Mask, hidden: Mask, seed: int
) -> Share:
    """Of the `hidden` users who edit friendships, the share who stay hidden when they act alone."""
    attack, plans, first = audience.original.before, advice.plans, audience.first_steps
    graph, results = attack.graph, [np.empty(0, bool)]
    waiting = np.random.default_rng([seed, 2]).permutation(np.flatnonzero(hidden & (plans.lengths(len(hidden)) > 0)))
    blocks = sum(block_count(attack.view, name) for name in models)
    runs = int(np.clip(_WORK / (blocks * graph.friendship_count + 1), 1, _MOST_RUNS))
    each = int(np.clip(graph.user_count // _USERS_EACH, 1, _SAMPLE // runs))
    batches = in_parts(waiting, min(4 * each, len(waiting) // runs + 1))[:runs] if len(waiting) else []
    for batch in track(batches, "Trying plans alone", len(batches)):
        chosen = _apart(graph, plans, batch, each)
        steps = Steps.joined(first[chosen[first.users]], Steps.editing(graph, plans.for_users(chosen)))
        edited, safe = attack.on(steps.applied_to(attack.view)).rough(), chosen.copy()
        secrets = {name: secret for name in models if (secret := advice.secrets[name].for_users(chosen))}
        for name, exposed in edited.for_each(
            secrets, partial(_exposed, models, edited, secrets, unfamiliar), "Judging"
        ):
            safe[secrets[name].labelled] &= ~exposed
        results.append(safe[chosen])
    return Share.from_hits(np.concatenate(results))


def _exposed(
    models: Mapping[str, InformedModel], edited: Attack, secrets: Secrets, unfamiliar: Mask, attribute: str
) -> Mask:
    return models[attribute].findings(edited, secrets[attribute], unfamiliar).exposed


def _apart(graph: Graph, plans: Plans, users: Ints, most: int) -> Mask:
    """At `most` so many of `users`, whose edits touch neither each other nor each other's friends."""
    chosen, near, touched = np.zeros((3, graph.user_count), bool)
    for user in users:
        ends = np.append(plans.friends[slice(*np.searchsorted(plans.users, [user, user + 1]))], user)
        circle = np.append(graph.friends(user), ends)
        if most and not (near[ends].any() or touched[circle].any()):
            chosen[user] = near[circle] = touched[ends] = True
            most -= 1
    return chosen
