"""Friendships and a users table, joined into one network."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from shieldgraph.arrays import distinct
from shieldgraph.attributes import VISIBILITIES
from shieldgraph.graph import Graph, pair_keys
from shieldgraph.network import Network
from shieldgraph.readers.edges import edge_layout, read_ties
from shieldgraph.readers.formats import read_table
from shieldgraph.readers.numbering import places, sorted_with_ranks
from shieldgraph.readers.options import ReadOptions
from shieldgraph.readers.records import columns_table
from shieldgraph.readers.remarks import Remarks
from shieldgraph.readers.source import opened
from shieldgraph.readers.users import attributes_of, read_users_table, users_layout


@dataclass(frozen=True)
class Imported:
    network: Network
    summary: dict[str, Any]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    sources: tuple[Path, ...]


def read_network(edges: Any, users: Any = None, options: ReadOptions = ReadOptions()) -> Imported:  # noqa: B008
    remarks = Remarks()
    with opened(edges, options.encoding) as source:
        ties = read_ties(read_table(source, edge_layout(options), remarks, options.delimiter), options, remarks)
    table = None
    if isinstance(users, str | os.PathLike):
        with opened(users, options.encoding) as source:
            table = read_users_table(read_table(source, users_layout(options, ties.ids), remarks), options, remarks)
    elif users is not None:
        table = read_users_table(columns_table("users", users), options, remarks)
    ids, rows = ties.ids, None
    if table:
        ids = pa.concat_arrays([ids, table.ids]).unique()
        rows = places(table.ids, ids)
    ids, ranks = sorted_with_ranks(ids)
    keys = np.concatenate([pair_keys(ranks[a], ranks[b]) for a, b in ties.ends])
    graph = Graph.from_keys(len(ids), distinct(keys))
    attributes = attributes_of(table, ranks[rows], len(ids), options, remarks) if table else ()
    summary = {
        "users": len(ids),
        "friendships": graph.friendship_count,
        "duplicates": 0,
        "self_loops": 0,
        "attributes": {
            a.name: {
                "values": len(a.values),
                **dict(zip(VISIBILITIES, np.bincount(a.visibility, minlength=3).tolist())),
            }
            for a in attributes
        },
    }
    sources = tuple(Path(p).resolve() for p in (edges, users) if isinstance(p, str | os.PathLike))
    return Imported(Network(ids, graph, attributes), summary, tuple(remarks.notes), tuple(remarks.warnings), sources)
