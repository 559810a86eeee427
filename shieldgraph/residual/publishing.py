"""What a publisher can do, who is bound by no budget, and whether that is enough."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.audit.auditor import Auditor
from shieldgraph.audit.exposure import fit
from shieldgraph.audit.findings import Findings
from shieldgraph.audit.judges import judge
from shieldgraph.audit.share import Share, Verdict
from shieldgraph.defences.audience import Audience
from shieldgraph.defences.blend import Blend
from shieldgraph.defences.protocol import Request
from shieldgraph.model import NONE, Labels, Mask, Secrets, Steps, holders
from shieldgraph.options import AuditOptions
from shieldgraph.residual.fallback import with_first
from shieldgraph.residual.trial import Trial
from shieldgraph.residual.verdicts import further_verdicts

_SURELY, _AT_MOST = 0.03, 0.1
_THINNINGS = 2


@dataclass(frozen=True)
class Leak:
    """How many of one attribute's private users the strongest attacker names."""

    attacker: str
    named: Share
    baseline: float
    exposed: int

    @property
    def is_clear(self) -> bool:
        """Above a blind guess by a little for sure, or by much, however few were measured."""
        return self.named.low > self.baseline + _SURELY or self.named.share > self.baseline + _AT_MOST


def attempts(audience: Audience, request: Request) -> Iterator[Trial]:
    """Ways to protect everyone, each more drastic than the last. The final one leaves an attacker nothing."""
    private, view = holders(audience.secrets), audience.auditor.before.view
    yield (trial := _blended(audience, request))
    if shown := Steps.hiding(
        view, {name: np.flatnonzero(private & each.labelled) for name, each in view.public.items()}
    ):
        # A twin who shows a value is no cover for it. With all their values withheld, every twin is cover for each.
        audience = replace(audience, first_steps=Steps.joined(audience.first_steps, shown), by_profile={})
        everything = {name: each.of(private) for name, each in audience.auditor.private.items()}
        yield (trial := _blended(audience, replace(audience.request(request.limits, request.seed), secrets=everything)))
    for _ in range(_THINNINGS):
        if (surest := _surest_groups(trial)).any():
            yield (trial := with_first(trial, Steps.unlisting(surest)))
    if (rest := private & ~trial.audience.unlisted).any():
        yield with_first(trial, Steps.unlisting(rest))


def _blended(audience: Audience, request: Request) -> Trial:
    """Whoever fits no group loses their friendships."""
    trial = Trial.of(audience, replace(request, newly_exposed=None), Blend())
    trial = replace(trial, advice=replace(trial.advice, secrets=audience.secrets))
    return with_first(trial, Steps.unlisting(holders(audience.secrets) & (trial.advice.groups == NONE)))


def _surest_groups(trial: Trial) -> Mask:
    """The third of the groups whose members' risks are highest, on the attributes that leak most."""
    groups, risks = trial.advice.groups, np.zeros(trial.request.graph.user_count)
    assert groups is not None
    for name, leak in leaks_of(trial).items():
        found = trial.residuals[name].after
        risks[found.users] += max(leak.named.share - leak.baseline, 1e-3) * np.nan_to_num(found.risk, nan=1)
    grouped = groups != NONE
    if grouped.any():
        _, group, sizes = np.unique(groups[grouped], return_inverse=True, return_counts=True)
        means = np.bincount(group, risks[grouped]) / sizes
        grouped[grouped] = (means >= np.quantile(means, 2 / 3))[group]
    return grouped


def leaks_of(trial: Trial) -> dict[str, Leak]:
    return {name: _leak(each.after, trial.advice.secrets[name]) for name, each in trial.residuals.items()}


def leaks_in(attack: Attack, private: Secrets, options: Mapping[str, AuditOptions], seed: int) -> dict[str, Leak]:
    """By attackers that start afresh on this view, know who is who, and learn from other private users."""
    auditor = Auditor(attack, private, {name: fit(attack, name, options[name])[0] for name in private})
    leaks, nobody = {}, np.zeros(attack.graph.user_count, bool)
    for name, secret in private.items():
        found = judge(auditor, attack, private, name, seed=seed + 1).findings(attack, secret, nobody)
        further = further_verdicts((attack, attack), name, secret, (), found.attackers, seed)
        leaks[name] = _leak(found, secret, further)
    return leaks


def _leak(found: Findings, secret: Labels, further: Sequence[Verdict] = ()) -> Leak:
    verdicts = *Verdict.each(found.attackers, found.named, found.named), *further
    strongest = max(verdicts, key=lambda each: each.after.share)
    return Leak(strongest.attacker, strongest.after, secret.baseline, int(found.exposed.sum()))
