"""Put advice to the attacker."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.protocol import Advice, Defence, Request
from shieldgraph.learned.model import MIN_EXAMPLES
from shieldgraph.model import Edits, Mask, Plans, Steps, holders, with_more
from shieldgraph.risk.informed import InformedModel
from shieldgraph.risk.residual.audience import Audience
from shieldgraph.risk.residual.practice import practise
from shieldgraph.risk.residual.statuses import Residual, of_the_advised
from shieldgraph.runtime.errors import Refusal


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Some advice, and what the strongest attacker makes of it."""

    audience: Audience
    request: Request
    advice: Advice
    defence: Defence
    """What the informed attacker practises on."""
    made_elsewhere: Mask | None = None
    """For edits made elsewhere: whose are not known to be a whole plan of that method."""

    @classmethod
    def from_method(cls, audience: Audience, request: Request, defence: Defence) -> Evaluation:
        """Of a method's advice, without whatever it has promised to withdraw."""
        advice = defence.advise(request)
        if broken := Ledger.open(request.graph, request.limits).breaches(advice.plans):
            raise Refusal(
                f"The method {defence.name} broke the limits ({', '.join(broken)}); please report this fault."
            )
        secrets = with_more(audience.secrets, advice.secrets)
        evaluation = cls(audience, request, replace(advice, secrets=secrets), defence)
        # Each round trains the attacker afresh, so that it never reports on advice that it has had a part in choosing.
        while defence.never_backfires and (less := evaluation._without_what_backfires()):
            withdrawn = len(np.setdiff1d(advice.plans.users, less.plans.users))
            evaluation = replace(evaluation, advice=replace(less, notes={**advice.notes, "withdrawn": withdrawn}))
        return evaluation

    @cached_property
    def after(self) -> Attack:
        return self.audience.after(self.advice.plans)

    @property
    def steps(self) -> Steps:
        return Steps.joined(
            self.audience.first_steps, Steps.editing(self.audience.original.before.graph, self.advice.plans)
        )

    @property
    def edits(self) -> Edits:
        """Those that show."""
        return self.audience.visible(self.advice.plans).edits

    @cached_property
    def informed(self) -> dict[str, InformedModel]:
        """For each attribute that anyone is advised on, unless no friendship is edited or unlisted."""
        assessment, advice, after = self.audience.assessment, self.advice, self.after
        if not (len(advice.plans) or self.audience.unlisted.any()):
            return {}
        acted = self.audience.earlier.acted(after.graph.user_count)
        taught = with_more(advice.secrets, {name: each.for_users(acted) for name, each in assessment.private.items()})
        practice = practise(assessment, after, self.request, taught, self.defence)

        def fit(name: str) -> InformedModel:
            seed, advised = self.request.seed, holders(taught)
            return InformedModel.fit(
                assessment, after, name, advised, taught[name], practice[name], seed, advice.groups
            )

        attributes = [name for name, each in advice.secrets.items() if each]
        return dict(after.for_each(attributes, fit, "Training the attacker"))

    @cached_property
    def unfamiliar(self) -> Mask:
        """Who edits nothing, or may be unlike the users on whom the attacker had to practise."""
        unfamiliar = self.advice.plans.lengths(self.request.graph.user_count) == 0
        if np.count_nonzero(self.audience.unlisted) >= MIN_EXAMPLES:
            unfamiliar &= ~self.audience.unlisted
        for name, each in self.informed.items():
            if each.practice:
                # It may have practised on public users, and none of them holds such a value.
                unfamiliar |= self.advice.secrets[name].among(each.assessment.models[name].secret_values).labelled
                unfamiliar |= self.made_elsewhere is not None and self.made_elsewhere
        return unfamiliar

    @cached_property
    def residuals(self) -> dict[str, Residual]:
        """Of the advised users."""
        return {
            name: of_the_advised(self.audience, self.advice, name, self.informed.get(name), self.unfamiliar)
            for name, secret in self.advice.secrets.items()
            if secret
        }

    def all_are(self, *statuses: int) -> Mask:
        """Who is advised, and has one of these statuses on every attribute."""
        chosen = holders(self.advice.secrets)
        for each in self.residuals.values():
            chosen[each.before.users[~np.isin(each.status, statuses)]] = False
        return chosen

    def _without_what_backfires(self) -> Advice | None:
        """First the advice that only serves attributes on which it is in vain; then more, if it plainly harms one."""
        advice = self.advice
        plans = advice.plans
        measured = {name: self.residuals[name] for name, each in self.informed.items() if each.model}
        failed = {name: self.audience.secrets[name] for name, each in measured.items() if not _helps(each)}
        if not failed:
            return None
        secrets = {**advice.secrets, **failed}
        served = holders({name: each.for_users(each.labelled & (name not in failed)) for name, each in secrets.items()})
        taken_on_in_vain = any(len(failed[name]) < len(advice.secrets[name]) for name in failed)
        if taken_on_in_vain or len(plans.for_users(served)) < len(plans):
            return replace(advice, plans=plans.for_users(served), secrets=secrets)
        gained = sum(_gain(each) for name, each in measured.items() if name not in failed)
        if harmed := {name: each for name, each in failed.items() if _harms(measured[name], gained)}:
            others = plans.for_users(~holders(harmed))
            return replace(advice, plans=others if len(others) < len(plans) else Plans.none())
        return None


def _gain(residual: Residual) -> int:
    """How many fewer users the strongest attacker names."""
    return int(residual.before.named.sum(axis=0).max()) - int(residual.after.named.sum(axis=0).max())


def _helps(residual: Residual) -> bool:
    gain = _gain(residual)
    return gain > 0 or (gain == 0 and bool((residual.after.risk <= residual.before.risk / 2).any()))


def _harms(residual: Residual, gained: int) -> bool:
    """By more than two standard errors, or by more than a tenth of what is `gained` on the other attributes."""
    changed = np.count_nonzero(residual.after.named_by_strongest != residual.before.named_by_strongest)
    return bool(-_gain(residual) > min(2 * changed**0.5, gained / 10))
