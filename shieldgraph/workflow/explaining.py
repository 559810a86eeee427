"""Explain one user's exposure, with the plan from a run or with one made for them alone."""

from collections.abc import Sequence
from dataclasses import replace

from shieldgraph.defences.audience import just_these
from shieldgraph.defences.minimal import Minimal
from shieldgraph.defences.minimal.obstacles import Obstacle, find_obstacle
from shieldgraph.options import Seeded
from shieldgraph.residual.explanation import Explanation, explain_attribute, explain_steps
from shieldgraph.residual.statuses import STATUSES, residuals_of
from shieldgraph.store import summaries
from shieldgraph.store.runs import load_statuses, load_steps
from shieldgraph.workflow.auditing import assessable, auditor_for
from shieldgraph.workflow.limits import limits_of_run
from shieldgraph.workflow.session import Session

_CAVEAT = (
    "Hidden means that the four panel attackers guess wrong. An attacker who knows that such advice was followed, "
    "or who saw the earlier friendships, can usually still tell."
)
_BLENDED_CAVEAT = (
    "Blended holds only once everyone's edits are applied. An attacker who saw the earlier friendships, "
    "or who knows the others in the group, can still tell."
)


def explain(session: Session, name: str, names: Sequence[str], number: int | None, budget: int | None) -> Explanation:
    """The plan is the run's if that advised the user; otherwise it is made now, for them alone, under its limits."""
    stored, run = session.stored, summaries.run(session.db, number)
    rows = stored.rows_of([name])
    user, (name,) = int(rows[0]), stored.ids_of(rows)
    limits, outdated = limits_of_run(session, run), bool(run and run.outdated)
    attributes, _ = assessable(session, names, need_hidden=False)
    statuses = load_statuses(stored, run.run, name) if run and budget is None and not outdated else {}
    if run and any(statuses.get(each.name, "newly_exposed") != "newly_exposed" for each in attributes):
        auditor = auditor_for(session, attributes, run.settings.seed, store=False, run=run)
        steps = load_steps(stored, run.run, user)
        audience, plan = (
            just_these(auditor, rows, run.settings.include_unknown, steps[~steps.aimed_at("friend")]),
            steps.plans,
        )
    else:
        run, audience = None, just_these(auditor_for(session, attributes, Seeded.seed, store=False), rows)
        limits = limits if budget is None else replace(limits, budget=budget)
        advice = Minimal().advise(audience.request(limits))
        plan = advice.plans
        for attribute, residual in residuals_of(audience.auditor, advice).items():
            for status in residual.status[residual.before.users == user]:
                statuses.setdefault(attribute, STATUSES[status])

    obstacle, covered = (
        None,
        {each: own.of(own.labelled & (each in statuses)) for each, own in audience.secrets.items()},
    )
    if "out_of_reach" in map(statuses.get, covered):
        if run and run.method == "blend":
            obstacle = Obstacle("no_group", run.notes.get("budget_for_most"))
        else:
            obstacle = find_obstacle(replace(audience.request(limits), secrets=covered), user)
    return Explanation(
        user=name,
        run=run.run if run else None,
        run_outdated=outdated,
        method=run.method if run else Minimal().name,
        budget=limits.budget,
        attributes={
            each.name: explain_attribute(audience, each, user, statuses.get(each.name), stored.ids_of)
            for each in attributes
            if audience.secrets[each.name]
        },
        plan=list(explain_steps(audience, plan, limits, stored.ids_of)),
        obstacle=obstacle,
        caveat=_BLENDED_CAVEAT if "blended" in statuses.values() else _CAVEAT,
    )
