"""Graphs that come with their nodes: networkx graphs, sparse matrices, and what the graph files are read into."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import Ints
from shieldgraph.readers import limits
from shieldgraph.readers.parsers.records import cell_text, columns_of, columns_table, text_column
from shieldgraph.readers.remarks import shown
from shieldgraph.readers.table import TOO_LONG, Table, lengths
from shieldgraph.readers.ties import AS_GROUPS, Ties
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.memory import require_memory

type Nodes = Mapping[Any, Mapping[Any, Any]]
type Link = tuple[Hashable, Hashable, Mapping[Any, Any]]
_LABELS = ("label", "name")
_DRAWING = frozenset(
    {"x", "y", "z", "r", "g", "b", "vx", "vy", "fx", "fy", "pos", "size", "viz", "graphics", "shape_type", "index"}
    | {"LabelGraphics"}
)


def node_ties(name: str, nodes: Nodes, links: Sequence[Link], directed: bool, numbered: bool = False) -> Ties:
    """`numbered` says that the nodes' keys are mere numbers within the file, so that labels make better ids."""
    places = {node: place for place, node in enumerate(nodes)}
    try:
        ends = np.fromiter((places[end] for link in links for end in link[:2]), np.int32)
    except KeyError as error:
        raise Refusal(f"{name} has a link to {shown(cell_text(error.args[0]))}, which is none of its nodes.") from None
    ids = text_column(name, [cell_text(node) for node in nodes])
    if fault := _fault(ids):
        raise Refusal(f"{name}: {fault}.")
    columns = columns_of(name, list(nodes.values()))
    two_kinds = _has_two_kinds(columns, ends)
    namings = {"id": ids}
    for key in filter(columns.__contains__, _LABELS):
        labels = text_column(name, [cell_text(label) for label in columns[key]])
        if not _fault(labels):
            namings[key] = labels
            del columns[key]
    naming = next((key for key in _LABELS if key in namings and numbered), "id")
    namings = {naming: namings[naming]} | {
        key: texts for key, texts in namings.items() if not texts.equals(namings[naming])
    }
    facts = columns_of(name, [link[2] for link in links])
    return Ties(
        name,
        namings[naming],
        [(ends[::2], ends[1::2])],
        directed,
        nodes=columns,
        namings=namings,
        links=facts,
        declared_directed=directed,
        two_kinds=two_kinds,
    )


def _has_two_kinds(columns: Mapping[Any, list[Any]], ends: Ints) -> bool:
    """networkx and igraph mark them so. Every tie then joins one of each."""
    sides = (np.array([*map(cell_text, columns[key])]) for key in ("bipartite", "type", "kind") if key in columns)
    return any(len(set(side)) == 2 and len(ends) and (side[ends[::2]] != side[ends[1::2]]).all() for side in sides)


def node_table(ties: Ties, asked: Iterable[str]) -> Table | None:
    """The nodes' attributes, less those that only say how to draw them unless they are asked for."""
    drawing = _DRAWING.difference(asked)
    columns = {key: cells for key, cells in ties.nodes.items() if key not in drawing}
    return columns_table(ties.name, columns, "node") if columns else None


def _fault(ids: pa.Array) -> str | None:
    """Why these texts cannot tell the nodes apart."""
    sizes = lengths(ids)
    if not sizes.all():
        return f"node {sizes.argmin() + 1} has no id"
    if sizes.max(initial=0) > limits.FIELD_BYTES:
        return f"the id of node {sizes.argmax() + 1} is {TOO_LONG}"
    if pc.count_distinct(ids).as_py() < len(ids):
        return f"several nodes have the id {shown(Counter(ids.to_pylist()).most_common(1)[0][0])}"
    return None


def networkx_ties(name: str, graph: Any, numbered: bool = False) -> Ties:
    defaults = graph.graph.get("node_default") or {}
    nodes = {node: {**defaults, **data} for node, data in graph.nodes(data=True)}
    return node_ties(name, nodes, [*graph.edges(data=True)], graph.is_directed(), numbered)


def matrix_ties(name: str, matrix: Any, first_id: int) -> Ties:
    """Each entry other than zero is a tie, and a user's id is their row's number."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        shape = " by ".join(map(str, matrix.shape))
        raise Refusal(
            f"{name} is {shape}, but a matrix of friendships has a row and a column for each user; {AS_GROUPS}."
        )
    count = matrix.shape[0]
    require_memory(100 * count + 40 * matrix.nnz, f"Reading {name}")
    tied = (matrix.tocsr() != 0).tocoo()
    rows, columns = tied.row, tied.col
    directed = bool((tied != tied.T).nnz)
    if not directed:
        rows, columns = rows[rows >= columns], columns[rows >= columns]
    ids = pa.array(np.arange(count) + first_id).cast(pa.large_string())
    return Ties(name, ids, [(rows, columns)], directed)
