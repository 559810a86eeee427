"""One person's own contacts, as a site exports them or as they typed them."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import NONE
from shieldgraph.model.contacts import ContactField, Contacts
from shieldgraph.options import FriendListOptions, Tabular
from shieldgraph.readers.columns import Column, ColumnReader
from shieldgraph.readers.guessing.ambiguity import Ambiguous
from shieldgraph.readers.guessing.contact_columns import (
    WHOLE_ADDRESS,
    contacts_layout,
    field_columns,
    name_columns,
    site_of,
)
from shieldgraph.readers.guessing.contact_values import mentions, usual_spellings, value_in
from shieldgraph.readers.guessing.missing import means_nothing
from shieldgraph.readers.guessing.several_values import several_values
from shieldgraph.readers.guessing.values import merged
from shieldgraph.readers.opening import is_file, opened_file, opened_table, read_table
from shieldgraph.readers.parsers.formats import format_of
from shieldgraph.readers.parsers.source import Encoding
from shieldgraph.readers.parsers.vcard import vcard_table
from shieldgraph.readers.remarks import Remarks, counted, listed, shown
from shieldgraph.readers.table import Table, named_column, plain
from shieldgraph.runtime.errors import Refusal

MOST_CONTACTS = 100_000
_ADD_VALUES = "make a table with a row for each friend and what they show, such as friend,city"


def read_contacts(given: Tabular, own: str | None, options: FriendListOptions, remarks: Remarks) -> Contacts:
    """Each row is one contact, with or without a name. `own` is the person's own value, of any field."""
    if own is not None and means_nothing(pa.array([own], pa.large_string()))[0] and own.lower() not in ("na", "nan"):
        raise Refusal(f"--value must be your own value, such as your city, not {shown(own)}.")
    with _opened(given, options, remarks) as table:
        site, ways, fields = site_of(table.header or ()), name_columns(table), _fields(table, options.column)
        count, columns = _columns(table, {at for places in (*ways, *fields.values()) for at in places})
    if site != "friend list":  # Its layout is known, so nothing was assumed.
        remarks.notes.clear()
    found = [
        _field(table.name, name, [columns[at] for at in places], count, own, remarks) for name, places in fields.items()
    ]
    telling = [each for each in found if any(each.values)]
    if not telling and (site != "friend list" or table.header is None):
        raise Refusal(
            f"{table.name} lists {counted(count, 'contact')}, but none has any {listed(fields)}; {_ADD_VALUES}."
        )
    if table.header is None and options.header is None and not any(map(_seems_shared, telling)):
        raise Ambiguous(
            f"{table.name} has no header and hardly a value twice, so it may hold only names",
            {"--no-header": "reads it as friends and their values all the same"},
        )
    return Contacts(site, _names([[columns[at] for at in way] for way in ways], count), telling or found[:1])


@contextmanager
def _opened(given: Tabular, options: FriendListOptions, remarks: Remarks) -> Iterator[Table]:
    layout, encoding = contacts_layout(options), Encoding(options.encoding)
    if not is_file(given):
        with opened_table(given, layout, encoding, remarks) as table:
            yield table
        return
    with opened_file(given, layout, encoding) as source:
        if (kind := format_of(source)) == "json" and source.head.lstrip().startswith(b"{"):
            raise Refusal(f"{source.name} is no table. Facebook and Instagram export names only, so {_ADD_VALUES}.")
        yield vcard_table(source) if kind == "vcard" else read_table(source, layout, remarks)


def _fields(table: Table, asked: str | None) -> dict[str, list[int]]:
    fields = field_columns(table)
    if not asked:
        if not fields:
            raise Refusal(f"{table.name} has names only, so there is nothing to assess; {_ADD_VALUES}.")
        return fields
    if by_name := {name: places for name, places in fields.items() if plain(name) == plain(asked)}:
        return by_name
    place = named_column(table, asked, "--column")
    return {next((name for name, places in fields.items() if place in places), table.titles[place]): [place]}


def _columns(table: Table, places: set[int]) -> tuple[int, dict[int, Column]]:
    readers, count = {at: ColumnReader(table.titles[at]) for at in places}, 0
    for block in table.blocks:
        for at, reader in readers.items():
            reader.add(block, block.column(at), count)
        if (count := count + len(block.lines)) > MOST_CONTACTS:
            raise Refusal(f"{table.name} has more than the limit of {MOST_CONTACTS:,} rows for one person's contacts.")
    if not count:
        raise Refusal(f"{table.name} lists no friends.")
    return count, {at: reader.column() for at, reader in readers.items()}


def _by_row(columns: list[Column], count: int) -> list[list[str]]:
    found: list[list[str]] = [[] for _ in range(count)]
    for column in columns:
        texts = column.spellings.to_pylist()
        for row, code in zip(np.arange(count)[column.rows].tolist(), column.codes.tolist(), strict=True):
            found[row] += filter(None, [texts[code]])
    return found


def _names(ways: list[list[Column]], count: int) -> list[str]:
    names, seen = [], Counter[str]()
    for choices in zip(*(_by_row(way, count) for way in ways), [["a contact with no name"]] * count, strict=True):
        name = " ".join(next(filter(None, choices)))
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _field(file: str, name: str, columns: list[Column], count: int, own: str | None, remarks: Remarks) -> ContactField:
    rows = _by_row([_cleaned(file, name, each, own) for each in columns], count)
    own = own and (value_in(name, own) or own)
    counts = Counter(text for row in rows for text in row)
    spellings = usual_spellings(name, counts, own)
    if own and (
        alike := sorted(
            text for text in counts if spellings[text] == spellings[own] and plain(text) != plain(spellings[own])
        )
    ):
        verb = "were" if alike[1:] else "was"
        remarks.warnings.append(f"{file}: {listed(alike)} {verb} counted as {shown(spellings[own])}.")
    apart = (text for text in counts if own and spellings[text] != spellings[own])
    if own and (near := sorted(text for text in apart if mentions(text, own.partition(",")[0]))):
        remarks.warnings.append(
            f"{file}: your value is like {listed(near)}, but was counted apart; spell them alike if they are one."
        )
    return ContactField(name, [sorted({spellings[text] for text in row}) for row in rows], own and spellings[own])


def _cleaned(file: str, field: str, column: Column, own: str | None) -> Column:
    """With one value to a cell, and an empty text where none is meant."""
    if re.fullmatch(WHOLE_ADDRESS, plain(column.name)):  # Its city cannot be picked out, but one's own can be found.
        found = [own if own and mentions(text, own) else "" for text in column.spellings.to_pylist()]
        return column.respelled(pa.array(found, pa.large_string()))
    unsaid = Remarks()  # What people type is untidy, and to say so each time would bury the answer.
    if (lists := several_values(column.spellings, file, None, unsaid)) is not None:
        column = column.parted(lists)
    column = column.respelled(
        pa.array([value_in(field, text) for text in column.spellings.to_pylist()], pa.large_string())
    )
    _, codes = merged(column.spellings, np.bincount(column.codes), file, column.name, unsaid)
    return column.respelled(pc.if_else(codes == NONE, pa.scalar("", pa.large_string()), column.spellings))


def _seems_shared(field: ContactField) -> bool:
    counts = Counter(value for values in field.values for value in values)
    return field.own in counts or 2 * len(counts) <= counts.total()
