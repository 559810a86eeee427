"""Friendships or follows alone, as a table or in a graph format."""

import io
import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
lazy import networkx as nx

from shieldgraph.model import Graph, Ints, pair_ends
from shieldgraph.options import PathLike
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.memory import require_memory
from shieldgraph.writers.tables import format_suffix, json_cells, packing, respelled, write_rows, write_table

_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_NETWORKX_BYTES = 1500  # For each user and friendship.


class Pairs(NamedTuple):
    sources: Ints
    targets: Ints
    directed: bool


def write_graph(ids: pa.Array, graph: Graph, path: PathLike, protected: Iterable[Path] = ()) -> None:
    suffix = format_suffix(path)
    if suffix == ".mtx":
        raise Refusal(f"{path}: Matrix Market has no place for ids; use .csv, .graphml, .gexf, .gml, .net or .json.")
    ids, pairs = _by_id(ids, graph)
    if suffix not in _FORMATS:
        write_table(_named(ids, pairs), path, protected)
        return
    name, impossible, write = _FORMATS[suffix]
    if len(lost := ids.filter(pc.match_substring_regex(ids, impossible))):
        raise Refusal(f"{path}: {name} cannot hold the id {lost[0].as_py()[:60]!r}; use .csv, .jsonl or .json.")
    with packing(path, protected) as file:
        write(ids, pairs, file)


def as_networkx(ids: pa.Array, graph: Graph) -> nx.Graph:
    return _networkx(*_by_id(ids, graph), "A networkx graph")


def _by_id(ids: pa.Array, graph: Graph) -> tuple[pa.Array, Pairs]:
    """Sorted, since the order of the stored rows can give away who is alike."""
    order = pc.sort_indices(ids).to_numpy()
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order), dtype=np.int32)
    keys = graph.follows(ranks) if graph.directed else graph.keys(ranks)
    return ids.take(order).cast(pa.large_string()), Pairs(*pair_ends(keys), graph.directed)


def _named(ids: pa.Array, pairs: Pairs) -> pa.Table:
    return pa.table([pa.DictionaryArray.from_arrays(ends, ids) for ends in pairs[:2]], ["source", "target"])


def _graphml(ids: pa.Array, pairs: Pairs, file: BinaryIO) -> None:
    def spell(cells: pa.Array) -> pa.Array:
        return respelled(cells, special, partial(re.sub, special, lambda match: f"&#{ord(match[0])};"), cells)

    special = r'[&<>"\t\r\n]'
    file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    file.write(b'<graph edgedefault="%s">\n' % (b"directed" if pairs.directed else b"undirected"))
    write_rows(pa.table({"id": ids}), file, spell, ['<node id="', '"/>\n'], "Writing the users")
    write_rows(_named(ids, pairs), file, spell, ['<edge source="', '" target="', '"/>\n'], "Writing the friendships")
    file.write(b"</graph>\n</graphml>\n")


def _node_link(ids: pa.Array, pairs: Pairs, file: BinaryIO) -> None:
    file.write(b'{"directed": %s, "multigraph": false, "graph": {}' % (b"true" if pairs.directed else b"false"))
    for name, table in (("nodes", pa.table({"id": ids})), ("edges", _named(ids, pairs))):
        first, *others = (f'"{column}": ' for column in table.column_names)
        file.write(f', "{name}": ['.encode())
        for rows, comma in ((table[:1], ""), (table[1:], ",")):
            frame = [f"{comma}\n{{{first}", *(f", {key}" for key in others), "}"]
            write_rows(rows, file, json_cells, frame, f"Writing the {name}")
        file.write(b"\n]")
    file.write(b"}\n")


def _pajek(ids: pa.Array, pairs: Pairs, file: BinaryIO) -> None:
    def spell(cells: pa.Array) -> pa.Array:
        return cells.cast(pa.large_string())

    file.write(f"*vertices {len(ids)}\n".encode())
    write_rows(
        pa.table({"row": np.arange(1, len(ids) + 1), "id": ids}), file, spell, ["", ' "', '"\n'], "Writing the users"
    )
    file.write(b"*arcs\n" if pairs.directed else b"*edges\n")
    write_rows(
        pa.table([ends + 1 for ends in pairs[:2]], ["low", "high"]),
        file,
        spell,
        ["", " ", "\n"],
        "Writing the friendships",
    )


def _networkx(ids: pa.Array, pairs: Pairs, what: str) -> nx.Graph:
    require_memory(_NETWORKX_BYTES * (len(ids) + len(pairs[0])), what)
    names = ids.to_pylist()
    graph = nx.empty_graph(names, nx.DiGraph if pairs.directed else nx.Graph)
    graph.add_edges_from((names[first], names[second]) for first, second in zip(*pairs[:2], strict=True))
    return graph


def _by_networkx(writer: str, ids: pa.Array, pairs: Pairs, file: BinaryIO) -> None:
    graph, written = _networkx(ids, pairs, "This format, unlike .csv and .graphml,"), io.BytesIO()
    getattr(nx, writer)(graph, written)
    # Without GEXF's date, the same graph gives the same bytes.
    file.write(re.sub(rb'<meta lastmodifieddate="[\d-]+">', b"<meta>", written.getvalue()))


_FORMATS: frozendict[str, tuple[str, str, Callable[[pa.Array, Pairs, BinaryIO], None]]] = frozendict(
    {
        ".graphml": ("GraphML", _NOT_XML, _graphml),
        ".json": ("JSON", r"\x00", _node_link),
        ".gexf": ("GEXF", _NOT_XML, partial(_by_networkx, "write_gexf")),
        ".gml": (
            "GML",
            r"^(\(\)|\[\])$",
            partial(_by_networkx, "write_gml"),
        ),  # These two read back as a tuple and a list.
        ".net": ("Pajek", r'["\r\n]', _pajek),
    }
)
"""By suffix: the name, a pattern for the ids that it cannot hold, and the writer."""
