"""The columns of a users table: which is the id, which are attributes, and which say who shows them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.options import ReadOptions
from shieldgraph.readers.remarks import Remarks, listed, shown
from shieldgraph.readers.table import Layout, Sample, Table, find_column, named_column, plain, refuse_repeated
from shieldgraph.runtime.errors import Refusal

_PEOPLE = ("node", "vertex", "member", "person", "account", "profile")
ID_NAMES = ("userid", "user", "uid", *(word + "id" for word in _PEOPLE), "id", *_PEOPLE)
_HANDLES = ("username", "screenname", "handle", "login", "name", "label", "email")
_ROW_NUMBER = re.compile(r"|x|n|no|nr|#|idx|index|row(s|id|no|num|number|names?)?|unnamed0|indexlevel0")
_FLAG = re.compile(r"(?:is)?public(?:flag)?|(?P<before>.+?)(?:is)?public(?:flag)?|(?:is)?public(?P<after>.+)")
_FLAG_LIKE = re.compile(
    r"(?<!re)publi[ckq]|privat|privacy|hidden|hide|visib|secret|disclos|protected|^(is)?(show|share)|(shown?|shared)$"
)
_CONSENT = re.compile(r"consent|opt(ed)?(in|out)|allow|permi[st]|display|listed|agree|anonym|conceal|reveal|searchable")


def users_layout(options: ReadOptions, edge_ids: pa.Array) -> Layout:
    asked = bool(options.id_column and not options.id_column.isdecimal())
    names = [plain(options.id_column or "")] if asked else ID_NAMES

    def is_user(text: str) -> bool:
        return plain(text) not in names and pc.index(edge_ids, text).as_py() >= 0

    def names_columns(row: Sequence[str]) -> bool:
        # After an id, a word such as "member" is a value.
        titled = sum(map(bool, row)) < 2 or any(cell.isdecimal() for cell in row[:1])
        return find_column(row, names) is not None and not titled and not is_user(row[0])

    def seems_header(above: Sample, row: Sequence[str], below: Sample) -> bool:
        if any(is_user(title[0]) for title in above):
            return False
        filled = sum(map(bool, row))
        indexed = not (above or row[0]) and filled == len(row) - 1  # pandas writes its index under no name.
        if filled < min(2, max(map(len, below), default=1)) and not indexed:
            return False
        if plain(row[0]) in (*ID_NAMES, *_HANDLES) and not is_user(row[0]):
            return True
        if any(sum(map(bool, title)) >= filled for title in above):
            return False
        recurs = any(cell and cell == other[at] for other in below for at, cell in enumerate(row[: len(other)]))
        shapes = {re.sub(r"\d+", "0", other[0]) for other in below}
        numbers = any(cell.isdecimal() for cell in row[:2])
        return not (recurs or numbers or re.sub(r"\d+", "0", row[0]) in shapes or is_user(row[0]))

    sheets = ("users", "nodes", "vertices", "people", "members", "attributes")
    layout = Layout(names_columns, seems_header, options.users_header, "users-header", sheets, own_delimiter=True)
    return replace(layout, query=options.users_table, query_option="users-table")


def default_header(table: Table, options: ReadOptions, remarks: Remarks) -> list[str]:
    if table.width > (3 if options.users_header is False else 2):
        raise Refusal(
            f"{table.name} has {table.width} columns and no header to say what they are; "
            "add one such as user,city,public, or use --users-header if row one is the header."
        )
    header = ["user", options.attributes[0] if options.attributes else "value", "public"][: table.width]
    if options.id_column == "2":
        header[:2] = header[1::-1]
    remarks.notes.append(f"{table.name}: its columns were taken to be {listed(header)}.")
    return header


def id_column(table: Table, edge_ids: pa.Array, options: ReadOptions, remarks: Remarks) -> int:
    """The column whose first rows hold the most of the edges' ids. Names only choose between those that hold many."""
    if options.id_column:
        return named_column(table, options.id_column, "--id-column")
    header, texts = table.header or (), table.texts
    spelled = {at: cells.unique() for at, cells in texts.items()}
    listed_ids = edge_ids.filter(pc.is_in(edge_ids, pa.concat_arrays([edge_ids[:0], *spelled.values()])))
    joins = {at: pc.is_in(listed_ids, cells).true_count for at, cells in spelled.items()}
    named = [at for name in (*ID_NAMES, *_HANDLES) if (at := find_column(header, [name])) is not None]
    # Ages and codes join a few ids that are small numbers, and a row number joins them all.
    joins = {at: n for at, n in joins.items() if n and (at in named or 3 * n >= min(len(texts[at]), len(edge_ids)))}
    if not joins:
        return next(iter(named), 0)
    best, counters = max(joins.values()), {at for at in joins if _counts_rows(texts[at])}
    keys = {at for at in joins if at in named or len(spelled[at]) == len(texts[at])}
    fitting = [at for at, count in joins.items() if count >= best * (1 / 3 if at in keys else 0.9)]
    row_numbers = {at for at in counters if _ROW_NUMBER.fullmatch(plain(header[at]))}
    sure = [at for at in named if at in fitting and (at not in counters or plain(header[at]) != "id")]
    said = [at for at in named[:1] if at in texts and plain(header[at]) in ID_NAMES]
    fitting = [at for at in fitting if at not in row_numbers] or fitting + said
    place = max(sure, key=lambda at: joins[at] * (2 if at == sure[0] else 1)) if sure else fitting[0]
    if not sure and any(not texts[at].equals(texts[place]) for at in fitting):
        candidates = listed(table.titles[at] for at in fitting)
        raise Refusal(f"{table.name}: each of the columns {candidates} could hold the ids; name one with --id-column.")
    if named != [place]:
        remarks.notes.append(f"{table.name}: the ids are in column {shown(header[place])}; --id-column names another.")
    return place


def _counts_rows(cells: pa.Array) -> bool:
    first = cells[:100].to_pylist()
    return any(first == [str(number) for number in range(start, start + len(first))] for start in (0, 1))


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
