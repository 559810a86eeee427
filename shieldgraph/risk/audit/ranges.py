"""Ordered numbers, such as an age, are assessed as ranges: nobody guesses an income to the cent, nor needs to."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from shieldgraph.model import Attribute, Floats, Graph, is_quantity, numbers_in
from shieldgraph.options import AuditOptions
from shieldgraph.runtime.errors import Refusal

_RANGES = 5
_STRAYS = 0.1  # The share of a numeric attribute's values that may be words, which stay values of their own.


def as_assessed(attribute: Attribute, graph: Graph, options: AuditOptions) -> Attribute:
    """With its `numbers` if it has them, and in ranges if they are ordered. Only the public values decide."""
    public, name = attribute.public, attribute.name
    ordered, categorical = (
        name.casefold() in map(str.casefold, each) for each in (options.ordered, options.categorical)
    )
    numbers = numbers_in(attribute.values)
    held = np.sort(numbers[public.values])
    held = held[~np.isnan(held)]
    if ordered and np.isnan(numbers).all():
        raise Refusal(f"--ordered {name}: its values are not numbers.")
    if not len(held) or not (ordered or len(held) >= (1 - _STRAYS) * len(public)):
        return attribute
    if len(public.by_frequency) > _RANGES:
        attribute = replace(attribute, numbers=public.recoded(np.argsort(np.argsort(numbers, kind="stable"))))
    if categorical or not (ordered or is_quantity(name, numbers, public, graph)) or not (bounds := _bounds(held)):
        return attribute
    texts = [f"{bound:,.15g}".replace(",", "," * (bounds[-1] >= 10_000)) for bound in bounds]
    ranges = [f"under {texts[0]}", *(f"{low} to under {high}" for low, high in pairwise(texts)), f"{texts[-1]} or more"]
    codes, strays = np.searchsorted(bounds, numbers, side="right"), np.flatnonzero(np.isnan(numbers))
    codes[strays] = len(ranges) + np.arange(len(strays))
    values = (*ranges, *(attribute.values[stray] for stray in strays))
    public, private = (labels.recoded(codes, len(values)) for labels in (public, attribute.private))
    return replace(attribute, values=values, public=public, private=private, ranges=len(ranges))


def _bounds(held: Floats) -> list[float]:
    """Round numbers near the quantiles of the sorted `held`, so that a bound is seldom one person's own figure."""
    bounds = set()
    for part in range(1, _RANGES):
        low, middle, high = (held[int((part / _RANGES + slack) * len(held))] for slack in (-0.03, 0, 0.03))
        if middle == held[0]:  # Many share the least value, which then is a range of its own.
            low = middle = high = held[min(np.searchsorted(held, middle, side="right"), len(held) - 1)]
        bounds.add(next(near for digits in range(17) if low <= (near := float(f"{middle:.{digits}e}")) <= high))
    return sorted(bound for bound in bounds if bound > held[0])
