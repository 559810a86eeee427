"""Values that are dates or timestamps, in their usual spellings."""

import re
from collections.abc import Sequence
from datetime import date

import numpy as np

from shieldgraph.model.arrays import Floats

TIME_OF_DAY = (
    r"(?i)[T, ]+(at )?(\d\d?:\d\d(:\d\d)?|\d{6})([.,]\d+)?\s?([ap]\.?m\.?)?"
    r" ?(UTC|[A-Z]{1,3}T|Z)? ?([-+]\d\d?(:?\d\d)?)?( \(.*\))?"
)
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]}|t)?" for name in _MONTHS)
_SPELLINGS = tuple(
    re.compile(rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?{spelling}")
    for spelling in (
        r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)[.日]?",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)(?:[0-2]\d[0-5]\d[0-5]\d)?",
        rf"(?P<year>\d{{4}})[ /-](?P<month>{_MONTH})[ /-](?P<day>\d\d?)",
        rf"(?P<month>{_MONTH})-(?P<year>\d\d)",
        r"(?P<year>\d{4})[-/](?P<month>\d\d?)",
        r"(?P<month>\d\d?)[-/](?P<year>\d{4})",
        r"(?P<first>\d\d?)[-/.] ?(?P<second>\d\d?)[-/.] ?(?P<year>\d{4}|\d\d)",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[ /-]?(?P<month>{_MONTH})[ ,./-]*(?P<year>\d{{4}}|\d\d)",
        rf"(?P<month>{_MONTH})[ .-]+(?P<day>\d\d?)(?:st|nd|rd|th)?[ ,-]+(?P<year>\d{{4}}|\d\d)",
        rf"(?P<month>{_MONTH})[ ,.-]+(?P<year>\d{{4}})",
    )
)


def days_in(texts: Sequence[str]) -> Floats:
    """Each date's `toordinal`, and NaN where a text is none. All of them together say if the day or month is first."""
    parts = [*map(_parts, texts)]
    first, second = ({int(each[key]) for each in parts if key in each} for key in ("first", "second"))
    # Past 12 it is a day. Otherwise the day is the one that hardly varies, as in the first of each month.
    day_first = (sum(each > 12 for each in first), -len(first)) >= (sum(each > 12 for each in second), -len(second))
    day, month = ("first", "second") if day_first else ("second", "first")
    return np.array([_day(each, day, month) for each in parts], np.float64)


def _parts(text: str) -> dict[str, str]:
    if not (5 < len(text) < 80 and re.search(r"\d\d", text)):
        return {}
    text = " ".join(re.sub(TIME_OF_DAY, " ", text).lower().split())
    return next((found.groupdict() for each in _SPELLINGS if (found := each.fullmatch(text))), {})


def _day(parts: dict[str, str], day_key: str, month_key: str) -> float:
    if not parts:
        return np.nan
    year, month = int(parts["year"]), parts.get("month") or parts[month_key]
    if len(parts["year"]) == 2:  # What is on record has happened.
        year += 2000 if 2000 + year <= date.today().year else 1900
    number = int(month) if month.isdecimal() else 1 + [name[:3] for name in _MONTHS].index(month[:3])
    try:
        return date(year, number, int(parts.get("day") or parts.get(day_key, "1"))).toordinal()
    except ValueError:
        return np.nan
