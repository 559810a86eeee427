"""All that an attacker sees."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from shieldgraph.model.arrays import Ints, mask_of
from shieldgraph.model.attributes import Attribute, Labels
from shieldgraph.model.graph import Edits, Graph


@dataclass(frozen=True, eq=False)
class PublicView:
    graph: Graph
    """The visible friendships."""
    public: Mapping[str, Labels]
    """By attribute, the values that are shown."""

    @classmethod
    def of(cls, graph: Graph, attributes: Iterable[Attribute]) -> PublicView:
        return cls(graph, {attribute.name: attribute.public for attribute in attributes})

    def edited(self, edits: Edits) -> PublicView:
        return replace(self, graph=self.graph.edited(edits))

    def showing(self, attribute: str, labels: Labels) -> PublicView:
        return replace(self, public={**self.public, attribute: labels})

    def hiding(self, attribute: str, users: Ints) -> PublicView:
        return self.showing(attribute, self.public[attribute].of(~mask_of(users, self.graph.user_count)))
