"""Values that are numbers: whether they measure something, or are only codes."""

import re
from collections.abc import Sequence

import numpy as np

from shieldgraph.model.arrays import NONE, Floats
from shieldgraph.model.attributes import Labels
from shieldgraph.model.graph import Graph

_NUMBER = re.compile(
    r"[$€£¥]? ?([-+]?(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?(?:[eE][-+]?\d{1,2})?|[-+]?\d+,\d\d?) ?[%€+]?"
)
_QUANTITIES = re.compile(
    r"\b(age|income|salary|wages?|earnings|wealth|spend|price|amount|balance|revenue|views|followers|visits|count|num"
    r"|total|score|gpa|height|weight|bmi|days|hours|tenure|born|birth ?year|year of birth)\b"
)
_CODES = re.compile(
    r"\b(u?id|key|index|code|number|no|zip|postal|postcode|zipcode|fips|city|town|hometown|location|country|county|state"
    r"|region|district|school|dorm|major|minor|employer|department|class|label|group|category|type|cluster|community)\b"
)
_FEW_VALUES = 10  # Where so many numbers cover nine in ten users, each is assessed on its own.


def numbers_in(texts: Sequence[str]) -> Floats:
    """NaN where a text is no number."""
    return np.array([_number(text) for text in texts], np.float64)


def _number(text: str) -> float:
    match = _NUMBER.fullmatch(text)
    if not (match and re.match(r"[-+.]*\d", match[1]) and len(text) < 40):
        return np.nan
    return float(re.sub(r",(?=\d{3})", "", match[1]).replace(",", "."))


def named_as_quantity(name: str) -> bool | None:
    """What a column's name says, if anything. The last word that says something counts, as in `age_group`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_\d]+", " ", name).lower().replace("number of", "num")
    quantity, code = (max((each.end() for each in kind.finditer(words)), default=0) for kind in (_QUANTITIES, _CODES))
    return None if quantity == code else quantity > code


def is_quantity(name: str, numbers: Floats, public: Labels, graph: Graph) -> bool:
    """Whether to know roughly is to know something, and the exact numbers are too many to stand for that."""
    held = (public.counts > 0) & ~np.isnan(numbers)
    levels, level = np.unique(numbers[held], return_inverse=True)
    counts = np.bincount(level, public.counts[held])
    if np.sort(counts)[-_FEW_VALUES:].sum() >= 0.9 * counts.sum():
        return False
    if (by_name := named_as_quantity(name)) is not None:
        return by_name
    if (levels % 1).any() or _friends_are_near(numbers, public, graph):
        return True
    step = np.gcd.reduce(np.diff(levels).astype(np.int64))
    # A measure is about as likely to be one step off as to be equal, round figures aside. A code is not.
    equal, adjacent = counts @ (counts - 1), (counts[1:] * counts[:-1])[np.diff(levels) == step].sum()
    smooth = equal <= 1.3 * adjacent + counts.sum() / 20 or counts[levels % 100 == 0].sum() > counts.sum() / 4
    dense = len(levels) > 0.8 * (levels[-1] - levels[0])
    return bool(smooth and not (dense and (levels[0] <= 1 or counts.var() < 2 * counts.mean())))


def _friends_are_near(numbers: Floats, public: Labels, graph: Graph) -> bool:
    """Whether friends' numbers are close, and seldom equal."""
    ranks = np.append(np.argsort(np.argsort(numbers)), NONE)[public.first]
    users = public.users[:: 1 + len(public) // 20_000]
    pairs = np.stack([ranks[users].repeat(graph.degrees[users]), ranks[graph.friends_of(users)]])
    pairs = pairs[:, pairs[1] != NONE]
    apart = np.abs(pairs[0] - pairs[1])
    if np.count_nonzero(apart) < 100:
        return False
    return bool(np.corrcoef(pairs[:, apart > 0])[0, 1] > 0.2 and np.sum(apart == 0) < 2 * np.sum(apart == 1) + 10)
