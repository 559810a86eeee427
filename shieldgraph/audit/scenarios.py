"""Changes that a platform could make to what is public."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from shieldgraph.audit.summary import AuditSummary
from shieldgraph.model import Attribute, Edits, Graph, Mask, mask_of


@dataclass(frozen=True, eq=False)
class Scenario:
    name: str
    hiding: Mapping[str, Mask] = field(default_factory=dict)
    """By attribute, who stops showing it."""
    unlisting: Mask | None = None
    one_sided: bool = False
    """Whether a friendship still shows on the page of a friend who does not unlist."""
    wider: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By attribute, what some of its values become."""

    def graph(self, graph: Graph) -> Graph:
        if self.unlisting is None:
            return graph
        if not self.one_sided:
            return graph.without(self.unlisting)
        low, high = graph.pairs()
        return graph.edited(Edits(graph.keys()[self.unlisting[low] & self.unlisting[high]]))

    def attribute(self, attribute: Attribute) -> Attribute:
        """Those who hide a value now do not join the private users, so that every scenario is measured on the same."""
        if attribute.name in self.hiding:
            attribute = replace(attribute, public=attribute.public.of(~self.hiding[attribute.name]))
        if wider := self.wider.get(attribute.name):
            spellings: dict[str, str] = {}
            texts = [
                spellings.setdefault(text.casefold(), text)
                for each in attribute.values
                for text in [wider.get(each, each)]
            ]
            values, codes = np.unique(np.array(texts, object), return_inverse=True)
            public, private = (labels.recoded(codes, len(values)) for labels in (attribute.public, attribute.private))
            attribute = Attribute(attribute.name, tuple(values), public, private)
        return attribute


@dataclass(frozen=True)
class Effect:
    """On the users who keep one attribute private today."""

    private: int
    accuracy: float
    """Of the strongest attacker."""
    baseline: float
    exposed: int
    exposed_share: float

    @classmethod
    def of(cls, audit: AuditSummary) -> Effect:
        accuracy = audit.accuracy.share if audit.calibrated else max(each.share for each in audit.attackers.values())
        return cls(audit.private.users, accuracy, audit.baseline, audit.private.exposed, audit.exposed_share)


@dataclass(frozen=True)
class Simulated:
    name: str
    friendships: int
    """That still show."""
    attributes: dict[str, Effect]
    coarsened: list[str]
    """The attributes whose figures are about the wider values."""


@dataclass(frozen=True)
class Simulation:
    scenarios: list[Simulated]
    not_assessed: dict[str, str]


def most_telling(graph: Graph, attribute: Attribute, share: float) -> Mask:
    """This share of the public users. Each private user credits their public friends equally, if the two are alike."""
    public, private = attribute.public, attribute.private
    users = np.flatnonzero(private.labelled)
    users, friends = users.repeat(graph.degrees[users]), graph.friends_of(users)
    users, friends = users[public.labelled[friends]], friends[public.labelled[friends]]
    parts = (0.01 + private.holds(users, public.first[friends])) / np.bincount(users)[users]
    shown = np.flatnonzero(public.labelled)
    order = np.argsort(-np.bincount(friends, parts, graph.user_count)[shown], kind="stable")
    return mask_of(shown[order[: int(share * len(shown) + 0.5)]], graph.user_count)
