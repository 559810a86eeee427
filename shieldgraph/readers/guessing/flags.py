"""Which columns of a users table are attributes, and which say who shows them."""

import re

import numpy as np
import pyarrow.compute as pc

from shieldgraph.options import ReadOptions
from shieldgraph.readers.columns import Column
from shieldgraph.readers.guessing.ambiguity import Ambiguous
from shieldgraph.readers.guessing.missing import PLACEHOLDERS
from shieldgraph.readers.guessing.values import NO, YES
from shieldgraph.readers.remarks import listed, shown
from shieldgraph.readers.table import Table, is_among, lengths, named_column, plain, refuse_repeated
from shieldgraph.runtime.errors import Refusal

_FLAG = re.compile(r"(?:is)?public(?:flag)?|(?P<before>.+?)(?:is)?public(?:flag)?|(?:is)?public(?P<after>.+)")
_FLAG_LIKE = re.compile(
    r"(?<!re)publi[ckq]|privat|privacy|hidden|hide|visib|secret|disclos|protected|^(is)?(show|share)|(shown?|shared)$"
)
_CONSENT = re.compile(r"consent|opt(ed)?(in|out)|allow|permi[st]|display|listed|agree|anonym|conceal|reveal|searchable")
_FLAG_WORDS = (*YES, *NO, "hidden", "visible", "show", "hide", "friends", "everyone", "only me", "")


def attribute_columns(
    table: Table, id_place: int | None, name_place: int | None, options: ReadOptions
) -> dict[int, int | None]:
    """The place of each attribute's column, and of its flag column if it has one."""
    header = table.header or ()
    named = [place for place, name in enumerate(header) if name and place not in (id_place, name_place)]
    names = {plain(header[place]) for place in named}
    flags = {"": named_column(table, options.public_column, "--public-column")} if options.public_column else {}
    for place in named:
        match = _FLAG.fullmatch(plain(header[place]))
        owner = match and (match["before"] or match["after"] or "")
        if owner is not None and (not owner or owner in names) and flags.setdefault(owner, place) != place:
            both = listed([header[flags[owner]], header[place]])
            raise Refusal(f"{table.name} has two flag columns for the same values, {both}; remove one.")
    places = [named_column(table, name, "--attribute") for name in options.attributes]
    for place in places:
        if place not in named or place in flags.values():
            raise Refusal(
                f"{table.name}: --attribute {shown(header[place])} names the id column, the names or a flag column."
            )
    if flags and options.public_share is not None:
        flag = shown(header[min(flags.values())])
        raise Refusal(f"{table.name} says in its column {flag} what is public, so --public-share cannot be used.")
    places = places or [place for place in named if place not in flags.values()]
    refuse_repeated(table, places)
    if options.others_too:
        others = (at for at in named if at not in flags.values() and not _FLAG_LIKE.search(plain(header[at])))
        places += [at for at in others if at not in places and header.count(header[at]) == 1]
    return {place: flags.get(plain(header[place]), flags.get("")) for place in places}


def flag_like_columns(
    table: Table, id_place: int | None, chosen: dict[int, int | None], options: ReadOptions
) -> list[int]:
    """Columns that are not used as flags though their names suggest it, such as `private` or `ctiy_public`."""
    names = [plain(name) for name in table.header or ()]
    unflagged, asked = None in chosen.values(), bool(options.attributes)
    all_public = unflagged and options.public_share is None
    others = {name for place, name in enumerate(names) if name and place not in chosen and place != id_place}
    return [
        place
        for place, name in enumerate(names)
        if _FLAG_LIKE.search(name) or (all_public and _CONSENT.search(name))
        if place != id_place and place not in chosen.values() and not _is_general(name)
        # Beside --attribute, a column is fine if it was asked for, is about another column, or nothing lacks a flag.
        if not asked or not (place in chosen or any(other in name for other in others - {name}) or not unflagged)
    ]


def _is_general(name: str) -> bool:
    match = _FLAG.fullmatch(name)
    return match is not None and not any(match.groups())


def refuse_odd_flag(name: str, column: Column) -> None:
    """A flag that was taken for an attribute would leave private values public."""
    words = pc.utf8_lower(column.spellings)
    flagging = is_among(words, [*_FLAG_WORDS, *PLACEHOLDERS])
    filled = lengths(words) > 0
    if 2 * np.count_nonzero(flagging & filled) > np.count_nonzero(filled):
        raise Ambiguous(
            f"{name}: the column {shown(column.name)} seems to say who shows a value",
            {"--public-column": "names it if it is true for a shown value", "--attribute": "if it is an attribute"},
        )
