"""Memberships or likes, from a table, a graph of users and groups, or a matrix with a row for each user."""

import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import NONE, Ints, Memberships
from shieldgraph.options import ReadOptions
from shieldgraph.readers import graph_files
from shieldgraph.readers.edges import Ties, edge_layout
from shieldgraph.readers.formats import format_of, opened_table, read_table
from shieldgraph.readers.nodes import networkx_ties
from shieldgraph.readers.numbering import Numbering, places, sorted_with_ranks
from shieldgraph.readers.records import columns_table, parse_json, records_table
from shieldgraph.readers.remarks import Remarks, counted, listed, shown
from shieldgraph.readers.source import opened
from shieldgraph.readers.table import (
    Layout,
    Sample,
    Table,
    find_column,
    is_among,
    named_column,
    plain,
    share_matching,
    unlisted,
)
from shieldgraph.readers.two_modes import group_columns
from shieldgraph.readers.user_columns import ID_NAMES
from shieldgraph.readers.values import PLACEHOLDERS
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.memory import require_memory

_BYTES_EACH = 32


class _Pairs(NamedTuple):
    """A membership for each of `members`, who are places in `ids`, and `groups`, which are places in `names`."""

    name: str
    ids: pa.Array
    names: pa.Array
    members: Ints
    groups: Ints


def read_groups(ids: pa.Array, options: ReadOptions, remarks: Remarks) -> tuple[Memberships, pa.Array]:
    """In the rows of these users' `ids`, with the groups' names, sorted."""
    pairs = _read(options.groups, ids, options, remarks)
    if not len(pairs.members):
        raise Refusal(f"{pairs.name} has no memberships.")
    rows = places(pairs.ids, ids)[pairs.members]
    if len(strangers := pairs.ids.take(np.unique(pairs.members[rows == NONE]))):
        example = shown(pc.min(strangers).as_py())
        if 2 * np.count_nonzero(rows == NONE) > len(rows) and len(np.unique(rows)) < len(ids) / 2:
            raise Refusal(f"Most ids in {pairs.name}, such as {example}, are no user's; write them as the edges do.")
        whom = counted(len(strangers), "id")
        remarks.warnings.append(f"{pairs.name}: left out the groups of {whom} that no user has, such as {example}.")
    used = np.bincount(groups := pairs.groups[rows != NONE], minlength=len(pairs.names)) > 0
    names, ranks = sorted_with_ranks(pairs.names.filter(used))
    return Memberships.from_pairs(len(ids), len(names), rows[rows != NONE], ranks[used.cumsum() - 1][groups]), names


def _read(given: Any, ids: pa.Array, options: ReadOptions, remarks: Remarks) -> _Pairs:
    if hasattr(given, "is_directed"):
        return _from_graph(networkx_ties("The groups", given), ids)
    if hasattr(given, "tocoo"):
        return _from_matrix("The groups", given, first_id=0)
    if hasattr(given, "keys"):
        table = columns_table("The groups", {name: given[name] for name in given.keys()})  # noqa: SIM118
        return _from_table(table, ids, options)
    if not isinstance(given, str | os.PathLike):
        raise Refusal(f"The groups must be a path, columns, a graph or a sparse matrix, not {type(given).__name__}.")
    if os.path.isdir(given):
        with opened_table(given, _layout(ids, options), options, remarks) as table:
            return _from_table(table, ids, options)
    with opened(given, options.encoding) as source:
        if (kind := format_of(source)) == "matrix market":
            return _from_matrix(source.name, graph_files.matrix_market(source), first_id=1)
        if kind in graph_files.READERS:
            return _from_graph(graph_files.READERS[kind](source), ids)
        if kind != "json" and (kind != "json lines" or b"\n" in source.head.strip()):
            return _from_table(read_table(source, _layout(ids, options), remarks, options.delimiter), ids, options)
        if not isinstance(document := parse_json(source.name, source.text(growth=25)), dict):
            return _from_table(records_table(source.name, document), ids, options)
        if document.keys() & {"links", "edges"}:
            return _from_graph(graph_files.node_link_ties(source.name, document), ids)
        return _from_table(
            columns_table(source.name, {"user": [*document], "groups": [*document.values()]}), ids, options
        )


def _layout(ids: pa.Array, options: ReadOptions) -> Layout:
    def has_user(row: Sequence[str]) -> bool:
        return bool(pc.is_in(ids, pa.array(row, pa.large_string())).true_count)

    def names_columns(row: Sequence[str]) -> bool:
        return find_column(row, ID_NAMES) is not None and not has_user(row) and sum(map(bool, row)) > 1

    def seems_header(above: Sample, row: Sequence[str], below: Sample) -> bool:
        named = bool(group_columns(row)) or edge_layout(options).seems_header(above, row, below)
        return named and not has_user(row)

    sheets = "groups", "memberships", "likes", "members"
    return Layout(
        names_columns,
        seems_header,
        sheets=sheets,
        query=options.groups_table,
        query_option="groups-table",
        ragged=True,
        own_delimiter=True,
    )


