"""The attacker after advice. It is trained afresh on the changed view, on users who were advised, and knows who was."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.evidence.gathering import Evidence
from shieldgraph.learned.chances import Chances
from shieldgraph.learned.examples import MOST_EXAMPLES, Examples
from shieldgraph.learned.folds import Lots
from shieldgraph.learned.model import AttackModel
from shieldgraph.model import Graph, Ints, Labels, Mask, among, mask_of, twin_classes
from shieldgraph.risk.assessment import Assessment
from shieldgraph.risk.findings import INFORMED, Findings


@dataclass(frozen=True, eq=False)
class InformedModel:
    """For one attribute."""

    assessment: Assessment
    after: Attack
    evidence: Evidence
    model: AttackModel | None
    """None where there were too few users to train it on."""
    taught: Ints
    """The advised users among its examples."""
    taught_chances: Chances | None
    """Kept, since their features are dear to make."""
    practice: int
    """How many of its examples were advised only on paper."""

    @classmethod
    def fit(
        cls,
        assessment: Assessment,
        after: Attack,
        attribute: str,
        advised: Mask,
        secret: Labels,
        practice: Sequence[Examples] = (),
        seed: int = 0,
        groups: Ints | None = None,
    ) -> InformedModel:
        """On the holders of `secret` whose value is known, and on any `practice`. `advised` are on any attribute."""
        evidence = assessment.evidence(after, attribute, secret.labelled).knowing(after, advised)
        own = Examples.sampled(evidence, assessment.known[attribute].for_users(secret.labelled), MOST_EXAMPLES, seed)
        lots = Lots.draw(after.graph, secret.labelled, np.random.default_rng([seed, 7]), groups)
        model = AttackModel.fit(Examples.joined([own, *practice]), lots)
        chances = model.predict_features(own.features) if model else None
        return cls(assessment, after, evidence, model, own.features.users, chances, sum(map(len, practice)))

    def findings(self, attack: Attack, secret: Labels, unfamiliar: Mask) -> Findings:
        """The `unfamiliar` users are unlike those whom it was trained on, as when they took only part of a plan.

        It may then do worse on them than it did before it knew of the advice, so they get the higher of the two risks.
        """
        attribute = self.evidence.attribute
        unaware = self.assessment.findings(attack, attribute, secret)
        if self.model is None:
            return _unmeasured(attack.graph, unaware, secret)
        scale = self.assessment.models[attribute].scale
        found = unaware.with_chances(INFORMED, self._chances(self.model, attack, secret), scale, secret)
        return found.no_safer_than(unaware, unfamiliar[found.users])

    def chances(self, secret: Labels) -> Chances | None:
        """In the view that it was trained on. None where it could not be trained."""
        return self._chances(self.model, self.after, secret) if self.model else None

    def _chances(self, model: AttackModel, attack: Attack, secret: Labels) -> Chances:
        users = np.flatnonzero(secret.labelled)
        if attack is not self.after:
            assert self.evidence.ties
            evidence = self.assessment.evidence(attack, self.evidence.attribute, secret.labelled)
            return model.predict(evidence.knowing(attack, self.evidence.ties.advised, self.evidence), users)
        assert self.taught_chances
        kept = among(users, self.taught)
        parts = [self.taught_chances[np.searchsorted(self.taught, users[kept])]]
        if not kept.all():
            parts.append(model.predict(self.evidence, users[~kept]))
        return Chances.joined(parts)[np.argsort(np.append(users[kept], users[~kept]))]


@dataclass(frozen=True, eq=False)
class Followers:
    """Users who took advice on an earlier snapshot. An audit scores them as users who were advised."""

    informed: InformedModel
    users: Mask
    unfamiliar: Mask

    def __call__(self, attack: Attack, found: Findings, truth: Labels) -> Findings:
        secret = truth.for_users(self.users & mask_of(found.users, truth.user_count))
        if not secret:
            return found
        theirs = self.informed.findings(attack, secret, self.unfamiliar)
        return Findings.joined(found[~secret.labelled[found.users]], theirs.as_in_an_audit())


def _unmeasured(graph: Graph, unaware: Findings, secret: Labels) -> Findings:
    """No attacker could be trained, so all count as exposed, and as named by the luckiest guess. Twins share one."""
    twins = twin_classes(graph, unaware.users)
    held = twins[np.searchsorted(unaware.users, secret.users)] << 32 | secret.values
    pairs, counts = np.unique(held, return_counts=True)
    pairs = pairs[np.argsort(counts, kind="stable")]
    luckiest = np.zeros(twins.max() + 1, np.int32)
    luckiest[pairs >> 32] = pairs.astype(np.int32)
    found = unaware.beside(INFORMED, secret.holds(unaware.users, luckiest[twins]))
    return replace(found, risk=np.full(len(twins), np.nan), exposed=np.ones(len(twins), bool))
