"""Whoever took advice on an earlier snapshot still bears its marks, so the informed attacker judges them ever after."""

from collections.abc import Mapping
from dataclasses import replace

from shieldgraph.attackers import PANEL
from shieldgraph.audit.auditor import Auditor
from shieldgraph.audit.judges import Followers, judge
from shieldgraph.defences import METHODS
from shieldgraph.defences.limits import Limits
from shieldgraph.defences.minimal import Minimal
from shieldgraph.defences.protocol import Advice, Request
from shieldgraph.model import Plans
from shieldgraph.model.earlier import EarlierAdvice
from shieldgraph.residual.practice import practise


def knowing(auditor: Auditor, earlier: EarlierAdvice, seeds: Mapping[str, int]) -> Auditor:
    """The same auditor, with a judge for each attribute in `seeds` that any of them keep private."""
    if not earlier.taken.any():
        return auditor
    # The audit's findings on followers are already a judge's, so they cannot pass for `learned`'s.
    auditor, judges = replace(auditor, followers={}, audited={}), dict(auditor.followers)
    count, attack = auditor.before.graph.user_count, auditor.before
    acted = earlier.acted(count)
    familiar = str(earlier.method) in METHODS
    defence = METHODS.create(str(earlier.method)) if familiar else Minimal()
    for name, private in auditor.private.items():
        if name in seeds and (secret := private.of(acted)):
            secrets, seed = {name: secret}, seeds[name]
            request = Request(attack.by(PANEL), secrets, Limits(), seed, {name: private})
            practice = practise(auditor, attack, request, Advice(Plans.none(), secrets), defence)[name]
            own = judge(auditor, attack, secrets, name, None, practice, seed, acted)
            judges[name] = Followers(own, secret.labelled, ~earlier.followed(count) | (not familiar))
    return replace(auditor, followers=judges) if judges else auditor
