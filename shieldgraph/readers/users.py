"""Users tables: which column is the id, which are attributes, and which say who shows them."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.arrays import NONE, Ints, Mask, distinct
from shieldgraph.attributes import Attribute, Labels
from shieldgraph.errors import Refusal
from shieldgraph.memory import require_memory
from shieldgraph.readers import limits, values
from shieldgraph.readers.numbering import Numbering
from shieldgraph.readers.options import ReadOptions
from shieldgraph.readers.remarks import Remarks, listed, shown
from shieldgraph.readers.table import TOO_LONG, Block, Layout, Table, find_column, lengths, named_column, plain
from shieldgraph.readers.table import refuse_repeated as refuse_repeated_columns

_PEOPLE = ("user", "node", "vertex", "member", "person", "account", "profile")
ID_NAMES = ("user", "userid", "id", "uid", *(word + end for word in _PEOPLE[1:] for end in ("id", "")))
_HANDLES = ("username", "screenname", "handle", "login", "name", "label", "email")
_PERSONAL = re.compile(
    r"(user|screen|full|display|real|first|last|sur|nick)?name|e?mail(address)?|phone(number)?|label"
)
_FLAG = re.compile(r"(?:is)?public(?:flag)?|(?P<before>.+?)(?:is)?public(?:flag)?|(?:is)?public(?P<after>.+)")
_FLAG_LIKE = re.compile(r"publi|priva|hidden|hide|visib|secret|disclos|protected|^(is)?(show|shared)|(shown?|shared)$")
_FLAG_WORDS = (*values.YES, *values.NO, "hidden", "visible", "show", "hide", "friends", "everyone", "only me", "")
_SMALL_FILE = 20


@dataclass(frozen=True)
class Column:
    name: str
    spellings: pa.LargeStringArray
    codes: Ints
    rows: Ints | slice
    """The row of each code; they differ only where cells hold lists."""


@dataclass(frozen=True)
class UsersTable:
    name: str
    where: str
    lines: Ints
    ids: pa.LargeStringArray | None
    """Of each row, or None when the rows are a graph's nodes in order."""
    columns: dict[int, Column]
    flags: dict[int, int | None]
    """The place of each attribute's column, and of its flag column."""
    header: bool


