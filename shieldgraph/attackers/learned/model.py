"""`learned`: one calibrated model over all the evidence in a public view, trained on public users treated as hidden."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shieldgraph.attackers import EVIDENCE
from shieldgraph.attackers.attack import Attack, attackers_with
from shieldgraph.attackers.evidence.lookups import FriendCount
from shieldgraph.attackers.learned.features import CANDIDATES, Features
from shieldgraph.attackers.learned.ranker import Calibration, Examples, Ranker
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.attackers.ranking import Ranking, block_count, rank
from shieldgraph.model import Floats, Ints, Labels, PublicView, in_parts
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.workers import Threads, serial_blas

MIN_USERS = 50
"""With fewer public users than this, a fitted chance would be noise."""
_FOLDS = 5
_ENOUGH_USERS, _MOST_USERS = 3000, 6000
_MUCH_WORK = 2e6  # Friendships times blocks of values, from which half as many users will do.
_CHUNK = 1 << 13


class Beliefs(NamedTuple):
    """What a model makes of some users."""

    candidates: Ints
    chances: Floats
    """Beside `candidates`."""

    @classmethod
    def joined(cls, parts: Iterable[Beliefs]) -> Beliefs:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def at(self, rows: Ints) -> Beliefs:
        return Beliefs(self.candidates[rows], self.chances[rows])

    @property
    def guesses(self) -> Ints:
        return self.candidates[np.arange(len(self.chances)), self.chances.argmax(axis=1)]

    def of(self, rows: Ints, values: Ints, base: Floats) -> Floats:
        """The chance of each value for the row beside it. Other values share the rest by their `base`."""
        candidates, chances = self.candidates[rows], self.chances[rows]
        listed = candidates == values[:, None]
        rest = np.maximum(1 - chances.sum(axis=1), 0) / np.maximum(base.sum() - base[candidates].sum(axis=1), 1e-3)
        return np.where(listed.any(axis=1), (chances * listed).max(axis=1), np.minimum(rest, 1) * base[values])

    def scores(self, values: Ints, users: Ints | None) -> Floats:
        """As a `Scorer`, where there is a row for everyone."""
        rows = slice(None) if users is None else users
        return np.einsum("uc,ucv->uv", self.chances[rows], self.candidates[rows, :, None] == values)


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the panel, and the attackers that `learned` draws on, make of some users."""

    view: PublicView
    attribute: str
    audited: Ranking
    """It may cover more users."""
    further: Ranking

    @classmethod
    def of(cls, attack: Attack, attribute: str, users: Ints | None) -> Evidence:
        view, audited = attack.view, attack.ranking_for(attribute, users)
        sources = [each for each in attackers_with(EVIDENCE) if len(view.public) > 1 or not each.needs_other_attributes]
        further = rank(sources, view, attribute, users, depth=audited.values.shape[2], workers=attack.workers)
        return cls(view, attribute, audited, further)

    @property
    def users(self) -> Ints:
        return self.further.users

    @property
    def public(self) -> Labels:
        return self.view.public[self.attribute]

    @property
    def sources(self) -> list[str]:
        return [*self.audited.attackers, *self.further.attackers]

    def ranking(self, users: Ints) -> Ranking:
        return self.audited.of(users).beside(self.further.of(users))

    def features(self, users: Ints, sources: Sequence[str], count: int = CANDIDATES) -> Features:
        degrees = self.view.graph.degrees if FriendCount().name in sources else None
        return Features.of(self.ranking(users).by(sources), self.public, degrees, count)


@dataclass(frozen=True)
class Model:
    sources: list[str]
    """The attackers that it weighs."""
    ranker: Ranker
    calibration: Calibration

    @classmethod
    def fit(cls, withheld: Sequence[Evidence], truth: Labels, sources: list[str]) -> Model:
        examples = Examples.joined(
            [Examples.of(each.features(each.users, sources), each.users, truth) for each in withheld]
        )
        count = _FOLDS if len(examples) < _ENOUGH_USERS // 2 else 2  # Half of so many teach it as much as all.
        folds, scores = np.arange(len(examples)) % count, np.empty(examples.right.shape, np.float32)
        with serial_blas():
            for fold in range(count):
                scores[folds == fold] = Ranker.fit(examples[folds != fold]).scores(examples.features[folds == fold])
            return cls(sources, Ranker.fit(examples), Calibration.fit(scores, examples.features.base, examples.right))

    def beliefs(self, evidence: Evidence, users: Ints) -> Beliefs:
        return Beliefs.joined(Threads().map(self._beliefs, evidence, in_parts(users, _CHUNK)))

    def _beliefs(self, evidence: Evidence, users: Ints) -> Beliefs:
        features = evidence.features(users, self.sources)
        return Beliefs(features.candidates, self.calibration.chances(self.ranker.scores(features), features.base))


def can_learn(public: Labels) -> bool:
    """Not from too few users, nor where all hold one value, so that no guess can be wrong."""
    return int(public.labelled.sum()) >= MIN_USERS and len(public.by_frequency) > 1


def withhold(attack: Attack, attribute: str, seed: int) -> list[Evidence]:
    """Hide a fifth of the public users at a time, until enough have had their turn."""
    random, shown = np.random.default_rng([seed, 1]), attack.view.public[attribute].labelled
    withheld: list[Evidence] = []
    enough = _ENOUGH_USERS // (1 + (attack.graph.friendship_count * block_count(attack.view, attribute) > _MUCH_WORK))
    for fold in np.array_split(random.permutation(np.flatnonzero(shown)).astype(np.int32), _FOLDS):
        if len(fold) and sum(len(each.users) for each in withheld) < enough:
            users = np.sort(fold[:_MOST_USERS])
            rest = attack.on(as_if_hidden(attack.view, attribute, users, random)).rough()
            withheld.append(Evidence.of(rest, attribute, users))
    return withheld


def as_if_hidden(view: PublicView, attribute: str, users: Ints, random: np.random.Generator) -> PublicView:
    """Those who hide one value often hide others too. A model taught on open profiles would lean on what they lack."""
    shown, draws = view.public[attribute].labelled, random.random(len(users))
    for name, labels in view.public.items():
        if name != attribute and not shown.all():
            ratio = labels.labelled[~shown].mean() / max(labels.labelled[shown].mean(), 1e-9)
            view = view.hiding(name, users[draws >= max(ratio, 0.3 * bool(ratio))])
    return view.hiding(attribute, users)


@dataclass(frozen=True)
class Learned(Attacker):
    seed: int = 0
    zero_is_no_evidence = True

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        if not can_learn(view.public[attribute]):
            raise Refusal(f"The attacker {self.name} needs at least {MIN_USERS} public users, with two values or more.")
        evidence = Evidence.of(attack := Attack(view), attribute, None)
        model = Model.fit(withhold(attack, attribute, self.seed), evidence.public, evidence.sources)
        return model.beliefs(evidence, evidence.users).scores
