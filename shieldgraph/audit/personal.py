"""One user's exposure in detail."""

from collections.abc import Callable
from typing import Any

import numpy as np

from shieldgraph.arrays import NONE, Ints
from shieldgraph.attackers.linlbp import LinLBP
from shieldgraph.attackers.ranking import rank
from shieldgraph.attributes import Labels
from shieldgraph.audit.findings import DIGITS, Findings
from shieldgraph.audit.residual import Watch
from shieldgraph.defences.protocol import Secrets
from shieldgraph.graph import Graph

Ids = Callable[[Ints], list[str]]
_LEADING_FRIENDS = 10


def evidence(watch: Watch, at: int, user: int, secret: Labels, ids_of: Ids) -> dict[str, Any]:
    """What each attacker infers about one attribute, and which friends give it away."""
    scene, attribute, assessor = watch.scene, watch.scene.attributes[at], watch.assessors[at]
    graph, public, texts = scene.graph, attribute.public, attribute.values
    ranking = scene.before.rankings[at].of(np.array([user]))
    found = assessor.assess(ranking, public, secret, graph.degrees)
    guesses = ranking.guesses[0]
    chances = np.full(len(guesses), np.nan)
    if assessor.calibration:
        chances = assessor.calibration.chance(ranking, public, graph.degrees, np.zeros_like(guesses), guesses)
    attackers = [
        {"attacker": name, "guess": None, "confidence": None, "names_user": False}
        if guess == NONE
        else {"attacker": name, "guess": texts[guess], "confidence": _figure(chance), "names_user": bool(named)}
        for name, guess, chance, named in zip(ranking.attackers, guesses, chances, found.named[0], strict=True)
    ]
    column, model = next((column, each) for column, each in enumerate(scene.panel) if isinstance(each, LinLBP))
    floor = model.floor(graph, public)[user]
    leading = zip(ranking.values[0, column], ranking.scores[0, column], strict=True)
    return {
        "inferred": None if found.inferred[0] == NONE else texts[found.inferred[0]],
        "confidence": _figure(found.confidence[0]),
        **_exposure(found, ranking.attackers),
        "attackers": attackers,
        "linlbp_scores": [
            {"value": texts[value], "score": _figure(score + floor)} for value, score in leading if value != NONE
        ],
        **_informants(watch, model, public, user, secret, ids_of),
    }


def standing(watch: Watch, graph: Graph, user: int, secrets: Secrets) -> dict[str, dict[str, Any]]:
    """The user's exposure on a graph, by attribute. The guesses are left out: a decoy is a new friend's value."""
    scene, result = watch.scene, {}
    for attribute, assessor, secret in zip(scene.attributes, watch.assessors, secrets, strict=True):
        if len(secret):
            ranking = rank(scene.panel, graph, attribute.public, np.array([user]), workers=scene.workers)
            found = assessor.assess(ranking, attribute.public, secret, graph.degrees)
            result[attribute.name] = _exposure(found, ranking.attackers)
    return result


def _exposure(found: Findings, attackers: tuple[str, ...]) -> dict[str, Any]:
    named_by = [name for name, named in zip(attackers, found.named[0], strict=True) if named]
    return {"risk": _figure(found.risk[0]), "exposed": bool(found.exposed[0]), "named_by": named_by}


def _informants(watch: Watch, model: LinLBP, public: Labels, user: int, secret: Labels, ids_of: Ids) -> dict[str, Any]:
    """Each friend's share of LinLBP's evidence for the true values. Ranking hidden friends would reveal theirs."""
    friends, truths = watch.scene.graph.friends(user), secret.values[secret.users == user]
    pairs = Labels.from_pairs(
        public.user_count, public.value_count, friends.repeat(len(truths)), np.tile(truths, len(friends))
    )
    ranking = rank([model], watch.scene.graph, public.among(truths), friends, probes=pairs, workers=watch.scene.workers)
    sent = np.maximum(ranking.probed, 0).reshape(len(friends), len(truths)).sum(axis=1, dtype=np.float64)
    shares, shown = sent / (sent.sum() or 1), public.labelled[friends]
    leading = [at for at in np.argsort(-shares, kind="stable") if shown[at] and shares[at] > 0][:_LEADING_FRIENDS]
    rest = shown.copy()
    rest[leading] = False
    return {
        "public_friends": [{"friend": ids_of(friends[[at]])[0], "share": _figure(shares[at])} for at in leading],
        "further_public_friends": {"count": int(rest.sum()), "share": _figure(shares[rest].sum())},
        "other_friends": {"count": int((~shown).sum()), "share": _figure(shares[~shown].sum())},
    }


def _figure(number: Any) -> float | None:
    return None if np.isnan(number) else round(float(number), DIGITS)