def users_layout(options: ReadOptions, edge_ids: pa.Array) -> Layout:
    asked = options.id_column and not options.id_column.isdecimal()
    names = [plain(options.id_column or "")] if asked else ID_NAMES

    def names_columns(row: Sequence[str]) -> bool:
        place = find_column(row, names)
        # Further right, a word such as "member" may be a value.
        return place is not None and sum(map(bool, row)) > 1 and (bool(asked) or not is_user(row[0]))

    def is_user(text: str) -> bool:
        return plain(text) not in ID_NAMES and pc.index(edge_ids, text).as_py() >= 0

    def seems_header(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
        if plain(row[0]) in (*ID_NAMES, *_HANDLES):
            return True
        recurs = any(cell and cell == other[at] for other in below for at, cell in enumerate(row[: len(other)]))
        stems = {re.sub(r"\d+", "0", other[0]) for other in below}
        numbers = any(cell.isdecimal() for cell in row)
        return not (recurs or numbers or re.sub(r"\d+", "0", row[0]) in stems or is_user(row[0]))

    sheets = ("users", "nodes", "vertices", "people", "members", "attributes")
    return Layout(names_columns, seems_header, options.users_header, "users-header", sheets)


def read_users_table(table: Table, options: ReadOptions, remarks: Remarks, by_position: bool = False) -> UsersTable:
    """With `by_position` the table has no id column."""
    headed = table.header is not None
    if not table.width:
        raise Refusal(f"{table.name} has no rows.")
    if not headed:
        table = replace(table, header=_default_header(table, options, remarks))
    header = table.header or ()
    id_place = None if by_position else _id_column(table, options, remarks)
    flags = _attribute_columns(table, id_place, options)
    suspects = {place for place, name in enumerate(header) if place != id_place and _FLAG_LIKE.search(plain(name))}
    unnamed = {place for place, name in enumerate(header) if not name and place != id_place}
    wanted = sorted({*flags, *suspects, *unnamed, *(flag for flag in flags.values() if flag is not None)})

    ids, lines, where = [], [np.empty(0, np.int64)], table.name
    cells = {place: _Cells(header[place]) for place in wanted}
    count = 0
    for block in table.blocks:
        if id_place is not None:
            ids.append(block.required(id_place, "user id"))
        for place in wanted:
            cells[place].add(block, block.column(place), count)
        lines.append(block.lines)
        where, count = block.where, count + len(block.lines)
        require_memory(count * (32 + 4 * len(wanted)), f"Reading {table.name}")
    if not count:
        raise Refusal(f"{table.name} has a header but no users.")
    columns = {place: cells[place].column() for place in wanted}

    for place in sorted(suspects - set(flags.values())):
        if not (options.attributes and place in flags) and not _FLAG.fullmatch(plain(header[place])):
            _refuse_odd_flag(table.name, columns[place])
        elif place in flags and not options.attributes:
            _refuse_odd_flag(table.name, columns[place])
    for place in sorted(unnamed):
        if place and lengths(columns[place].spellings).any():
            remarks.warnings.append(f"{table.name}: column {place + 1} has no name and was left out.")
    all_ids = None if by_position else pa.concat_arrays(ids)
    return UsersTable(table.name, where, np.concatenate(lines), all_ids, columns, flags, headed)


class _Cells:
    """Gathers one column, block by block."""

    def __init__(self, name: str) -> None:
        self.name, self.numbering = name, Numbering()
        self.rows: list[Ints | range] = []

    def add(self, block: Block, cells: pa.Array, start: int) -> None:
        if pa.types.is_large_list(cells.type):
            rows, cells = cells.value_parent_indices().to_numpy(), cells.flatten()
            block = replace(block, lines=block.lines[rows])
            self.rows.append(rows + start)
        else:
            self.rows.append(range(start, start + len(cells)))
        block.refuse(lengths(cells) > limits.FIELD_BYTES, f"a field is {TOO_LONG}")
        self.numbering.add(cells)

    def column(self) -> Column:
        spellings, codes = self.numbering.finish()
        listless = all(isinstance(rows, range) for rows in self.rows)
        return Column(self.name, spellings, np.concatenate(codes), slice(None) if listless else np.hstack(self.rows))


def _default_header(table: Table, options: ReadOptions, remarks: Remarks) -> list[str]:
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


def _id_column(table: Table, options: ReadOptions, remarks: Remarks) -> int:
    header = table.header or ()
    if options.id_column:
        return named_column(table, options.id_column, "--id-column")
    place = find_column(header, ID_NAMES)
    if place is None:
        place = find_column(header, map(plain, header[:1])) if plain(header[0]) in _HANDLES else None
        place = place if place is not None else find_column(header, _HANDLES[:4]) or 0
        remarks.notes.append(f"{table.name}: the ids are in column {shown(header[place])}; --id-column names another.")
    refuse_repeated_columns(table, [place])
    return place


def _attribute_columns(table: Table, id_place: int | None, options: ReadOptions) -> dict[int, int | None]:
    header = table.header or ()
    named = {plain(name): place for place, name in enumerate(header) if name and place != id_place}
    flags: dict[str, int] = {}
    for name, place in named.items():
        match = _FLAG.fullmatch(name)
        owner = match and (match["before"] or match["after"] or "")
        if owner is not None and (not owner or owner in named):
            if flags.setdefault(owner, place) != place:
                both = listed([header[flags[owner]], header[place]])
                raise Refusal(f"{table.name} has two flag columns for the same values, {both}; remove one.")
    places = [named_column(table, name, "--attribute") for name in options.attributes]
    for place in places:
        if place == id_place or place in flags.values():
            raise Refusal(f"{table.name}: --attribute {shown(header[place])} names the id column or a flag column.")
    if flags and options.public_share is not None:
        flag = shown(header[min(flags.values())])
        raise Refusal(f"{table.name} says in its column {flag} what is public, so --public-share cannot be used.")
    places = places or [place for place in named.values() if place not in flags.values()]
    refuse_repeated_columns(table, [*places, *flags.values()])
    return {place: flags.get(plain(header[place]), flags.get("")) for place in places}


def _refuse_odd_flag(name: str, column: Column) -> None:
    """A flag that was taken for an attribute would leave private values public."""
    words = pc.utf8_lower(column.spellings)
    flagging = np.asarray(pc.is_in(words, pa.array([*_FLAG_WORDS, *values.PLACEHOLDERS], pa.large_string())))
    filled = lengths(words) > 0
    if 2 * np.count_nonzero(flagging & filled) > np.count_nonzero(filled):
        raise Refusal(
            f"{name}: the column {shown(column.name)} seems to say who shows a value; make it a column named public "
            "or NAME_public that is true for a shown value, or name it with --attribute if it is an attribute."
        )


def attributes_of(
    table: UsersTable, users: Ints, user_count: int, options: ReadOptions, remarks: Remarks
) -> tuple[Attribute, ...]:
    """`users` has the user of each of the table's rows."""
    attributes, identifying, unflagged = [], [], []
    for place, flag in sorted(table.flags.items(), key=lambda item: table.columns[item[0]].name):
        column = table.columns[place]
        holders = users[column.rows]
        if not options.attributes and _identifies(column, holders):
            identifying.append(column.name)
            continue
        if len(column.spellings) > limits.VALUES + 1:
            excess = f"{table.name}: {shown(column.name)} has more than the limit of {limits.VALUES:,} values"
            if options.attributes:
                raise Refusal(f"{excess}.")
            remarks.warnings.append(f"{excess} and was left out.")
            continue
        label = f"{table.name}, column {shown(column.name)}"
        texts, codes = values.merged(column.spellings, np.bincount(column.codes), label, remarks)
        if not texts:
            if options.attributes:
                raise Refusal(f"{label} has no values.")
            remarks.warnings.append(f"{label} has no values and was left out.")
            continue
        codes = codes[column.codes]
        given = codes != NONE
        labels = Labels.from_pairs(user_count, len(texts), holders[given], codes[given])
        if flag is not None:
            public = _flagged(table, table.columns[flag], column, given, users, user_count)
        elif options.public_share is not None:
            public = _drawn(labels.labelled, column.name, options.public_share, options.seed)
        else:
            public = labels.labelled
            unflagged.append(column.name)
        attributes.append(Attribute(column.name, texts, labels.of(public), labels.of(~public)))
    if identifying:
        remarks.warnings.append(
            f"{table.name}: {listed(identifying)} {'were' if identifying[1:] else 'was'} left out, "
            "since nearly everyone has a value of their own; --attribute keeps such a column."
        )
    if unflagged:
        remarks.notes.append(
            f"{table.name} has no flag column for {listed(unflagged)}, so every given value is public."
        )
    return tuple(attributes)


def _identifies(column: Column, holders: Ints) -> bool:
    """Whether nearly everyone has a value of their own."""
    blanks = pa.array(["", *values.PLACEHOLDERS], pa.large_string())
    given = ~np.asarray(pc.is_in(pc.ascii_lower(column.spellings), blanks))[column.codes]
    pairs = distinct(column.codes[given].astype(np.int64) << 32 | holders[given])
    own = np.count_nonzero(np.bincount(pairs >> 32) == 1)
    if _PERSONAL.fullmatch(plain(column.name)):
        return own > len(pairs) / 2
    # In a small file every city may well be different.
    return len(pairs) >= _SMALL_FILE and own >= 0.9 * len(pairs)


def _flagged(table: UsersTable, flag: Column, column: Column, given: Mask, users: Ints, user_count: int) -> Mask:
    """Which users show their value."""
    if not isinstance(flag.rows, slice):
        raise Refusal(f"{table.name}: the flag column {shown(flag.name)} holds lists, not true or false.")
    words = values.folded(flag.spellings)
    yes, no = (
        np.asarray(pc.is_in(words, pa.array(meaning, pa.large_string())))
        for meaning in (values.YES, [*values.NO, "", *values.PLACEHOLDERS])
    )
    if len(odd := np.flatnonzero(~(yes | no)[flag.codes])):
        word = flag.spellings[flag.codes[odd[0]]].as_py()
        raise Refusal(
            f"{table.where} {table.lines[odd[0]]}: {shown(word)} in the column {shown(flag.name)} "
            "is not true/false, yes/no or 1/0."
        )
    rows = np.arange(len(users))[column.rows][given]
    holders, showing = users[rows], yes[flag.codes[rows]]
    public, private = np.zeros((2, user_count), bool)
    public[holders[showing]] = private[holders[~showing]] = True
    if len(torn := np.flatnonzero((public & private)[holders])):
        own = torn[holders[torn] == holders[torn[0]]]
        first, second = table.lines[rows[[own[0], own[showing[own] != showing[own[0]]][0]]]]
        raise Refusal(
            f"{table.where} {second}: this user's {shown(column.name)} is flagged both public and private "
            f"(see also {table.where.rpartition(' ')[2]} {first}); give all of their rows the same flag."
        )
    return public


def _drawn(known: Mask, name: str, share: float, seed: int) -> Mask:
    """Users are in id order by now, so the draw does not depend on the order of the file."""
    random = np.random.default_rng([seed % 2**64, zlib.crc32(plain(name).encode(errors="replace"))])
    holders = np.flatnonzero(known)
    public = np.zeros(len(known), bool)
    public[random.permutation(holders)[: round(share * len(holders))]] = True
    return public
