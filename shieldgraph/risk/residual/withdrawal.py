"""Advice that does no good is not given: not on an attribute, and not to a person."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from shieldgraph.defences.protocol import Advice
from shieldgraph.model import Mask, Secrets, holders
from shieldgraph.risk.residual.audience import Audience
from shieldgraph.risk.residual.statuses import HELPED, Residual


def without_what_backfires(advice: Advice, asked: Secrets, measured: Mapping[str, Residual]) -> Advice | None:
    """First the advice that only serves attributes on which it is in vain; then more, if it plainly harms one."""
    failed = {name: asked[name] for name, each in measured.items() if not _helps(each)}
    if not failed:
        return None
    secrets = {**advice.secrets, **failed}
    served = holders({name: each.for_users(each.labelled & (name not in failed)) for name, each in secrets.items()})
    planned = advice.planned(len(served))
    if (planned & ~served).any() or any(len(failed[name]) < len(advice.secrets[name]) for name in failed):
        return replace(advice.for_users(served), secrets=secrets)
    gained = sum(_gain(each) for name, each in measured.items() if name not in failed)
    if harmed := {name: each for name, each in failed.items() if _harms(measured[name], gained)}:
        return advice.for_users(~holders(harmed) & (planned & holders(harmed)).any())
    return None


def in_vain(audience: Audience, advice: Advice, residuals: Mapping[str, Residual], asking: bool) -> Mask:
    """Who has steps that gain them nothing.

    Someone who is exposed must end protected, or at half their risk, on some attribute on which they were exposed.
    Anyone else must stay unexposed, and become no easier to guess unless other people's edits would have exposed them.
    Without `asking`, the operator makes the edits and nobody is put to any trouble, so any fall in risk will do.
    That does not go for two values, where a plan that fails leaves marks from which the attacker learns.
    """
    count = len(audience.asked)
    exposed, helped, worse = np.zeros((3, count), bool)
    foreseen, view = holders(audience.secrets), audience.original.before.view
    for name, each in residuals.items():
        users, good = each.before.users, np.isin(each.status, HELPED)
        good |= (each.after.risk < each.before.risk) & (not (asking or view.public[name].two_valued))
        exposed[users] |= each.before.exposed
        helped[users] |= each.before.exposed & good
        worse[users] |= ~good | (each.after.risk > each.before.risk) & foreseen[users]
    return acting(audience, advice) & np.where(exposed, ~helped, worse)


def acting(audience: Audience, advice: Advice) -> Mask:
    """Who has steps that could be withdrawn."""
    return advice.planned(len(audience.asked)) | audience.hiding_to_protect


def without_idle(audience: Audience, advice: Advice) -> Advice:
    """Whoever the method took on, and has nothing to do, is not advised: that alone would mark them."""
    busy = acting(audience, advice)
    kept = {name: busy | audience.secrets[name].labelled for name in advice.secrets}
    return replace(advice, secrets={name: each.for_users(kept[name]) for name, each in advice.secrets.items()})


def _gain(residual: Residual) -> float:
    """How many fewer users the strongest attacker names."""
    return float(residual.before.named.sum(axis=0).max() - residual.named.sum(axis=0).max())


def _helps(residual: Residual) -> bool:
    gain = _gain(residual)
    return gain > 0 or (gain == 0 and bool((residual.after.risk <= residual.before.risk / 2).any()))


def _harms(residual: Residual, gained: float) -> bool:
    """By more than two standard errors, or by more than a tenth of what is `gained` on the other attributes."""
    changed = np.abs(residual.named[:, -1] - residual.before.named_by_strongest).sum()
    return bool(-_gain(residual) > min(2 * changed**0.5, gained / 10))
