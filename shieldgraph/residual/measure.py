"""A run: its steps, the residual of everyone whom they concern, and its figures."""

from dataclasses import dataclass, replace

import numpy as np

from shieldgraph.audit.auditor import Auditor
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.limits import Limits
from shieldgraph.model import Floats, Steps, holders
from shieldgraph.residual.alone import alone_share
from shieldgraph.residual.fallback import in_need
from shieldgraph.residual.outlook import outlook
from shieldgraph.residual.statuses import BLENDED, HIDDEN, STATUSES, Residual, of_bystanders
from shieldgraph.residual.summary import ResidualSummary, RunSettings, RunSummary
from shieldgraph.residual.trial import Trial
from shieldgraph.residual.verdicts import further_verdicts, verdicts


@dataclass(frozen=True, eq=False)
class MeasuredRun:
    summary: RunSummary
    limits: Limits
    steps: Steps
    costs: Floats
    residuals: dict[str, Residual]


def measure(trial: Trial, settings: RunSettings, others: Auditor | None, skipped: dict[str, str]) -> MeasuredRun:
    """`others` covers the attributes that the advice leaves out, and may harm."""
    audience, advice, limits, graph = (
        trial.audience,
        trial.advice,
        trial.request.limits,
        trial.audience.original.before.graph,
    )
    edits, ledger, advised = advice.plans.edits, Ledger.open(graph, limits), holders(advice.secrets)
    residuals, harmed = _with_bystanders(trial, others), np.zeros_like(advised)
    for each in residuals.values():
        harmed[each.before.users[~each.advised]] = True
    protected = int((trial.all_are(HIDDEN, BLENDED) & ~harmed).sum())
    removals = int(graph.are_friends(*edits.pairs()).sum())
    costs = np.minimum(ledger.prices(*edits.pairs()), ledger.prices(*edits.pairs()[::-1]))  # One way may be barred.
    measurable = {name: each for name, each in trial.judges.items() if each.model}
    hidden = trial.all_are(HIDDEN) & (measurable == trial.judges)
    alone = alone_share(audience, advice, measurable, trial.doubtful, hidden, settings.seed)
    summaries = {name: _summary(trial, settings, name, each) for name, each in residuals.items()}
    summary = RunSummary(
        method=trial.defence.name if trial.unfamiliar is None else "check",
        settings=settings,
        advised=int(advised.sum()),
        protected=protected,
        taken_on=int((advised & ~audience.asked).sum()),
        edits=len(edits),
        additions=len(edits) - removals,
        removals=removals,
        hides=int(audience.first_steps.aimed_at("attribute").sum()),
        already_taken=int(advised[audience.earlier.done.users].sum()),
        unlisted=int(audience.unlisted.sum()),
        unlisting_would_help=int(in_need(trial).sum()),
        cost=float(costs[np.isfinite(costs)].sum()),
        edits_each=len(edits) / protected if protected else None,
        hidden_alone=alone if alone.users else None,
        larger_budget=outlook(trial, summaries),
        breaches=ledger.breaches(advice.plans),
        notes=dict(advice.notes),
        not_assessed=skipped,
        checked_for_harm=sorted(others.known) if others else [],
        residual=summaries,
    )
    steps = trial.steps
    return MeasuredRun(summary, limits, steps, ledger.step_prices(steps), residuals)


def _with_bystanders(trial: Trial, others: Auditor | None) -> dict[str, Residual]:
    residuals = {}
    for name, secret in trial.advice.secrets.items():
        residuals[name] = of_bystanders(trial.audience.original, trial.after, name, secret.labelled)
        if secret:
            residuals[name] |= trial.residuals[name]
    if others:
        nobody = np.zeros(trial.request.graph.user_count, bool)
        harm = {name: of_bystanders(others, trial.after, name, nobody) for name in others.known}
        residuals |= {name: each for name, each in harm.items() if len(each.status)}
    return residuals


def _summary(trial: Trial, settings: RunSettings, attribute: str, residual: Residual) -> ResidualSummary:
    secret, found = trial.advice.secrets.get(attribute), []
    if secret:
        hidden = trial.audience.auditor.before
        sides = hidden.on(replace(hidden.view, graph=trial.audience.original.before.graph)), trial.after
        further = further_verdicts(
            sides, attribute, secret, settings.attackers, residual.after.attackers, settings.seed
        )
        found = verdicts(residual, secret, further, trial.judges.get(attribute))
    return ResidualSummary(
        advised=int(residual.advised.sum()),
        statuses=dict(zip(STATUSES, np.bincount(residual.status, minlength=len(STATUSES)).tolist(), strict=True)),
        two_values=trial.after.view.public[attribute].two_valued,
        baseline=secret.baseline if secret else None,
        worst=found[0].attacker if found else None,
        named_share={verdict.attacker: verdict.after.share for verdict in found},
        attackers=found,
    )
