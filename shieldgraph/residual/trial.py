"""Put advice to the informed attacker."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.audit.judges import Judge, judge
from shieldgraph.defences.audience import Audience
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.protocol import Advice, Defence, Request
from shieldgraph.model import Mask, holders, with_more
from shieldgraph.residual.practice import practise
from shieldgraph.residual.statuses import Residual, of_the_advised
from shieldgraph.runtime.errors import Refusal


@dataclass(frozen=True, eq=False)
class Trial:
    """Some advice, and what the strongest attacker makes of it."""

    audience: Audience
    request: Request
    advice: Advice
    defence: Defence
    """What the informed attacker practises on."""
    unfamiliar: Mask | None = None
    """For edits made elsewhere: whose are not known to be a whole plan of that method."""

    @classmethod
    def of(cls, audience: Audience, request: Request, defence: Defence) -> Trial:
        """Of a method's advice, without whatever it has promised to withdraw."""
        advice = defence.advise(request)
        if broken := Ledger.open(request.graph, request.limits).breaches(advice.plans):
            raise Refusal(
                f"The method {defence.name} broke the limits ({', '.join(broken)}); please report this fault."
            )
        trial = cls(audience, request, replace(advice, secrets=with_more(audience.secrets, advice.secrets)), defence)
        while defence.never_backfires and len(kept := trial.advice.plans.of(~trial.in_vain)) < len(trial.advice.plans):
            withdrawn = np.setdiff1d(advice.plans.users, kept.users)
            trial = replace(
                trial, advice=replace(trial.advice, plans=kept, notes={**advice.notes, "withdrawn": len(withdrawn)})
            )
        return trial

    @property
    def after(self) -> Attack:
        return self.audience.auditor.before.edited(self.advice.plans.edits)

    @cached_property
    def judges(self) -> dict[str, Judge]:
        """For each attribute that anyone is advised on, unless no friendship is edited."""
        auditor, advice, after = self.audience.auditor, self.advice, self.after
        if not len(advice.plans):
            return {}
        practice = practise(auditor, self.request, advice, self.defence)
        return {
            name: judge(auditor, after, advice.secrets, name, advice.groups, practice[name], self.request.seed)
            for name, secret in advice.secrets.items()
            if secret
        }

    @cached_property
    def doubtful(self) -> Mask:
        """Who edits nothing, or may be unlike the users on whom the attacker had to practise."""
        doubtful = self.advice.plans.lengths(self.request.graph.user_count) == 0
        for name, each in self.judges.items():
            if each.practice:
                doubtful |= bool(self.audience.auditor.assessors[name].floors)
                doubtful |= self.unfamiliar is not None and self.unfamiliar
        return doubtful

    @cached_property
    def residuals(self) -> dict[str, Residual]:
        """Of the advised users."""
        return {
            name: of_the_advised(self.audience, self.advice, name, self.judges.get(name), self.doubtful)
            for name, secret in self.advice.secrets.items()
            if secret
        }

    @property
    def in_vain(self) -> Mask:
        """Who is advised only on attributes on which the informed attacker does no worse than before."""
        helped = np.zeros(self.request.graph.user_count, bool)
        for name, each in self.judges.items():
            before, after = self.residuals[name].before, self.residuals[name].after
            gain = int(before.named[:, -1].sum()) - int(after.named[:, -1].sum())
            helped[before.users] |= not each.model or gain > 0 or (gain == 0 and (after.risk <= before.risk / 2).any())
        return ~helped

    def all_are(self, *statuses: int) -> Mask:
        """Who is advised, and has one of these statuses on every attribute."""
        chosen = holders(self.advice.secrets)
        for each in self.residuals.values():
            chosen[each.before.users[~np.isin(each.status, statuses)]] = False
        return chosen
