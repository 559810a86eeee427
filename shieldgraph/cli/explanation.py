"""`explain`, as a person reads it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shieldgraph.cli.printing import say, table

if TYPE_CHECKING:
    from shieldgraph.residual.explanation import AttributeExplanation, Explanation

_STANDINGS = {
    "public": "It is public. What follows supposes that it is hidden first.",
    "private": "It is private.",
    "unknown": "It is unknown here, so the inferred value stands in for it; that guess may be wrong.",
}
_OBSTACLES = {
    "other_users": "Alone, {budget} edits would do; the run had no room for them beside the other users' plans.",
    "budget": "The budget is too small for this much evidence; a budget of {budget} would do.",
    "allowed_edits": "The edits that would help are ruled out; if any were allowed, a budget of {budget} would do.",
    "max_loss": "It would take losing more friends than --max-loss allows, and a budget of {budget}.",
    "no_group": "No group of users with other values had room for these friends within the limits.",
    "no_decoy": "No budget would do: too few public users hold any other value.",
}


def show(result: Explanation) -> None:
    if not result.attributes:
        say(f"{result.user} has no known value, and no evidence reaches them, so no attacker makes a guess.")
        return
    for name, facts in result.attributes.items():
        _show_attribute(f"The {name} of {result.user}", facts)
    origin = f"run {result.run}" if result.run else "made now for this user alone"
    if result.plan:
        names = list(result.attributes)
        rows = [
            [step.step, f"{step.action} {step.friend or step.attribute}", f"{step.cost:g}"]
            + [
                cell
                for name in names
                for cell in (step.after[name].risk, " ".join(step.after[name].named_by) or "nobody")
            ]
            for step in result.plan
        ]
        headers = [header for name in names for header in (f"{name} risk", "named by")]
        table(["step", "edit", "cost", *headers], rows, f"The plan ({result.method}, {origin}), if nobody else acts:")
    for name, facts in result.attributes.items():
        say(f"Status for {name}: {facts.status or 'not covered by this run'}.")
        if facts.two_values:
            say("It has only two values, so a guess that is reliably wrong gives it away too.")
    if result.run_outdated:
        say("The stored run is outdated, so it was not used.")
    if result.obstacle:
        say(_OBSTACLES[result.obstacle.cause].format(budget=result.obstacle.budget))
        if result.obstacle.cause == "no_group" and result.obstacle.budget:
            say(f"A budget of {result.obstacle.budget:.0f} would bring in most such users.")
    say(result.caveat)


def _show_attribute(title: str, facts: AttributeExplanation) -> None:
    risk = "" if facts.risk is None else f", at a risk of {facts.risk:.2f}"
    say(f"{title}. {_STANDINGS[facts.visibility]}")
    say(f"The audit finds it {'' if facts.exposed else 'not '}exposed{risk}.")
    attackers = [
        [each.attacker, each.guess, each.confidence, "yes" if each.names_user else "no"] for each in facts.attackers
    ]
    table(["attacker", "infers", "confidence", "names them"], attackers)
    if facts.linlbp_scores:
        table(["value", "LinLBP's score"], [[each.value, each.score] for each in facts.linlbp_scores])
    groups = {"further public friends": facts.further_public_friends, "friends who show no value": facts.other_friends}
    friends = [(each.friend, each.share) for each in facts.public_friends]
    friends += [(f"({label}: {group.count:,})", group.share) for label, group in groups.items() if group.count]
    if friends:
        table(["friend", "share of the evidence"], [[friend, f"{share:.1%}"] for friend, share in friends])
