"""One user's exposure and plan, in a form that can be shown to them: it states nobody else's value."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from shieldgraph.attributes import VISIBILITIES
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
    limits, outdated = limits_of_run(session, run), bool(run and run["outdated"])
    attributes, _ = assessable(session, names, need_hidden=False)
    watch = watch_over(session, attributes, seed=0, store=False)
    statuses = runs.load_statuses(stored, run["run"], name) if run and budget is None and not outdated else {}
    if run and any(statuses.get(each.name, "newly_exposed") != "newly_exposed" for each in attributes):
        hidden = runs.load_hidden(stored, run["run"], name)
        hiders = {each.name: rows[: each.name in hidden] for each in attributes}
        clients = just_these(watch, rows, run["settings"].get("include_unknown", False), hiders)
        brief, plan = Brief(clients.watch.scene, clients.secrets, limits), runs.load_plans(stored, run["run"], user)
    else:
        run, clients = None, just_these(watch, rows)
        brief = Brief(
            clients.watch.scene, clients.secrets, limits if budget is None else replace(limits, budget=budget)
        )
        plan = Minimal().advise(brief).plans
        for each, residual in zip(attributes, clients.watch.residuals(Advice(plan, clients.secrets)), strict=True):
            for status in residual.status[residual.before.users == user]:
                statuses.setdefault(each.name, STATUSES[status])

    described = {
        each.name: {
            "visibility": VISIBILITIES[each.visibility[user]],
            "status": statuses.get(each.name),
            "two_values": len(each.public.by_frequency) == 2,
            **evidence(clients.watch, at, user, clients.secrets[at], stored.ids_of),
        }
        for at, each in enumerate(attributes)
        if len(clients.secrets[at])
    }
    return {
        "user": name,
        "run": run and run["run"],
        "run_outdated": outdated,
        "method": run["method"] if run else Minimal.name,
        "budget": brief.limits.budget,
        "attributes": described,
        "plan": _steps(session, clients, brief, user, plan),
        "obstacle": _obstacle(brief, user, run, [statuses.get(each.name) for each in attributes]),
        "caveat": _BLENDED_CAVEAT if "blended" in statuses.values() else _CAVEAT,
    }


def _obstacle(brief: Brief, user: int, run: dict[str, Any] | None, statuses: list[str | None]) -> dict[str, Any] | None:
    if "out_of_reach" not in statuses:
        return None
    if run and run["method"] == "blend":
        return {"cause": "no_group", "budget": run["notes"].get("budget_for_most")}
    covered = tuple(
        secret.of(secret.labelled & (status is not None))
        for secret, status in zip(brief.secrets, statuses, strict=True)
    )
    return obstacle(replace(brief, secrets=covered), user)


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
