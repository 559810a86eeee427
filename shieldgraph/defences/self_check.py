"""What one friend list gives away, and what would help. The rest of the graph is unseen, so nobody is called safe."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from shieldgraph.model.contacts import ContactField, Contacts, Site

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
class Guess:
    """What a stranger would make of one field."""

    field: str
    showing: dict[str, int]
    """By value, the contacts who show it; commonest first."""
    guess: str | None
    confidence: float | None

    @classmethod
    def from_field(cls, field: ContactField) -> Guess:
        """A tie goes to the person's own value, which errs toward warning."""
        counts = Counter(each for values in field.values for each in values)
        ranked = sorted(counts, key=lambda each: (-counts[each], each != field.own, each))
        showing, best = {each: counts[each] for each in ranked}, next(iter(ranked), None)
        return cls(field.name, showing, best, None if best is None else _chance(best, showing))


@dataclass(frozen=True)
class SelfCheck(Guess):
    """Of the field that has the person's value, or else of the first."""

    site: Site
    friends: int
    value: str | None
    chance: float | None
    """Of their own value."""
    add: list[Addition]
    """With these, several values are shown as often as theirs."""
    ask_to_hide: list[str]
    fields: list[Guess]
    notes: list[str]


def self_check(contacts: Contacts, notes: Sequence[str] = ()) -> SelfCheck:
    guesses = [*map(Guess.from_field, contacts.fields)]
    found, field = max(
        zip(guesses, contacts.fields, strict=True), key=lambda each: each[0].showing.get(each[1].own or "", 0)
    )
    own, showing = field.own, found.showing
    decoys = [*(each for each in showing if each != own), *[None] * _DECOYS][:_DECOYS]
    lacking = [Addition(each, showing.get(own or "", 0) - (showing[each] if each else 0)) for each in decoys]
    sharing = sorted(name for name, values in zip(contacts.names, field.values, strict=True) if own in values)
    return SelfCheck(
        **vars(found),
        site=contacts.site,
        friends=len(contacts.names),
        value=own,
        chance=None if own is None else _chance(own, showing),
        # New entries in an address book fool nobody, and nobody can hide their server or will hide their employer.
        add=[each for each in lacking if each.friends > 0 and contacts.site != "address book"],
        ask_to_hide=sharing if contacts.site == "friend list" else [],
        fields=guesses,
        notes=list(notes),
    )


def _chance(value: str, showing: Mapping[str, int]) -> float:
    total = sum(count**_POWER for count in showing.values()) + _UNSEEN
    return round(min(showing.get(value, 0) ** _POWER / total, _MOST_SURE), 2)
