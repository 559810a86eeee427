"""Whoever took advice on an earlier snapshot still bears its marks, so the attacker allows for that ever after."""

from collections.abc import Collection
from dataclasses import replace

from shieldgraph.attackers import PANEL
from shieldgraph.defences import METHODS, STAND_IN
from shieldgraph.defences.acceptance import USUAL
from shieldgraph.defences.limits import Limits
from shieldgraph.defences.options import RequestOptions
from shieldgraph.defences.protocol import Request
from shieldgraph.model.earlier import EarlierAdvice
from shieldgraph.risk.assessment import Assessment
from shieldgraph.risk.informed import Followers, InformedModel
from shieldgraph.risk.residual.audience import suspected
from shieldgraph.risk.residual.practice import practise


def knowing(assessment: Assessment, earlier: EarlierAdvice, attributes: Collection[str] | None = None) -> Assessment:
    """The same, with an attacker for the followers on each of these attributes, or on all."""
    if not earlier.taken.any():
        return assessment
    followers = dict(assessment.followers)
    # The audit's findings on followers allow for the advice already, so they cannot pass for unaware ones.
    assessment = replace(assessment, followers={}, audited={})
    attack, count = assessment.before, assessment.before.graph.user_count
    acted = earlier.acted(count)
    familiar = str(earlier.method) in METHODS
    defence = METHODS.create(str(earlier.method) if familiar else STAND_IN)
    limits = Limits(acceptance=USUAL, max_requests=RequestOptions.max_requests) if len(earlier.lists) else Limits()
    for name, private in assessment.private.items():
        if (attributes is None or name in attributes) and (secret := private.for_users(acted)):
            seed, secrets = assessment.models[name].options.seed, {name: secret}
            request = Request(attack.by(PANEL), secrets, limits, seed, {name: private})
            request = replace(request, suspected={name: suspected(assessment, name)})
            practice = practise(assessment, attack, request, secrets, defence)[name]
            informed = InformedModel.fit(assessment, attack, name, acted, secret, practice, seed)
            followers[name] = Followers(informed, secret.labelled, ~earlier.followed(count) | (not familiar))
    return replace(assessment, followers=followers)
