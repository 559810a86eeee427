"""Explain one user's exposure, with the plan from a run or with one made for them alone."""

from collections.abc import Sequence
from dataclasses import replace

from shieldgraph.defences import METHODS, PEOPLE
from shieldgraph.defences.audience import Audience, just_these
from shieldgraph.defences.camouflage.circles import budget_for
from shieldgraph.defences.minimal import Minimal
from shieldgraph.defences.minimal.obstacles import Obstacle, find_obstacle
from shieldgraph.defences.protocol import Advice, Request
from shieldgraph.model import Plans
from shieldgraph.options import AdviceOptions, Seeded
from shieldgraph.report.letter import letter
from shieldgraph.residual.explanation import Explanation, explain_attribute, explain_steps
from shieldgraph.residual.summary import RunSummary
from shieldgraph.residual.trial import Trial
from shieldgraph.store import summaries
from shieldgraph.store.runs import load_outcomes, load_steps
from shieldgraph.workflow.auditing import assessable, auditor_for
from shieldgraph.workflow.letters import stored_case
from shieldgraph.workflow.limits import limits_of_run
from shieldgraph.workflow.session import Session

_CAVEAT = "No plan helps against an attacker who saw the earlier friendships, or who knows things from elsewhere."
_BLENDED_CAVEAT = (
    "Blended holds only once everyone's edits are applied. An attacker who saw the earlier friendships, "
    "or who knows the others in the group, can still tell."
)


def explain(session: Session, name: str, names: Sequence[str], number: int | None, budget: int | None) -> Explanation:
    """The plan is the run's if that advised the user; otherwise it is made now, for them alone, under its limits."""
    stored, run = session.stored, summaries.run(session.snapshot, number)
    rows = stored.rows_of([name])
    user, (name,) = int(rows[0]), stored.ids_of(rows)
    limits, outdated = limits_of_run(session, run), bool(run and run.outdated)
    outcomes = load_outcomes(stored, run.run, name) if run and budget is None and not outdated else {}
    statuses = {attribute: outcome.status for attribute, outcome in outcomes.items()}
    method = run.method if run and run.method in METHODS.with_role(PEOPLE) else AdviceOptions.method
    run = (
        run if any(each.name in outcomes and outcomes[each.name].advised for each in stored.attributes(names)) else None
    )
    attributes, _ = assessable(session, names, need_hidden=False, run=run)
    auditor = auditor_for(session, attributes, run.settings.seed if run else Seeded.seed, store=False, run=run)
    if run:
        steps, method = load_steps(stored, run.run, user), run.method
        audience = just_these(auditor, rows, run.settings.include_unknown, steps[~steps.aimed_at("friend")])
        plan = steps.plans
    else:
        audience = replace(just_these(auditor, rows), earlier=session.earlier)
        limits = limits if budget is None else replace(limits, budget=budget)
        request, defence = audience.request(limits), METHODS.create(method)
        if budget is None and not outcomes and _is_safe(audience):
            trial = Trial(audience, request, Advice(Plans.none(), audience.secrets), defence)
        else:
            trial = Trial.of(audience, request, defence)
        plan, outcomes = trial.advice.plans, {each: own.outcome(user) for each, own in trial.residuals.items()}
        statuses = {attribute: outcome.status for attribute, outcome in outcomes.items()} | statuses

    explained = {
        each.name: explain_attribute(audience, each, user, statuses.get(each.name), stored.ids_of)
        for each in attributes
        if audience.secrets[each.name]
    }
    unreached = {each: audience.secrets[each] for each in explained if explained[each].status == "out_of_reach"}
    caveat = _BLENDED_CAVEAT if "blended" in statuses.values() else _CAVEAT
    explanation = Explanation(
        user=name,
        run=run.run if run else None,
        run_outdated=outdated,
        method=method,
        budget=limits.budget,
        attributes=explained,
        plan=list(explain_steps(audience, plan, limits, explained, outcomes, stored.ids_of)),
        obstacle=_obstacle(replace(audience.request(limits), secrets=unreached), user, method, run)
        if unreached
        else None,
        caveat=caveat,
    )
    case = stored_case(session, run, name, names) or explanation.case
    return replace(explanation, letter=letter(case).text)


def _is_safe(audience: Audience) -> bool:
    """As things stand, so that there is nothing to plan."""
    auditor, secrets = audience.original, audience.secrets
    return not len(audience.first_steps) and not any(
        auditor.findings(auditor.before, name, secret).exposed.any() for name, secret in secrets.items() if secret
    )


def _obstacle(request: Request, user: int, method: str, run: RunSummary | None) -> Obstacle:
    if run and method == "blend":
        return Obstacle("no_group", run.notes.get("budget_for_most"))
    if method == Minimal().name:
        return find_obstacle(request, user)
    enough = budget_for(int(request.graph.degrees[user]))
    return Obstacle("many_friends", enough) if enough > request.limits.budget else Obstacle("no_help", None)
