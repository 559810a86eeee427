"""Who could stand in for the people whom a method chose: those who are near to them, and like them."""

from typing import NamedTuple

import numpy as np

from shieldgraph.defences.asking.grouping import Likeness
from shieldgraph.defences.chance import dice_from, roll, walk
from shieldgraph.defences.ledger import Ledger, price
from shieldgraph.defences.limits import NEVER
from shieldgraph.model import NONE, Floats, Ints, Lists, Mask, in_row, offsets
from shieldgraph.runtime.compiled import compiled, inner, wide

_WALKS_EACH = 12


class Candidates(NamedTuple):
    lists: Lists
    """Those who were chosen, and then the others, in no order."""
    oddness: Floats
    """Beside the entries: how far one of their friends is from the asker, in number of friends. The friends of
    people with few friends are a type, which a decoy should share."""


def candidates_for(
    chosen: Lists, sizes: Ints, likeness: Likeness, compared: Mask, ledger: Ledger, random: np.random.Generator
) -> Candidates:
    """Up to `sizes` for each list. `compared` says, by list and attribute, where they must seem to hold one value."""
    sizes = np.maximum(sizes, chosen.lengths)
    friends, models = np.full((2, sizes.sum()), NONE, np.int32)
    oddness, seen_on = np.zeros(len(friends), np.float32), np.full(len(likeness.blanks), NONE, np.int32)
    given, found = (chosen.users, chosen.starts, chosen.friends), (offsets(sizes), friends, models, oddness)
    _search(ledger, likeness, compared, given, found, seen_on, dice_from(random))
    kept = friends != NONE
    return Candidates(Lists(chosen.users, chosen.needed, sizes, friends).keeping(kept), oddness[kept])


@compiled
def _search(
    ledger: Ledger,
    likeness: Likeness,
    compared: Mask,
    given: tuple[Ints, Ints, Ints],
    found: tuple[Ints, Ints, Ints, Floats],
    seen_on: Ints,
    dice: Ints,
) -> None:
    """By short walks from the chosen, and from those already found. Only if these find few, by lot among everyone."""
    (users, chosen_starts, chosen), (starts, friends, models, oddness) = given, found
    indptr, indices = ledger.indptr, ledger.indices
    for place, user in enumerate(users):
        first, count, size = starts[place], starts[place], starts[place + 1] - starts[place]
        for model in range(chosen_starts[place], chosen_starts[place + 1]):
            friends[count], models[count], seen_on[chosen[model]] = chosen[model], model, place
            count += 1
        seeds, walks = count - first, _WALKS_EACH * size
        for turn in range(2 * walks):
            if count == first + size or (turn >= walks and 3 * (count - first) > size):
                break
            origin = first + int(roll(dice) * (seeds if turn % 2 else count - first))
            other = walk(indptr, indices, dice, wide(friends[origin]), wide(1 + (turn % 4 < 2) + 3 * turn // walks))
            if turn >= walks:
                other = wide(roll(dice) * len(seen_on))
            model = wide(chosen[models[origin]])
            if seen_on[other] != place and _stands_in(ledger, likeness, compared[place], wide(user), other, model):
                peer = walk(indptr, indices, dice, other, wide(1))
                ratio = (indptr[peer + 1] - indptr[peer] + 0.5) / (indptr[user + 1] - indptr[user] + 0.5)
                friends[count], models[count], oddness[count] = other, models[origin], abs(np.log(ratio))
                seen_on[other] = place
                count += 1


@inner
def _stands_in(ledger: Ledger, likeness: Likeness, compared: Mask, user: int, other: int, model: int) -> bool:
    """A reserve costs no more than the person whom they stand in for."""
    if likeness.blanks[other] != likeness.blanks[model]:
        return False
    for attribute in range(len(compared)):
        if compared[attribute] and likeness.seeming[other, attribute] != likeness.seeming[model, attribute]:
            return False
    if in_row(ledger.indptr, ledger.indices, user, other):
        return False
    cost = price(ledger, user, other, False)
    return cost != NEVER and cost <= price(ledger, user, model, False) * ledger.spread
