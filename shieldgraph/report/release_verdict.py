"""The verdict on a package, and its counts. The terminal, the datasheet and the report all print these words."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shieldgraph.risk.release.summary import Protection, ReleaseSummary

_LEFT_OUT = frozendict(
    {
        "direction": "The direction of follows: two users are friends here if either followed the other.",
        "groups": "Groups and likes: none of them is here.",
    }
)


class Answer(NamedTuple):
    question: str
    text: str


def verdict(release: ReleaseSummary) -> str:
    who = "It lets nobody" if _is_counted(release) else "Our strongest attacker could not"
    names = _listed([*release.protection], "or")
    return f"The package passed. {who} pick out a set of private users whose {names} stands out."


def answers(release: ReleaseSummary) -> Iterator[Answer]:
    points = round(100 * release.mark)
    yield Answer(
        "Against what mark?",
        f"In no such set may a value be {points} percentage points commoner than it is among all users. "
        f"For common values the mark is stricter, down to {points // 2} points.",
    )
    if release.left_out:
        yield Answer("What is left out?", " ".join(_LEFT_OUT[each] for each in release.left_out))
    yield Answer("How is that known?", " ".join(_grounds(release.protection)))
    yield Answer("And before?", " ".join(_before(name, each) for name, each in release.protection.items()))
    yield Answer("Who is still at risk?", " ".join(_at_risk(release.protection)))
    yield Answer("Who can be recognised?", _recognised(release))
    yield Answer("What does a recognised person lose?", " ".join(_losses(release)))


def counts(release: ReleaseSummary) -> list[tuple[str, int]]:
    changes, recognised = release.changes, release.recognised
    return [
        ("Users", changes.users),
        ("Private users", changes.private_users),
        ("Friendships in the package", changes.friendships),
        ("Friendships made up", changes.made_up),
        ("Friendships removed", changes.removed),
        ("Private users’ friendships before", changes.private_friendships),
        ("Private users’ friendships kept", changes.private_friendships_kept),
        ("Users with no friends in the package", changes.friendless),
        ("Of those, users who had some", changes.taken_out),
        ("Public values withheld", changes.values_withheld),
        ("Users found by matching", recognised.found),
        ("Of those, private users", recognised.found_private),
        ("Users unique by their own and their friends’ numbers of friends", recognised.unique_by_degrees),
        ("Users unique by the values that they show", recognised.unique_by_values),
    ]


def _grounds(protection: dict[str, Protection]) -> Iterator[str]:
    if names := [name for name, each in protection.items() if each.by_twins]:
        yield (
            f"For {_listed(names)}, by counting: the users who have the same friends and the same row cannot be told "
            "apart, and every such group that has a private user is within the mark."
        )
    if names := [name for name, each in protection.items() if not each.by_twins]:
        yield (
            f"For {_listed(names)}, by measurement: an attacker that had these very files, and had learned from other "
            "users’ true values, found no set that is clearly past the mark. A better attacker may do better."
        )


def _before(name: str, protection: Protection) -> str:
    tenths = protection.tenths_exposed_before
    if protection.shown_by_nobody:
        return f"Nobody shows their {name}, so the original was not audited for it."
    if tenths is None:
        return f"Too few users keep their {name} private to say how many the original gave away."
    share = {0: "next to none", 10: "nearly all"}.get(tenths, f"about {tenths} in 10")
    return f"The original gave away the {name} of {share} of the {protection.private_users:,} who keep it private."


def _at_risk(protection: dict[str, Protection]) -> Iterator[str]:
    for name, each in protection.items():
        if each.unknown:
            yield f"{each.unknown:,} users have no {name} on record, and were not protected on it."
        if not each.by_twins:
            yield f"Someone who knows some people’s {name}, and finds them here, may guess their friends’."
    if any(each.by_twins for each in protection.values()):
        yield "A group’s friends hint at the few values that it holds, and to learn one member’s narrows down the rest."
    yield "Everyone is at risk from someone who also has the original graph, or another release of it."


def _recognised(release: ReleaseSummary) -> str:
    recognised = release.recognised
    return (
        f"Someone who has half of the true friendships, everyone’s public values, and the rows of "
        f"{recognised.known_at_first:,} well-connected users finds {recognised.share:.0%} of all the users here."
    )


def _losses(release: ReleaseSummary) -> Iterator[str]:
    yield "Their pseudonym: their row and their friends here can be read under their name."
    if not release.changes.made_up:
        yield "Every friendship here is real, even those that the attacker did not know of."
    elif count := release.changes.made_up_among_public:
        yield f"All but {count:,} of the friendships between two public users are real, even those that were not known."
    else:
        yield "Every friendship between two public users is real, even those that the attacker did not know of."
    if _is_counted(release):
        yield "The mark supposes that everyone has been recognised, so a private value is not lost with it."
    else:
        yield "Whatever can be guessed from that row and those friends is then guessed about them by name."


def _is_counted(release: ReleaseSummary) -> bool:
    return all(each.by_twins for each in release.protection.values())


def _listed(names: Sequence[str], word: str = "and") -> str:
    *leading, last = names
    return f"{', '.join(leading)} {word} {last}" if leading else last
