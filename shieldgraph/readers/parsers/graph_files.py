"""GraphML, GEXF, GML, node-link JSON and Matrix Market files."""

import io
import re
import warnings
from collections import defaultdict
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

lazy import networkx
lazy from scipy.io import mminfo, mmread
lazy from scipy.sparse import coo_array

from shieldgraph.readers.parsers.nodes import matrix_ties, networkx_ties, node_ties
from shieldgraph.readers.parsers.pajek import pajek_ties
from shieldgraph.readers.parsers.records import cell_text
from shieldgraph.readers.parsers.source import Source, parsing
from shieldgraph.readers.remarks import shown
from shieldgraph.readers.ties import Ties
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.memory import require_memory

_GROWTH = 25
"""About how many bytes of Python objects one byte of these files becomes."""
_REQUIRED = frozendict({"node": ("id",), "edge": ("source", "target")})


def graphml_ties(source: Source) -> Ties:
    with parsing(source.name, "GraphML"), warnings.catch_warnings(action="ignore"):
        root = ElementTree.parse(_checked_xml(source)).getroot()
        for key in root.iterfind("{*}key"):  # networkx gives nodes only the defaults that are for nodes alone.
            key.set("for", key.get("for", "all").replace("all", "node"))
        graph = networkx.read_graphml(io.BytesIO(ElementTree.tostring(root)), force_multigraph=True)
    # igraph and yEd call their nodes n0, n1 and so on.
    return networkx_ties(source.name, graph, all(node == f"n{place}" for place, node in enumerate(graph)))


def gexf_ties(source: Source) -> Ties:
    """networkx knows only some of its namespaces, and loses lists, and attributes titled as its own keys are."""
    with parsing(name := source.name, "GEXF"):
        root = ElementTree.parse(_checked_xml(source))
    declared = {
        (group.get("class", "node"), each.get("id")): each
        for group in root.iterfind(".//{*}attributes")
        for each in group
    }

    def data(element: ElementTree.Element, kind: str) -> dict[str, Any]:
        """A value that changes over time is given several times, and each is one that the user has held."""
        given, found = defaultdict[str | None, list[str]](list), {}
        for value in element.iterfind("{*}attvalues/{*}attvalue"):
            given[value.get("for", value.get("id"))].append(value.get("value", ""))
        for key in given.keys() - {key for owner, key in declared if owner == kind}:
            raise Refusal(f"{name} has values for the attribute {shown(key or '')}, which it does not declare.")
        for key, each in ((key, each) for (owner, key), each in declared.items() if owner == kind):
            texts = given[key] or [each.findtext("{*}default", "")]
            if each.get("type", "").startswith("list"):
                texts = [part.strip(" '\"") for text in texts for part in _listed(text)]
            found[each.get("title", key or "")] = texts[0] if len(texts) == 1 else texts
        own = "label" if kind == "node" else "weight"
        return found | ({"name" if own in found else own: element.get(own)} if element.get(own) else {})

    nodes = {node.get("id"): data(node, "node") for node in root.iterfind(".//{*}node")}
    edges, graph = root.findall(".//{*}edge"), root.find("{*}graph")
    usual = "undirected" if graph is None else graph.get("defaultedgetype", "undirected")
    links = [(edge.get("source"), edge.get("target"), data(edge, "edge")) for edge in edges]
    one_way = [edge.get("type", usual) == "directed" for edge in edges]
    if any(one_way):
        links += [(two, one, facts) for (one, two, facts), way in zip(links, one_way, strict=True) if not way]
    return node_ties(name, nodes, links, any(one_way))


def _listed(text: str) -> list[str]:
    """GEXF 1.3 writes [a, b], and earlier versions a|b."""
    return (
        re.findall(r'"[^"]*"|[^,\s][^,]*', text[1:-1]) if text[:1] == "[" else text.split("|" if "|" in text else ",")
    )


