"""Who is a minor, from ages and dates of birth as people write them."""

import re
from collections.abc import Sequence
from datetime import date
from math import inf

import numpy as np

from shieldgraph.model.arrays import Ints
from shieldgraph.model.dates import days_in

MINOR, ADULT = 1, 2
"""Bits. Someone who may be either, such as by a year of birth 18 years ago, has both."""
_OF_AGE, OLDEST = 18, 125
_SPREADSHEET_EPOCH = date(1899, 12, 30).toordinal()
_AGE = re.compile(r"((user|member|current) )?age( (band|group|range|bracket|(in )?years))?")
_BIRTH = re.compile(r"((user|member) )?(birth ?(day|date|year)?|(date|year) of birth|dob|yob|bday|(year )?born)")


def is_age(column: str) -> bool:
    return bool(re.fullmatch(r"((user|member|current) )?age( (in )?years)?", _words(column)))


def tells_age(column: str) -> bool:
    return bool(_AGE.fullmatch(_words(column)) or _BIRTH.fullmatch(_words(column)))


def age_bits(column: str, texts: Sequence[str], today: date) -> Ints:
    """For each value of a column that `tells_age`, what its holder may be; 0 where it does not say."""
    by_birth = _BIRTH.fullmatch(_words(column))
    spans = (_span_by_birth(text, today) if by_birth else _span(text) for text in texts)
    return np.array([MINOR * (span[0] < _OF_AGE) | ADULT * (span[1] >= _OF_AGE) if span else 0 for span in spans], int)


def _words(column: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", column).lower().strip()


def _span(text: str) -> tuple[float, float] | None:
    """The least and the greatest age that a text such as "16", "13-17", "under 18" or "65+" allows."""
    text = re.sub(r"\d+ ?(months?|days?)", "", text.lower())
    numbers = [float(each) for each in re.findall(r"\d+(?:\.\d+)?", text)]
    if not numbers:
        return (0, 0) if re.search("minor|child|teen", text) else (_OF_AGE, inf) if "adult" in text else None
    if text.startswith("-") or not 0 < max(numbers) <= OLDEST:  # Sites write 0 or -1 for an age that was not given.
        return None
    if re.search(r"(or|and) (under|below|less|younger)|<=|≤|up to", text):
        return 0, max(numbers)
    if re.search(r"under|below|less than|younger than|<", text):
        return 0, max(numbers) - 1
    if re.search(r"\+|>|≥|over|above|older|and up", text):
        return min(numbers), inf
    return min(numbers), max(numbers)


def _span_by_birth(text: str, today: date) -> tuple[float, float] | None:
    """Only an ISO date is read to the day: in other spellings, the day and the month may be either way round."""
    if found := re.match(r"(\d{4})-(\d\d)-(\d\d)", text):
        year, month, day = map(int, found.groups())
        age = today.year - year - ((today.month, today.day) < (month, day))
        return (age, age) if 0 <= age <= OLDEST else None
    day = _SPREADSHEET_EPOCH + int(text) if re.fullmatch(r"\d{5}", text) else days_in([text])[0]
    found = re.search(r"(?<!\d)(?:19|20)\d\d", text)
    if not (found or day > 0):
        return None
    age = today.year - (int(found[0]) if found and np.isnan(day) else date.fromordinal(int(day)).year)
    return age - 1, age
