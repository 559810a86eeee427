"""The values that a user's own profile points to by what everybody knows."""

import numpy as np

from shieldgraph.attackers.ranking import Ranking
from shieldgraph.model import NONE, Ints, PublicView


def implied_values(view: PublicView, attribute: str, users: Ints, depth: int) -> Ranking:
    """With an attacker for each relation, who has one guess. Unlike the others, it may be a value that nobody shows."""
    relations = [each for each in view.relations if each.target == attribute]
    values = np.full((len(users), len(relations), depth), NONE, np.int32)
    for at, relation in enumerate(relations):
        values[:, at, 0] = relation.table[view.public[relation.source].first[users]]
    scores = (values != NONE).astype(np.float32)
    names = tuple(f"implied by {each.source}" for each in relations)
    return Ranking(names, users, values, scores, scores.sum(axis=2), np.empty((0, len(relations)), np.float32))
