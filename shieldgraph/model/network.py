"""A graph with its users' ids and attributes: what readers produce and the store keeps."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from shieldgraph.model.arrays import Ints
from shieldgraph.model.attributes import Attribute
from shieldgraph.model.graph import Graph


@dataclass(frozen=True, eq=False)
class Network:
    ids: pa.LargeStringArray
    """The text id of each row."""
    graph: Graph
    attributes: tuple[Attribute, ...]

    def reordered(self, order: Ints) -> Network:
        """The same network, with the old row `order[i]` as row `i`."""
        numbers = np.empty(len(order), np.int32)
        numbers[order] = np.arange(len(order), dtype=np.int32)
        attributes = tuple(attribute.renumbered(numbers) for attribute in self.attributes)
        return Network(self.ids.take(order), self.graph.renumbered(numbers), attributes)
