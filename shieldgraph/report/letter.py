"""A person's case in plain sentences, to be sent as it is. It states no value: a letter may reach other eyes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from shieldgraph.defences.protocol import method_class
from shieldgraph.readers.remarks import printable
from shieldgraph.risk.residual.case import Case, Concern

_CAUSES = frozendict(
    {
        None: "",
        "friends": " What gives it away is mostly who your friends are.",
        "friend_count": " What gives it away is mostly how many friends you have.",
        "profile": " What gives it away is mostly what else you show on your profile.",
        "hiding": " What gives it away is mostly that you do not show it: those who hide it tend to have much the same "
        "answer. No change to your friends can mend that. It would help if many others hid theirs too, "
        "or if nobody's were shown.",
    }
)
_STEPS = frozendict(
    {
        "hide": ("Hide your {} on your profile.", "What you show can be read, and used to guess what you do not."),
        "unlist": (
            "Keep your friendships, but have them shown neither on your profile nor on your friends'.",
            "No few changes could outweigh them, and a stranger cannot use what they cannot see.",
        ),
        "remove": (
            "Remove from your friends: {}.",
            "That leaves a stranger less to go on, and is no judgement of anyone.",
        ),
        "add": ("Add as friends: {}.", "New friends make other answers look likely too."),
    }
)
_OUTCOMES = frozendict(
    {
        "hidden": "a stranger could do little better than guess your {} blindly, even one who knows about this advice",
        "blended": "your friends no longer tell your {} from that of the others, but only if all of them act too",
        "reduced": "your {} is much harder to guess, but not out of danger",
        "fools_panel": "simple ways of guessing your {} fail, but a determined stranger can still work it out",
        "still_named": "your {} can still be guessed",
        "guess_changed": "the guess at your {} changes or fades; we cannot check whether that protects you",
        "newly_exposed": "with other people's changes, your {} is easier to guess than it is now",
    }
)
_WITHOUT_STEPS = frozendict(
    {
        "newly_exposed": "Once other people follow their advice, your {} becomes easier to guess.",
        "hidden": "Once other people follow their advice, your {} is hard to guess. Until then, nothing changes.",
        "blended": "Once other people follow their advice, some have the same friends as you, which covers your {}.",
        "reduced": "Once other people follow their advice, your {} is harder to guess, but not out of danger.",
    }
)
_LIMITS = (
    "This is a measurement, not a promise. Nothing here helps against someone who has already seen your friend list, "
    "or who knows about you from elsewhere."
)


@dataclass(frozen=True)
class Letter:
    user: str
    status: str | None
    """The gravest, over their attributes."""
    text: str


def letter(case: Case) -> Letter:
    paragraphs = [f"Hello {printable(case.user)},", *map(_finding, case.concerns)]
    if not case.concerns:
        paragraphs.append("We know none of your values, and found nothing public that points to one.")
    if case.steps:
        paragraphs += ["\n".join(_what_to_do(case)), "\n".join(_what_it_achieves(case.concerns))]
    else:
        paragraphs += filter(None, (_without_steps(each, case.budget) for each in case.concerns))
    return Letter(case.user, case.status, "\n\n".join([*paragraphs, _LIMITS]))


def _finding(concern: Concern) -> str:
    name, guessing = printable(concern.attribute), "could" if concern.visibility == "public" else "can"
    start = {
        "private": f"You keep your {name} private",
        "public": f"You show your {name}. Suppose that you hid it",
        "unknown": f"We do not know your {name}",
    }[concern.visibility]
    if not concern.exposed:
        return f"{start}. As things stand, we found no way to do much better than guess it blindly."
    if concern.visibility == "unknown":
        return f"{start}, but what is public points to one answer. We cannot tell whether it is right."
    if concern.chance is None:
        how = "do much better than guess it blindly"
    elif concern.chance >= 0.95:
        how = "guess it, and be almost certain"
    else:
        how = f"guess it, and be about {max(round(concern.chance * 20), 1) * 5}% sure"
    return f"{start}. Going only by what is public, a stranger {guessing} still {how}.{_CAUSES[concern.cause]}"


def _what_to_do(case: Case) -> Iterator[str]:
    if not any(each.exposed for each in case.concerns):
        yield "That can change, not least once other people act, so these steps are a precaution."
    yield "What to do:"
    reason = method_class(case.method).wording.reason
    by_action = groupby(sorted(case.steps, key=lambda step: list(_STEPS).index(step[0])), key=lambda step: step[0])
    for number, (action, steps) in enumerate(by_action, 1):
        what, why = _STEPS[action]
        why = "" if reason and action in ("add", "remove") else f" {why}"
        yield f"{number}. {what.format(', '.join(printable(target or '') for _, target in steps))}{why}"
    if reason and {"add", "remove"} & {action for action, _ in case.steps}:
        yield reason
    if len(case.steps) > 1:
        yield "Do all of it: part of the plan may not help."


def _what_it_achieves(concerns: Sequence[Concern]) -> Iterator[str]:
    yield "What that achieves:"
    for each in concerns:
        if each.status in _OUTCOMES:
            yield f"- Afterwards, {_OUTCOMES[each.status].format(printable(each.attribute))}."
        elif each.exposed:
            yield f"- It does not protect your {printable(each.attribute)}."
    if not {each.status for each in concerns} & {"hidden", "blended", "reduced", "guess_changed"}:
        yield "So these steps, the best that we found, do not protect you."


def _without_steps(concern: Concern, budget: int) -> str:
    name = printable(concern.attribute)
    if concern.status in _WITHOUT_STEPS and (concern.exposed or concern.status == "newly_exposed"):
        return _WITHOUT_STEPS[concern.status].format(name)
    if not concern.exposed:
        return f"There is nothing that you need to change for your {name}."
    if concern.cause == "hiding":  # Its finding has said what would help.
        return ""
    if concern.status is None:
        return f"This advice does not cover your {name}."
    return (
        f"We found no way to protect your {name} with up to {budget:,} changes to your friends, so we suggest none. "
        "If you can hide your friend list, and your name on your friends' lists, that would help most."
    )
