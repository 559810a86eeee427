"""`simulate` and `release`, as a person reads them."""

from shieldgraph.cli.printing import paragraph, say, show_skipped, table, with_interval
from shieldgraph.report import release_verdict
from shieldgraph.risk.by_value import worth_a_headline
from shieldgraph.risk.release.summary import ReleaseSummary
lazy from shieldgraph.risk.audit.scenarios import Effect, Simulation
lazy from shieldgraph.workflow.releasing import Released


def show_simulation(result: Simulation) -> None:
    today = result.scenarios[0]
    for name, now in today.attributes.items():
        rows = [
            [
                each.name,
                f"{effect.accuracy:.1%}",
                f"{effect.baseline:.1%}",
                effect.exposed,
                _worst(effect),
                each.friendships,
            ]
            for each in result.scenarios
            for effect in [each.attributes[name]]
        ]
        columns = ["scenario", "guessed right", "blind guess", "exposed", "most exposed value", "friendships shown"]
        table(columns, rows, f"{name}, of the {now.private:,} users who keep it private today:")
        if any(name in each.coarsened for each in result.scenarios):
            say("Where values are coarsened, what is guessed is the wider value.")
    show_skipped(result.not_assessed)


def _worst(effect: Effect) -> str | None:
    worst = next(iter(worth_a_headline(effect.by_value)), None)
    return f"{worst.exposed_share:.0%} of {worst.value}" if worst and worst.exposed else None


def show_release(result: Released) -> None:
    say(f"Wrote {', '.join(result.files)}, from run {result.run}.")
    if result.key:
        say(f"The key is in {result.key}. Keep it apart from the package.")
    for name, reason in result.columns_left_out.items():
        say(f"The column {name} is left out: {reason}.")
    show_verdict(result)
    rows = [
        [
            name,
            with_interval(each.named),
            f"{each.baseline:.1%}",
            each.worst_value,
            None if each.above_base is None else f"{each.above_base:+z.2f}",
        ]
        for name, each in result.attributes.items()
    ]
    columns = ["attribute", "strongest attacker (95%)", "blind guess", "worst value", "above its base"]
    table(columns, rows, "For you alone, since it tells of the private values:")


def show_verdict(release: ReleaseSummary) -> None:
    say()
    paragraph(release_verdict.verdict(release))
    for each in release_verdict.answers(release):
        paragraph(f"- {each.question} {each.text}")
    table(["in figures", "number"], release_verdict.counts(release))
