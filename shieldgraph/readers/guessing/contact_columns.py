"""Which site a list of contacts is from, which columns name them, and which could tell something."""

import re
from collections.abc import Sequence
from functools import partial

from shieldgraph.model.contacts import Site
from shieldgraph.options import FriendListOptions
from shieldgraph.readers.guessing.header import is_numbered
from shieldgraph.readers.guessing.identifiers import names_people
from shieldgraph.readers.guessing.user_columns import ID_NAMES
from shieldgraph.readers.table import Layout, Sample, Table, find_column, plain

SERVER, BIRTH_YEAR = "server", "birth year"
WHOLE_ADDRESS = r"address\d+formatted"
_SITES: frozendict[Site, str] = frozendict(
    {
        "LinkedIn": r"(first|last)name .*company .*connectedon",
        "Mastodon": "accountaddress",
        "address book": r"vcardname|organization1?name|(address|email|phone)1(city|value|formatted)|businesscity",
    }
)
_ADDRESS = r"(address\d+|home|business|other)?"
_FIELDS = frozendict(
    {
        "employer": r"company|organization\d*(name)?",
        "city": rf"{_ADDRESS}city|{WHOLE_ADDRESS}",
        SERVER: "accountaddress",
        "region": rf"{_ADDRESS}(region|state)",
        "country": rf"{_ADDRESS}country(region)?",
        "job title": r"position|(organization\d*|job)title",
        BIRTH_YEAR: "birthday",
    }
)
"""In a site's export, by the plain titles of their columns; the likeliest to be hidden first."""
_WHOLE_NAMES = ("friend", "friends", "friendname", "name", "fullname", "vcardname", "contact", "accountaddress")
_NAME_PARTS = re.compile(r"(first|given|middle|last|family|sur)(name)?")
_HANDLES = ("friendid", "username", *ID_NAMES, "nickname", "fileas", "email1value", "emailaddress", "url")
_VALUE_NAMES = ("value", "city", "town", "place", "location", "country", "hometown", "region", "shows", "employer")
_TELLS_NOTHING = re.compile(r"\w*(url|link|href|photo|timestamp|notes?)|(added|connected|created|friends)(on|at|since)")


def site_of(header: Sequence[str]) -> Site:
    titles = " ".join(map(plain, header))
    return next((site for site, sign in _SITES.items() if re.search(rf"\b({sign})\b", titles)), "friend list")


def contacts_layout(options: FriendListOptions) -> Layout:
    return Layout(
        partial(_names_columns, options.column or ""),
        _seems_header,
        options.header,
        "header",
        ("friends", "connections", "followingaccounts", "allcontacts"),
        title="The table of contacts",
        lacks_comments=lambda row: site_of(row) != "friend list",
        optional_from=1,
    )


def _names_columns(asked: str, row: Sequence[str]) -> bool:
    titles = (*_VALUE_NAMES, *[plain(asked)] * (not asked.isdecimal() and bool(asked)))
    named = find_column(row, (*_WHOLE_NAMES, "firstname", "givenname", "friendid", "username", *ID_NAMES))
    return named is not None or find_column(row[1:], titles) is not None


def _seems_header(above: Sample, row: Sequence[str], below: Sample) -> bool:
    if is_numbered(row) and not above:
        return not all(other[0].isdecimal() for other in below)
    return bool(below) and not row[0].isdecimal() and all(other[0].isdecimal() for other in below)


def name_columns(table: Table) -> list[list[int]]:
    """The ways to name a contact, the best first. Each joins one or more columns."""
    header = table.header or ()
    whole, handles = (
        [[at] for name in names if (at := find_column(header, [name])) is not None]
        for names in (_WHOLE_NAMES, _HANDLES)
    )
    parts = [at for at, title in enumerate(header) if _NAME_PARTS.fullmatch(plain(title))]
    return [*whole, *[parts] * bool(parts), *handles] or [[0]] * (find_column(header[:1], _VALUE_NAMES) is None)


def field_columns(table: Table) -> dict[str, list[int]]:
    """By field. An address book has several columns for one, such as the cities of two addresses."""
    titles = [*map(plain, table.header or ())]
    if site_of(titles) == "friend list":
        naming = {at for way in name_columns(table) for at in way}
        others = (at for at in range(table.width) if at not in naming and (not titles or titles[at]))
        telling = (
            at for at in others if not (titles and (names_people(titles[at]) or _TELLS_NOTHING.fullmatch(titles[at])))
        )
        return {table.titles[at] if titles and not is_numbered(titles) else f"column {at + 1}": [at] for at in telling}
    found = {
        field: [at for at, each in enumerate(titles) if re.fullmatch(sign, each)] for field, sign in _FIELDS.items()
    }
    return {field: places for field, places in found.items() if places}
