"""More examples for the informed attacker: public users, hidden and advised as if they were private."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from shieldgraph.arrays import Mask
from shieldgraph.attackers.informed.ranker import Examples
from shieldgraph.attackers.ranking import Ranking
from shieldgraph.attackers.scene import Observation, Scene
from shieldgraph.attributes import Labels
from shieldgraph.audit.cases import Cases, sample
from shieldgraph.defences.protocol import Advice, Secrets, holders

Rehearse = Callable[[Scene, Secrets], Advice]

_FEW, _ENOUGH = 400, 800  # With fewer advised users than the first, practice brings them up to the second.
_PARTS = 5  # Hiding more than one part of the public users at once would leave a different graph to learn from.
_WORK = 1e6  # Friendships that all rehearsals together may cost; one is always allowed.


@dataclass(frozen=True)
class Practice:
    """For one attribute."""

    before: list[Examples] = field(default_factory=list)
    after: list[Examples] = field(default_factory=list)


def practise(scene: Scene, advice: Advice, rehearse: Rehearse, seed: int) -> list[Practice]:
    """One for each attribute; empty where nobody, or enough, were advised."""
    random, practices = np.random.default_rng([seed, 4]), [Practice() for _ in scene.attributes]
    counts = [int(secret.labelled.sum()) for secret in advice.secrets]
    missing = [_ENOUGH - count if 0 < count < _FEW else 0 for count in counts]
    unused = [attribute.public for attribute in scene.attributes]
    sizes = [int(public.labelled.sum()) // _PARTS for public in unused]
    for _ in range(int(np.clip(_WORK / (scene.graph.friendship_count + 1), 1, _PARTS))):
        hidden = [sample(public, min(missing[at], sizes[at]), random) for at, public in enumerate(unused)]
        if not any(hidden):
            break
        for at, (before, after) in _rehearsal(scene, advice, rehearse, hidden, seed).items():
            practices[at].before.append(before)
            practices[at].after.append(after)
        unused = [public.of(~used.labelled) for public, used in zip(unused, hidden, strict=True)]
        missing = [count - int(used.labelled.sum()) for count, used in zip(missing, hidden, strict=True)]
    return practices


def _rehearsal(
    scene: Scene, advice: Advice, rehearse: Rehearse, hidden: list[Labels], seed: int
) -> dict[int, tuple[Examples, Examples]]:
    """By attribute, the hidden users without advice and with it."""
    attributes = tuple(each.hiding(labels.labelled) for each, labels in zip(scene.attributes, hidden, strict=True))
    stage = replace(scene, attributes=attributes)
    secrets = tuple(
        _alike(labels, stage.before.rankings[at], _named(scene.before.rankings[at], advice.secrets[at]))
        for at, labels in enumerate(hidden)
    )
    present, advised = [at for at, secret in enumerate(secrets) if secret], holders(secrets + advice.secrets)
    if not present:
        return {}

    def examples(seen: Observation) -> list[Examples]:
        return [Cases.of(stage, seen, at, secrets[at], advised, seed).examples for at in present]

    before = examples(stage.before)
    # The attacker has only the edited graph to practise on.
    stage = replace(stage, graph=scene.after(advice.plans.edits).graph)
    after = examples(stage.after(rehearse(stage, secrets).plans.edits))
    return dict(zip(present, zip(before, after, strict=True), strict=True))


def _alike(hidden: Labels, ranking: Ranking, real_named: Mask) -> Labels:
    """Advice goes mostly to users whom the panel names. Where it went only to those, so does practice."""
    if not real_named.all():
        return hidden
    named = np.zeros(hidden.user_count, bool)
    named[hidden.labelled] = _named(ranking, hidden)
    return hidden.of(named)


def _named(ranking: Ranking, truth: Labels) -> Mask:
    return np.any(ranking.of(np.flatnonzero(truth.labelled)).named(truth), axis=1)
