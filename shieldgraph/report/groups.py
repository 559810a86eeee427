"""Groups of users that are large enough to hide in.

Every breakdown is a partition of a total that the page also shows, and every part of it is large enough. A small
group is merged and never just left out, since the total less the other parts would give it back.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shieldgraph.model import Ints

MIN_USERS = 10


@dataclass(frozen=True)
class Group:
    label: str
    users: int
    hits: int
    """How many of `users` the breakdown is about, such as the exposed ones."""

    @property
    def share(self) -> float:
        return self.hits / self.users

    def relabelled(self, label: str, hits: int | None = None) -> Group:
        return Group(label, self.users, self.hits if hits is None else hits)


def merged_starts(*histograms: Ints, or_empty: bool = False) -> list[int]:
    """Where runs of neighbouring bins start, so that each run is large enough in every histogram."""
    starts = list(range(len(histograms[0])))
    while len(starts) > 1:
        sizes = np.add.reduceat(histograms, starts, axis=1)
        sizes = np.where(or_empty & (sizes == 0), MIN_USERS, sizes).min(axis=0)
        smallest = int(sizes.argmin())
        if sizes[smallest] >= MIN_USERS:
            break
        # It joins its smaller neighbour, so that the large groups keep their narrow bands.
        left, right = np.pad(sizes, 1, constant_values=sizes.max() + 1)[[smallest, smallest + 2]]
        del starts[smallest if left <= right else smallest + 1]
    return starts


def bins_of(figures: np.ndarray, floors: Sequence[float]) -> Ints:
    return np.searchsorted(floors, figures, side="right") - 1


def worth_naming(sizes: Ints, candidates: Sequence[int]) -> list[int]:
    """Those of `candidates`, which come weightiest first, that are large enough and leave no small rest.

    A lone group is not named either, as that would give away everybody's value.
    """
    named = [each for each in candidates if sizes[each] >= MIN_USERS]
    rest = sizes.sum() - sizes[named].sum()
    return named if rest >= MIN_USERS or (rest == 0 and len(named) > 1) else named[:-1]
