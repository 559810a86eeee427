"""Users tables, turned into attributes."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import NONE, Attribute, Ints, Labels, Mask
from shieldgraph.model.ages import MINOR, age_bits, tells_age
from shieldgraph.model.dates import TIME_OF_DAY
from shieldgraph.options import ReadOptions
from shieldgraph.readers import limits
from shieldgraph.readers.columns import Column, ColumnReader
from shieldgraph.readers.guessing import values
from shieldgraph.readers.guessing.ambiguity import settled
from shieldgraph.readers.guessing.flags import attribute_columns, flag_like_columns, refuse_odd_flag
from shieldgraph.readers.guessing.header import is_numbered
from shieldgraph.readers.guessing.identifiers import are_dates, identifies, names_people
from shieldgraph.readers.guessing.missing import means_nothing
from shieldgraph.readers.guessing.several_values import several_values
from shieldgraph.readers.guessing.user_columns import default_header, id_column, without_total
from shieldgraph.readers.remarks import Remarks, counted, listed, shown
from shieldgraph.readers.table import Table, is_among, lengths, named_column, plain, refuse_repeated
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.memory import require_memory

_KEEP_OR_NAME = frozendict({"--attribute": "keeps such a column", "--name-column": "takes names for the letters"})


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
    asked: set[int]
    """The places of the attributes that were asked for by name."""
    header: bool
    names: Column | None = None
    ages: tuple[Column, ...] = ()
    """Those that tell an age, whether or not they are to be attributes."""


def read_users_table(table: Table, edge_ids: pa.Array | None, options: ReadOptions, remarks: Remarks) -> UsersTable:
    """Without `edge_ids` the table has no id column, and its rows are a graph's nodes in order."""
    headed, table = table.header is not None and not is_numbered(table.header), table.sampled()
    if not any(cells is None or len(cells) for cells in table.sample):
        raise Refusal(f"{table.name} lists no users.")
    if not headed:
        table = replace(table, header=default_header(table, options, remarks))
    header = table.header or ()
    id_place = None
    if edge_ids is not None:
        id_place = id_column(table, edge_ids, options, remarks) if headed or options.id_column else 0
        refuse_repeated(table, [id_place])
    name_place = named_column(table, options.name_column, "--name-column") if options.name_column else None
    flags = attribute_columns(table, id_place, name_place, options)
    asked = {named_column(table, name, "--attribute") for name in options.attributes}
    for place in sorted(at for at in flags.keys() - asked if table.sample[at] is None):
        remarks.warnings.append(f"{table.name}: left out {shown(header[place])}, which is not text.")
        del flags[place]
    suspects = flag_like_columns(table, id_place, {at: flags[at] for at in asked or flags}, options)
    if (
        asked
        and not options.others_too
        and (left := len(header) - len({*flags, *flags.values(), id_place, name_place} - {None}))
    ):
        remarks.notes.append(
            f"{table.name}: left out {counted(left, 'column')} that --attribute does not name. If profiles show them, "
            "they are evidence: import them too, and give --attribute to audit and recommend instead."
        )
    unnamed = {place for place, name in enumerate(header) if not name and place != id_place}
    ages = [at for at, name in enumerate(header) if tells_age(name) and table.sample[at] is not None]
    wanted = sorted(
        {*flags, *ages, *suspects, *unnamed, *(at for at in (*flags.values(), name_place) if at is not None)}
    )

    ids, lines, where = [], [], table.name
    cells = {place: ColumnReader(header[place]) for place in wanted}
    count = 0
    for block in table.blocks:
        if id_place is not None:
            block = without_total(block, id_place, edge_ids, remarks)
            ids.append(block.required(id_place, "user id"))
        for place in wanted:
            cells[place].add(block, block.column(place), count)
        lines.append(block.lines)
        where, count = block.where, count + len(block.lines)
        require_memory(count * (32 + 4 * len(wanted)), f"Reading {table.name}")
    columns = {place: cells[place].column() for place in wanted}

    for place in suspects:
        refuse_odd_flag(table.name, columns[place])
    for place in sorted(unnamed):
        if place and lengths(columns[place].spellings).any():
            remarks.warnings.append(f"{table.name}: column {place + 1} has no name and was left out.")
    all_ids = None if id_place is None else pa.concat_arrays(ids)
    names = None if name_place is None else columns[name_place]
    return UsersTable(
        table.name,
        where,
        np.concatenate(lines),
        all_ids,
        columns,
        flags,
        asked,
        headed,
        names,
        tuple(columns[at] for at in ages),
    )


class Attributes(NamedTuple):
    kept: tuple[Attribute, ...]
    left_out: list[str]
    """As in `ImportSummary`."""


