"""A package that we wrote, read back as its recipient would, by someone who has the key."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

from shieldgraph.model import NONE, Attribute, Graph, Labels
from shieldgraph.readers.numbering import places
from shieldgraph.writers.formulas import unescaped


def read_package(
    edges: Path, users: Path, names: pa.Array, attributes: Sequence[Attribute]
) -> tuple[Graph, dict[str, Labels]]:
    """`names` has each row's pseudonym. The `attributes` are those of the columns, in order."""
    graph = Graph.from_pairs(len(names), *(places(ends, names) for ends in _columns(edges, 2)))
    holders, *columns = _columns(users, 1 + len(attributes))
    rows, read = places(holders, names), {}
    for attribute, cells in zip(attributes, columns, strict=True):
        codes = places(unescaped(cells), pa.array(attribute.values))
        read[attribute.name] = Labels.from_pairs(
            len(names), len(attribute.values), rows[codes != NONE], codes[codes != NONE]
        )
    return graph, read


def _columns(file: Path, count: int) -> list[pa.Array]:
    numbers = [str(at) for at in range(count)]
    table = csv.read_csv(
        file,
        csv.ReadOptions(column_names=numbers),
        csv.ParseOptions(newlines_in_values=True),
        csv.ConvertOptions(column_types=dict.fromkeys(numbers, pa.large_string())),
    )
    return [column.combine_chunks() for column in table[1:].columns]
