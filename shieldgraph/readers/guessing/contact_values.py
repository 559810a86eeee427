"""Which of the texts that contacts typed are the same thing. Doubts are settled toward one, which warns more."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

lazy import pycountry
lazy from cleanco import basename
lazy from cleanco.clean import remove_accents

from shieldgraph.readers.guessing.contact_columns import BIRTH_YEAR, SERVER
from shieldgraph.readers.table import plain


def value_in(field: str, text: str) -> str:
    """The part of a cell that others may share."""
    if field == SERVER:
        address = re.fullmatch(r"(?:https?://([^/]+).*|.*@([^@]+))", text)
        return (address[1] or address[2] if address else "").lower()
    if field == BIRTH_YEAR:
        year = re.search(r"^(19|20)\d\d|(?<!\d)(19|20)\d\d$", text)  # Apple writes 1604 for none.
        return year[0] if year else ""
    return text


def usual_spellings(field: str, counts: Mapping[str, int], own: str | None) -> dict[str, str]:
    """For each text and the person's `own`: "Equinor ASA" is "Equinor", and "Oslo, Norway" is "Oslo"."""
    keys = {text: _key(text) for text in [*counts, *[own] * (own is not None)] if text is not None}
    names = _names_of_places(field, {*keys.values()})
    keys = {text: names.get(key, key) for text, key in keys.items()}
    known, groups = {*keys.values()}, defaultdict[str, list[str]](list)
    for text, key in keys.items():
        head = _key(re.split(r"[,(]", text)[0] or text)
        groups[head if head in known and not text[0].isdecimal() else key].append(text)
    spellings: dict[str, str] = {}
    for key, texts in groups.items():
        shown = Counter({text: counts[text] for text in texts if text in counts})
        best = min(
            shown,
            key=lambda text: (text != own, _bare(text) != key, -shown[text], text.isupper() or text.islower(), text),
            default=texts[0],
        )
        spellings |= dict.fromkeys(texts, best)
    return spellings


def _names_of_places(field: str, keys: Collection[str]) -> dict[str, str]:
    """By ISO code or official name, the usual name. Many regions share a code, so theirs must be among the `keys`."""
    if re.search("country|nation", plain(field)):
        forms = ("alpha_2", "alpha_3", "name", "official_name")
        return {"uk": "unitedkingdom"} | {
            _key(getattr(each, form)): _key(getattr(each, "common_name", None) or each.name)
            for each in pycountry.countries
            for form in forms
            if hasattr(each, form)
        }
    if re.search("region|state|province|canton", plain(field)):
        regions = ((each.code.partition("-")[2].lower(), _bare(each.name)) for each in pycountry.subdivisions)
        return {code: name for code, name in sorted(regions) if name in keys and code.isalpha()}
    return {}


def _key(text: str) -> str:
    """Without a company's legal form. In "C++" and "1.5", the marks count."""
    if not re.search(r"[^\W\d]", text) or text.endswith(("+", "#")):
        return re.sub(r"\.0*$", "", text.casefold())
    return _bare(basename(text) or text)


def _bare(text: str) -> str:
    return plain(
        remove_accents(text) if max(text, default="") < "\u0250" else text
    )  # In other scripts, marks are letters.


def mentions(text: str, value: str) -> bool:
    """As whole words."""
    words, wanted = ([*map(_bare, re.findall(r"\w+", each))] for each in (text, value))
    return bool(wanted) and f" {' '.join(wanted)} " in f" {' '.join(words)} "
