"""Measure advice with every attacker."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers import ATTACKERS, RESIDUAL
from shieldgraph.attackers.ranking import rank
from shieldgraph.audit.judges import Side, judge
from shieldgraph.audit.share import Verdict
from shieldgraph.defences.audience import Audience
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.limits import Limits
from shieldgraph.defences.minimal import Minimal
from shieldgraph.defences.protocol import Advice, Defence, Request
from shieldgraph.model import Floats, Steps, holders
from shieldgraph.residual.alone import alone_share
from shieldgraph.residual.practice import practise
from shieldgraph.residual.statuses import (
    BLENDED,
    GUESS_CHANGED,
    HIDDEN,
    NEWLY_EXPOSED,
    STATUSES,
    Residual,
    residuals_of,
)
from shieldgraph.residual.summary import ResidualSummary, RunSettings, RunSummary


@dataclass(frozen=True, eq=False)
class Proposal:
    """Advice, and how it came about."""

    method: str
    settings: RunSettings
    audience: Audience
    request: Request
    advice: Advice
    defence: Defence | None
    """What the informed attacker practises on; None for edits made elsewhere."""
    skipped: dict[str, str]


@dataclass(frozen=True, eq=False)
class MeasuredRun:
    summary: RunSummary
    limits: Limits
    steps: Steps
    costs: Floats
    residuals: dict[str, Residual]


def measure(proposal: Proposal) -> MeasuredRun:
    auditor, advice, limits = proposal.audience.auditor, proposal.advice, proposal.request.limits
    attack, edits, advised = auditor.before, advice.plans.edits, holders(advice.secrets)
    residuals, ledger = residuals_of(auditor, advice), Ledger.open(attack.graph, limits)
    protected, hidden = advised.copy(), advised.copy()
    for each in residuals.values():
        protected[each.before.users[~np.isin(each.status, [HIDDEN, BLENDED, GUESS_CHANGED])]] = False
        hidden[each.before.users[each.status != HIDDEN]] = False
    removals = int(attack.graph.are_friends(*edits.pairs()).sum())
    costs = np.minimum(ledger.prices(*edits.pairs()), ledger.prices(*edits.pairs()[::-1]))  # One way may be barred.
    alone = alone_share(attack, advice, hidden, proposal.settings.seed)
    sides = practise(attack, proposal.request, advice, proposal.defence or Minimal())
    summary = RunSummary(
        method=proposal.method,
        settings=proposal.settings,
        advised=int(advised.sum()),
        protected=int(protected.sum()),
        taken_on=int((advised & ~holders(proposal.request.secrets)).sum()),
        edits=len(edits),
        additions=len(edits) - removals,
        removals=removals,
        cost=float(costs[np.isfinite(costs)].sum()),
        edits_each=len(edits) / int(protected.sum()) if protected.any() else None,
        hidden_alone=alone if alone.users else None,
        breaches=ledger.breaches(advice.plans),
        notes=dict(advice.notes),
        not_assessed=proposal.skipped,
        unchecked=sorted(attack.view.public.keys() - proposal.skipped - residuals.keys()),
        residual={name: _summary(proposal, name, each, sides[name]) for name, each in residuals.items()},
    )
    steps = Steps.joined(proposal.audience.first_steps, Steps.editing(attack.graph, advice.plans))
    return MeasuredRun(summary, limits, steps, ledger.step_prices(steps), residuals)


def _summary(proposal: Proposal, attribute: str, residual: Residual, sides: Sequence[Side]) -> ResidualSummary:
    advice, seed, verdicts = proposal.advice, proposal.settings.seed, []
    secret, advised = advice.secrets[attribute], residual.status != NEWLY_EXPOSED
    if advised.any():
        verdicts = Verdict.each(
            residual.before.attackers, residual.before.named[advised], residual.after.named[advised]
        )
        verdicts += judge(sides, attribute, secret, holders(advice.secrets), advice.groups, seed)
        wanted = dict.fromkeys([*ATTACKERS.with_role(RESIDUAL), *proposal.settings.attackers])
        names = [name for name in wanted if name not in [verdict.attacker for verdict in verdicts]]
        further, users = [ATTACKERS.create(name, {"seed": seed}) for name in names], np.flatnonzero(secret.labelled)
        rankings = (rank(further, side.attack.view, attribute, users, workers=side.attack.workers) for side in sides)
        verdicts += Verdict.each(names, *(ranking.named(secret) for ranking in rankings))
        verdicts.sort(key=lambda verdict: -verdict.after.share)
    return ResidualSummary(
        advised=int(advised.sum()),
        statuses=dict(zip(STATUSES, np.bincount(residual.status, minlength=len(STATUSES)).tolist(), strict=True)),
        two_values=len(sides[0].attack.view.public[attribute].by_frequency) == 2,
        baseline=secret.baseline if verdicts else None,
        worst=verdicts[0].attacker if verdicts else None,
        named_share={verdict.attacker: verdict.after.share for verdict in verdicts},
        attackers=verdicts,
    )
