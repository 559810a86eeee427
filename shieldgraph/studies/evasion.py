"""What both of Wang and Gong's studies share: a yes-or-no detector, and an attack on it."""

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.protocol import Attacker
from shieldgraph.defences import METHODS
from shieldgraph.defences.limits import Limits
from shieldgraph.defences.protocol import Defence, Request
from shieldgraph.model import NONE, Floats, Graph, Labels, Mask, PublicView
from shieldgraph.studies.options import EvasionOptions

NEGATIVE, POSITIVE = 0, 1
LABEL = "label"
"""The one attribute of these studies' views."""


def binary(positives: Mask, negatives: Mask) -> Labels:
    return Labels.from_codes(np.select([positives, negatives], [POSITIVE, NEGATIVE], NONE), 2)


def margins(detector: Attacker, graph: Graph, training: Labels) -> Floats:
    """By how much each user seems positive. Only a user below zero passes as negative (section 3.1)."""
    scores = detector.prepare(PublicView(graph, {LABEL: training}), LABEL)(np.array([NEGATIVE, POSITIVE]), None)
    return scores[:, POSITIVE] - scores[:, NEGATIVE]


def evasion_request(
    graph: Graph, training: Labels, targets: Mask, detector: Attacker, limits: Limits, seed: int
) -> Request:
    """Asks a method to make the targets pass as negative."""
    panel = Attack(PublicView(graph, {LABEL: training}), (detector,))
    return Request(panel, {LABEL: binary(targets, np.zeros_like(targets))}, limits, seed)


def method_for(options: EvasionOptions) -> Defence:
    """The attacker of these studies reads their own plan, so it need not be discreet."""
    settings = {"multiplier": options.multiplier, "rate": options.rate, "cutoff": options.cutoff}
    return METHODS.create(options.method, {"discreet": False, "both_ends": options.both_ends}, **settings)
