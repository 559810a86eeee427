"""What the readers tell the user, short of refusing."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass
class Remarks:
    notes: list[str] = field(default_factory=list)
    """What was assumed."""
    warnings: list[str] = field(default_factory=list)
    """What may be a mistake."""


def shown(text: str) -> str:
    """Text from a file, short and free of control characters, for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def printable(text: str) -> str:
    """Control characters, which could move the cursor or reverse a line, are spelled out."""
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def listed(texts: Iterable[str], most: int = 8) -> str:
    *leading, last = (text if text.isidentifier() and len(text) <= 60 else shown(text) for text in texts)
    if len(leading) >= most:
        leading, last = leading[:most], f"{len(leading) + 1 - most:,} more"
    return f"{', '.join(leading)} and {last}" if leading else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
