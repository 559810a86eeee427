"""Whom edits cannot protect, unlisting their friendships can."""

from dataclasses import replace

import numpy as np

from shieldgraph.evidence.gathering import GROUPS, HIDING, PROFILE
from shieldgraph.model import NONE, Mask, Steps, mask_of, with_more
from shieldgraph.risk.residual.evaluation import Evaluation
from shieldgraph.risk.residual.statuses import HELPED
from shieldgraph.runtime.progress import track

_ROUNDS = 4  # Each unlisting changes the evidence on others, but by then only a few are left.


def with_fallback(evaluation: Evaluation) -> Evaluation:
    for _ in track(range(_ROUNDS), "Unlisting", _ROUNDS):
        wider = with_more(evaluation.advice.secrets, evaluation.audience.newly_exposed(evaluation.edits))
        late = {name: each.for_users(~evaluation.advice.secrets[name].labelled) for name, each in wider.items()}
        needy = in_need(evaluation) | np.logical_or.reduce([each.labelled for each in late.values()])
        needy &= ~evaluation.audience.unlisted
        if not needy.any():
            break
        evaluation = with_first(
            replace(evaluation, advice=replace(evaluation.advice, secrets=wider)), Steps.unlisting(needy)
        )
    return evaluation


def in_need(evaluation: Evaluation) -> Mask:
    """Whose risk the advice does not even halve, unless their profile or their blanks would still expose them."""
    needy = np.zeros(evaluation.request.graph.user_count, bool)
    for name, residual in evaluation.residuals.items():
        left = mask_of(residual.after.users[residual.after.exposed & ~np.isin(residual.status, HELPED)], len(needy))
        needy |= left & ~_exposed_without_friends(evaluation, name, left)
    return needy & ~evaluation.audience.unlisted


def freed_by_unlisting(evaluation: Evaluation) -> Mask:
    """Those in need whom nothing but their friendships exposes, on any attribute."""
    freed = in_need(evaluation)
    for name in evaluation.residuals:
        freed &= ~_exposed_without_friends(evaluation, name, freed)
    return freed


def _exposed_without_friends(evaluation: Evaluation, attribute: str, users: Mask) -> Mask:
    assessment, secret = evaluation.audience.assessment, evaluation.advice.secrets[attribute].for_users(users)
    return np.logical_or.reduce(
        [assessment.exposed_by(kind, evaluation.after, attribute, secret) for kind in (HIDING, PROFILE, GROUPS)]
    )


def with_first(evaluation: Evaluation, steps: Steps) -> Evaluation:
    """The same advice, after more values are hidden or more users unlisted. Those need no edits of their own."""
    audience, advice = evaluation.audience, evaluation.advice
    audience = replace(audience, first_steps=Steps.joined(audience.first_steps, steps))
    # Steps that name an unlisted user stay, so that a plan still works if that user does not act.
    advice = advice.for_users(~audience.unlisted)
    if advice.groups is not None and (advice.groups != NONE).any():  # But twins count on everyone's acting anyway.
        advice = replace(
            advice, plans=audience.visible(advice.plans), groups=np.where(audience.unlisted, NONE, advice.groups)
        )
    request = replace(evaluation.request, panel=evaluation.request.panel.on(audience.assessment.before.view))
    return replace(evaluation, audience=audience, request=request, advice=advice)
