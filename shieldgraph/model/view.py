"""All that an attacker sees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from shieldgraph.model.arrays import Ints, Mask, mask_of
from shieldgraph.model.attributes import Attribute, Labels
from shieldgraph.model.graph import Edits, Graph
from shieldgraph.model.memberships import Memberships
from shieldgraph.model.relations import Relation, relations_among


@dataclass(frozen=True, eq=False)
class PublicView:
    graph: Graph
    """The visible friendships."""
    public: Mapping[str, Labels]
    """By attribute, the values that are shown."""
    numbers: Mapping[str, Labels] = field(default_factory=dict)
    """The same again for attributes that are numbers, exact and coded in their order."""
    relations: tuple[Relation, ...] = ()
    """What everybody knows about the attributes."""
    groups: Memberships | None = None
    """The visible memberships, where the platform has any."""

    @classmethod
    def from_attributes(
        cls, graph: Graph, attributes: Sequence[Attribute], groups: Memberships | None = None
    ) -> PublicView:
        numbers = {each.name: each.numbers for each in attributes if each.numbers}
        return cls(
            graph, {each.name: each.public for each in attributes}, numbers, (*relations_among(attributes),), groups
        )

    def edited(self, edits: Edits) -> PublicView:
        return replace(self, graph=self.graph.edited(edits))

    def unlisting(self, users: Mask) -> PublicView:
        """Their friendships last, but show on neither profile."""
        return replace(self, graph=self.graph.without(users))

    def hiding_groups(self, users: Mask) -> PublicView:
        return replace(self, groups=self.groups.without(users)) if self.groups and users.any() else self

    def showing(self, attribute: str, labels: Labels) -> PublicView:
        numbers = {
            name: each.for_users(labels.labelled) if name == attribute else each for name, each in self.numbers.items()
        }
        return replace(self, public={**self.public, attribute: labels}, numbers=numbers)

    def hiding(self, attribute: str, users: Ints) -> PublicView:
        return self.showing(attribute, self.public[attribute].for_users(~mask_of(users, self.graph.user_count)))
