"""A run, as a person reads it."""

from shieldgraph.cli.printing import OUTDATED, say, show_by_value, show_skipped, table, with_interval
from shieldgraph.cli.publishing import show_verdict
from shieldgraph.defences import DEFAULT
from shieldgraph.risk.by_value import worth_a_headline
from shieldgraph.risk.residual.summary import ResidualSummary, RunSummary

_FEW = 30  # Advised users, among whom the best of several attackers is mostly luck.
STATUS_MEANINGS = frozendict(
    {
        "hidden": "the strongest attacker is unsure of the true value",
        "blended": "not exposed, and with exactly the same friends as the rest of a group",
        "reduced": "still exposed, at no more than half the earlier risk",
        "fools_panel": "the panel guesses wrong, but a stronger attacker is not stopped",
        "guess_changed": "value unknown; the guess has changed, perhaps to the truth",
        "still_named": "has steps, and is still exposed",
        "out_of_reach": "no plan within the limits would help",
        "newly_exposed": "was not exposed, and is now",
    }
)


def show_run(result: RunSummary) -> None:
    if result.outdated:
        say(OUTDATED)
    if result.release and not result.outdated:
        say(f"Run {result.run} was released on {result.release.date}.")
        show_verdict(result.release)
        if result.settings.for_release:
            return
    heading = f"Run {result.run} ({result.method}, K = {result.settings.budget})"
    if not result.advised:
        why = "no private user is exposed; --include-unknown advises users whose value is only inferred"
        chosen = result.settings.audience == "chosen"
        say(f"{heading}: nobody was advised, as {'these users have no known or inferred value' if chosen else why}.")
        return
    say(f"{heading}.")
    if result.method != "check" and not result.directed:
        say(f"Its figures assume that {result.settings.acceptance.in_words}.")
    for name, residual in result.residual.items():
        _show_headline(name, residual)
    if result.requests and not result.settings.acceptance.certain:
        say("The shares named afterwards are means, over several draws of who accepts.")
    say(f"{result.advised:,} advised, of whom {result.protected:,} end up exposed on nothing.")
    _show_cost(result)
    _show_remedies(result)
    _show_remarks(result)
    for name, residual in result.residual.items():
        _show_details(name, residual, result.outdated)
    show_skipped(result.not_assessed)


def _show_headline(name: str, residual: ResidualSummary) -> None:
    if residual.advised:
        worst = residual.attackers[0]
        say(
            f"{name}: the strongest attacker names {worst.before.share:.1%} of the {residual.advised:,} advised before "
            f"the advice, and {worst.after.share:.1%} after it. A blind guess names {residual.baseline:.1%}."
        )
        if residual.advised < _FEW and worst.remark.startswith("does best"):
            say(f"{name}: with so few advised, that is just the luckiest attacker. The statuses go by the risk.")
    if len(values := worth_a_headline(residual.by_value)) > 1 and values[0].exposed:
        worst_value = values[0]
        say(
            f"{name}: the most exposed value afterwards is {worst_value.value}, "
            f"with {worst_value.exposed:,} of its {worst_value.users:,} advised holders still exposed."
        )
    if count := residual.statuses["newly_exposed"]:
        say(f"{name}: the advice exposes {count:,} who were not.")


def _show_cost(result: RunSummary) -> None:
    kinds = f"{result.additions:,} to add, {result.removals:,} to remove"
    if result.directed:
        kinds = f"{result.additions:,} follows to make, {result.removals:,} to end"
    say(f"Edits: {result.edits:,} ({kinds}), {result.edits / result.advised:.1f} for each advised user.")
    if result.with_plan and result.method != "check" and not result.directed:
        say(
            f"Each of the {result.with_plan:,} with edits sends {result.requests_each:.1f} friend requests "
            f"and loses {result.friends_lost_each:.1f} friends, on average."
        )
    if result.already_taken:
        say(f"Steps that they have already taken, which count against K: {result.already_taken:,}.")
    if result.hides:
        say(f"Public values to hide: {result.hides:,}.")
    if result.hiding_groups:
        say(f"Users to hide their groups: {result.hiding_groups:,}.")
    if result.unlisted:
        say(f"Users to unlist: {result.unlisted:,}.")
    elif (count := result.unlisting_would_help) and not result.remedies:
        say(f"--fallback unlist would help {count:,} whom edits do not, by showing none of their friendships.")
    if result.cost != result.edits:
        say(f"Total cost: {result.cost:,.1f}.")
    if larger := result.larger_budget:
        named = ", ".join(f"{name} {share:.0%}" for name, share in larger.named_share.items())
        each = larger.edits / result.advised
        limits = f"K = {larger.budget}{' and twice the requests' * bool(larger.max_requests)}"
        say(f"With {limits}, the estimate is {each:.0f} edits each, and still named: {named}.")
    if budget := result.notes.get("budget_for_most"):
        say(f"A budget of {budget:.0f} would bring in most of those out of reach.")


def _show_remedies(result: RunSummary) -> None:
    remedies, larger = result.remedies, result.larger_budget
    if not remedies or remedies.steps == remedies.exposed:
        return
    rows = [["this run's steps", f"{remedies.steps:,}"]]
    if larger and remedies.larger_budget is not None:
        rows.append([larger.options, f"about {remedies.larger_budget:,} more"])
    if not result.unlisted:
        rows.append(["--fallback unlist", f"about {remedies.unlisting:,} more"])
    table(["remedy", f"protects, of {remedies.exposed:,} exposed"], rows)


def _show_remarks(result: RunSummary) -> None:
    if count := result.notes.get("withdrawn"):
        instead = "unlist if that helps them" if result.settings.fallback else "are told what would help instead"
        say(f"The edits of {count:,.0f} were withdrawn, as they did not hinder the attacker enough. They {instead}.")
    if weight := result.settings.weight:
        say(f"LinLBP here is the clamped variant with --weight {weight:g}, as in the audit; the usual one was not run.")
    if result.checked_for_harm:
        say(f"Not protected, and checked only for harm: {', '.join(result.checked_for_harm)}.")
    if result.taken_on:
        say(f"The advised include {result.taken_on:,} whom the advice to others would have exposed.")
    if alone := result.hidden_alone:
        say(f"Still hidden if nobody else follows their advice: {with_interval(alone)} of a sample of {alone.users}.")
    for limit, broken in result.breaches.items():
        say(f"These edits break the limits: {limit.replace('_', ' ')}: {broken:,}.")


def _show_details(name: str, residual: ResidualSummary, outdated: bool) -> None:
    meanings = STATUS_MEANINGS | ({"hidden": "counted as protected then, which may no longer hold"} if outdated else {})
    if counts := [[status, count, meanings[status]] for status, count in residual.statuses.items() if count]:
        table([f"status for {name}", "users", "meaning"], counts)
    show_by_value(name, residual.by_value, "advised", "After the advice, by value")
    if residual.advised:
        baseline = f"{residual.baseline:.1%}"
        rows = [
            [each.attacker, with_interval(each.before), with_interval(each.after), baseline]
            for each in residual.attackers
        ]
        table(["attacker", "named before (95%)", "named after (95%)", "baseline"], rows)
        for each in residual.attackers:
            if each.remark:
                say(f"{each.attacker}: {each.remark}")
    if residual.statuses.get("fools_panel", 0) > residual.advised / 2:
        if residual.two_values:
            say("With two values, a guess that is always wrong gives the value away.")
        say(f"Fooling the panel is not protection. --method {DEFAULT} aims at leaving any attacker unsure.")
