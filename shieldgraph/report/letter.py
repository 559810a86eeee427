"""A person's case in plain sentences, to be sent as it is. The names in it tell their value, so it is as private."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shieldgraph.defences.protocol import method_class
from shieldgraph.readers.remarks import printable
from shieldgraph.report.stationery import Parts, Stationery
from shieldgraph.risk.residual.case import Case, Concern

_CAUSES = frozendict(
    {
        None: "",
        "friends": " What gives it away is mostly who your friends are.",
        "friend_count": " What gives it away is mostly how many friends you have.",
        "profile": " What gives it away is mostly what else you show on your profile.",
        "groups": " What gives it away is mostly your groups, or the things that you like.",
        "hiding": " What gives it away is mostly that you do not show it: those who hide it tend to have much the same "
        "answer. No change to your friends can mend that. It would help if many others hid theirs too, "
        "or if nobody's were shown.",
    }
)
_WHY = frozendict(
    {
        "hide": "What you show can be read, and used to guess what you do not.",
        "unlist": "To change a few friends would not be enough, but a stranger cannot use what they cannot see.",
        "remove": "That leaves a stranger less to go on, and is no judgement of anyone.",
        "add": "New friends make other answers look likely too.",
        "unfollow": "That leaves a stranger less to go on, and is no judgement of anyone.",
        "remove_follower": "Who follows you says as much about you as whom you follow.",
        "follow": "They make other answers look likely too.",
    }
)
_FOLLOW_STEPS = frozendict(
    {"unfollow": "Unfollow", "remove_follower": "Remove from your followers", "follow": "Follow"}
)
_HIDE_GROUPS = "Hide your groups and likes, both on your profile and on their own pages. You can stay in them."
_UNLIST = "Unlist your friendships: keep them, but have them shown neither on your profile nor on your friends'."
_NEW_FRIENDS = "A new friend can see whatever your friends can see, so first check what you share with friends."
_IF_DECLINED = (
    "Most people decline or never answer, and that is allowed for: go on to the next name. If a list runs out, "
    "tell us, and we can give you new names. You are not protected until enough people have accepted on every list."
)
_PRIVATE = "Keep this letter to yourself. The names in it can give away what you want to hide."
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
_NAMED_BY_LUCK = (
    "a stranger has no reliable way to tell your {}, even one who knows about this advice. Their first guess may "
    "still be right, and in our test it was, but such guesses can hardly be trusted more than blind ones."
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
_PLAIN = Stationery()


@dataclass(frozen=True)
class Letter:
    user: str
    status: str | None
    """The gravest, over their attributes."""
    text: str


def letter(case: Case, stationery: Stationery = _PLAIN) -> Letter:
    findings = [*map(_finding, case.concerns)] or [
        "We know none of your values, and found nothing public that points to one."
    ]
    if case.steps or case.lists:
        steps, outcome = "\n".join(_what_to_do(case, stationery)), "\n".join(_what_it_achieves(case))
    else:
        steps, outcome = "", "\n\n".join(filter(None, (_without_steps(each, case.budget) for each in case.concerns)))
    name = stationery.name(case.user)
    parts = Parts(printable(case.user), name, case.status, "\n\n".join(findings), steps, outcome, _LIMITS)
    return Letter(case.user, case.status, stationery.text(parts))


def _finding(concern: Concern) -> str:
    name, guessing = printable(concern.attribute), "could" if concern.visibility == "public" else "can"
    start = {
        "private": f"You keep your {name} private",
        "public": f"You show your {name}. Suppose that you hid it",
        "unknown": f"We do not know your {name}",
    }[concern.visibility]
    if concern.too_fine and not concern.exposed:
        return f"{start}. We found no way to guess it exactly, but could not check whether a stranger can come close."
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


def _what_to_do(case: Case, stationery: Stationery) -> Iterator[str]:
    if not any(each.exposed for each in case.concerns):
        yield "That can change, not least once other people act, so these steps are a precaution."
    yield "What to do:"
    targets = {action: [target or "" for done, target in case.steps if done == action] for action in _WHY}
    reason = method_class(case.method).wording.reason
    why = {action: "" if reason and action in ("add", "remove") else text for action, text in _WHY.items()}
    steps = []
    if values := [name for name in targets["hide"] if name in case.showing]:
        hidden = (f"{printable(name)} ({', '.join(map(printable, case.showing[name]))})" for name in values)
        steps.append(f"Hide your {', '.join(hidden)} on your profile. {why['hide']}")
    if len(values) < len(targets["hide"]):
        steps.append(f"{_HIDE_GROUPS} {why['hide']}")
    if targets["unlist"]:
        steps.append(f"{_UNLIST} {why['unlist']}")
    if targets["remove"]:
        steps.append(_naming("Remove from your friends", targets["remove"], why["remove"], stationery))
    following = [action for action in _FOLLOW_STEPS if targets[action]]
    steps += [_naming(_FOLLOW_STEPS[action], targets[action], why[action], stationery) for action in following]
    for each in case.lists:
        until = "one has" if each.needed == 1 else f"{each.needed} have"
        steps.append(_naming(f"Ask to be friends, in this order, until {until} accepted", each.friends, "", stationery))
    if targets["add"] and not case.lists:
        steps.append(_naming("Add as friends", targets["add"], why["add"], stationery))
    yield from (f"{number}. {text}" for number, text in enumerate(steps, 1))

    if case.lists:
        yield f"{why['add']} {_IF_DECLINED}".lstrip()
    if case.lists or targets["add"]:
        yield _NEW_FRIENDS
    if reason and (targets["add"] or targets["remove"]):
        yield reason
    if len(case.steps) > 1 or len(steps) > 1:
        yield "Do all of it: part of the plan may not help."
    if case.lists or targets["add"] or targets["remove"] or following:
        yield _PRIVATE


def _naming(what: str, users: Sequence[str], why: str, stationery: Stationery) -> str:
    """Names and links get a line each. Bare ids share one."""
    people = [*map(stationery.person, users)]
    if people == [*map(printable, users)]:
        return f"{what}: {', '.join(people)}. {why}".rstrip()
    return "\n   ".join([f"{what}:", *(f"- {each}" for each in people), *filter(None, [why])])


def _what_it_achieves(case: Case) -> Iterator[str]:
    concerns = case.concerns
    yield f"What that achieves, if {case.acceptance.in_words}:" if case.lists else "What that achieves:"
    for each in concerns:
        if each.status == "hidden" and each.named_after:
            yield f"- Afterwards, {_NAMED_BY_LUCK.format(printable(each.attribute))}"
        elif each.status in _OUTCOMES:
            yield f"- Afterwards, {_OUTCOMES[each.status].format(printable(each.attribute))}."
        elif each.exposed:
            yield f"- It does not protect your {printable(each.attribute)}."
    if not {each.status for each in concerns} & {"hidden", "blended", "reduced", "guess_changed"}:
        yield "So these steps, the best that we found, do not protect you."


def _without_steps(concern: Concern, budget: int) -> str:
    name = printable(concern.attribute)
    if concern.status in _WITHOUT_STEPS and (concern.exposed or concern.status == "newly_exposed"):
        return _WITHOUT_STEPS[concern.status].format(name)
    if concern.too_fine and not concern.exposed:
        return f"So we can suggest nothing for your {name}."
    if not concern.exposed:
        return f"There is nothing that you need to change for your {name}."
    if concern.cause == "hiding":  # Its finding has said what would help.
        return ""
    if concern.status is None:
        return f"This advice does not cover your {name}."
    unlisting = "hide your friend list, and your name on your friends' lists"
    if concern.cause in ("profile", "groups"):
        own = "your groups" if concern.cause == "groups" else "what else your profile shows"
        remedy = f"It would take two things: to hide {own}, and if you can, to {unlisting}."
    else:
        remedy = f"If you can {unlisting}, that would help most. Otherwise, ask us for a plan with more changes."
    finding = f"We found no way to protect your {name} with up to {budget:,} changes to your friends"
    return f"{finding}, so we suggest none. {remedy}"
