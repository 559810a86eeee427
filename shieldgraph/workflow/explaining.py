"""One user's exposure and plan, in a form that can be shown to them: it states nobody else's value."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from shieldgraph.audit.personal import evidence, standing
from shieldgraph.audit.residual import STATUSES
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.minimal import Minimal
from shieldgraph.defences.minimal.obstacles import obstacle
from shieldgraph.defences.protocol import Advice, Brief
from shieldgraph.plans import Plans
from shieldgraph.progress import track
from shieldgraph.store import runs, summaries
from shieldgraph.workflow.audience import Clients, just_these
from shieldgraph.workflow.auditing import assessable, watch_over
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


def explain(
    session: Session, name: str, names: Sequence[str], number: int | None, budget: int | None
) -> dict[str, Any]:
    """The plan is the run's if that advised the user; otherwise it is made now, for them alone, under its limits."""
    stored, run = session.stored, summaries.run(session.db, number)
    rows = stored.rows_of([name])
    user, (name,) = int(rows[0]), stored.ids_of(rows)
    limits = limits_of_run(session, run)
    attributes, _ = assessable(session, names, need_hidden=False)
    clients = just_these(watch_over(session, attributes, seed=0, store=False), rows)
    scene = clients.watch.scene
    brief = Brief(scene, clients.secrets, limits if budget is None else replace(limits, budget=budget))
    covered = [each.name for each, secret in zip(attributes, clients.secrets, strict=True) if len(secret)]

    statuses = runs.load_statuses(stored, run["run"], name) if run and budget is None and not run["outdated"] else {}
    statuses = {key: status for key, status in statuses.items() if key in covered}
    if run and set(statuses.values()) - {"newly_exposed"}:
        plan = runs.load_plans(stored, run["run"], user)
    else:
        run, plan, earlier = None, Minimal().advise(brief).plans, statuses
        residuals = zip(attributes, clients.watch.residuals(Advice(plan, clients.secrets)), strict=True)
        statuses = {
            each.name: STATUSES[residual.status[residual.before.users == user][0]]
            for each, residual in residuals
            if each.name in covered
        } | earlier

    described = {}
    for at, attribute in enumerate(attributes):
        if attribute.name in covered:
            facts = evidence(clients.watch, at, user, clients.secrets[at])
            for friend in facts["public_friends"]:
                (friend["friend"],) = stored.ids_of(np.array([friend["friend"]]))
            visibility = (
                "public"
                if attribute.public.labelled[user]
                else "private"
                if attribute.private.labelled[user]
                else "unknown"
            )
            described[attribute.name] = {"visibility": visibility, "status": statuses.get(attribute.name), **facts}
    hindrance = None
    if "out_of_reach" in statuses.values():
        hindrance = (
            {"cause": "no_group", "budget": run["notes"].get("budget_for_most")}
            if run and run["method"] == "blend"
            else obstacle(brief, user)
        )
    return {
        "user": name,
        "run": run and run["run"],
        "method": run["method"] if run else Minimal.name,
        "budget": brief.limits.budget,
        "attributes": described,
        "plan": _steps(session, clients, brief, user, plan),
        "obstacle": hindrance,
        "caveat": _BLENDED_CAVEAT if "blended" in statuses.values() else _CAVEAT,
    }


def _steps(session: Session, clients: Clients, brief: Brief, user: int, plan: Plans) -> list[dict[str, Any]]:
    """Each step's risk is measured by running the panel with this user's steps so far, and nobody else's."""
    graph = brief.scene.graph
    hides = [
        {"action": "hide", "attribute": name, "friend": None, "cost": 0.0}
        for name, rows in clients.hiders.items()
        if len(rows)
    ]
    steps = [hide | {"after": standing(clients.watch, graph, user, clients.secrets)} for hide in hides]
    costs, friends = (
        Ledger.open(graph, brief.limits).prices(plan.users, plan.friends),
        session.stored.ids_of(plan.friends),
    )
    for at, removal in track(enumerate(graph.are_friends(plan.users, plan.friends)), "Trying each step", len(plan)):
        edited = graph.edited(plan.where(plan.steps <= at + 1).edits)
        action = {
            "action": "remove" if removal else "add",
            "attribute": None,
            "friend": friends[at],
            "cost": float(costs[at]),
        }
        steps.append(action | {"after": standing(clients.watch, edited, user, clients.secrets)})
    return [{"step": at + 1, **step} for at, step in enumerate(steps)]
