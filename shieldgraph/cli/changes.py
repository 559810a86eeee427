"""`diff`, as a person reads it."""

from shieldgraph.cli.printing import say, show_skipped, table, with_interval
lazy from shieldgraph.risk.audit.changes import Diff

_GROUPS = frozendict(
    {
        "followed": "followed their advice",
        "ran_out": "ran out of people to ask",
        "partly": "followed part of it",
        "ignored": "ignored it",
    }
)


def show(result: Diff) -> None:
    say(f"From {result.old} to {result.new}: {result.joined:,} users joined and {result.left:,} left.")
    say(f"Friendships: {result.friendships_added:,} added and {result.friendships_removed:,} removed.")
    if result.follows_added or result.follows_removed:
        say(f"Follows: {result.follows_added:,} added and {result.follows_removed:,} removed.")
    if result.memberships_added or result.memberships_removed:
        say(f"Memberships: {result.memberships_added:,} added and {result.memberships_removed:,} removed.")
    if any(result.advice.values()):
        say(
            "Of those with a plan, "
            + ", ".join(f"{result.advice[key]:,} {text}" for key, text in _GROUPS.items())
            + "."
        )
    for name, each in result.attributes.items():
        say()
        say(
            f"{name}: {each.exposed:,} of {each.private:,} private users are exposed, against {each.exposed_before:,} "
            f"of {each.private_before:,}.{' That is a rise beyond chance.' * each.worse}"
        )
        for change, reasons in each.reasons.items():
            why = ", ".join(f"{reason} {count:,}" for reason, count in reasons.items())
            say(f"{change.replace('_', ' ').capitalize()}: {sum(reasons.values()):,}{f' ({why})' * bool(why)}.")
        groups = {"all": each.named} | {_GROUPS[key]: named for key, named in each.named_by_advice.items()}
        rows = [
            [group, named.now.users, with_interval(named.now), with_interval(named.with_earlier_snapshot)]
            for group, named in groups.items()
        ]
        table(["private users", "number", "named now (95%)", f"with {result.old} too (95%)"], rows)
        say(f"A blind guess names {each.baseline:.1%}.")
    show_skipped(result.not_assessed)
