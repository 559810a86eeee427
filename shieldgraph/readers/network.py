"""Friendships and a users table, joined into one network."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from shieldgraph.model import NONE, Attribute, Ints, Network
from shieldgraph.model.graph import OUT
from shieldgraph.model.memberships import GROUPS
from shieldgraph.options import ReadOptions, is_path
from shieldgraph.readers.edges import read_ties
from shieldgraph.readers.friendships import friendships_of
from shieldgraph.readers.groups import read_groups
from shieldgraph.readers.guessing import ids as id_checks
from shieldgraph.readers.guessing.edge_header import edge_layout
from shieldgraph.readers.guessing.nobodies import check_strangers, without_nobodies
from shieldgraph.readers.guessing.offsets import check_offset, shifted, some_ties
from shieldgraph.readers.guessing.picking import Picker
from shieldgraph.readers.guessing.two_modes import refuse_two_sides
from shieldgraph.readers.guessing.user_columns import users_layout, with_ids
from shieldgraph.readers.numbering import places, sorted_with_ranks
from shieldgraph.readers.opening import is_file, opened_file, opened_table, read_table
from shieldgraph.readers.parsers import graph_files
from shieldgraph.readers.parsers.formats import format_of
from shieldgraph.readers.parsers.nodes import matrix_ties, networkx_ties, node_table
from shieldgraph.readers.parsers.parts import part_files
from shieldgraph.readers.parsers.records import columns_table, parse_json, records_table
from shieldgraph.readers.parsers.source import Encoding
from shieldgraph.readers.remarks import Remarks, listed, shown
from shieldgraph.readers.summary import AttributeCounts, ImportSettings, ImportSummary
from shieldgraph.readers.ties import Ties, two_kinds
from shieldgraph.readers.users import UsersTable, attributes_of, flags_of, minors_of, names_of, read_users_table
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.memory import require_memory
from shieldgraph.runtime.progress import stage

_BYTES_A_TIE = 24
_DEFAULTS = ReadOptions()


@dataclass(frozen=True)
class Imported:
    network: Network
    """Users are sorted by id, attributes by name and values by text."""
    summary: ImportSummary
    sources: tuple[Path, ...] = ()
    """The files that were read, which no export may overwrite."""


def read_network(edges: Any, users: Any = None, options: ReadOptions = _DEFAULTS) -> Imported:
    """Read friendships and what is known about the users.

    Each is a path, "-" for standard input, or a frame. `edges` may also be a networkx graph or a SciPy sparse matrix.

    >>> import networkx
    >>> read_network(networkx.karate_club_graph()).summary.attributes
    {'club': AttributeCounts(values=2, public=34, private=0, unknown=0)}
    """
    users = edges if users is None and options.users_table else users
    if options.groups is None and options.groups_table:
        options = replace(options, groups=edges)
    paths = [os.fspath(given) for given in (edges, users, options.groups) if is_path(given)]
    if paths.count("-") > 1:
        raise Refusal("Only one of the edges, the users and the groups can come from standard input.")
    if options.public_share is not None and not 0 <= options.public_share <= 1:
        raise Refusal(f"--public-share must be between 0 and 1, not {options.public_share}.")
    remarks = Remarks()
    ties, kind = _read_edges(edges, options, remarks)
    if ties.two_kinds:
        raise two_kinds(ties.name)
    ties = _picked(ties, options, remarks) if ties.header is None else ties
    table = _read_users(users, ties, options, remarks, None if kind == "workbook" else options.sheet)
    with stage("Numbering users"):
        ties = _best_named(ties, table, options.id_column if users is None else None, remarks)
        ties = _people_only(ties, table, options, remarks)
        ids, table_users = _joined(ties, table, options, remarks)
        in_table = np.zeros(len(ids), bool)
        in_table[table_users] = True
        if ties.header is False and options.header is None:
            id_checks.check_first_row(ties, in_table, remarks)
        if ties.header is not None and not (options.source_column and options.target_column):
            refuse_two_sides(ties.name, ties.ends, in_table)
        id_checks.check_ids(ties.name, ties.ids, remarks)
        if not options.missing_ids:
            check_strangers(ties, in_table, remarks)
        ids, rows = sorted_with_ranks(ids)
    with stage("Merging friendships"):
        graph, dropped = friendships_of(ties, rows, len(ids), options, remarks)
    attributes, left_out = attributes_of(table, rows[table_users], len(ids), options, remarks) if table else ((), [])
    minors = minors_of(table, attributes, rows[table_users], len(ids), remarks) if table else None
    groups, group_names = (None, None) if options.groups is None else read_groups(ids, graph, options, remarks)
    if groups and any(each.name.casefold() == GROUPS for each in attributes):
        raise Refusal(f"The users have a column named {GROUPS}, which could not be told from --groups; rename it.")
    summary = ImportSummary(
        len(ids),
        graph.friendship_count,
        counts_of(attributes),
        *dropped,
        only_in_edges=int(np.count_nonzero(~in_table)) if table else 0,
        only_in_users=len(ids) - len(ties.ids),
        header=ties.header,
        users_header=table.header if table and users is not None else None,
        settings=ImportSettings(
            options.public_share, options.seed, options.mutual_only, options.draw_each, options.directed
        ),
        flags=flags_of(table, attributes, options) if table else {},
        asked=[table.columns[place].name for place in sorted(table.asked)] if table else [],
        left_out=left_out,
        name_column=table.names.name if table and table.names else None,
        directed=graph.directed,
        follows=int(np.count_nonzero(graph.ways & OUT)),
        groups=groups.column_count if groups else 0,
        memberships=len(groups.indices) if groups else 0,
        notes=remarks.notes,
        warnings=remarks.warnings,
    )
    files = (file for path in paths if path != "-" for file in (Path(path), *part_files(Path(path))))
    sources = tuple(file.resolve() for file in files if file.is_file())
    names = names_of(table.names, rows[table_users], len(ids)) if table and table.names else None
    return Imported(Network(ids, graph, attributes, names, minors, groups, group_names), summary, sources)


def _read_edges(edges: Any, options: ReadOptions, remarks: Remarks) -> tuple[Ties, str]:
    """With the format."""
    if hasattr(edges, "is_directed"):
        return networkx_ties("The graph", edges), ""
    if hasattr(edges, "tocoo"):
        return matrix_ties("The matrix", edges, first_id=0), ""
    layout, encoding = edge_layout(options), Encoding(options.encoding)
    if not is_file(edges):
        with opened_table(edges, layout, encoding, remarks, options.delimiter) as table:
            return read_ties(table, options, remarks), ""
    with opened_file(edges, layout, encoding) as source:
        kind = format_of(source)
        if kind in graph_files.READERS:
            with stage(f"Parsing {source.name}"):
                return graph_files.READERS[kind](source), kind
        if kind == "text" and source.plain_file:
            rows = source.size * source.head.count(b"\n") / max(len(source.head), 1)
            require_memory(_BYTES_A_TIE * rows, f"Reading {source.name}")
        if kind == "json":
            document = parse_json(source.name, source.text(growth=25))
            if isinstance(document, dict):
                return graph_files.node_link_ties(source.name, document), kind
            table = records_table(source.name, document)
        else:
            table = read_table(source, layout, remarks, options.delimiter, options.sheet)
        return read_ties(table, options, remarks), kind


def _picked(ties: Ties, options: ReadOptions, remarks: Remarks) -> Ties:
    """A graph's ties may have weights and statuses too."""
    if not (ties.links or options.where):
        return ties
    table = columns_table(ties.name, ties.links or {"": [*ties.ends[0][0]]}, "link").sampled()
    kept = (picker := Picker(table, (), options.where)).kept(next(table.blocks))
    picker.report(remarks)
    return replace(ties, ends=[(sources[kept], targets[kept]) for sources, targets in ties.ends], links={})


