"""Friendships alone, as a table or in a graph format."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.errors import Refusal
from shieldgraph.graph import Graph, pair_ends
from shieldgraph.report.tables import PathLike, format_suffix, packing, respelled, write_rows, write_table


@dataclass(frozen=True)
class _Format:
    """A text format: `opening`, a line for each user, `middle`, a line for each friendship, and `closing`.

    In the lines, `{id}`, `{source}` and `{target}` are ids; `{number}`, `{first}` and `{second}` count users from 1;
    `{edge}` counts friendships, and `{comma}` parts the lines of a list.
    """

    name: str
    opening: str
    node: str
    middle: str
    edge: str
    closing: str = ""
    special: str = r"\x00"
    """A pattern for the ids that need `escape`."""
    escape: Callable[[str], str] = str
    impossible: str = r"\x00"
    """A pattern for the ids that the format cannot hold."""


def _references(pattern: str) -> Callable[[str], str]:
    return lambda text: re.sub(pattern, lambda match: f"&#{ord(match[0])};", text)


_XML = '<?xml version="1.0" encoding="UTF-8"?>\n'
_XML_SPECIAL = r'[&<>"\t\r\n]'
_XML_IMPOSSIBLE = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
_FORMATS = {
    ".graphml": _Format(
        "GraphML",
        _XML + '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n<graph edgedefault="undirected">\n',
        '<node id="{id}"/>\n',
        "",
        '<edge source="{source}" target="{target}"/>\n',
        "</graph>\n</graphml>\n",
        _XML_SPECIAL,
        _references(_XML_SPECIAL),
        _XML_IMPOSSIBLE,
    ),
    ".gexf": _Format(
        "GEXF",
        _XML + '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
        '<graph defaultedgetype="undirected">\n<nodes>\n',
        '<node id="{id}" label="{id}"/>\n',
        "</nodes>\n<edges>\n",
        '<edge id="{edge}" source="{source}" target="{target}"/>\n',
        "</edges>\n</graph>\n</gexf>\n",
        _XML_SPECIAL,
        _references(_XML_SPECIAL),
        _XML_IMPOSSIBLE,
    ),
    ".gml": _Format(
        "GML",
        "graph [\n",
        '  node [ id {number} label "{id}" ]\n',
        "",
        "  edge [ source {first} target {second} ]\n",
        "]\n",
        r'[^ -~]|[&"]',
        _references(r'[^ -~]|[&"]'),
        r"^(\(\)|\[\])$",  # networkx reads these two as an empty tuple and list.
    ),
    ".net": _Format(
        "Pajek", "*Vertices {users}\n", '{number} "{id}"\n', "*Edges\n", "{first} {second}\n", impossible=r'["\r\n]'
    ),
    ".json": _Format(
        "JSON",
        '{"directed": false, "multigraph": false, "graph": {}, "nodes": [',
        '{comma}\n{"id": "{id}"}',
        '\n], "edges": [',
        '{comma}\n{"source": "{source}", "target": "{target}"}',
        "\n]}\n",
        r'["\\\x00-\x1f]',
        lambda text: json.dumps(text)[1:-1],
    ),
}


def write_graph(ids: pa.Array, graph: Graph, path: PathLike, protected: Iterable[Path] = ()) -> None:
    """Sorted by id, since the order of the stored rows can give away who is alike."""
    suffix = format_suffix(path)
    if suffix == ".mtx":
        raise Refusal(f"{path}: Matrix Market has no place for ids; use .csv, .graphml, .gexf, .gml, .net or .json.")
    order = pc.sort_indices(ids).to_numpy()
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order), dtype=np.int32)
    ids = ids.take(order).cast(pa.large_string())
    first, second = pair_ends(graph.keys(ranks))
    form = _FORMATS.get(suffix)
    if form:
        ids = _escaped(ids, form, path)
    sources, targets = (pa.DictionaryArray.from_arrays(ends, ids) for ends in (first, second))
    if not form:
        write_table(pa.table({"source": sources, "target": targets}), path, protected)
        return

    def commas(count: int) -> pa.Array:
        return pa.DictionaryArray.from_arrays((np.arange(count) > 0).view(np.int8), ["", ","])

    nodes = {"id": lambda: ids, "number": lambda: np.arange(len(ids)) + 1, "comma": lambda: commas(len(ids))}
    edges = {
        "source": lambda: sources,
        "target": lambda: targets,
        "first": lambda: first + 1,
        "second": lambda: second + 1,
        "edge": lambda: np.arange(len(first)),
        "comma": lambda: commas(len(first)),
    }
    with packing(path, protected) as file:
        for heading, line, columns in ((form.opening, form.node, nodes), (form.middle, form.edge, edges)):
            file.write(heading.replace("{users}", str(len(ids))).encode())
            parts = re.split(r"\{(\w+)\}", line)
            table = pa.table([columns[name]() for name in parts[1::2]], parts[1::2])
            write_rows(table, file, lambda cells: cells.cast(pa.large_string()), parts[::2], f"Writing {path}")
        file.write(form.closing.encode())


def _escaped(ids: pa.Array, form: _Format, path: PathLike) -> pa.Array:
    if len(lost := ids.filter(pc.match_substring_regex(ids, form.impossible))):
        raise Refusal(f"{path}: {form.name} cannot hold the id {lost[0].as_py()[:60]!r}; use .csv, .jsonl or .json.")
    return respelled(ids, form.special, form.escape, ids)
