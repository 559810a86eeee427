"""Values that are numbers: whether they measure something, or are only codes."""

import re
from collections.abc import Sequence

import numpy as np

from shieldgraph.model.arrays import NONE, Floats, Ints
from shieldgraph.model.attributes import Labels
from shieldgraph.model.graph import Graph

_NUMBER = re.compile(
    r"[$€£¥]? ?([-+]?(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?(?:[eE][-+]?\d{1,2})?|[-+]?\d+,\d\d?) ?[%€+]?"
)
_QUANTITIES = re.compile(
    r"\b(age|income|salary|wages?|earnings|wealth|spend|price|amount|balance|revenue|views|followers|visits|count|num"
    r"|total|score|gpa|height|weight|bmi|days|hours|tenure|size|born|birth ?(year|day|date)|year of birth"
    r"|dob|bday|date(time)?|timestamp|since|created|updated|joined|registered)\b"
)
_CODES = re.compile(
    r"\b(u?id|key|index|code|number|no|zip|postal|postcode|zipcode|fips|city|town|hometown|location|country|county|state"
    r"|region|district|school|dorm|major|minor|employer|department|class|label|group|category|type|cluster|community"
    r"|by|gid|team|club|household|forum|(group|team|club|class|page|org|household) ?ids?)\b"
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


def is_quantity(name: str, numbers: Floats, public: Labels, graph: Graph, are_dates: bool) -> bool:
    """Whether to know roughly is to know something, and the exact numbers are too many to stand for that."""
    held = (public.counts > 0) & ~np.isnan(numbers)
    levels, level = np.unique(numbers[held], return_inverse=True)
    counts = np.bincount(level, public.counts[held])
    if np.sort(counts)[-_FEW_VALUES:].sum() >= 0.9 * counts.sum():
        return False
    if (by_name := named_as_quantity(name)) is not None:
        return by_name
    if are_dates:
        return True
    pairs = np.argsort(np.argsort(numbers))[friends_values(public, graph)]
    if public.usual_count > 1 or _are_often_equal(pairs, public):  # As the ids of groups are.
        return False
    if (levels % 1).any() or _are_near(pairs):
        return True
    step = np.gcd.reduce(np.diff(levels).astype(np.int64))
    # A measure is about as likely to be one step off as to be equal, round figures aside. A code is not.
    equal, adjacent = counts @ (counts - 1), (counts[1:] * counts[:-1])[np.diff(levels) == step].sum()
    smooth = equal <= 1.3 * adjacent + counts.sum() / 20 or counts[levels % 100 == 0].sum() > counts.sum() / 4
    dense = len(levels) > 0.8 * (levels[-1] - levels[0])
    return bool(smooth and not (dense and (levels[0] <= 1 or counts.var() < 2 * counts.mean())))


def friends_values(public: Labels, graph: Graph) -> Ints:
    """Two rows: the values at the two ends of some friendships between public users."""
    users = public.users[:: 1 + len(public) // 20_000]
    pairs = np.stack([public.first[users].repeat(graph.degrees[users]), public.first[graph.friends_of(users)]])
    return pairs[:, pairs[1] != NONE]


def _are_often_equal(ranks: Ints, public: Labels) -> bool:
    """Far more often than by chance, and than they are next to each other."""
    apart = np.abs(ranks[0] - ranks[1])
    return bool(np.sum(apart == 0) >= 2 * max(np.sum(apart == 1), len(apart) * public.shares @ public.shares) + 10)


def _are_near(ranks: Ints) -> bool:
    apart = np.abs(ranks[0] - ranks[1])
    if np.count_nonzero(apart) < 100:
        return False
    correlation = np.asarray(np.corrcoef(ranks[:, apart > 0]))[0, 1]
    return bool(correlation > 0.2 and np.sum(apart == 0) < 2 * np.sum(apart == 1) + 10)
