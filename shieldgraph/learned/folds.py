"""Who is kept from whom in cross-validation. No private value has a say in it."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import connected_components

from shieldgraph.model import NONE, Graph, Ints, Mask, in_order_of_appearance, twin_classes

PARTS = 4
"""The survey is split once more, so that an example's own value is not among the counts that describe it."""
_LOTS = 60  # Any number of folds from three to five divides it.
_MOST_TWINS = (
    30  # Among more, one twin's value says nothing about another's, and they may be all there is to learn from.
)


@dataclass(frozen=True, eq=False)
class Lots:
    """A number for each user of the graph, from which their fold and their part follow."""

    numbers: Ints

    @classmethod
    def draw(cls, graph: Graph, hidden: Mask, random: np.random.Generator, groups: Ints | None = None) -> Lots:
        """`hidden` twins stay together, and so do `groups`: to learn a twin's value is to learn a wrong answer."""
        users = np.flatnonzero(hidden)
        twins = twin_classes(graph, users)
        alone = (graph.degrees[users] == 0) | (np.bincount(twins)[twins] > _MOST_TWINS)
        classes: Ints = np.arange(graph.user_count) + graph.user_count
        classes[users[~alone]] = twins[~alone]
        classes = in_order_of_appearance(classes)
        if groups is not None:
            classes = _merged(classes, groups)
        # Dealt in turn, so that the hidden users fill the folds evenly.
        order = random.permutation(classes.max() + 1)
        order = order[np.argsort(~np.isin(order, classes[users]), kind="stable")]
        turns = np.argsort(order)
        return cls((turns % _LOTS + _LOTS * random.integers(PARTS, size=len(turns)))[classes].astype(np.int16))

    def folds(self, users: Ints, count: int) -> Ints:
        return self.numbers[users] % count

    def parts(self, users: Ints) -> Ints:
        return self.numbers[users] // _LOTS


def _merged(classes: Ints, groups: Ints) -> Ints:
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    links = csr_array((groups != NONE, (classes, classes[first][group])), (classes.max() + 1,) * 2)
    links.eliminate_zeros()
    return connected_components(links, directed=False)[1][classes]
