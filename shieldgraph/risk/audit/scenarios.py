"""Changes that a platform could make to what is public."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from shieldgraph.model import Attribute, Edits, Graph, Labels, Mask, mask_of, sample
from shieldgraph.risk.by_value import ValueExposure, by_value
from shieldgraph.risk.findings import Findings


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
    hiding_groups: Mask | None = None

    def graph(self, graph: Graph) -> Graph:
        if self.unlisting is None:
            return graph
        if not self.one_sided:
            return graph.without(self.unlisting)
        low, high = graph.pairs()
        return graph.edited(Edits(graph.keys()[self.unlisting[low] & self.unlisting[high]]))

    def attribute(self, attribute: Attribute) -> Attribute:
        if attribute.name in self.hiding:
            attribute = attribute.hiding(self.hiding[attribute.name])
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
    by_value: list[ValueExposure]
    """The most exposed comes first."""

    @classmethod
    def from_findings(cls, findings: Findings, truth: Labels, attribute: Attribute) -> Effect:
        """The `findings` are of the holders of `truth`."""
        calibrated = not np.isnan(findings.confidence).all()
        accuracy = findings.named_by_strongest.mean() if calibrated else findings.named.mean(axis=0).max()
        exposed = int(findings.exposed.sum())
        values = by_value(findings, truth, attribute.public, attribute.known, attribute.values)
        return cls(len(findings.users), float(accuracy), truth.baseline, exposed, exposed / len(findings.users), values)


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


def others_hiding(attributes: Sequence[Attribute], share: float, seed: int) -> Scenario:
    """A random share of those who show each value hide it too, so that a blank says less."""
    random = np.random.default_rng([seed, 8])
    hiding = {}
    for each in attributes:
        shown = each.public.labelled
        hiding[each.name] = sample(shown, round(share * int(shown.sum())), random)
    return Scenario(
        "nobody shows their value" if share == 1 else f"{share:.0%} of public users hide their value too", hiding
    )
