"""The chance that a friend request is accepted."""

import re
from dataclasses import dataclass
from typing import Any

from shieldgraph.runtime.errors import Refusal


@dataclass(frozen=True)
class Acceptance:
    stranger: float
    mutual: float
    """Where the two have a mutual friend."""

    @classmethod
    def from_option(cls, given: Any) -> Acceptance:
        """From one chance for both, or two: as numbers, or as text with a comma between."""
        parts = re.split(r"\s*,\s*", given.strip()) if isinstance(given, str) else given
        try:
            chances = [float(each) for each in (parts if isinstance(parts, list | tuple) else [parts])]
        except TypeError, ValueError:
            chances = []
        # "0,5" is more likely a half, with a decimal comma, than a pair; it is refused either way.
        if len(chances) not in (1, 2) or not all(0 <= each <= 1 for each in chances):
            raise Refusal(f"--acceptance must be one chance from 0 to 1, or two such as {USUAL}, not {given!r}.")
        return cls(chances[0], chances[-1])

    def __str__(self) -> str:
        return f"{self.stranger:g}" if self.stranger == self.mutual else f"{self.stranger:g},{self.mutual:g}"

    @property
    def certain(self) -> bool:
        return self == CERTAIN

    @property
    def in_words(self) -> str:
        """What follows "assumes that"."""
        if self.certain:
            return "every friend request is accepted"
        if self.stranger == self.mutual:
            return f"{100 * self.stranger:g}% of friend requests are accepted"
        return (
            f"{100 * self.stranger:g}% of strangers accept a friend request, "
            f"and {100 * self.mutual:g}% of those with a mutual friend"
        )


USUAL = Acceptance(0.2, 0.6)
"""Boshmaf et al. (2011) had 19% and 59% of theirs accepted."""
CERTAIN = Acceptance(1.0, 1.0)
