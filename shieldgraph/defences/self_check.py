"""What one friend list gives away, and what would help. The rest of the graph is unseen, so nobody is called safe."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

_POWER, _UNSEEN = 3, 0.15
"""A value's chance goes by the cube of its count, beside a little for the values that no friend shows. Over graphs
of several kinds, that is about right where friends are alike, and too sure where they are not."""
_MOST_SURE = 0.99
_DECOYS = 3


@dataclass(frozen=True)
class Addition:
    value: str | None
    """None for any that no friend shows yet."""
    friends: int


@dataclass(frozen=True)
class SelfCheck:
    value: str
    friends: int
    showing: dict[str, int]
    """By value, the friends who show it; commonest first."""
    guess: str | None
    confidence: float | None
    chance: float
    """Of their own value."""
    add: list[Addition]
    """With these, several values are shown as often as theirs."""
    ask_to_hide: list[str]
    notes: list[str]


def self_check(shown: Mapping[str, Sequence[str]], value: str, notes: Sequence[str] = ()) -> SelfCheck:
    """`shown` has each friend's values. A tie goes to the person's own, which errs toward warning."""
    counts = Counter(each for values in shown.values() for each in values)
    ranked = sorted(counts, key=lambda each: (-counts[each], each != value, each))
    total = sum(count**_POWER for count in counts.values()) + _UNSEEN

    def chance(each: str) -> float:
        return round(min(counts[each] ** _POWER / total, _MOST_SURE), 2)

    decoys = [*(each for each in ranked if each != value), *[None] * _DECOYS][:_DECOYS]
    lacking = [Addition(each, counts[value] - (counts[each] if each else 0)) for each in decoys]
    return SelfCheck(
        value,
        len(shown),
        {each: counts[each] for each in ranked},
        ranked[0] if ranked else None,
        chance(ranked[0]) if ranked else None,
        chance(value),
        [each for each in lacking if each.friends > 0],
        sorted(friend for friend, values in shown.items() if value in values),
        list(notes),
    )
