"""Who may become whose friend: people of one school or tenant, if that is asked for, and never a minor and an adult."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from shieldgraph.model import NONE, Attribute, Ints, Mask
from shieldgraph.model.ages import ADULT, MINOR, age_bits, tells_age


def bands(attributes: Sequence[Attribute], within: Attribute | None, minors: Mask, today: date) -> Ints | None:
    """For `Limits.bands`. `minors` are those known from elsewhere. Whoever's age is not known goes with the adults."""
    ages, closed = np.zeros(len(minors), np.int64), minors.copy()
    for each in (each for each in attributes if tells_age(each.name)):
        bits, known = age_bits(each.name, each.values, today), each.known
        np.bitwise_or.at(ages, known.users, bits[known.values])
        # A list of minors would point out, to whoever claims to be one, children who hide their age.
        closed[each.private.users[bits[each.private.values] & MINOR > 0]] = True
    found = np.where(ages & MINOR, ages, 0)
    if within is not None:
        # New friends who show the value would give it away, for someone who hides it.
        found += (2 * within.known.first + within.public.labelled) * (1 + MINOR + ADULT)
        closed |= ~within.known.labelled
    return np.where(closed, NONE, found) if closed.any() or found.any() else None
