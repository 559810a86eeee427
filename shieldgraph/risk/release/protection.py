"""Hide each protected user among identical others: in a group of twins, or among those who have no friends."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shieldgraph.defences import FOR_RELEASE, METHODS
from shieldgraph.defences.protocol import Request
from shieldgraph.model import NONE, Graph, Ints, Mask, Plans, Steps, mask_of
from shieldgraph.risk.release.mirrors import Mirror

_AIM = 1 / 3
"""How far the friendless may stray toward a ceiling. They are many, and a few picked from them by lot stray further."""


def blanked(mirrors: Sequence[Mirror], user_count: int) -> Mask:
    """Who is to show nothing. A value that one twin shows would tell them from the others."""
    return mask_of(np.concatenate([np.empty(0, int), *(each.labels.users for each in mirrors)]), user_count)


def taken_out(mirrors: Sequence[Mirror], graph: Graph) -> Steps:
    return Steps.unlisting(blanked(mirrors, graph.user_count))


def blended(mirrors: Sequence[Mirror], request: Request) -> Steps:
    """Whoever fits no group loses their friendships, and so do as many groups as those people need for cover."""
    graph = request.graph
    secrets = {str(place): each.labels for place, each in enumerate(mirrors)}
    ceilings = {str(place): each.ceilings for place, each in enumerate(mirrors)}
    advice = METHODS.create(FOR_RELEASE).advise(replace(request, secrets=secrets, private=secrets, ceilings=ceilings))
    assert advice.groups is not None
    edited = graph.edited(advice.plans.edits)
    out = blanked(mirrors, graph.user_count) & (advice.groups == NONE)
    while (more := _needed_as_cover(mirrors, advice.groups, edited.without(out).degrees, graph.degrees)).any():
        out |= more
    plans: Plans = advice.plans.where(~out[advice.plans.users] & ~out[advice.plans.friends])
    return Steps.joined(Steps.editing(graph, plans), Steps.unlisting(out))


def _needed_as_cover(mirrors: Sequence[Mirror], groups: Ints, degrees: Ints, original_degrees: Ints) -> Mask:
    """The groups that would mend the first value that is too common among the friendless, at the least loss."""
    for mirror in mirrors:
        labels = mirror.labels
        aims = labels.shares + _AIM * (mirror.ceilings - labels.shares)
        friendless = labels.for_users(degrees == 0)
        excesses = friendless.counts - aims * np.count_nonzero(friendless.labelled)
        if excesses[value := int(excesses.argmax())] <= 0:
            continue
        others = np.flatnonzero(labels.labelled & (degrees > 0))
        gains = np.bincount(groups[others], aims[value] - labels.holds(others, np.array(value)))
        losses = np.bincount(groups[others], original_degrees[others]) + 1
        order = np.argsort(-gains / losses, kind="stable")[: np.count_nonzero(gains > 0)]
        # A group that loses its last friends joins the friendless by itself, so take only half of the way at once.
        chosen = order[: np.searchsorted(gains[order].cumsum(), excesses[value] / 2) + 1]
        return np.isin(groups, chosen) if len(chosen) else labels.labelled & (degrees > 0)
    return np.zeros(len(groups), bool)
