"""vCard 2.1, 3 and 4, as a table with a row for each card."""

import re
from typing import Any

lazy import vobject

from shieldgraph.readers.parsers.records import columns_of, columns_table
from shieldgraph.readers.parsers.source import Source, parsing
from shieldgraph.readers.table import Table
from shieldgraph.runtime.errors import Refusal

FULL_NAME = "vCard name"
_NEEDED_LINES = re.compile(
    r"^(?:[\w-]+\.)?(?:begin|end|version|fn|n|org|title|adr|bday|(?:x-addressbookserver-)?kind)[;:]"
    r".*(?:\n[ \t].*|(?<==)\n(?!end:).*)*",
    re.IGNORECASE | re.MULTILINE,
)


def vcard_table(source: Source) -> Table:
    text = re.sub(r"\r\n?", "\n", source.text(growth=10)).strip()
    text = re.sub(r"(?im)^((?:begin|end|version):\S+)[ \t]+$", r"\1", text)  # vobject takes the spaces for the name's.
    if not re.match("begin:vcard", text, re.IGNORECASE):
        raise Refusal(f"{source.name} is no vCard file, since it does not start with BEGIN:VCARD.")
    # Phones write photos, notes and labels in ways that break the standard, and none of those is needed.
    text = re.sub(r";X-CUSTOM\([^)]*\)", "", "\n".join(_NEEDED_LINES.findall(text)))
    with parsing(source.name, "vCard"):
        cards = [card for card in vobject.readComponents(text, allowQP=True) if _is_contact(card)]
        columns = columns_of(source.name, [*map(_cells, cards)]) or {FULL_NAME: []}
    return columns_table(source.name, columns, "card")


def _cells(card: Any) -> dict[str, str | list[str]]:
    name, addresses = next(iter(_values(card, "fn") or _values(card, "n")), ""), _values(card, "adr")
    return {
        FULL_NAME: " ".join(str(name).split()),
        "Organization": [_text(units[0]) for units in _values(card, "org")],
        "Job title": _values(card, "title"),
        "Address 1 - Formatted": [_text(each.street) for each in addresses if not each.city],
        "Birthday": _values(card, "bday"),
        **{part: [_text(getattr(each, part)) for each in addresses] for part in ("city", "region", "country")},
    }


def _is_contact(card: Any) -> bool:
    """Apple and vCard 4 give each group of contacts a card too."""
    kinds = [*_values(card, "kind"), *_values(card, "x-addressbookserver-kind")]
    return card.name == "VCARD" and "group" not in map(str.lower, kinds)


def _values(card: Any, name: str) -> list[Any]:
    return [line.value for line in card.contents.get(name, ()) if line.value]


def _text(part: str | list[str]) -> str:
    """A comma that was not escaped makes a list of one part."""
    return part if isinstance(part, str) else ",".join(part)
