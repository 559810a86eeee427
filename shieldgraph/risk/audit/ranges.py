"""Ordered numbers and dates are assessed as ranges: nobody guesses an income to the cent, nor needs to."""

from dataclasses import replace
from datetime import date
from functools import lru_cache
from itertools import pairwise

import numpy as np

from shieldgraph.model import Attribute, Floats, Graph, days_in, friends_values, is_quantity, numbers_in
from shieldgraph.options import AuditOptions
from shieldgraph.risk.audit.bounds import RANGES, bounds_of
from shieldgraph.runtime.errors import Refusal

_STRAYS = 0.1  # The share of a numeric attribute's values that may be words, which stay values of their own.


def as_assessed(attribute: Attribute, graph: Graph, options: AuditOptions) -> Attribute:
    """With its `numbers` if it has them, and in ranges if they are ordered. Only the public values decide."""
    public, name = attribute.public, attribute.name
    ordered, categorical = (
        name.casefold() in map(str.casefold, each) for each in (options.ordered, options.categorical)
    )
    numbers, are_days = _positions(attribute.values)
    held = np.sort(numbers[public.values])
    held = held[~np.isnan(held)]
    if ordered and np.isnan(numbers).all():
        raise Refusal(f"--ordered {name}: its values are not numbers or dates.")
    if not len(held) or not (ordered or len(held) >= (1 - _STRAYS) * len(public)):
        return attribute
    if len(public.by_frequency) > RANGES:
        attribute = replace(attribute, numbers=public.recoded(np.argsort(np.argsort(numbers, kind="stable"))))
    plainly_dates = are_days and not all(map(str.isdecimal, attribute.values))  # 20190101 may be an id.
    if categorical or not (ordered or is_quantity(name, numbers, public, graph, plainly_dates)):
        return attribute
    if not (bounds := bounds_of(held, numbers[friends_values(public, graph)], are_days)):
        return attribute
    ranges = _date_ranges(bounds) if are_days else _number_ranges(bounds)
    codes, strays = np.searchsorted(bounds, numbers, side="right"), np.flatnonzero(np.isnan(numbers))
    codes[strays] = len(ranges) + np.arange(len(strays))
    values = (*ranges, *(attribute.values[stray] for stray in strays))
    public, private = (labels.recoded(codes, len(values)) for labels in (public, attribute.private))
    return replace(attribute, values=values, public=public, private=private, ranges=len(ranges))


@lru_cache(16)
def _positions(values: tuple[str, ...]) -> tuple[Floats, bool]:
    """The values as numbers or as days, whichever more of them are, and whether that is days."""
    numbers, days = numbers_in(values), days_in(values)
    are_days = np.isnan(days).sum() <= np.isnan(numbers).sum() + _STRAYS * np.isfinite(days).sum()
    return (days, True) if are_days else (numbers, False)


def _number_ranges(bounds: list[float]) -> list[str]:
    texts = [f"{bound:,.15g}".replace(",", "," * (bounds[-1] >= 10_000)) for bound in bounds]
    return [f"under {texts[0]}", *(f"{low} to under {high}" for low, high in pairwise(texts)), f"{texts[-1]} or more"]


def _date_ranges(bounds: list[float]) -> list[str]:
    first = [date.fromordinal(int(bound)) for bound in bounds]
    between = (f"{low} to {high - date.resolution}" for low, high in pairwise(first))
    return [f"before {first[0]}", *between, f"{first[-1]} or later"]
