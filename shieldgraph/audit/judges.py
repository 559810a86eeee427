"""Attackers that no method plans against, and the share of the advised users that each names."""

from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from shieldgraph.arrays import Mask
from shieldgraph.attackers.informed.clues import circle, friend_places, gather
from shieldgraph.attackers.informed.ranker import train
from shieldgraph.attackers.mutual import Mutual, mutual_counts
from shieldgraph.attackers.ranking import Ranking, rank
from shieldgraph.attackers.scene import Observation, Scene
from shieldgraph.attackers.spectral import Spectral
from shieldgraph.attributes import Labels
from shieldgraph.audit.share import Share, Verdict
from shieldgraph.defences.protocol import Advice, Secrets

JUDGES = ("mutual", "embedding", "informed")


def judge(
    scene: Scene, advice: Advice, rehearse: Callable[[Scene, Secrets], Advice] | None, seed: int
) -> list[tuple[Verdict, ...]]:
    verdicts: list[tuple[Verdict, ...]] = []
    for at, secret in enumerate(advice.secrets):
        if not len(secret):
            verdicts.append(())
            continue
        with threadpool_limits(1):
            before, after = (
                _named(scene, seen, at, secret, seed) for seen in (scene.before, scene.after(advice.plans.edits))
            )
        verdicts.append(
            tuple(Verdict(name, Share.of(b), Share.of(a)) for name, b, a in zip(JUDGES, before, after, strict=True))
        )
    return verdicts


def _named(scene: Scene, seen: Observation, at: int, secret: Labels, seed: int) -> list[Mask]:
    random, graph, public = np.random.default_rng(seed), seen.graph, scene.attributes[at].public
    users = np.sort(random.permutation(np.flatnonzero(secret.labelled))[:5000])
    near = circle(graph, users)
    panel = seen.rankings[at].of(near)
    more = rank(
        [Mutual(), Spectral(seed=seed)], graph, public, near, depth=panel.values.shape[2], workers=scene.workers
    )
    both = Ranking(
        panel.attackers + more.attackers,
        near,
        np.hstack([panel.values, more.values]),
        np.hstack([panel.scores, more.scores]),
        np.hstack([panel.totals, more.totals]),
        more.probed,
    )
    clues = gather(graph, public, both, mutual_counts(graph)[friend_places(graph, users)], secret.labelled, users)
    right = secret.holds(users[:, None], clues.candidates)
    folds = np.array([hash(tuple(graph.friends(user).tolist())) % 4 for user in users])
    hits = right[:, :2].any(axis=1)
    for fold in range(4):
        if (folds != fold).sum() >= 20:
            odds = train(clues.features[folds != fold], right[folds != fold], random).odds(
                clues.features[folds == fold]
            )
            hits[folds == fold] = right[folds == fold, odds.argmax(axis=1)]
    return [*more.of(users).named(secret).T, hits]