def _from_table(table: Table, ids: pa.Array, options: ReadOptions) -> _Pairs:
    if table.width < 2:
        raise Refusal(f"{table.name} must have a column of users and one of groups.")
    table = table.sampled()
    user, columns = _columns(table, ids, options.group_column)
    separators = {at: _separator(table, user, at) for at in columns}
    people, names = Numbering(), Numbering()
    members: list[Ints] = [np.empty(0, np.int32)]
    groups = members.copy()
    for block in table.blocks:
        own = people.add(block.required(user, "user"))
        for at, separator in separators.items():
            block.refuse_rounded(at, "group")
            rows, texts = _listed_groups(block.column(at), separator)
            members.append(own[rows])
            groups.append(names.add(texts))
        require_memory(_BYTES_EACH * sum(map(len, members)), f"Reading {table.name}")
    pairs = np.concatenate(members), np.concatenate(groups)
    named = ~is_among(pc.ascii_lower(names.texts), ["", *PLACEHOLDERS])[pairs[1]]
    return _Pairs(table.name, people.texts, names.texts, pairs[0][named], pairs[1][named])


def _columns(table: Table, ids: pa.Array, asked: str | None) -> tuple[int, list[int]]:
    """The users' column, and those of their groups."""
    header = table.header or ()
    groups = [named_column(table, asked, "--group-column")] if asked else group_columns(header)
    known = {
        at: pc.is_in(cells.unique(), ids).true_count / max(len(cells.unique()), 1)
        for at, cells in table.texts.items()
        if at not in groups
    }
    user = find_column(["" if at in groups else name for at, name in enumerate(header)], ID_NAMES)
    user = max(known, key=lambda at: round(known[at], 1), default=0) if user is None else user
    groups = groups or [at for at in range(table.width) if at != user]
    titles = [plain(table.titles[at]) for at in groups]
    if len(groups) == 1 or (header and len({re.sub(r"\d+$", "", each) for each in titles}) == 1):
        return user, groups
    if header and len({re.sub("(id|name|title)$", "", each) for each in titles}) == 1:  # A group's id beside its name.
        return user, [min(groups, key=lambda at: not plain(table.titles[at]).endswith("id"))]
    choices = listed(table.titles[at] for at in groups)
    raise Refusal(
        f"{table.name}: which of the columns {choices} has the groups is not clear; say so with --group-column."
    )


def _separator(table: Table, user: int, place: int) -> str | None:
    """What parts several groups in a cell. Where a user has several rows, each is one group, whatever its name."""
    users, cells = table.texts.get(user), table.texts.get(place)
    if users is None or cells is None or len(users.unique()) < len(users):
        return None
    plural = table.header and table.header[place].lower().endswith(("s", "list"))
    numbers = share_matching(cells, r"^[\[\d\s,\]]*$") == 1
    possible = [";", r"\|", *[","] * bool(plural or numbers), *[r"\s"] * numbers]  # Names have commas and spaces.
    return next((each for each in possible if share_matching(cells, each) > 0.1), None)


def _listed_groups(cells: pa.Array, separator: str | None) -> tuple[Ints | slice, pa.Array]:
    """Each group's row, and its name."""
    if separator:
        cells = pc.split_pattern_regex(pc.utf8_trim(cells, "[]{}"), separator)
    if cells.type == pa.large_string():
        return slice(None), cells
    return cells.value_parent_indices().to_numpy(), pc.utf8_trim(unlisted(cells), " \t'\"")


def _from_graph(ties: Ties, ids: pa.Array) -> _Pairs:
    """Whichever end of a tie is a user is the member."""
    namings = [*ties.namings.values()] or [ties.ids]
    texts = max(namings, key=lambda each: np.count_nonzero(places(each, ids) != NONE))
    first, second = (np.concatenate(each) for each in zip(*ties.ends, strict=True))
    known = places(texts, ids) != NONE
    if (known[first] & known[second]).any():
        raise Refusal(f"{ties.name} has ties between two users, so it is not a graph of users and their groups.")
    swapped = known[second] | np.isin(first, np.append(first[known[second]], second[known[first]]))
    return _Pairs(ties.name, texts, texts, np.where(swapped, second, first), np.where(swapped, first, second))


def _from_matrix(name: str, matrix: Any, first_id: int) -> _Pairs:
    require_memory(100 * sum(matrix.shape) + _BYTES_EACH * matrix.nnz, f"Reading {name}")
    held = (matrix.tocsr() != 0).tocoo()
    ids, names = (pa.array(np.arange(count) + first_id).cast(pa.large_string()) for count in matrix.shape)
    return _Pairs(name, ids, names, held.row, held.col)