def _checked_xml(source: Source) -> io.BytesIO:
    """Refuse, with the line, what networkx would expand without bound, skip, or read as a node named None."""
    content = source.whole(_GROWTH)
    parser = expat.ParserCreate()
    nodes: set[str] = set()
    graphs = 0

    def refuse(cause: str) -> None:
        raise Refusal(f"{source.name}, line {parser.CurrentLineNumber}: {cause}.")

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal graphs
        graphs += tag == "graph"
        if graphs > 1:
            refuse("a second or nested graph starts here, and only one can be read")
        for key in _REQUIRED.get(tag, ()):
            if not attributes.get(key, "").strip():
                refuse(f"the {tag} has no {key}")
        if tag == "node":
            if attributes["id"] in nodes:
                refuse(f"several nodes have the id {shown(attributes['id'])}")
            nodes.add(attributes["id"])

    parser.StartElementHandler = start
    parser.EntityDeclHandler = lambda *_: refuse("it declares an XML entity, and the limit on those is none")
    with parsing(source.name, "XML"):
        try:
            parser.Parse(content, True)
        except expat.ExpatError as error:
            refuse(f"this is not valid XML: {expat.ErrorString(error.code)}")
    return io.BytesIO(content)


def gml_ties(source: Source) -> Ties:
    # networkx refuses a repeated edge unless the file says that it may have some.
    text = re.sub(r"(?m)^([^\"#\n]*?\bgraph\s*\[)", r"\1 multigraph 1 ", source.text(_GROWTH), count=1)
    with parsing(source.name, "GML"):
        graph = networkx.parse_gml(re.split(r"\r\n?|\n", text), label=None)
    return networkx_ties(source.name, graph, numbered=True)


def node_link_ties(name: str, document: dict[str, Any]) -> Ties:
    """Links name their nodes by id or, as in D3 and Vega, by position; networkx would invent nodes for the latter."""
    records = document.get("nodes", [])
    links: Any = document.get("links", document.get("edges"))
    if not all(isinstance(part, list) and all(isinstance(item, dict) for item in part) for part in (records, links)):
        raise Refusal(f'{name} must have "nodes" and "links" or "edges", each a list of objects.')
    pairs = [(_end(link, "source", "from"), _end(link, "target", "to")) for link in links]
    for place, pair in enumerate(pairs, 1):
        if not all(pair):
            raise Refusal(f"{name}, link {place}: an endpoint is empty.")
    ends = dict.fromkeys(end for pair in pairs for end in pair)
    records = [_flattened(record) for record in records] or [{"id": end} for end in ends]
    positions = [str(place) for place in range(len(records))]
    by_position = ends.keys() <= set(positions)
    id_keys = ("id", "key") if by_position else ("id", "key", "name", "label")
    id_key = next((key for key in id_keys if any(key in record for record in records)), None)
    ids = [cell_text(record.pop(id_key, None)).strip() for record in records] if id_key else positions
    if by_position and ends.keys().isdisjoint(ids):
        pairs = [(ids[int(source)], ids[int(target)]) for source, target in pairs]
    nodes: dict[Any, Any] = {}
    for node, record in zip(ids, records, strict=True):
        if nodes.setdefault(node, record) is not record and node:
            raise Refusal(f"{name}: several nodes have the id {shown(node)}.")
    facts = [(*pair, link) for pair, link in zip(pairs, links, strict=True)]
    ties = node_ties(name, nodes, facts, document.get("directed") is not False, numbered=id_key is None)
    return replace(ties, declared_directed=document.get("directed") is True)


def _end(link: dict[str, Any], key: str, other_key: str) -> str:
    end = link.get(key, link.get(other_key))
    return cell_text(end.get("id", end.get("index")) if isinstance(end, dict) else end).strip()


def _flattened(record: dict[str, Any]) -> dict[str, Any]:
    inner = record.pop("attributes") if isinstance(record.get("attributes"), dict) else {}
    return inner | record


def matrix_market(source: Source) -> coo_array:
    content = source.text(growth=8).replace("\r\n", "\n").replace("\r", "\n").strip().encode() + b"\n"
    with parsing(source.name, "Matrix Market"):
        rows, columns, entries, *_ = mminfo(io.BytesIO(content))
        require_memory(100 * max(rows, columns) + 64 * entries, f"Reading {source.name}")
        return coo_array(mmread(io.BytesIO(content), spmatrix=False))


READERS = frozendict(
    {
        "graphml": graphml_ties,
        "gexf": gexf_ties,
        "gml": gml_ties,
        "matrix market": lambda source: matrix_ties(source.name, matrix_market(source), first_id=1),
        "pajek": pajek_ties,
    }
)
