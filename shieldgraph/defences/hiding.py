"""Where a user's own public values give a private one away, the remedy is to hide them."""

import numpy as np

from shieldgraph.attackers.evidence.lookups import Profile
from shieldgraph.attackers.ranking import rank
from shieldgraph.audit.auditor import Auditor
from shieldgraph.model import Floats, Labels, PublicView, Secrets, Steps


def telltale_values(auditor: Auditor, secrets: Secrets) -> Steps:
    """The fewest to hide: the most telling first, until the rest together would not expose the secret."""
    view = auditor.before.view
    hiding = {name: np.zeros(view.graph.user_count, bool) for name in view.public}
    for attribute, secret in secrets.items():
        if not secret:
            continue
        others = [name for name in view.public if name != attribute]
        base = np.maximum(view.public[attribute].shares[secret.values], 1e-6)
        gains = np.column_stack([_chances(view, attribute, name, secret) / base for name in others]).clip(1)
        order = np.argsort(gains, axis=1, kind="stable")
        together = np.take_along_axis(gains, order, axis=1).cumprod(axis=1)
        too_much = together * base[:, None] > (base + auditor.assessors[attribute].min_risk * (1 - base))[:, None]
        too_much[:, -1] = together[:, -1] > 1
        for place, name in enumerate(others):
            hiding[name][secret.users[(too_much & (order == place)).any(axis=1)]] = True
    return Steps.hiding(
        view, {name: np.flatnonzero(users & view.public[name].labelled) for name, users in hiding.items()}
    )


def _chances(view: PublicView, attribute: str, other: str, secret: Labels) -> Floats:
    """Of each secret, going by the one `other` attribute; zero where its holder does not show that."""
    pair = PublicView(view.graph, {name: view.public[name] for name in (attribute, other)}, view.numbers)
    ranking = rank([Profile()], pair, attribute, np.flatnonzero(secret.labelled), depth=1, probes=secret)
    return ranking.probed[:, 0] * view.public[other].labelled[secret.users]
