"""From a method's advice to what is given: plan, measure, try again where it fails, and withdraw what still does."""

from dataclasses import replace

from shieldgraph.defences.asking import answered, as_requests
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.protocol import Advice, Defence, Request
from shieldgraph.model import with_more
from shieldgraph.risk.residual.audience import Audience
from shieldgraph.risk.residual.evaluation import Evaluation
from shieldgraph.risk.residual.statuses import GUESS_CHANGED, HIDDEN
from shieldgraph.risk.residual.withdrawal import acting, in_vain, without_idle, without_what_backfires
from shieldgraph.runtime.errors import Refusal

_FEW_IN_VAIN = 0.025  # Of the plans. Each fit of the attacker finds a few more, by chance.
_MANY_IN_VAIN = 0.1  # After withdrawing more, the next measurement is seldom the last.
_MOST_ROUNDS = 6
_MANY_PLANS = 1000  # Of so many, some are sure to be withdrawn, so the first measurement is not the last.


def refined_advice(audience: Audience, request: Request, defence: Defence) -> Evaluation:
    """Each change trains the attacker afresh, so that it never reports on advice that it had a part in choosing."""
    evaluation = Evaluation(audience, request, _advice(audience, request, defence), defence)
    if not defence.never_backfires:
        return evaluation
    rough = request.is_large and len(request.advised) >= _MANY_PLANS
    return _without_what_does_no_good(_tried_again(replace(evaluation, rough=rough)))


def _advice(audience: Audience, request: Request, defence: Defence) -> Advice:
    advice = defence.advise(request)
    if broken := Ledger.open(request.graph, request.limits).breaches(advice.plans):
        raise Refusal(f"The method {defence.name} broke the limits ({', '.join(broken)}); please report this fault.")
    advice = replace(as_requests(advice, request), secrets=with_more(audience.secrets, advice.secrets))
    return without_idle(audience, advice) if defence.never_backfires else advice


def _tried_again(evaluation: Evaluation) -> Evaluation:
    """Whether a plan protects is partly luck, so whoever's does not gets another. The plans that work stay."""
    audience, request, defence = evaluation.audience, evaluation.request, evaluation.defence
    for turn in range(defence.retries_for(request)):
        advice, hidden = evaluation.advice, evaluation.all_are(HIDDEN, GUESS_CHANGED)
        again = replace(request, seed=request.seed + turn + 1)
        if not (advice.planned(len(hidden)) & ~hidden).any():
            # To stop at the first success would be to report a lucky measurement.
            return evaluation.with_advice(audience, again, answered(advice, again)) if turn else evaluation
        protected = {name: each.for_users(hidden) for name, each in advice.secrets.items()}
        again = replace(again, secrets=with_more(request.secrets, protected), standing=advice.for_users(hidden))
        evaluation = evaluation.with_advice(audience, request, _advice(audience, again, defence))
    return evaluation


def _without_what_does_no_good(evaluation: Evaluation) -> Evaluation:
    rounds, asking = _MOST_ROUNDS, not evaluation.request.limits.acceptance.certain
    while True:
        audience, advice = evaluation.audience, evaluation.advice
        measured = {name: evaluation.residuals[name] for name, each in evaluation.informed.items() if each.model}
        useless = in_vain(audience, advice, evaluation.residuals, asking)
        share = int(useless.sum()) / max(int(acting(audience, advice).sum()), 1)
        if less := without_what_backfires(advice, audience.secrets, measured):
            evaluation = _with_less(evaluation, audience, less)
        elif rounds and share > _FEW_IN_VAIN:
            evaluation = _with_less(evaluation, audience.without_hiding(useless), advice.for_users(~useless))
            rounds -= 1
            evaluation = replace(evaluation, rough=evaluation.rough and rounds > 0 and share > _MANY_IN_VAIN)
        elif evaluation.rough:
            evaluation = replace(evaluation.with_advice(audience, evaluation.request, advice), rough=False)
        else:
            return evaluation


def _with_less(evaluation: Evaluation, audience: Audience, advice: Advice) -> Evaluation:
    """On fresh answers: those who are left were lucky in the last ones."""
    request = replace(evaluation.request, panel=evaluation.request.panel.on(audience.assessment.before.view))
    count = request.graph.user_count
    withdrawn = int((evaluation.advice.planned(count) & ~advice.planned(count)).sum())
    notes = {**advice.notes, "withdrawn": advice.notes.get("withdrawn", 0) + withdrawn}
    advice = replace(without_idle(audience, advice), notes=notes)
    return evaluation.with_advice(audience, request, answered(advice, request))