def _read_users(users: Any, ties: Ties, options: ReadOptions, remarks: Remarks, sheet: str | None) -> UsersTable | None:
    nodes = node_table(ties, [*options.attributes, options.name_column or ""])
    if users is None:
        if nodes:
            return read_users_table(nodes, None, options, remarks)
        if options.attributes or options.name_column or options.public_share is not None:
            option = (
                "--attribute" if options.attributes else "--name-column" if options.name_column else "--public-share"
            )
            raise Refusal(f"{ties.name} has no attributes for {option}; give a users file with --users.")
        return None
    if nodes:
        remarks.warnings.append(
            f"{ties.name}: the node attributes ({listed(nodes.header or ())}) were left out, "
            "since the users are given apart."
        )
    known = pa.concat_arrays([*ties.namings.values()]) if ties.namings else ties.ids
    encoding = Encoding.own_or(options.users_encoding, "--users-encoding", options.encoding)
    with opened_table(users, users_layout(options, known), encoding, remarks, options.delimiter, sheet) as table:
        if options.by_position and ties.header is not None:
            raise Refusal(f"{ties.name} lists no nodes in order, so --by-position has nothing to follow.")
        if not (options.by_position or is_path(users) or options.id_column):
            table = with_ids(table.sampled(), ties, known, remarks)
        read = read_users_table(table, None if options.by_position else known, options, remarks)
    return (
        read
        if read.ids is None
        else replace(read, ids=shifted(read.name, read.ids, options.users_offset, "--users-offset"))
    )


