"""Where a user's own public values or groups give a private one away, the remedy is to hide them."""

import numpy as np

from shieldgraph.attackers.ranking import rank
from shieldgraph.evidence.gathering import GROUPS
from shieldgraph.evidence.profile import Profile
from shieldgraph.model import Floats, Labels, Mask, PublicView, Secrets, Steps
from shieldgraph.risk.assessment import Assessment


def telltale_values(assessment: Assessment, secrets: Secrets) -> Steps:
    """The fewest to hide: the most telling first, until the rest together would not expose the secret."""
    view = assessment.before.view
    hiding = {name: np.zeros(view.graph.user_count, bool) for name in view.public}
    for attribute, secret in secrets.items():
        if not secret:
            continue
        scale = assessment.models[attribute].scale
        others = [name for name in view.public if name != attribute]
        base = np.maximum(scale.base[secret.values], 1e-6)[:, None]
        chances = [_chances(view, attribute, name, secret, assessment.private[attribute]) for name in others]
        gains = (np.column_stack(chances) / base).clip(1)
        order = np.argsort(gains, axis=1, kind="stable")
        together = np.take_along_axis(gains, order, axis=1).cumprod(axis=1)
        too_much = together * base > scale.exposing_chances[secret.values, None]
        too_much[:, -1] = together[:, -1] > 1
        for place, name in enumerate(others):
            hiding[name][secret.users[(too_much & (order == place)).any(axis=1)]] = True
    shown = {name: np.flatnonzero(users & view.public[name].labelled) for name, users in hiding.items()}
    return Steps.hiding(view, shown)


def telltale_groups(assessment: Assessment, secrets: Secrets, caused: Mask) -> Steps:
    """For those whose exposure they have `caused`, and whoever else's would undo half of what edits can do."""
    if (groups := assessment.before.view.groups) is None:
        return Steps.joined()
    hiding = caused.copy()
    for attribute, secret in secrets.items():
        if secret:
            model, evidence = (
                assessment.models[attribute],
                assessment.evidence(assessment.before, attribute, secret.labelled),
            )
            hiding[secret.labelled] |= model.risks_from(GROUPS, evidence, secret) > model.scale.min_risk / 2
    return Steps.hiding_groups(hiding & (groups.degrees > 0))


def _chances(view: PublicView, attribute: str, other: str, secret: Labels, private: Labels) -> Floats:
    """Of each secret, going by the one `other` attribute; zero where its holder does not show that."""
    chances = np.zeros(len(secret))
    odd = np.arange(secret.user_count) % 2 == 1
    for half in (odd, ~odd):  # Each half of the private users stands for the survey of the other.
        surveyed = view.public[attribute] | private.for_users(~half)
        pair = PublicView(view.graph, {attribute: surveyed, other: view.public[other]}, view.numbers)
        asked = secret.for_users(half)
        ranking = rank([Profile()], pair, attribute, np.flatnonzero(asked.labelled), depth=1, probes=asked)
        chances[half[secret.users]] = ranking.probed[:, 0]
    for relation in view.relations:
        if (relation.source, relation.target) == (other, attribute):
            chances[relation.table[view.public[other].first[secret.users]] == secret.values] = 1
    return chances * view.public[other].labelled[secret.users]
