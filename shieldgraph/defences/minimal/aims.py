"""Which of a user's attributes their plan tries to hide, where not all of them fit."""

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.model import Ints, Secrets


def aims(panel: Attack, secrets: Secrets, retreats: Ints) -> Secrets:
    """All at first. Each retreat gives up the hardest that is left; after the last, the others are tried alone."""
    if not retreats.any():
        return secrets
    held, leads = np.array([each.labelled for each in secrets.values()]), np.full((len(secrets), len(retreats)), np.inf)
    for lead, (name, secret) in zip(leads, secrets.items(), strict=True):
        ranking = panel.ranking(name).for_users(np.flatnonzero(secret.labelled))
        ahead = ranking.scores[:, :, 0] - ranking.scores[:, :, 1:].max(axis=2, initial=0)
        lead[ranking.users] = (ranking.named(secret) * ahead / np.maximum(ranking.totals, 1e-30)).max(axis=1)
    places, counts = leads.argsort(axis=0, kind="stable").argsort(axis=0), held.sum(axis=0)
    kept = np.where(retreats < counts, places < counts - retreats, places == retreats - counts + 1)
    return {name: secret.for_users(own) for (name, secret), own in zip(secrets.items(), kept, strict=True)}
