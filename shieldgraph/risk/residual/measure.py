"""A run: its steps, the residual of everyone whom they concern, and its figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.limits import Limits
from shieldgraph.model import Floats, Labels, Lists, Steps, end_counts, holders
from shieldgraph.risk.assessment import Assessment
from shieldgraph.risk.by_value import ValueExposure, by_value
from shieldgraph.risk.residual.alone import alone_share
from shieldgraph.risk.residual.evaluation import Evaluation
from shieldgraph.risk.residual.fallback import in_need
from shieldgraph.risk.residual.outlook import outlook
from shieldgraph.risk.residual.remedies import remedies
from shieldgraph.risk.residual.statuses import BLENDED, HIDDEN, STATUSES, Residual, of_bystanders
from shieldgraph.risk.residual.summary import ResidualSummary, RunSettings, RunSummary
from shieldgraph.risk.residual.verdicts import further_verdicts, verdicts
from shieldgraph.risk.share import Verdict


@dataclass(frozen=True, eq=False)
class MeasuredRun:
    summary: RunSummary
    limits: Limits
    steps: Steps
    costs: Floats
    lists: Lists
    residuals: dict[str, Residual]


def measure(
    evaluation: Evaluation,
    settings: RunSettings,
    others: Assessment | None,
    skipped: dict[str, str],
    texts: Mapping[str, Sequence[str]],
) -> MeasuredRun:
    """`others` covers the attributes that the advice leaves out, and may harm. `texts` are of their values."""
    audience, advice = evaluation.audience, evaluation.advice
    limits = evaluation.request.limits
    graph = audience.original.before.graph
    edits, steps = advice.plans.edits, evaluation.steps
    ledger = Ledger.open(graph, limits)
    advised = holders(advice.secrets)
    residuals = _with_bystanders(evaluation, others)
    harmed = np.zeros_like(advised)
    for each in residuals.values():
        harmed[each.before.users[~each.advised]] = True
    safe = evaluation.all_are(HIDDEN, BLENDED) & ~harmed
    protected, planned = int(safe.sum()), advice.planned(graph.user_count)
    lost = end_counts(edits.keys[graph.are_friends(*edits.pairs())], graph.user_count)
    additions, removals, cost = _totals(steps[steps.aimed_at("friend")], ledger)
    requests = advice.requests_sent if len(advice.lists) else additions * (not graph.directed)
    measurable = {name: each for name, each in evaluation.informed.items() if each.model}
    hidden = evaluation.all_are(HIDDEN) & (measurable == evaluation.informed)
    alone = alone_share(audience, advice, measurable, evaluation.unfamiliar, hidden, settings.seed)
    summaries = {name: _summary(evaluation, settings, name, each, texts[name]) for name, each in residuals.items()}
    larger = outlook(evaluation, summaries)
    summary = RunSummary(
        method=evaluation.defence.name if evaluation.made_elsewhere is None else "check",
        settings=settings,
        advised=int(advised.sum()),
        protected=protected,
        taken_on=int((advised & ~audience.asked).sum()),
        edits=additions + removals,
        additions=additions,
        removals=removals,
        with_plan=int(planned.sum()),
        requests=round(requests),
        requests_each=requests / planned.sum() if planned.any() else None,
        friends_lost_each=float(lost[planned].mean()) if planned.any() else None,
        hides=int((steps.aimed_at("attribute") & ~steps.hides_groups).sum()),
        hiding_groups=int(steps.hides_groups.sum()),
        directed=graph.directed,
        already_taken=int(advised[audience.earlier.done.users].sum()),
        unlisted=int(audience.unlisted.sum()),
        unlisting_would_help=int(in_need(evaluation).sum()),
        cost=cost,
        edits_each=(additions + removals) / protected if protected else None,
        hidden_alone=alone if alone.users else None,
        larger_budget=larger,
        remedies=remedies(evaluation, safe, larger),
        breaches=ledger.breaches(advice.plans),
        notes=dict(advice.notes),
        not_assessed=skipped,
        checked_for_harm=sorted(others.known) if others else [],
        residual=summaries,
    )
    return MeasuredRun(summary, limits, steps, ledger.step_prices(steps), advice.lists, residuals)


def _totals(edits: Steps, ledger: Ledger) -> tuple[int, int, float]:
    """The ties made, those ended, and their cost. One that is in both ends' plans counts once, at its lower price."""
    _, first, tie = np.unique(edits.ties, return_index=True, return_inverse=True)
    costs, additions = np.full(len(first), np.inf), int(edits.adds[first].sum())
    np.minimum.at(costs, tie, ledger.step_prices(edits))
    return additions, len(first) - additions, float(costs[np.isfinite(costs)].sum())


def _with_bystanders(evaluation: Evaluation, others: Assessment | None) -> dict[str, Residual]:
    residuals = {}
    for name, secret in evaluation.advice.secrets.items():
        residuals[name] = of_bystanders(evaluation.audience.original, evaluation.draws, name, secret.labelled)
        if secret:
            residuals[name] |= evaluation.residuals[name]
    if others:
        nobody = np.zeros(evaluation.request.graph.user_count, bool)
        harm = {name: of_bystanders(others, evaluation.draws, name, nobody) for name in others.known}
        residuals |= {name: each for name, each in harm.items() if len(each.status)}
    return residuals


def _summary(
    evaluation: Evaluation, settings: RunSettings, attribute: str, residual: Residual, texts: Sequence[str]
) -> ResidualSummary:
    secret, found, values = evaluation.advice.secrets.get(attribute), [], []
    if secret:
        hidden = evaluation.audience.assessment.before
        sides = hidden.on(replace(hidden.view, graph=evaluation.audience.original.before.graph)), evaluation.after
        further = further_verdicts(
            sides, attribute, secret, settings.attackers, residual.after.attackers, settings.seed
        )
        found = verdicts(residual, secret, further, evaluation.informed.get(attribute))
        known = evaluation.audience.assessment.known[attribute]
        truth, public = known.for_users(secret.labelled), hidden.view.public[attribute]
        values = by_value(residual.after, truth, public, known, texts, residual.named[:, -1])
    return residual_summary(residual, evaluation.after.view.public[attribute], secret, found, values)


def residual_summary(
    residual: Residual, public: Labels, secret: Labels | None, found: list[Verdict], values: list[ValueExposure]
) -> ResidualSummary:
    return ResidualSummary(
        advised=int(residual.advised.sum()),
        statuses=dict(zip(STATUSES, np.bincount(residual.status, minlength=len(STATUSES)).tolist(), strict=True)),
        two_values=public.two_valued,
        baseline=secret.baseline if secret else None,
        worst=found[0].attacker if found else None,
        named_share={verdict.attacker: verdict.after.share for verdict in found},
        attackers=found,
        by_value=values,
    )
