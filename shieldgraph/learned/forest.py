"""Fitted trees as plain arrays. LightGBM's own `predict` copies every feature of every row, and is far slower."""

from typing import Any, NamedTuple

import numpy as np

from shieldgraph.model import Floats, Ints
from shieldgraph.runtime.compiled import compiled

_ROWS = 32  # They go down a tree together, so that none waits for its own last step.


class Forest(NamedTuple):
    """A leaf is a node that leads to itself."""

    roots: Ints
    depths: Ints
    """Both by tree."""
    features: Ints
    thresholds: Floats
    children: Ints
    """By node: where to go with a feature that is at most the threshold, and with a higher one."""
    values: Floats

    @classmethod
    def from_booster(cls, booster: Any) -> Forest:
        """Of one that was trained on numbers alone, with `use_missing` off."""
        nodes: list[tuple[int, float, tuple[int, int], float]] = []

        def add(node: dict[str, Any]) -> tuple[int, int]:
            """Returns its place and its depth."""
            if "leaf_value" in node:
                nodes.append((0, 0.0, (len(nodes), len(nodes)), node["leaf_value"]))
                return len(nodes) - 1, 0
            (left, left_depth), (right, right_depth) = add(node["left_child"]), add(node["right_child"])
            nodes.append((node["split_feature"], node["threshold"], (left, right), 0.0))
            return len(nodes) - 1, 1 + max(left_depth, right_depth)

        trees = [add(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
        columns = (*zip(*trees, strict=True), *zip(*nodes, strict=True))
        kinds = np.uint32, np.uint32, np.uint32, np.float64, np.uint32, np.float64
        return cls(*map(np.array, columns, kinds, strict=True))

    def scores(self, table: Floats) -> Floats:
        scores = np.zeros(len(table))
        _descend(self, np.ascontiguousarray(table, np.float32), np.empty(_ROWS, np.uint32), scores)
        return scores


@compiled
def _descend(forest: Forest, table: Floats, nodes: Ints, scores: Floats) -> None:
    roots, depths, features, thresholds, children, values = forest
    for first in range(0, len(table), len(nodes)):
        rows, sums = table[first : first + len(nodes)], scores[first : first + len(nodes)]
        for tree in range(len(roots)):
            nodes[:] = roots[tree]
            for _ in range(depths[tree]):
                for row in range(len(rows)):
                    node = nodes[row]
                    nodes[row] = children[node, np.uint32(rows[row, features[node]] > thresholds[node])]
            for row in range(len(rows)):
                sums[row] += values[nodes[row]]
