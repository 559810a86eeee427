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
from shieldgraph.options import ReadOptions
from shieldgraph.readers import graph_files, id_checks
from shieldgraph.readers.edges import Ties, edge_layout, read_ties
from shieldgraph.readers.ends import two_kinds
from shieldgraph.readers.formats import format_of, opened_table, read_table
from shieldgraph.readers.friendships import friendships_of
from shieldgraph.readers.groups import read_groups
from shieldgraph.readers.nodes import matrix_ties, networkx_ties, node_table
from shieldgraph.readers.numbering import places, sorted_with_ranks
from shieldgraph.readers.parts import part_files
from shieldgraph.readers.picking import Picker
from shieldgraph.readers.records import columns_table, parse_json, records_table
from shieldgraph.readers.remarks import Remarks, listed, shown
from shieldgraph.readers.source import opened
from shieldgraph.readers.summary import AttributeCounts, ImportSettings, ImportSummary
from shieldgraph.readers.table import find_column
from shieldgraph.readers.two_modes import refuse_two_sides
from shieldgraph.readers.user_columns import ID_NAMES, users_layout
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

    `edges` is a path, "-" for standard input, a networkx graph or a SciPy sparse matrix. `users` is a path, "-",
    or a mapping from each column's name to its cells.

    >>> import networkx
    >>> read_network(networkx.karate_club_graph()).summary.attributes
    {'club': AttributeCounts(values=2, public=34, private=0, unknown=0)}
    """
    users = edges if users is None and options.users_table else users
    if options.groups is None and options.groups_table:
        options = replace(options, groups=edges)
    paths = [os.fspath(given) for given in (edges, users, options.groups) if isinstance(given, str | os.PathLike)]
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
        ids, table_users = _joined(ties, table, remarks)
        in_table = np.zeros(len(ids), bool)
        in_table[table_users] = True
        if ties.header is False and options.header is None:
            id_checks.check_first_row(ties, in_table, remarks)
        if ties.header is not None and not (options.source_column and options.target_column):
            refuse_two_sides(ties.name, ties.ends, in_table)
        id_checks.check_ids(ties.name, ties.ids, remarks)
        ids, rows = sorted_with_ranks(ids)
    with stage("Merging friendships"):
        graph, dropped = friendships_of(ties, rows, len(ids), options, remarks)
    attributes = attributes_of(table, rows[table_users], len(ids), options, remarks) if table else ()
    minors = minors_of(table, attributes, rows[table_users], len(ids), remarks) if table else None
    groups, group_names = (None, None) if options.groups is None else read_groups(ids, options, remarks)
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
    if not isinstance(edges, str | os.PathLike):
        raise Refusal(f"The edges must be a path, a networkx graph or a sparse matrix, not {type(edges).__name__}.")
    if os.path.isdir(edges):
        with opened_table(edges, edge_layout(options), options, remarks) as table:
            return read_ties(table, options, remarks), ""
    with opened(edges, options.encoding) as source:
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
            table = read_table(source, edge_layout(options), remarks, options.delimiter, options.sheet)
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
    if isinstance(users, str | os.PathLike):
        with opened_table(users, users_layout(options, known), options, remarks, sheet) as table:
            return read_users_table(table, known, options, remarks)
    if not hasattr(users, "keys"):
        raise Refusal(f"The users must be a path or a mapping of columns, not {type(users).__name__}.")
    table = columns_table("The users table", {name: users[name] for name in users.keys()})  # noqa: SIM118
    # Only a graph or a matrix has an order of users for rows without ids to follow.
    anonymous = ties.header is None and not options.id_column and find_column(table.header or (), ID_NAMES) is None
    return read_users_table(table, None if anonymous else known, options, remarks)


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


def _joined(ties: Ties, table: UsersTable | None, remarks: Remarks) -> tuple[pa.Array, Ints]:
    """All ids, starting with `ties.ids`, and the place among them of each of the table's rows."""
    if table is None:
        return ties.ids, np.empty(0, np.int32)
    if table.ids is None:
        if len(table.lines) != len(ties.ids):
            raise Refusal(f"{table.name} needs a column named user, or a row for each of the {len(ties.ids):,} users.")
        return ties.ids, np.arange(len(ties.ids))
    found = places(table.ids, ties.ids).copy()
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
