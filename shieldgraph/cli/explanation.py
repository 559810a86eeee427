"""`explain`, as a person reads it."""

from shieldgraph.cli.printing import paragraph, say, table
from shieldgraph.cli.run_summary import STATUS_MEANINGS
lazy from shieldgraph.report.letter import Letter
lazy from shieldgraph.risk.residual.explanation import AttributeExplanation, Explanation

_STANDINGS = frozendict(
    {
        "public": "It is public. What follows supposes that it is hidden first.",
        "private": "It is private.",
        "unknown": "It is unknown here, so the inferred value stands in for it; that guess may be wrong.",
    }
)
_CAUSES = frozendict(
    {
        None: "",
        "friends": ", mostly by who their friends are",
        "friend_count": ", mostly by how many friends they have",
        "profile": ", mostly by their own public values",
        "groups": ", mostly by their groups",
        "hiding": ", mostly by the very fact that they show no value",
    }
)


def show_letter(result: Letter) -> None:
    _show_text(result.text)


def _show_text(text: str) -> None:
    for line in text.split("\n"):
        paragraph(line)


def show_details(result: Explanation) -> None:
    _show_text(result.letter)
    if not result.attributes:
        return
    say()
    say("== Details ==")
    for name, facts in result.attributes.items():
        _show_attribute(f"The {name} of {result.user}", facts)
    origin = f"run {result.run}" if result.run else "made now for this user alone"
    if result.plan:
        rows = [
            [step.step, f"{step.action} {step.friend or step.attribute or ''}", f"{step.cost:g}"]
            for step in result.plan
        ]
        title = "One way in which the plan may go" if result.lists else "The plan"
        table(["step", "edit", "cost"], rows, f"{title} ({result.method}, {origin}):")
        for name, after in result.plan[-1].after.items() if result.plan[-1].measured else ():
            if result.attributes[name].status:
                risk = "" if after.risk is None else f"the risk for {name} is {max(after.risk, 0):.2f}, and "
                luck = ", as luck has it" if after.named_by and not after.exposed else ""
                say(f"After the whole plan, {risk}they are named by {', '.join(after.named_by) or 'nobody'}{luck}.")
    for name, facts in result.attributes.items():
        status = f"{facts.status} ({STATUS_MEANINGS[facts.status]})" if facts.status else "not advised on"
        say(f"Status for {name}: {status}.")
        if facts.two_values and facts.status == "fools_panel":
            say("It has only two values, so a guess that is reliably wrong gives it away too.")
    if result.run_outdated:
        say("The stored run is outdated, so it was not used.")
    if result.obstacle:
        say(result.obstacle.text)
    say(result.caveat)


def _show_attribute(title: str, facts: AttributeExplanation) -> None:
    risk = "" if facts.risk is None else f", at a risk of {max(facts.risk, 0):.2f}"
    say(f"{title}. {_STANDINGS[facts.visibility]}")
    say(f"The audit finds it {'' if facts.exposed else 'not '}exposed{risk}{_CAUSES[facts.cause]}.")
    attackers = [
        [each.attacker, each.guess, each.confidence, "yes" if each.names_user else "no"] for each in facts.attackers
    ]
    table(["attacker", "infers", "confidence", "names them"], attackers)
    if facts.linlbp_scores:
        table(["value", "LinLBP's score"], [[each.value, each.score] for each in facts.linlbp_scores])
    if facts.groups:
        table(
            ["their group", "share of what the groups tell"],
            [[each.group, f"{each.share:.1%}"] for each in facts.groups],
        )
    groups = {"further public friends": facts.further_public_friends, "friends who show no value": facts.other_friends}
    friends = [(each.friend, each.share) for each in facts.public_friends]
    friends += [(f"({label}: {group.count:,})", group.share) for label, group in groups.items() if group.count]
    if friends:
        table(["friend", "share of the evidence"], [[friend, f"{share:.1%}"] for friend, share in friends])