def attributes_of(
    table: UsersTable, users: Ints, user_count: int, options: ReadOptions, remarks: Remarks
) -> Attributes:
    """`users` has the user of each of the table's rows."""
    attributes, identifying, empty, unflagged, left_out = [], [], [], [], []
    for place, flag in sorted(table.flags.items()):
        column = _one_value_each(table.columns[place], table.name, options, remarks)
        holders, excess = users[column.rows], len(column.spellings) > limits.VALUES + 1
        too_many = f"{table.name}: {shown(column.name)} has more than the limit of {limits.VALUES:,} values"
        if place in table.asked and excess:
            raise Refusal(f"{too_many}.")
        # A flag of its own says that a column is meant as an attribute, however fine it is.
        meant = flag is not None and plain(column.name) in plain(table.columns[flag].name)
        is_name = names_people(column.name)
        if place not in table.asked and (is_name or not meant) and identifies(column, holders):
            identifying.append(column.name)
        elif excess:
            remarks.warnings.append(f"{too_many} and was left out.")
        if column.name in identifying or excess:
            left_out += [column.name] * (not is_name and (flag is not None or options.public_share is not None))
            continue
        texts, codes = values.merged(column.spellings, np.bincount(column.codes), table.name, column.name, remarks)
        if not texts:
            if place in table.asked:
                raise Refusal(f"{table.name}, column {shown(column.name)} has no values.")
            empty.append(column.name)
            continue
        codes = codes[column.codes]
        given = codes != NONE
        labels = Labels.from_pairs(user_count, len(texts), holders[given], codes[given])
        if flag is not None:
            public = _flagged(table, table.columns[flag], column, given, users, user_count)
        else:
            public = labels.labelled
            unflagged.append(column.name)
        attributes.append(Attribute(column.name, texts, labels.for_users(public), labels.for_users(~public)))
    if identifying:
        guess = f"{table.name}: {listed(identifying)} {'were' if identifying[1:] else 'was'} left out"
        remarks.warnings.append(
            settled(f"{guess}, as names, or values that nearly everyone has their own of", _KEEP_OR_NAME)
        )
    if empty:
        remarks.warnings.append(f"{table.name}: left out {listed(empty)}, for which nobody has a value.")
    if unflagged and options.public_share is None:
        remarks.notes.append(
            f"{table.name} has no flag column for {listed(unflagged)}, so every given value is public."
        )
    attributes.sort(key=lambda attribute: attribute.name)
    if options.public_share is not None and attributes:
        attributes = [*_with_private_users_drawn(attributes, options)]
    return Attributes(tuple(attributes), left_out)


def _one_value_each(column: Column, file: str, options: ReadOptions, remarks: Remarks) -> Column:
    """Timestamps that are too many to keep are cut to their day."""
    if len(column.spellings) > limits.VALUES and are_dates(column.spellings[:1000].to_pylist()):
        remarks.notes.append(f"{file}: {shown(column.name)} has too many values, so only the day of each is kept.")
        return column.respelled(pc.utf8_trim_whitespace(pc.replace_substring_regex(column.spellings, TIME_OF_DAY, " ")))
    if names_people(column.name) or len(column.spellings) > 10 * limits.VALUES:
        return column
    lists = several_values(column.spellings, f"{file}, column {shown(column.name)}", options.value_separator, remarks)
    return column if lists is None else column.parted(lists)


def names_of(column: Column, users: Ints, user_count: int) -> pa.Array:
    """Each user's name, or else an empty text. `users` has the user of each of the table's rows."""
    given = (lengths(column.spellings) > 0)[column.codes]
    codes = np.full(user_count, len(column.spellings))
    codes[users[column.rows][given]] = column.codes[given]
    return pa.concat_arrays([column.spellings, pa.array([""], pa.large_string())]).take(codes)


def minors_of(
    table: UsersTable, attributes: Sequence[Attribute], users: Ints, user_count: int, remarks: Remarks
) -> Mask | None:
    """A column that is left out, such as exact dates of birth, must still keep minors and adults apart."""
    if not table.ages:
        return None
    minors, kept = np.zeros(user_count, bool), {each.name for each in attributes}
    for column in (each for each in table.ages if each.name not in kept):
        bits = age_bits(column.name, column.spellings.to_pylist(), date.today())
        minors[users[column.rows][bits[column.codes] & MINOR > 0]] = True
    if minors.any():
        remarks.notes.append(
            f"{table.name}: {counted(int(minors.sum()), 'user')} may be under 18, and will get no new friends."
        )
    return minors


def flags_of(table: UsersTable, attributes: Sequence[Attribute], options: ReadOptions) -> dict[str, str | None]:
    """By attribute, what says who shows it."""
    otherwise = None if options.public_share is None else "--public-share"
    flags = {
        table.columns[place].name: otherwise if flag is None else table.columns[flag].name
        for place, flag in table.flags.items()
    }
    return {each.name: flags[each.name] for each in attributes}


def _flagged(table: UsersTable, flag: Column, column: Column, given: Mask, users: Ints, user_count: int) -> Mask:
    """Which users show their value."""
    if not isinstance(flag.rows, slice):
        raise Refusal(f"{table.name}: the flag column {shown(flag.name)} holds lists, not true or false.")
    words = values.folded(flag.spellings)
    yes, no = is_among(words, values.YES), is_among(words, values.NO) | means_nothing(words)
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


def _with_private_users_drawn(attributes: Sequence[Attribute], options: ReadOptions) -> Iterator[Attribute]:
    """One draw for each person, who then shows all their values or none."""
    assert options.public_share is not None
    for together in [[each] for each in attributes] if options.draw_each else [attributes]:
        known = np.any([each.public.labelled for each in together], axis=0)
        private = ~_drawn(known, together[0].name, options.public_share, options.seed)
        yield from (each.hiding(private) for each in together)


def _drawn(known: Mask, name: str, share: float, seed: int) -> Mask:
    """Users are in id order by now, so the draw does not depend on the order of the file."""
    random = np.random.default_rng([seed % 2**64, zlib.crc32(plain(name).encode(errors="replace"))])
    holders = np.flatnonzero(known)
    public = np.zeros(len(known), bool)
    public[random.permutation(holders)[: round(share * len(holders))]] = True
    return public
