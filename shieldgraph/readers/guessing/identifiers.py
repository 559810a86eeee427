"""Columns that say who someone is, and not what they are like."""

import re

import numpy as np

from shieldgraph.model import Ints, days_in, distinct, named_as_quantity, numbers_in, ordered_keys
from shieldgraph.readers.columns import Column
from shieldgraph.readers.guessing.missing import means_nothing
from shieldgraph.readers.table import plain

_WHOSE = (
    "user|student|pupil|member|person|employee|staff|patient|customer|client|contact|manager|parent|owner|respondent"
    "|participant|author|friend|child|player|teacher|donor|voter"
)
_WHICH = "screen|full|display|real|first|fore|last|sur|nick|given|family|middle|maiden|legal|preferred|f|l"
_PERSONAL = re.compile(
    rf"(({_WHOSE})s?({_WHICH})?|{_WHICH})name|name(of)?({_WHOSE}|{_WHICH})"
    r"|(vor|nach)name|(for|etter)navn|prénom|apellidos?"
)
_REACHING = re.compile(rf"({_WHOSE}|home|work|mobile)?(e?mail(address)?|(tele)?phone(number)?)")
_MAYBE_PERSONAL = re.compile(rf"name|nom|nombre|nome|naam|navn|namn|lastfirst|{_WHOSE}")
_ANY_NAME = re.compile(r"\w*name|nom|nombre|nome|naam|navn|namn|label")
_FULL_NAME = re.compile(r"[^\W\d]+([ ,.'’-]+[^\W\d]+){1,3}\.?")
_SMALL_FILE = 20
_SAMPLE = 1000


def names_people(title: str) -> bool:
    return bool(_PERSONAL.fullmatch(plain(title)) or _REACHING.fullmatch(plain(title))) or plain(title) == "name"


def identifies(column: Column, holders: Ints) -> bool:
    """The plainer it is that a column holds names, the more namesakes it may have."""
    given = ~means_nothing(column.spellings)[column.codes]
    pairs = distinct(ordered_keys(column.codes[given], holders[given]))
    counts, title = np.bincount(pairs >> 32), plain(column.name)
    own = int(np.count_nonzero(counts == 1)) / max(len(pairs), 1)
    some = column.spellings[:_SAMPLE].to_pylist()
    many = int(np.count_nonzero(counts)) >= min(max(len(pairs) / 10, 3), 30)  # Six teachers' names are six classes.
    if _PERSONAL.fullmatch(title) or (_MAYBE_PERSONAL.fullmatch(title) and _are_full_names(some)):
        return many or own > 0.5
    if _REACHING.fullmatch(title):
        return own > 0.25
    if _ANY_NAME.fullmatch(title) and named_as_quantity(re.sub("(?i)name$", "", column.name)) is None:
        if own > 0.5 and (len(pairs) >= _SMALL_FILE or title in ("name", "label")):
            return not (title == "label" and _measures(column.name, some, repeats=own < 1))
        if title != "label" and _are_full_names(some):
            return own > 0.25
    if len(pairs) < _SMALL_FILE:  # In a small file every city may well be different.
        return False
    return (own >= 0.9 and not _measures(column.name, some, repeats=own < 1)) or (own > 0.5 and _are_full_names(some))


def _are_full_names(texts: list[str]) -> bool:
    """A few words each, of which both the first and the last come again in other names."""
    words = [re.findall(r"\w+", text) for text in texts if _FULL_NAME.fullmatch(text)]
    firsts, lasts = ({each[at] for each in words} for at in (0, -1))
    return len(words) >= max(0.9 * len(texts), 10) and 2 < len(lasts) < len(words) > len(firsts) > 2


def are_dates(texts: list[str]) -> bool:
    return bool(np.isnan(days_in(texts)).mean() <= 0.1)


def _measures(title: str, texts: list[str], repeats: bool) -> bool:
    """Whether they are dates, or amounts such as incomes. Unlike ids, amounts differ in length, and a few are equal."""
    by_name, numbers = named_as_quantity(title), numbers_in(texts)
    if are_dates(texts):
        return by_name is not False
    if np.isnan(numbers).mean() > 0.1:
        return False
    low, high = np.nanquantile(numbers, [0.05, 0.95])
    return bool((repeats or (numbers % 1 > 0).any()) and high > 1.5 * low) if by_name is None else by_name
