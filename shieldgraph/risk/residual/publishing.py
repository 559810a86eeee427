"""What a publisher can do, who is bound by no budget, and whether that is enough."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.defences import FOR_RELEASE, METHODS
from shieldgraph.defences.protocol import Request
from shieldgraph.model import NONE, Labels, Mask, Secrets, Steps, holders
from shieldgraph.options import AuditOptions
from shieldgraph.risk.assessment import Assessment
from shieldgraph.risk.findings import Findings
from shieldgraph.risk.informed import InformedModel
from shieldgraph.risk.model import RiskModel
from shieldgraph.risk.residual.audience import Audience
from shieldgraph.risk.residual.evaluation import Evaluation
from shieldgraph.risk.residual.fallback import with_first
from shieldgraph.risk.residual.refining import refined_advice
from shieldgraph.risk.residual.verdicts import further_verdicts
from shieldgraph.risk.share import Share, Verdict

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


def attempts(audience: Audience, request: Request) -> Iterator[Evaluation]:
    """Ways to protect everyone, each more drastic than the last. The final one leaves an attacker nothing."""
    private, view = holders(audience.secrets), audience.assessment.before.view
    yield (evaluation := _blended(audience, request))
    if shown := Steps.hiding(
        view, {name: np.flatnonzero(private & each.labelled) for name, each in view.public.items()}
    ):
        # A twin who shows a value is no cover for it. With all their values withheld, every twin is cover for each.
        audience = replace(audience, first_steps=Steps.joined(audience.first_steps, shown), causes={})
        everything = {name: each.for_users(private) for name, each in audience.assessment.private.items()}
        yield (
            evaluation := _blended(
                audience, replace(audience.request(request.limits, request.seed), secrets=everything)
            )
        )
    for _ in range(_THINNINGS):
        if (surest := _surest_groups(evaluation)).any():
            yield (evaluation := with_first(evaluation, Steps.unlisting(surest)))
    if (rest := private & ~evaluation.audience.unlisted).any():
        yield with_first(evaluation, Steps.unlisting(rest))


def _blended(audience: Audience, request: Request) -> Evaluation:
    """Whoever fits no group loses their friendships."""
    evaluation = refined_advice(audience, replace(request, newly_exposed=None), METHODS.create(FOR_RELEASE))
    evaluation = replace(evaluation, advice=replace(evaluation.advice, secrets=audience.secrets))
    return with_first(evaluation, Steps.unlisting(holders(audience.secrets) & (evaluation.advice.groups == NONE)))


def _surest_groups(evaluation: Evaluation) -> Mask:
    """The third of the groups whose members' risks are highest, on the attributes that leak most."""
    groups, risks = evaluation.advice.groups, np.zeros(evaluation.request.graph.user_count)
    assert groups is not None
    for name, leak in leaks_of(evaluation).items():
        found = evaluation.residuals[name].after
        risks[found.users] += max(leak.named.share - leak.baseline, 1e-3) * np.nan_to_num(found.risk, nan=1)
    grouped = groups != NONE
    if grouped.any():
        _, group, sizes = np.unique(groups[grouped], return_inverse=True, return_counts=True)
        means = np.bincount(group, risks[grouped]) / sizes
        grouped[grouped] = (means >= np.quantile(means, 2 / 3))[group]
    return grouped


def leaks_of(evaluation: Evaluation) -> dict[str, Leak]:
    return {name: _leak(each.after, evaluation.advice.secrets[name]) for name, each in evaluation.residuals.items()}


def leaks_in(attack: Attack, private: Secrets, options: Mapping[str, AuditOptions], seed: int) -> dict[str, Leak]:
    """By attackers that start afresh on this view, know who is who, and learn from other private users."""
    assessment = Assessment.from_models(
        attack, *(RiskModel(attack, name, private[name], options[name]) for name in private)
    )
    leaks, nobody = {}, np.zeros(attack.graph.user_count, bool)
    for name, secret in private.items():
        informed = InformedModel.fit(assessment, attack, name, holders(private), secret, seed=seed + 1)
        found = informed.findings(attack, secret, nobody)
        further = further_verdicts((attack, attack), name, secret, (), found.attackers, seed)
        leaks[name] = _leak(found, secret, further)
    return leaks


def _leak(found: Findings, secret: Labels, further: Sequence[Verdict] = ()) -> Leak:
    verdicts = *Verdict.each(found.attackers, found.named, found.named), *further
    strongest = max(verdicts, key=lambda each: each.after.share)
    return Leak(strongest.attacker, strongest.after, secret.baseline, int(found.exposed.sum()))
