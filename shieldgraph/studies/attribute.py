"""Defending against attribute inference, one value at a time: Wang and Gong 2019, section 6.2."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers.beliefs import signs
from shieldgraph.attackers.linlbp import LinLBP
from shieldgraph.attackers.ranking import rank
from shieldgraph.attributes import Attribute
from shieldgraph.defences.limits import Limits
from shieldgraph.defences.protocol import Defence
from shieldgraph.errors import Refusal
from shieldgraph.graph import Graph
from shieldgraph.progress import track
from shieldgraph.studies.evasion import binary, evasion_brief, margins, sample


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


def study_attribute(
    graph: Graph,
    attribute: Attribute,
    method: Defence,
    detector: LinLBP,
    *,
    budget: int = 20,
    targets: int = 100,
    seed: int = 0,
) -> Iterator[ValueOutcome]:
    """Each value that has private holders, commonest first. Each starts from the unedited graph."""
    if not (len(attribute.public) and len(attribute.private)):
        raise Refusal(f"The study needs both public and private values of {attribute.name}; try --public-share 0.5.")
    if targets < 1:
        raise Refusal(f"--targets must be at least 1, not {targets}.")
    random, limits = np.random.default_rng(seed), Limits(budget, max_loss=1)
    for value in track(attribute.private.by_frequency, "Hiding each value"):
        shown, holders = signs(attribute.public, value), signs(attribute.private, value) > 0
        training = binary(shown > 0, shown < 0)
        inferred = holders & (margins(detector, graph, training) > 0)
        counts = attribute.values[value], int(holders.sum()), int(inferred.sum())
        chosen = sample(inferred, targets, random)
        if not chosen.any():
            yield ValueOutcome(*counts)
            continue
        edits = method.advise(evasion_brief(graph, training, chosen, detector, limits, seed)).plans.edits
        edited = graph.edited(edits)
        passed = margins(detector, edited, training)[chosen] < 0
        guesses = rank([detector], edited, attribute.public, np.flatnonzero(chosen), depth=1).guesses
        yield ValueOutcome(*counts, len(passed), len(edits), float(passed.mean()), float(np.mean(guesses == value)))


def half_hidden(attribute: Attribute, seed: int) -> Attribute:
    """The paper's split: half of the users with a value are the training set."""
    shown = attribute.public.labelled
    return attribute.hiding(sample(shown, int(shown.sum()) // 2, np.random.default_rng(seed)))


def pooled(outcomes: Sequence[ValueOutcome]) -> dict[str, float | None]:
    """The counts over all values, and the shares over all their targets."""
    totals = {key: sum(getattr(each, key) for each in outcomes) for key in ("holders", "inferred", "targets", "edits")}
    for key in "fnr_after", "named_after":
        users = sum(getattr(each, key) * each.targets for each in outcomes if each.targets)
        totals[key] = users / totals["targets"] if totals["targets"] else None
    return totals
