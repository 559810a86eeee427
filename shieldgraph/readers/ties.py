"""What every edge list and graph file is read into."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from shieldgraph.model import Ints, Mask
from shieldgraph.runtime.errors import Refusal

AS_GROUPS = "give memberships or likes with --groups, beside the friendships"


@dataclass(frozen=True)
class Ties:
    """Friendships as a file gives them, with repeats and self loops."""

    name: str
    ids: pa.LargeStringArray
    """Distinct, in any order."""
    ends: list[tuple[Ints, Ints]]
    """Blocks of sources and targets, as places in `ids`."""
    ordered: bool = True
    """False if the format says that each tie stands for both directions."""
    header: bool | None = None
    nodes: dict[Any, list[Any]] = field(default_factory=dict)
    """What a graph file says about its nodes: columns in the order of `ids`."""
    namings: dict[str, pa.Array] = field(default_factory=dict)
    """The node attributes that could serve as `ids`, starting with the one that does."""
    links: dict[Any, list[Any]] = field(default_factory=dict)
    """What it says about its ties: columns beside `ends`."""
    declared_directed: bool = False
    """Whether the file itself says that its ties have a direction."""
    two_kinds: bool = False
    """Whether it says that each tie joins two kinds of node."""

    def mentions(self, user: int) -> int:
        return sum(int(np.count_nonzero(end == user)) for block in self.ends for end in block)

    def without(self, gone: Mask) -> Ties:
        """Less these ids' ties. The ids go too, unless they are nodes with attributes of their own."""
        kept = np.ones_like(gone) if self.nodes else ~gone
        places = kept.cumsum(dtype=np.int32) - 1
        ends: list[tuple[Ints, Ints]] = []
        for sources, targets in self.ends:
            sound = ~(gone[sources] | gone[targets])
            ends.append((places[sources[sound]], places[targets[sound]]))
        namings = {key: ids.filter(kept) for key, ids in self.namings.items()}
        return replace(self, ids=self.ids.filter(kept), ends=ends, namings=namings)


def two_kinds(name: str) -> Refusal:
    return Refusal(
        f"{name} declares two kinds of node, such as people and groups, so its ties are not friendships; {AS_GROUPS}."
    )
