"""Defending against attribute inference, one value at a time: Wang and Gong 2019, section 6.2."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers.baselines.beliefs import signs
from shieldgraph.attackers.propagation.linlbp import LinLBP
from shieldgraph.attackers.ranking import rank
from shieldgraph.defences.limits import Limits
from shieldgraph.defences.protocol import Defence
from shieldgraph.model import Attribute, Graph, PublicView, sample
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.progress import track
from shieldgraph.studies.evasion import binary, evasion_request, margins
from shieldgraph.studies.options import EvasionOptions


@dataclass(frozen=True)
class ValueOutcome:
    value: str
    holders: int
    """Private ones."""
    inferred: int
    """Those of them with p > 0, from whom the targets are drawn. So the targets' FNR starts at 0."""
    targets: int = 0
    edits: int = 0
    fnr_after: float | None = None
    named_after: float | None = None
    """The share of the targets whose top score is still this value, which p < 0 does not rule out."""


@dataclass(frozen=True, kw_only=True)
class AttributeOutcome(ValueOutcome):
    """The counts over all values, and the shares over all their targets."""

    method: str
    attribute: str
    values: list[ValueOutcome]

    @classmethod
    def from_values(cls, method: str, attribute: str, values: list[ValueOutcome]) -> AttributeOutcome:
        counts = [sum(getattr(each, key) for each in values) for key in ("holders", "inferred", "targets", "edits")]
        shares = [
            sum(getattr(each, key) * each.targets for each in values if each.targets) / counts[2] if counts[2] else None
            for key in ("fnr_after", "named_after")
        ]
        return cls("(all)", *counts, *shares, method=method, attribute=attribute, values=values)


def study_attribute(
    graph: Graph, attribute: Attribute, method: Defence, options: EvasionOptions
) -> Iterator[ValueOutcome]:
    """Each value that has private holders, commonest first. Each starts from the unedited graph."""
    if not (len(attribute.public) and len(attribute.private)):
        raise Refusal(f"The study needs both public and private values of {attribute.name}; try --public-share 0.5.")
    random, limits = np.random.default_rng(options.seed), Limits(options.budget, max_loss=1)
    detector = LinLBP(options.weight)
    for value in track(attribute.private.by_frequency, "Hiding each value"):
        shown, holders = signs(attribute.public, value), signs(attribute.private, value) > 0
        training = binary(shown > 0, shown < 0)
        inferred = holders & (margins(detector, graph, training) > 0)
        counts = attribute.values[value], int(holders.sum()), int(inferred.sum())
        chosen = sample(inferred, options.targets, random)
        if not chosen.any():
            yield ValueOutcome(*counts)
            continue
        edits = method.advise(evasion_request(graph, training, chosen, detector, limits, options.seed)).plans.edits
        edited = graph.edited(edits)
        passed = margins(detector, edited, training)[chosen] < 0
        guesses = rank(
            [detector], PublicView.from_attributes(edited, [attribute]), attribute.name, np.flatnonzero(chosen), depth=1
        ).guesses
        yield ValueOutcome(*counts, len(passed), len(edits), float(passed.mean()), float(np.mean(guesses == value)))


def half_hidden(attribute: Attribute, seed: int) -> Attribute:
    """The paper's split: half of the users with a value are the training set."""
    shown = attribute.public.labelled
    return attribute.hiding(sample(shown, int(shown.sum()) // 2, np.random.default_rng(seed)))