def _best_named(ties: Ties, table: UsersTable | None, asked: str | None, remarks: Remarks) -> Ties:
    """A graph file's nodes may have both ids and labels; a users file shows which of them is meant."""
    if asked and asked not in ties.namings:
        choices = f"its nodes can go by {listed(ties.namings)}" if ties.namings else "give a users file with --users"
        raise Refusal(f"{ties.name} has no {shown(asked)} for --id-column; {choices}.")
    if len(ties.namings) < 2:
        return ties
    naming = asked or next(iter(ties.namings))
    if table and table.ids is not None:
        matches = {key: np.count_nonzero(places(table.ids, ids) != NONE) for key, ids in ties.namings.items()}
        naming = max(matches, key=lambda key: matches[key] * (2 if key == naming else 1))
    remarks.notes.append(f"{ties.name}: users go by their node's {naming}.")
    return replace(ties, ids=ties.namings[naming])


def _people_only(ties: Ties, table: UsersTable | None, options: ReadOptions, remarks: Remarks) -> Ties:
    users = None if table is None else ties.ids if table.ids is None else table.ids
    if ties.header is False and options.header is None:
        ties = id_checks.without_numbered_header(ties, users, remarks)
    # Rows that follow the nodes' order need every node in its place.
    return ties if table and table.ids is None and not ties.nodes else without_nobodies(ties, users, options, remarks)


def _joined(ties: Ties, table: UsersTable | None, options: ReadOptions, remarks: Remarks) -> tuple[pa.Array, Ints]:
    """All ids, starting with `ties.ids`, and the place among them of each of the table's rows."""
    if table is None:
        return ties.ids, np.empty(0, np.int32)
    if table.ids is None:
        if len(table.lines) != len(ties.ids):
            raise Refusal(f"{table.name} needs a column of ids, or a row for each of the {len(ties.ids):,} users.")
        return ties.ids, np.arange(len(ties.ids))
    found = places(table.ids, ties.ids).copy()
    all_match = len(found) == len(ties.ids) and (found != NONE).all()
    if options.users_offset is None and not all_match:
        values = [table.columns[place].one_each(len(found)) for place in table.flags]
        check_offset(table.name, "--users-offset", ties.ids, some_ties(ties.ends), table.ids, values)
    id_checks.check_join(ties, table.name, table.ids, found, remarks)
    strangers = table.ids.filter(found == NONE).dictionary_encode()
    id_checks.check_ids(table.name, strangers.dictionary, remarks)
    found[found == NONE] = strangers.indices.to_numpy() + len(ties.ids)
    return pa.concat_arrays([ties.ids, strangers.dictionary]), found


def counts_of(attributes: Sequence[Attribute]) -> dict[str, AttributeCounts]:
    return {
        each.name: AttributeCounts(len(each.values), *np.bincount(each.visibility, minlength=3).tolist())
        for each in attributes
    }
