"""Whom edits cannot protect, unlisting their friendships can."""

from dataclasses import replace

import numpy as np

from shieldgraph.evidence.gathering import HIDING, PROFILE
from shieldgraph.model import NONE, Mask, Steps, with_more
from shieldgraph.risk.residual.evaluation import Evaluation
from shieldgraph.risk.residual.statuses import BLENDED, GUESS_CHANGED, HIDDEN, REDUCED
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
    assessment, needy = evaluation.audience.assessment, np.zeros(evaluation.request.graph.user_count, bool)
    for name, residual in evaluation.residuals.items():
        left = np.zeros_like(needy)
        helped = np.isin(residual.status, (HIDDEN, BLENDED, REDUCED, GUESS_CHANGED))
        left[residual.after.users] = residual.after.exposed & ~helped
        secret = evaluation.advice.secrets[name].for_users(left)
        for kind in (HIDING, PROFILE):
            left &= ~assessment.exposed_by(kind, evaluation.after, name, secret)
        needy |= left
    return needy & ~evaluation.audience.unlisted


def with_first(evaluation: Evaluation, steps: Steps) -> Evaluation:
    """The same advice, after more values are hidden or more users unlisted. Those need no edits of their own."""
    audience, advice = evaluation.audience, evaluation.advice
    audience = replace(audience, first_steps=Steps.joined(audience.first_steps, steps))
    # Steps that name an unlisted user stay, so that a plan still works if that user does not act.
    plans, groups = advice.plans.for_users(~audience.unlisted), advice.groups
    if groups is not None and (groups != NONE).any():  # But twins count on everyone's acting anyway.
        plans, groups = audience.visible(plans), np.where(audience.unlisted, NONE, groups)
    request = replace(evaluation.request, panel=evaluation.request.panel.on(audience.assessment.before.view))
    return replace(evaluation, audience=audience, request=request, advice=replace(advice, plans=plans, groups=groups))
