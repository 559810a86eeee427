"""What both of Wang and Gong's studies share: a yes-or-no detector, and an attack on it."""

import numpy as np

from shieldgraph.arrays import NONE, Floats, Mask
from shieldgraph.attackers.protocol import Attacker
from shieldgraph.attackers.scene import Scene
from shieldgraph.attributes import Attribute, Labels
from shieldgraph.defences.limits import Limits
from shieldgraph.defences.protocol import Brief
from shieldgraph.graph import Graph

NEGATIVE, POSITIVE = 0, 1


def binary(positives: Mask, negatives: Mask) -> Labels:
    return Labels.from_codes(np.select([positives, negatives], [POSITIVE, NEGATIVE], NONE), 2)


def margins(detector: Attacker, graph: Graph, training: Labels) -> Floats:
    """By how much each user seems positive. Only a user below zero passes as negative (section 3.1)."""
    scores = detector.prepare(graph, training)(np.array([NEGATIVE, POSITIVE]), None)
    return scores[:, POSITIVE] - scores[:, NEGATIVE]


def evasion_brief(
    graph: Graph, training: Labels, targets: Mask, detector: Attacker, limits: Limits, seed: int
) -> Brief:
    """Asks a method to make the targets pass as negative."""
    secrets = binary(targets, np.zeros_like(targets))
    attribute = Attribute("label", ("negative", "positive"), training, secrets)
    return Brief(Scene(graph, (attribute,), panel=(detector,)), (secrets,), limits, seed)


def sample(among: Mask, count: int, random: np.random.Generator) -> Mask:
    """`count` of these users, or all of them if they are fewer."""
    chosen = np.zeros_like(among)
    chosen[random.permutation(np.flatnonzero(among))[:count]] = True
    return chosen
