"""The one way to say that input could mean two things, and which option settles it."""

from collections.abc import Mapping

from shieldgraph.runtime.errors import Refusal

type Remedies = Mapping[str, str]
"""Each option, and what it does: {"--header": "skips it"}."""


class Ambiguous(Refusal):
    """Where no reading is much likelier than another."""

    def __init__(self, doubt: str, remedies: Remedies) -> None:
        super().__init__(settled(doubt, remedies))


def settled(doubt: str, remedies: Remedies) -> str:
    """Also the words for a guess that was made, and can be overruled."""
    return f"{doubt}; {', and '.join(f'{option} {effect}' for option, effect in remedies.items())}."
