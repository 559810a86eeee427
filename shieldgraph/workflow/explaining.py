"""Explain one user's exposure, with the plan from a run or with one made for them alone."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from shieldgraph.defences import DEFAULT, METHODS, PEOPLE
from shieldgraph.defences.protocol import Advice, method_class
from shieldgraph.evidence.gathering import HIDING
from shieldgraph.model import Plans, Steps
from shieldgraph.options import LetterOptions, Seeded
from shieldgraph.report.letter import letter
from shieldgraph.risk.residual.audience import Audience, just_these
from shieldgraph.risk.residual.circle import Circle
from shieldgraph.risk.residual.evaluation import Evaluation
from shieldgraph.risk.residual.explanation import Explanation, explain_attribute, explain_lists, explain_steps
from shieldgraph.risk.residual.refining import refined_advice
from shieldgraph.store import summaries
from shieldgraph.store.requests import load_lists
from shieldgraph.store.runs import load_outcomes, load_steps
from shieldgraph.workflow.auditing import assessable, assessment_for
from shieldgraph.workflow.letters import stationery, stored_case
from shieldgraph.workflow.limits import limits_of_run
from shieldgraph.workflow.session import Session
from shieldgraph.writers.files import replacing
lazy from shieldgraph.report.page import rendered


def explain(
    session: Session, name: str, names: Sequence[str], number: int | None, budget: int | None, letters: LetterOptions
) -> Explanation:
    """The plan is the run's if that advised the user; otherwise it is made now, for them alone, under its limits."""
    stored, run = session.stored, summaries.run(session.snapshot, number)
    rows = stored.rows_of([name])
    user, (name,) = int(rows[0]), stored.ids_of(rows)
    outdated, own_stationery = bool(run and run.outdated), stationery(session, letters)
    outcomes = load_outcomes(stored, run.run, name) if run and budget is None and not outdated else {}
    statuses = {attribute: outcome.status for attribute, outcome in outcomes.items()}
    method = run.method if run and run.method in METHODS.with_role(PEOPLE) else DEFAULT
    limits = limits_of_run(session, run, METHODS.create(method))
    run = (
        run if any(each.name in outcomes and outcomes[each.name].advised for each in stored.attributes(names)) else None
    )
    attributes, _ = assessable(session, names, need_hidden=False, run=run)
    assessment = assessment_for(session, attributes, run.settings.seed if run else Seeded.seed, store=False, run=run)
    if run:
        steps, method = load_steps(stored, run.run, user), run.method
        audience = just_these(assessment, rows, run.settings.include_unknown, steps[~steps.aimed_at("friend")])
        plan, lists, acceptance = steps.plans, load_lists(stored, run.run, user), run.settings.acceptance
    else:
        audience = replace(just_these(assessment, rows), earlier=session.earlier)
        limits = limits if budget is None else replace(limits, budget=budget)
        request, defence = audience.request(limits), METHODS.create(method)
        if budget is None and not outcomes and _is_safe(audience):
            evaluation = Evaluation(audience, request, Advice(Plans.none(), audience.secrets), defence)
        else:
            evaluation = refined_advice(audience, request, defence)
        audience, plan, lists = evaluation.audience, evaluation.advice.plans, evaluation.advice.lists
        acceptance, outcomes = (
            limits.acceptance,
            {each: own.outcome(user) for each, own in evaluation.residuals.items()},
        )
        statuses = {attribute: outcome.status for attribute, outcome in outcomes.items()} | statuses

    explained = {
        each.name: explain_attribute(audience, each, user, statuses.get(each.name), stored.ids_of, stored.group_names)
        for each in attributes
        if audience.secrets[each.name]
    }
    unreached = {
        each: audience.secrets[each]
        for each, facts in explained.items()
        if facts.status == "out_of_reach" and facts.cause != HIDING  # Their letter says what would help.
    }
    obstacle = None
    if unreached:
        defence = METHODS.create(method if method in METHODS else DEFAULT)
        obstacle = defence.obstacle(
            replace(audience.request(limits), secrets=unreached), user, run.notes if run else {}
        )
    steps_explained = list(explain_steps(audience, plan, limits, explained, outcomes, stored.ids_of))
    hiding = [each.attribute for each in steps_explained if each.attribute]
    explanation = Explanation(
        user=name,
        run=run.run if run else None,
        run_outdated=outdated,
        method=method,
        budget=limits.budget,
        attributes=explained,
        plan=steps_explained,
        lists=explain_lists(lists, stored.ids_of),
        acceptance=acceptance,
        showing={each.name: each.shown_by(user) for each in stored.attributes() if each.name in hiding},
        obstacle=obstacle,
        caveat=method_class(method).wording.caveat,
    )
    case = stored_case(session, run, name, names) or explanation.case
    whole_plan = Steps.joined(audience.first_steps, Steps.editing(stored.graph, plan))
    circles = {
        each.name: Circle.from_plan(
            stored.graph,
            each,
            user,
            whole_plan[whole_plan.users == user],
            stored.rows_of(explained[each.name].telling_friends),
            lambda rows: [(friend, own_stationery.name(friend)) for friend in stored.ids_of(rows)],
        )
        for each in attributes
        if each.name in explained
    }
    return replace(explanation, letter=letter(case, own_stationery).text, circles=circles)


def write_page(session: Session, explanation: Explanation, file: Path) -> None:
    with replacing(file, session.protected(file)) as page:
        page.write(rendered("person_page.html", explanation=explanation).encode())


def _is_safe(audience: Audience) -> bool:
    """As things stand, so that there is nothing to plan."""
    assessment, secrets = audience.original, audience.secrets
    return not len(audience.first_steps) and not any(
        assessment.findings(assessment.before, name, secret).exposed.any() for name, secret in secrets.items() if secret
    )
