"""Memberships or likes, from a table, a graph of users and groups, or a matrix with a row for each user."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import NONE, Graph, Ints, Memberships
from shieldgraph.options import ReadOptions
from shieldgraph.readers.guessing.group_columns import group_separator, groups_layout, membership_columns
from shieldgraph.readers.guessing.missing import means_nothing
from shieldgraph.readers.guessing.offsets import check_offset, shifted, some_ties
from shieldgraph.readers.guessing.values import normalised
from shieldgraph.readers.numbering import Numbering, places, sorted_with_ranks
from shieldgraph.readers.opening import is_file, opened_file, opened_table, read_table
from shieldgraph.readers.parsers import graph_files
from shieldgraph.readers.parsers.formats import format_of
from shieldgraph.readers.parsers.nodes import networkx_ties
from shieldgraph.readers.parsers.records import columns_table, parse_json, records_table
from shieldgraph.readers.parsers.source import Encoding
from shieldgraph.readers.remarks import Remarks, counted, shown
from shieldgraph.readers.table import (
    Table,
    unlisted,
)
from shieldgraph.readers.ties import Ties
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


def read_groups(ids: pa.Array, graph: Graph, options: ReadOptions, remarks: Remarks) -> tuple[Memberships, pa.Array]:
    """In the rows of these users' `ids`, with the groups' names, sorted."""
    pairs = _read(options.groups, ids, options, remarks)
    if not len(pairs.members):
        raise Refusal(f"{pairs.name} has no memberships.")
    if options.groups_offset is None:
        _check_offset(pairs, ids, graph)
    elif options.groups_offset:
        pairs = _with_offset(pairs, options.groups_offset)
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


def _check_offset(pairs: _Pairs, ids: pa.Array, graph: Graph) -> None:
    lowest = np.full(len(pairs.ids), len(pairs.names), np.int32)
    np.minimum.at(lowest, pairs.members, pairs.groups.astype(np.int32, copy=False))
    members = lowest < len(pairs.names)
    check_offset(
        pairs.name, "--groups-offset", ids, some_ties([graph.pairs()]), pairs.ids.filter(members), [lowest[members]]
    )


def _with_offset(pairs: _Pairs, offset: int) -> _Pairs:
    used, members = np.unique(pairs.members, return_inverse=True)  # In a graph, the groups have ids too.
    return pairs._replace(ids=shifted(pairs.name, pairs.ids.take(used), offset, "--groups-offset"), members=members)


def _read(given: Any, ids: pa.Array, options: ReadOptions, remarks: Remarks) -> _Pairs:
    if hasattr(given, "is_directed"):
        return _from_graph(networkx_ties("The groups", given), ids)
    if hasattr(given, "tocoo"):
        return _from_matrix("The groups", given, first_id=0)
    layout = groups_layout(ids, options)
    encoding = Encoding.own_or(options.groups_encoding, "--groups-encoding", options.encoding)
    if not is_file(given):
        with opened_table(given, layout, encoding, remarks, options.delimiter) as table:
            by_index = table.width == 1 and table.numbered_by == "index"
            return _from_table(table.with_row_numbers("user") if by_index else table, ids, options)
    with opened_file(given, layout, encoding) as source:
        if (kind := format_of(source)) == "matrix market":
            return _from_matrix(source.name, graph_files.matrix_market(source), first_id=1)
        if kind in graph_files.READERS:
            return _from_graph(graph_files.READERS[kind](source), ids)
        if kind != "json" and (kind != "json lines" or b"\n" in source.head.strip()):
            return _from_table(read_table(source, layout, remarks, options.delimiter), ids, options)
        if not isinstance(document := parse_json(source.name, source.text(growth=25)), dict):
            return _from_table(records_table(source.name, document), ids, options)
        if document.keys() & {"links", "edges"}:
            return _from_graph(graph_files.node_link_ties(source.name, document), ids)
        return _from_table(
            columns_table(source.name, {"user": [*document], "groups": [*document.values()]}), ids, options
        )


def _from_table(table: Table, ids: pa.Array, options: ReadOptions) -> _Pairs:
    if table.width < 2:
        raise Refusal(f"{table.name} must have a column of users and one of groups.")
    table = table.sampled()
    user, columns = membership_columns(table, ids, options.group_column)
    separators = {at: group_separator(table, user, at) for at in columns}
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
    named = ~means_nothing(names.texts)[pairs[1]]
    spelled, kept = names.texts, pairs[1][named]
    if not (usual := normalised(spelled)).equals(spelled):
        spelled, kept = usual, places(usual, usual)[kept]
    return _Pairs(table.name, people.texts, spelled, pairs[0][named], kept)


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
