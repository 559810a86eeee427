"""What the search weighs: edits, broken limits, and what an attacker would still name."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from shieldgraph.arrays import NONE, Ints, Mask
from shieldgraph.compiled import inner
from shieldgraph.defences.blend.draft import Draft
from shieldgraph.defences.ledger import Ledger, price
from shieldgraph.defences.limits import NEVER

BARRED = 1e9
"""Finite, so that a barred edit that a move makes and unmakes cancels out."""


class Weights(NamedTuple):
    """All in ordinary edits."""

    add: float
    remove: float
    named: float
    left_out: float
    overdraft: float
    temperature: float


class Mix(NamedTuple):
    """The secrets of all attributes as one CSR matrix, and the groups that may hide them."""

    indptr: Ints
    values: Ints
    starts: Ints
    """Where each attribute's values start, and the last one's end."""
    counts: Ints
    """Zeros, one for each value, to count in."""
    smallest: int
    largest: int


class Tariff(NamedTuple):
    ledger: Ledger
    may_join: Mask
    unit: float
    dearest: float
    flat: bool
    """Whether all additions cost the same, and all removals."""


@inner
def edit_cost(draft: Draft, tariff: Tariff, weights: Weights) -> float:
    """What the move on trial adds to the cost of the edits and of the broken limits."""
    tally = draft.tally[0]
    if tally.flips == len(draft.journal):
        return NEVER
    total = weights.overdraft * tally.overdraft
    for entry in draft.journal[: tally.flips]:
        removal = entry.place != NONE
        cost = weights.remove if removal else weights.add
        if not tariff.flat:
            cost = 0.0
            for user, other in ((entry.user, entry.other), (entry.other, entry.user)):
                if tariff.may_join[user]:
                    cost = max(cost, price(tariff.ledger, np.int64(user), np.int64(other), removal))
            cost = BARRED if cost == NEVER else min(cost / tariff.unit, tariff.dearest)
        total += entry.times * cost
    return total


@inner
def judge(users: np.ndarray, mix: Mix, member: int) -> tuple[int, bool]:
    """How many of a group's secrets one guess an attribute can name, and whether it hides them all."""
    size, named, mixed = users[member].size, 0, True
    for attribute in range(len(mix.starts) - 1):
        holders = commonest = 0
        for step in (1, -1):
            for _ in range(size):
                holds = False
                for place in range(mix.indptr[member], mix.indptr[member + 1]):
                    value = mix.values[place]
                    if mix.starts[attribute] <= value < mix.starts[attribute + 1]:
                        mix.counts[value] += step
                        commonest, holds = max(commonest, mix.counts[value]), True
                holders += holds and step > 0
                member = users[member].twin
        named += commonest
        # An odd size that was asked for could not be filled from two values without rounding up.
        mixed &= commonest <= (holders + (mix.smallest % 2 and holders > 1)) // 2
    return named, mixed


@inner
def group_cost(users: np.ndarray, mix: Mix, weights: Weights, member: int) -> float:
    named, mixed = judge(users, mix, member)
    size = users[member].size
    # A group that is still too small earns part of its reward, or none would ever be started.
    unfinished = max(0, mix.smallest - size) / (mix.smallest - 1) if mixed else 1.0
    return (
        weights.named * named + size * unfinished * weights.left_out + (0 if mixed else (size - 1) * weights.overdraft)
    )
