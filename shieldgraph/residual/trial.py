"""Put advice to the informed attacker."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.learned.informed import MIN_EXAMPLES
from shieldgraph.audit.judges import Judge, judge
from shieldgraph.defences.audience import Audience
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.protocol import Advice, Defence, Request
from shieldgraph.model import Edits, Mask, Plans, Steps, holders, with_more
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
        while defence.never_backfires and (less := trial._without_what_backfires()):
            withdrawn = len(np.setdiff1d(advice.plans.users, less.plans.users))
            trial = replace(trial, advice=replace(less, notes={**advice.notes, "withdrawn": withdrawn}))
        return trial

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
    def judges(self) -> dict[str, Judge]:
        """For each attribute that anyone is advised on, unless no friendship is edited or unlisted."""
        auditor, advice, after = self.audience.auditor, self.advice, self.after
        if not (len(advice.plans) or self.audience.unlisted.any()):
            return {}
        acted = self.audience.earlier.acted(after.graph.user_count)
        taught = with_more(advice.secrets, {name: each.of(acted) for name, each in auditor.private.items()})
        practice = practise(auditor, after, self.request, replace(advice, secrets=taught), self.defence)

        def of(name: str) -> Judge:
            return judge(auditor, after, taught, name, advice.groups, practice[name], self.request.seed)

        return dict(after.for_each([name for name, each in advice.secrets.items() if each], of, "Training the judges"))

    @cached_property
    def doubtful(self) -> Mask:
        """Who edits nothing, or may be unlike the users on whom the attacker had to practise."""
        doubtful = self.advice.plans.lengths(self.request.graph.user_count) == 0
        if np.count_nonzero(self.audience.unlisted) >= MIN_EXAMPLES:
            doubtful &= ~self.audience.unlisted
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

    def all_are(self, *statuses: int) -> Mask:
        """Who is advised, and has one of these statuses on every attribute."""
        chosen = holders(self.advice.secrets)
        for each in self.residuals.values():
            chosen[each.before.users[~np.isin(each.status, statuses)]] = False
        return chosen

    def _without_what_backfires(self) -> Advice | None:
        """First the advice that only serves attributes on which it is in vain; then more, if it plainly harms one."""
        advice, measured = self.advice, {name: self.residuals[name] for name, each in self.judges.items() if each.model}
        failed = {name: self.audience.secrets[name] for name, each in measured.items() if not _helps(each)}
        secrets, plans = {**advice.secrets, **failed}, advice.plans
        if not failed:
            return None
        served = holders({name: each.of(each.labelled & (name not in failed)) for name, each in secrets.items()})
        if len(plans.of(served)) < len(plans) or any(len(failed[name]) < len(advice.secrets[name]) for name in failed):
            return replace(advice, plans=plans.of(served), secrets=secrets)
        gained = sum(_gain(each) for name, each in measured.items() if name not in failed)
        if harmed := {name: each for name, each in failed.items() if _harms(measured[name], gained)}:
            others = plans.of(~holders(harmed))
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
    changed = np.count_nonzero(residual.after.named[:, -1] != residual.before.named[:, -1])
    return bool(-_gain(residual) > min(2 * changed**0.5, gained / 10))
