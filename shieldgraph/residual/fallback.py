"""Whom edits cannot protect, unlisting their friendships can."""

from dataclasses import replace

import numpy as np

from shieldgraph.audit.causes import PROFILE, risk_from
from shieldgraph.model import NONE, Mask, Steps, with_more
from shieldgraph.residual.statuses import BLENDED, GUESS_CHANGED, HIDDEN, REDUCED
from shieldgraph.residual.trial import Trial
from shieldgraph.runtime.progress import track

_ROUNDS = 4  # Each unlisting changes the evidence on others, but by then only a few are left.


def with_fallback(trial: Trial) -> Trial:
    for _ in track(range(_ROUNDS), "Unlisting", _ROUNDS):
        wider = with_more(trial.advice.secrets, trial.audience.newly_exposed(trial.edits))
        late = {name: each.of(~trial.advice.secrets[name].labelled) for name, each in wider.items()}
        needy = in_need(trial) | np.logical_or.reduce([each.labelled for each in late.values()])
        needy &= ~trial.audience.unlisted
        if not needy.any():
            break
        trial = with_first(replace(trial, advice=replace(trial.advice, secrets=wider)), Steps.unlisting(needy))
    return trial


def in_need(trial: Trial) -> Mask:
    """Whose risk the advice does not even halve, unless their own profile would expose them all the same."""
    auditor, needy = trial.audience.auditor, np.zeros(trial.request.graph.user_count, bool)
    for name, residual in trial.residuals.items():
        left = np.zeros_like(needy)
        helped = np.isin(residual.status, (HIDDEN, BLENDED, REDUCED, GUESS_CHANGED))
        left[residual.after.users] = residual.after.exposed & ~helped
        if secret := trial.advice.secrets[name].of(left):
            assessor, evidence = auditor.assessors[name], auditor.evidence(trial.after, name, left)
            needy[left] |= risk_from(PROFILE, assessor.kinds, evidence, secret) < max(assessor.min_risk, 1e-9)
    return needy & ~trial.audience.unlisted


def with_first(trial: Trial, steps: Steps) -> Trial:
    """The same advice, after more values are hidden or more users unlisted. Those need no edits of their own."""
    audience, advice = trial.audience, trial.advice
    audience = replace(audience, first_steps=Steps.joined(audience.first_steps, steps))
    # Steps that name an unlisted user stay, so that a plan still works if that user does not act.
    plans, groups = advice.plans.of(~audience.unlisted), advice.groups
    if groups is not None and (groups != NONE).any():  # But twins count on everyone's acting anyway.
        plans, groups = audience.visible(plans), np.where(audience.unlisted, NONE, groups)
    request = replace(trial.request, panel=trial.request.panel.on(audience.auditor.before.view))
    return replace(trial, audience=audience, request=request, advice=replace(advice, plans=plans, groups=groups))
