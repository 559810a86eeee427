"""The few best of many values, for compiled code."""

from shieldgraph.model import NONE, Floats, Ints
from shieldgraph.runtime.compiled import inner


@inner
def shortlist(chosen: Ints, tally: Floats, value: int, filled: int) -> int:
    """Keep the values with the highest tallies in `chosen`, in order. A tally is negated once it has had its turn."""
    if value == NONE or tally[value] <= 0:
        return filled
    place, tally[value] = filled, -tally[value]
    while place and tally[chosen[place - 1]] > tally[value]:
        if place < len(chosen):
            chosen[place] = chosen[place - 1]
        place -= 1
    if place < len(chosen):
        chosen[place] = value
    return min(filled + 1, len(chosen))
