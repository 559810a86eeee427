"""A node-classification data set: a graph, a class for each node, and node features."""

from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, eye_array, load_npz

from shieldgraph.model import NONE, Graph, Ints
from shieldgraph.options import ReadOptions
from shieldgraph.readers.guessing.user_columns import users_layout
from shieldgraph.readers.network import read_network
from shieldgraph.readers.opening import opened_table
from shieldgraph.readers.parsers.source import Encoding
from shieldgraph.readers.remarks import Remarks
from shieldgraph.readers.users import read_users_table
from shieldgraph.runtime.errors import Refusal


@dataclass(frozen=True, eq=False)
class Dataset:
    graph: Graph
    features: csr_array
    """32-bit, with a row for each node."""
    classes: Ints
    """`NONE` for a node that has none."""

    def split(self, per_class: int, random: np.random.Generator) -> tuple[Ints, Ints]:
        """Training nodes, `per_class` of each class but at most half of it, and the other classed nodes, shuffled."""
        nodes = random.permutation(np.flatnonzero(self.classes != NONE))
        classes, training = self.classes[nodes], np.zeros(len(nodes), bool)
        for value in np.unique(classes):
            members = np.flatnonzero(classes == value)
            training[members[: min(per_class, len(members) // 2)]] = True
        if len(np.unique(classes[training])) < 2:
            raise Refusal("The study needs at least two classes with two or more nodes each.")
        return nodes[training], nodes[~training]


def read_dataset(edges: Path, users: Path, features: Path | None = None, attribute: str | None = None) -> Dataset:
    """The rows of `features` follow those of `users`. Without them, each node's one feature is its id."""
    options = ReadOptions(attributes=(attribute,) if attribute else (), directed=False)
    network = read_network(edges, users, options).network
    if len(network.attributes) != 1:
        names = ", ".join(each.name for each in network.attributes) or "none"
        raise Refusal(f"{users} must have one column of classes, but has {names}; name it with --attribute.")
    labels = network.attributes[0].known
    classes = np.where(np.diff(labels.indptr) == 1, labels.first, NONE)
    if features is None:
        return Dataset(network.graph, eye_array(len(classes), dtype=np.float32, format="csr"), classes)

    matrix, listed = _read_matrix(features), _listed_ids(users, options, network.ids)
    if matrix.shape[0] != len(listed):
        raise Refusal(f"{features} has {matrix.shape[0]:,} rows, but {users} has {len(listed):,}; they must match.")
    matrix.resize(len(listed) + 1, matrix.shape[1])  # An empty row, for nodes that only the edges mention.
    rows = pc.index_in(network.ids, value_set=listed).fill_null(len(listed)).to_numpy()
    return Dataset(network.graph, matrix[rows], classes)


def _listed_ids(users: Path, options: ReadOptions, ids: pa.Array) -> pa.Array:
    """In the order of the file; a network's rows are sorted by id instead."""
    with opened_table(users, users_layout(options, ids), Encoding(options.encoding), Remarks()) as table:
        return read_users_table(table, ids, options, Remarks()).ids


def _read_matrix(path: Path) -> csr_array:
    """Neither loader unpickles."""
    try:
        matrix = csr_array(load_npz(path) if path.suffix.lower() == ".npz" else np.load(path), dtype=np.float32)
        matrix.check_format()  # PyTorch trusts the indices that it is given.
    except (OSError, EOFError, ValueError, TypeError, KeyError, BadZipFile) as error:
        raise Refusal(f"{path} is neither a sparse matrix from scipy.sparse.save_npz nor a NumPy .npy one.") from error
    if matrix.ndim != 2 or not matrix.shape[1] or not np.isfinite(matrix.data).all():
        raise Refusal(f"{path} must hold finite numbers, with a row for each node and at least one column.")
    matrix.sum_duplicates()
    return matrix
