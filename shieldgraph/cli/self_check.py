"""`me`, as the person reads it."""

from shieldgraph.cli.printing import paragraph, say
from shieldgraph.readers.remarks import counted
lazy from shieldgraph.defences.self_check import SelfCheck

_MOST_NAMED, _MANY_ADDITIONS = 20, 20


def show(result: SelfCheck) -> None:
    own = result.showing.get(result.value, 0)
    paragraph(f"You list {counted(result.friends, 'friend')}. Showing {result.value}, as you would: {own:,}.")
    if result.guess is None or result.confidence is None:
        paragraph("None of them shows a value, so this list alone gives a stranger nothing to guess from.")
    elif result.guess == result.value:
        paragraph(f"From these friends, a stranger would guess {result.guess}, and be {_surely(result.confidence)}.")
    else:
        paragraph(
            f"From these friends alone, a stranger would first guess {result.guess}, which is wrong, and be "
            f"{_surely(result.confidence)}.{f' {result.value} would be on their short list.' if own else ''}"
        )
    say()
    paragraph(
        "This sees only your own list. A stranger can also look at your friends' friends, and at the rest of your "
        f"profile, so they may find {result.value} whatever this list says."
    )
    say()
    say("What would help:")
    paragraph("- Hide your friend list. That helps most if your name is also kept off your friends' lists.")
    if names := result.ask_to_hide:
        rest = f", and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
        paragraph(f"- Ask those who show {result.value} to hide it: {', '.join(names[:_MOST_NAMED])}{rest}.")
    if result.add:
        wishes = [
            f"{each.friends:,} who show{'s' * (each.friends == 1)} {each.value}" for each in result.add if each.value
        ]
        if fresh := [each.friends for each in result.add if not each.value]:
            wishes.append(
                f"{fresh[0]:,} from {'one other place' if len(fresh) == 1 else f'each of {len(fresh)} other places'}"
            )
        many = sum(each.friends for each in result.add) > _MANY_ADDITIONS
        paragraph(
            f"- Add friends, so that {result.value} no longer stands out: {', '.join(wishes)}. It works best if the "
            f"new friends from each place know each other.{' That is a lot, so try the other steps first.' * many}"
        )
        paragraph(
            "  About one stranger in five accepts, so keep asking until enough have. "
            "A new friend can see whatever your friends can see."
        )


def _surely(chance: float) -> str:
    return "almost certain" if chance >= 0.97 else f"roughly {max(round(chance * 20), 1) * 5}% sure"
