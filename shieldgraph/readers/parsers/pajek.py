"""Pajek files. networkx merges vertices that share a label and skips some sections, so they are read here."""

import re
from dataclasses import replace

from shieldgraph.readers.parsers.nodes import Link, node_ties
from shieldgraph.readers.parsers.source import Source
from shieldgraph.readers.remarks import shown
from shieldgraph.readers.ties import Ties
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.memory import require_memory

_SECTIONS = ("network", "vertices", "edges", "arcs", "edgeslist", "arcslist", "matrix")
_WORD = re.compile(r'"([^"]*)"|(\S+)')
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_DRAWING = ("ic", "bc", "lc", "bw", "x_fact", "y_fact", "s_size", "fos", "font", "la", "lr", "lphi", "phi", "q", "r")


def pajek_ties(source: Source) -> Ties:
    nodes: dict[int, dict[str, str]] = {}
    edges: list[Link] = []
    arcs: list[Link] = []
    section, row, line, two_kinds, has_matrix = "", 0, 0, False, False

    def refusal(cause: str) -> Refusal:
        return Refusal(f"{source.name}, line {line}: {cause}.")

    def vertex(word: str) -> int:
        if not word.isdecimal() or len(word) > 18 or int(word) not in nodes:
            raise refusal(f"{shown(word)} is not the number of one of the {len(nodes):,} vertices")
        return int(word)

    for line, text in enumerate(re.split(r"\r\n?|\n", source.text(growth=40)), 1):  # noqa: B007
        words = [quoted or bare for quoted, bare in _WORD.findall(text)]
        if not words or words[0].startswith("%"):
            continue
        if text.count('"') % 2:
            raise refusal("a quote is opened and never closed")
        if words[0].startswith("*"):
            section, row = words[0][1:].lower(), 0
            if section not in _SECTIONS or (nodes and section in ("network", "vertices")):
                raise refusal(f"the section {shown(words[0])} cannot be read; save the network alone")
            if section == "vertices":
                if not re.fullmatch(r"\d{1,18}", "".join(words[1:2])):
                    raise refusal("the count of vertices is missing")
                two_kinds = "".join(words[2:3]).isdecimal() and 0 < float(words[2]) < int(words[1])
                require_memory(600 * int(words[1]), f"Reading {source.name}")
                nodes = {number: {} for number in range(1, int(words[1]) + 1)}
        elif section == "vertices":
            nodes[vertex(words[0])] = _vertex_attributes(words[1:])
        elif section == "matrix":
            row, has_matrix = row + 1, True
            if len(words) != len(nodes) or not all(map(_NUMBER.fullmatch, words)):
                raise refusal(f"a row of the matrix must have {len(nodes):,} numbers")
            arcs += [(vertex(str(row)), column, {}) for column, word in enumerate(words, 1) if float(word)]
        elif section.endswith("list") or (section in ("edges", "arcs") and len(words) > 1):
            first, *others = map(vertex, words if section.endswith("list") else words[:2])
            weight = {"weight": words[2]} if len(others) == 1 and words[2:] else {}
            (arcs if section.startswith("arcs") else edges).extend((first, other, weight) for other in others)
        else:
            raise refusal("this is neither a vertex nor a tie between two")
    both_ways = [(second, first, data) for first, second, data in edges if first != second] if arcs else []
    ties = node_ties(source.name, nodes, arcs + edges + both_ways, bool(arcs), numbered=True)
    return replace(ties, two_kinds=two_kinds or ties.two_kinds, declared_directed=bool(arcs) and not has_matrix)


def _vertex_attributes(words: list[str]) -> dict[str, str]:
    """From a label, then perhaps coordinates and a shape, then names and values in turn."""
    rest = words[1:]
    while rest and _NUMBER.fullmatch(rest[0]):
        rest = rest[1:]
    rest = rest[len(rest) % 2 :]
    pairs = {key: value for key, value in zip(rest[::2], rest[1::2], strict=True) if key not in _DRAWING}
    return pairs | ({"label": words[0]} if words else {})
