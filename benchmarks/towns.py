"""Synthetic networks as files, for the benchmarks and the tests."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from shieldgraph.model import NONE, Network

_BATCH = 1 << 22


def write_files(network: Network, folder: Path) -> tuple[Path, Path]:
    """The network as `edges.csv` and `users.csv`, as someone would bring it, with one value a user."""
    edges, users, ids = folder / "edges.csv", folder / "users.csv", network.ids
    plain = csv.WriteOptions(quoting_style="none", quoting_header="none")
    first, second = network.graph.pairs()
    order = np.random.default_rng(0).permutation(min(len(first), _BATCH))
    with csv.CSVWriter(edges, pa.schema({"source": ids.type, "target": ids.type}), write_options=plain) as writer:
        stride = -(-len(first) // _BATCH)
        for start in range(stride):  # Every batch is a shuffled sample of the whole.
            rows = order * stride + start
            rows = rows[rows < len(first)]
            writer.write(pa.table({"source": ids.take(first[rows]), "target": ids.take(second[rows])}))
    columns = {"user": ids}
    for attribute in network.attributes:
        codes = attribute.known.first
        columns[attribute.name] = pa.array(attribute.values).take(pa.array(codes, mask=codes == NONE))
        columns[f"{attribute.name}_public"] = pa.array(attribute.public.labelled)
    csv.write_csv(pa.table(columns), users, plain)
    return edges, users
