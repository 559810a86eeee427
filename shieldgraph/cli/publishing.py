"""`simulate` and `release`, as a person reads them."""

from shieldgraph.cli.printing import say, show_skipped, table, with_interval
from shieldgraph.risk.by_value import worth_a_headline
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
    changes = result.changes
    say(f"Wrote {', '.join(result.files)}, from run {result.run}.")
    if result.key:
        say(f"The key is in {result.key}. Keep it apart from the package.")
    made_up = changes.made_up / max(changes.friendships, 1)
    say(f"{changes.users:,} users and {changes.friendships:,} friendships, of which {made_up:.1%} are made up.")
    kept = changes.private_friendships_kept / max(changes.private_friendships, 1)
    say(f"The {changes.private_users:,} private users keep {kept:.1%} of their friendships.")
    if changes.taken_out:
        say(f"Users whose friendships were all taken out: {changes.taken_out:,}.")
    if changes.values_withheld:
        say(f"Public values withheld: {changes.values_withheld:,}.")
    rows = [[name, with_interval(each.named), f"{each.baseline:.1%}"] for name, each in result.attributes.items()]
    table(["attribute", "strongest attacker (95%)", "blind guess"], rows, "Attacked as written, with the key:")
    for name, users in result.unknown.items():
        if users:
            say(f"{users:,} users have no {name} on record, and are not protected on it.")
    for name in result.not_assessed:
        say(f"Nobody shows their {name}, so it was neither measured nor protected.")
