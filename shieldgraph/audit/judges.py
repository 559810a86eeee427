"""The informed attacker as the judge of advice: it scores every advised user, and none whom it was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import connected_components

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.learned.informed import FOLDS, Informed, InformedEvidence, InformedModel
from shieldgraph.attackers.learned.model import Beliefs
from shieldgraph.attackers.learned.ranker import Examples
from shieldgraph.audit.auditor import Auditor
from shieldgraph.audit.findings import Findings
from shieldgraph.model import (
    NONE,
    Graph,
    Ints,
    Labels,
    Mask,
    Secrets,
    among,
    holders,
    in_order_of_appearance,
    mask_of,
    twin_classes,
)

_MOST_TAUGHT = 4800
"""Examples for each fold's model. There are as few folds as give each model so many."""


@dataclass(frozen=True, eq=False)
class Judge:
    """For one attribute, on the view after everyone's steps."""

    auditor: Auditor
    after: Attack
    seen: InformedEvidence
    model: InformedModel | None
    """None where there were too few users to train it on."""
    folds: Ints
    """For each user."""
    taught: Ints
    """The advised users among its examples, in their order."""
    practice: int
    """How many public users are among its examples."""

    def findings(self, attack: Attack, secret: Labels, doubtful: Mask) -> Findings:
        """The `doubtful` users may be unlike its examples, so their risk is never less than `learned` makes it."""
        attribute, public = self.seen.evidence.attribute, self.seen.evidence.public
        learned = self.auditor.findings(attack, attribute, secret)
        if self.model is None:
            return _at_worst(attack.graph, learned, secret)
        users, min_risk = learned.users, self.auditor.assessors[attribute].min_risk
        beliefs = self._beliefs(self.model, attack, secret)
        found, doubtful = learned.overruled(Informed().name, beliefs, public, secret, min_risk), doubtful[users]
        risk = np.where(doubtful, np.fmax(found.risk, learned.risk), found.risk)
        return replace(found, risk=risk, exposed=found.exposed | doubtful & learned.exposed)

    def _beliefs(self, model: InformedModel, attack: Attack, secret: Labels) -> Beliefs:
        seen, users = self.seen, np.flatnonzero(secret.labelled)
        scored = among(users, self.taught) & (attack is self.after)
        parts, rest = [model.held_out.at(np.searchsorted(self.taught, users[scored]))], users[~scored]
        if attack is not self.after:
            seen = seen.on(attack, self.auditor.evidence(attack, seen.evidence.attribute, secret.labelled))
        if len(rest):
            parts.append(model.beliefs(seen, rest, self.folds[rest]))
        return Beliefs.joined(parts).at(np.argsort(np.append(users[scored], rest)))


@dataclass(frozen=True, eq=False)
class Followers:
    """Users who took advice on an earlier snapshot. For them, `learned` is what the informed attacker makes of it."""

    judge: Judge
    users: Mask
    doubtful: Mask

    def __call__(self, attack: Attack, found: Findings, truth: Labels) -> Findings:
        secret = truth.of(self.users & mask_of(found.users, truth.user_count))
        if not secret:
            return found
        theirs = secret.labelled[found.users]
        if self.judge.model is None:  # Unmeasured, so no safer than before the advice.
            return replace(found, risk=np.where(theirs, np.nan, found.risk), exposed=found.exposed | theirs)
        informed = self.judge.findings(attack, secret, self.doubtful)
        informed = replace(informed, attackers=found.attackers, named=np.delete(informed.named, -2, axis=1))
        return Findings.joined(found[~theirs], informed)


def judge(
    auditor: Auditor,
    after: Attack,
    secrets: Secrets,
    attribute: str,
    groups: Ints | None = None,
    practice: Sequence[Examples] = (),
    seed: int = 0,
    earlier: Mask | bool = False,
) -> Judge:
    """A judge for the holders of `secrets`, trained on those whose value is known, and on any `practice`.

    It also knows who took `earlier` advice.
    """
    secret, random = secrets[attribute], np.random.default_rng([seed, 3])
    seen = InformedEvidence.of(after, auditor.evidence(after, attribute, secret.labelled), holders(secrets) | earlier)
    users, folds = np.flatnonzero(secret.labelled), np.zeros(secret.user_count, np.int8)
    known = auditor.known[attribute].of(secret.labelled)
    teachers = np.count_nonzero(known.labelled)
    count = next((count for count in range(2, FOLDS) if teachers - teachers / count >= _MOST_TAUGHT), FOLDS)
    twins = twin_classes(after.graph, users)
    twins = np.where(after.graph.degrees[users] > 0, twins, len(users) + np.arange(len(users)))  # Not the friendless.
    folds[users] = deal(in_order_of_appearance(twins), None if groups is None else groups[users], random, count)
    taught, practised = (
        known.sample(_MOST_TAUGHT * count // (count - 1), random),
        sum(map(len, practice)),
    )
    examples = Examples.joined([seen.examples(taught), *practice])
    model = InformedModel.fit(examples, np.append(folds[taught.labelled], np.arange(practised) % count), count)
    return Judge(auditor, after, seen, model, folds, np.flatnonzero(taught.labelled), practised)


def deal(twins: Ints, groups: Ints | None, random: np.random.Generator, count: int = FOLDS) -> Ints:
    """A fold for each user. Twins and groups stay together: to learn a twin's value is to learn a wrong answer."""
    if groups is not None:
        _, first, group = np.unique(groups, return_index=True, return_inverse=True)
        links = csr_array((groups != NONE, (twins, twins[first][group])), (twins.max() + 1,) * 2)
        links.eliminate_zeros()
        twins = connected_components(links, directed=False)[1][twins]
    return random.permutation(twins.max() + 1)[twins] % count


def _at_worst(graph: Graph, learned: Findings, secret: Labels) -> Findings:
    """In place of an attacker that could not be trained: the luckiest guess, but the same one for twins."""
    twins = twin_classes(graph, learned.users)
    held = twins[np.searchsorted(learned.users, secret.users)] << 32 | secret.values
    pairs, counts = np.unique(held, return_counts=True)
    pairs, luckiest = pairs[np.argsort(counts, kind="stable")], np.zeros(twins.max() + 1, np.int32)
    luckiest[pairs >> 32] = pairs.astype(np.int32)
    found = learned.beside(Informed().name, secret.holds(learned.users, luckiest[twins]))
    return replace(found, risk=np.full(len(twins), np.nan), exposed=np.ones(len(twins), bool))
