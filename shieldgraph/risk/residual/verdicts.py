"""One attribute's residual in figures: the share of the advised users that each attacker names."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shieldgraph.attackers import ATTACKERS, RESIDUAL
from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.ranking import rank
from shieldgraph.model import Labels
from shieldgraph.risk.informed import InformedModel
from shieldgraph.risk.residual.statuses import Residual
from shieldgraph.risk.share import Share, Verdict

_SAMPLE = 5000  # Advised users enough to put a share within 1.4 points.


def verdicts(
    residual: Residual, secret: Labels, further: Sequence[Verdict], attacker: InformedModel | None
) -> list[Verdict]:
    """The informed attacker's comes first. It is free to copy a simpler attack, so it is never below another."""
    before = residual.before[residual.advised]
    *others, informed = Verdict.each(before.attackers, before.named, residual.named[residual.advised])
    others = sorted([*others, *further], key=lambda verdict: -verdict.after.share)
    blind = Share.from_hits(secret.holds(before.users, secret.by_frequency[0]))
    remark = ""
    if attacker and not attacker.model:
        remark = "an upper bound: too few users to train it on"
    elif attacker and attacker.practice:
        remark = f"practised on {attacker.practice:,} other users"
    ways = {f"does best by copying {each.attacker}": each for each in others}
    ways = {remark: informed, **ways, "does best by guessing the commonest value": Verdict("", blind, blind)}
    remark = max(ways, key=lambda way: ways[way].after.share)
    first = max((each.before for each in ways.values()), key=lambda share: share.share)
    if attacker and not attacker.model:
        first = max(first, ways[remark].after, key=lambda share: share.share)
    return [replace(informed, before=first, after=ways[remark].after, remark=remark), *others]


def further_verdicts(
    sides: tuple[Attack, Attack], attribute: str, secret: Labels, wanted: Sequence[str], done: Sequence[str], seed: int
) -> list[Verdict]:
    """Of the attackers that no user's figures rest on. Where the advised are many: on a sample, and roughly."""
    names = [name for name in dict.fromkeys([*ATTACKERS.with_role(RESIDUAL), *wanted]) if name not in done]
    attackers, truth = (
        [ATTACKERS.create(name, {"seed": seed}) for name in names],
        secret.sample(_SAMPLE, np.random.default_rng([seed, 5])),
    )
    users = np.flatnonzero(truth.labelled)
    if len(truth) < len(secret):
        attackers = [each.rough() for each in attackers]
    named = {side: rank(attackers, side.view, attribute, users, workers=side.workers).named(truth) for side in {*sides}}
    return Verdict.each(names, *(named[side] for side in sides))
