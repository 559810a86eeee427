"""The users whom the attacker is trained on: private ones, and where those are few, public ones treated as hidden."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.ranking import block_count
from shieldgraph.evidence.gathering import KINDS, Evidence
from shieldgraph.learned.features import Features, numbered_groups
from shieldgraph.learned.survey import Survey
from shieldgraph.model import Ints, Labels, PublicView, in_parts, mask_of
from shieldgraph.runtime.workers import Threads

MOST_EXAMPLES = 14_400
_MOST_SURVEYED = 300_000
_ENOUGH = 3000  # Examples, from which no public user is withheld.
_MUCH_WORK = 2e6  # Friendships times blocks of values, from which half as many will do.
_TURNS = 5
_CHUNK = 1 << 11


@dataclass(frozen=True, eq=False)
class Examples:
    features: Features
    truth: Labels
    survey: Survey

    @classmethod
    def from_evidence(
        cls, evidence: Evidence, truth: Labels, kinds: Collection[str] = KINDS, surveyed: Labels | None = None
    ) -> Examples:
        """Of the holders of `truth`. The survey is of the same users, unless more are `surveyed`."""
        surveyed = truth if surveyed is None else surveyed
        users = np.flatnonzero(surveyed.labelled)
        groups, count = numbered_groups(evidence.groupings(users, kinds), len(users))
        parts = in_parts(np.flatnonzero(truth.labelled), _CHUNK)
        features = Threads().map(lambda _, users: Features.from_evidence(evidence, users, kinds), None, parts)
        return cls(Features.joined([*features]), truth, Survey.from_groups(evidence.public, surveyed, groups, count))

    @classmethod
    def sampled(
        cls, evidence: Evidence, private: Labels, most: int, seed: int, kinds: Collection[str] = KINDS
    ) -> Examples:
        """Of at `most` so many private users, drawn without regard to their values."""
        taught, surveyed = (private.sample(size, np.random.default_rng([seed, 3])) for size in (most, _MOST_SURVEYED))
        return cls.from_evidence(evidence, taught, kinds, surveyed)

    @classmethod
    def withheld(cls, evidence: Evidence, truth: Labels, kinds: Collection[str] = KINDS) -> Examples:
        """Of public users who are treated as hidden. They say nothing about which values people hide."""
        examples = cls.from_evidence(evidence, truth, kinds, truth.for_users(np.zeros(truth.user_count, bool)))
        return replace(examples, features=replace(examples.features, withheld=np.ones(len(examples), bool)))

    @classmethod
    def joined(cls, parts: Sequence[Examples]) -> Examples:
        """Of different users. The first says what is public."""
        truth = parts[0].truth
        for part in parts[1:]:
            truth |= part.truth
        return cls(
            Features.joined([each.features for each in parts]), truth, Survey.joined([each.survey for each in parts])
        )

    def __len__(self) -> int:
        return len(self.features)


def withheld_examples(withheld: Sequence[Evidence], public: Labels, kinds: Collection[str] = KINDS) -> list[Examples]:
    return [
        Examples.withheld(each, public.for_users(mask_of(each.users, public.user_count)), kinds) for each in withheld
    ]


def withhold(attack: Attack, attribute: str, private_users: int, seed: int) -> list[Evidence]:
    """Hide a fifth of the public users at a time, until there are enough examples or all have had their turn."""
    random = np.random.default_rng([seed, 1])
    large = attack.graph.friendship_count * block_count(attack.view, attribute) > _MUCH_WORK
    missing = _ENOUGH // (1 + large) - private_users
    shown = random.permutation(np.flatnonzero(attack.view.public[attribute].labelled)).astype(np.int32)
    withheld = []
    for turn in np.array_split(shown, _TURNS):
        if len(turn) and missing > 0:
            users = np.sort(turn[: 2 * _ENOUGH])
            rest = attack.on(_as_if_hidden(attack.view, attribute, users, random)).rough()
            withheld.append(Evidence.gather(rest, attribute, users))
            missing -= len(users)
    return withheld


def _as_if_hidden(view: PublicView, attribute: str, users: Ints, random: np.random.Generator) -> PublicView:
    """Those who hide one value often hide others too. A model taught on open profiles would lean on what they lack."""
    shown, draws = view.public[attribute].labelled, random.random(len(users))
    for name, labels in view.public.items():
        if name != attribute and not shown.all():
            ratio = labels.labelled[~shown].mean() / max(labels.labelled[shown].mean(), 1e-9)
            view = view.hiding(name, users[draws >= max(ratio, 0.3 * bool(ratio))])
    return view.hiding(attribute, users)
