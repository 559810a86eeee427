"""A graph with its users' ids and attributes: what readers produce and the store keeps."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from shieldgraph.model.arrays import Ints, Mask
from shieldgraph.model.attributes import Attribute
from shieldgraph.model.graph import Graph
from shieldgraph.model.memberships import Memberships


@dataclass(frozen=True, eq=False)
class Network:
    ids: pa.LargeStringArray
    """The text id of each row."""
    graph: Graph
    attributes: tuple[Attribute, ...]
    names: pa.LargeStringArray | None = None
    """For letters alone; empty where a user has none."""
    minors: Mask | None = None
    """Who may be under 18, by the columns that tell an age and are not among the attributes."""
    groups: Memberships | None = None
    group_names: pa.LargeStringArray | None = None

    def reordered(self, order: Ints) -> Network:
        """The same network, with the old row `order[i]` as row `i`."""
        numbers = np.empty(len(order), np.int32)
        numbers[order] = np.arange(len(order), dtype=np.int32)
        attributes = tuple(attribute.renumbered(numbers) for attribute in self.attributes)
        names = None if self.names is None else self.names.take(order)
        minors = None if self.minors is None else self.minors[order]
        graph, groups = self.graph.renumbered(numbers), self.groups and self.groups.renumbered(numbers)
        return Network(self.ids.take(order), graph, attributes, names, minors, groups, self.group_names)
