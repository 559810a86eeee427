"""`me`, as the person reads it."""

from typing import NamedTuple

from shieldgraph.cli.printing import paragraph, say
from shieldgraph.readers.remarks import counted
lazy from shieldgraph.defences.self_check import Guess, SelfCheck

_MOST_NAMED, _MANY_ADDITIONS = 20, 20


class _Wording(NamedTuple):
    contact: str
    onlooker: str
    who_sees: str
    steps: tuple[str, ...]
    add: str = ""
    after_adding: str = ""


_ASKING = "About one stranger in five accepts, so keep asking until enough have. "
_SITES = frozendict(
    {
        "friend list": _Wording(
            "friend",
            "a stranger",
            "A stranger can also look at your friends' friends, and at the rest of your profile",
            ("Hide your friend list. That helps most if your name is also kept off your friends' lists.",),
            "Add friends",
            f"{_ASKING}A new friend can see whatever your friends can see.",
        ),
        "LinkedIn": _Wording(
            "connection",
            "a stranger",
            "Unless you have turned that off, it shows to all of your connections, and so to any stranger whom you "
            "accept. They can also look at the rest of your profile, and at who reacts to your posts",
            (
                "Hide your connections on LinkedIn, under Settings & Privacy, Visibility, Connections. Those that you "
                "share with someone still show to them, and you still show on your connections' own lists.",
            ),
            "Add connections",
            f"{_ASKING}A new connection can see whatever your connections can see.",
        ),
        "Mastodon": _Wording(
            "followed account",
            "a stranger",
            "Your own address shows your server, so this matters where you keep your home community, or another "
            "account, to yourself. A stranger can also look at who follows you, and at your replies and boosts",
            (
                "Hide your follows and followers on Mastodon, in your profile's privacy settings. You still show "
                "among the followers of those you follow, unless they hide theirs.",
            ),
            "Follow more accounts",
            "Most accounts can be followed without asking.",
        ),
        "address book": _Wording(
            "contact",
            "whoever has this address book",
            "An address book tells only those who have it: the apps that you let read it, and the account that it is "
            "synced to. Those may also hold other people's address books, with you in them",
            (
                "Take away access to your contacts from apps that do not need it, and have them delete what they "
                "have uploaded.",
                "Delete the addresses, employers and birthdays that you do not use, and this export when you are done.",
            ),
        ),
    }
)


def show(result: SelfCheck) -> None:
    words = _SITES[result.site]
    listing, own = f"You list {counted(result.friends, words.contact)}.", result.showing.get(result.value or "", 0)
    if result.value is not None and (own or len(result.fields) == 1):
        paragraph(f"{listing} Showing {result.value}, as you would: {own:,}.")
        paragraph(_about_own_value(result, words, own))
    else:
        paragraph(f"{listing}{f' None of them shows {result.value}.' * (result.value is not None)}")
        paragraph(f"What {words.onlooker} would guess about you:")
        for each in result.fields:
            paragraph(f"- {each.field}: {_about_field(each)}")
    say()
    found = result.value or "more"
    paragraph(f"This sees only your own list. {words.who_sees}, so they may find {found} whatever this list says.")
    say()
    say("What would help:")
    for step in words.steps:
        paragraph(f"- {step}")
    if names := result.ask_to_hide:
        rest = f", and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
        paragraph(f"- Ask those who show {result.value} to hide it: {', '.join(names[:_MOST_NAMED])}{rest}.")
    if result.add:
        paragraph(f"- {words.add}, so that {result.value} no longer stands out: {_additions(result)}")
        paragraph(f"  {words.after_adding}")
    if result.value is None and words.add:
        paragraph("- If a guess is right, give it as --value to see what else you could do.")


def _about_own_value(result: SelfCheck, words: _Wording, own: int) -> str:
    if result.guess is None or result.confidence is None:
        return f"None of them shows a value, so this list alone gives {words.onlooker} nothing to guess from."
    start, surely = f"From these {words.contact}s", _surely(result.confidence)
    if result.guess == result.value:
        return f"{start}, {words.onlooker} would guess {result.guess}, and be {surely}."
    shortlisted = f" {result.value} would be on their short list." if own else ""
    unless = f"That is wrong, unless it is another name for {result.value}."
    return f"{start} alone, {words.onlooker} would first guess {result.guess}, and be {surely}. {unless}{shortlisted}"


def _about_field(found: Guess) -> str:
    if found.guess is None or found.confidence is None:
        return "none of them shows one."
    if [*found.showing.values()] == [1]:
        return f"perhaps {found.guess}, but only one of them shows any."
    if found.showing[found.guess] == 1:
        return "no two of them show the same, so nothing stands out."
    return f"{found.guess}, {_surely(found.confidence)}, since {found.showing[found.guess]:,} of them show it."


def _additions(result: SelfCheck) -> str:
    verb = "on" if result.site == "Mastodon" else None
    wishes = [
        f"{each.friends:,} {verb or ('who shows' if each.friends == 1 else 'who show')} {each.value}"
        for each in result.add
        if each.value
    ]
    if fresh := [each.friends for each in result.add if not each.value]:
        wishes.append(
            f"{fresh[0]:,} from {'one other place' if len(fresh) == 1 else f'each of {len(fresh)} other places'}"
        )
    many = sum(each.friends for each in result.add) > _MANY_ADDITIONS
    return (
        f"{', '.join(wishes)}. It works best if those from each place know each other."
        f"{' That is a lot, so try the other steps first.' * many}"
    )


def _surely(chance: float) -> str:
    return "almost certain" if chance >= 0.97 else f"roughly {max(round(chance * 20), 1) * 5}% sure"
