"""Put advice to the attacker."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.defences.protocol import Advice, Defence, Request
from shieldgraph.learned.examples import Examples
from shieldgraph.learned.model import MIN_EXAMPLES
from shieldgraph.model import Edits, Mask, Plans, Secrets, Steps, holders, with_more
from shieldgraph.risk.informed import InformedModel
from shieldgraph.risk.residual.audience import Audience
from shieldgraph.risk.residual.practice import practise
from shieldgraph.risk.residual.statuses import Residual, of_the_advised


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
    rehearsed: Mapping[str, list[Examples]] | None = None
    """Its `practice`, where that was done for more of the same advice."""
    rough: bool = False
    """Whether the panel is solved only roughly. That will do to choose plans by, but not to report on anyone."""

    def with_advice(self, audience: Audience, request: Request, advice: Advice) -> Evaluation:
        """Of more advice by the same method. The attacker is trained afresh, but need not practise again."""
        rehearsed = self.practice if any(self.practice.values()) else None
        return replace(self, audience=audience, request=request, advice=advice, rehearsed=rehearsed)

    @cached_property
    def after(self) -> Attack:
        return self._after(self.advice.plans)

    @cached_property
    def draws(self) -> list[Attack]:
        """`after`, and what the public would see had people answered otherwise."""
        return [self.after, *map(self._after, self.advice.other_plans)]

    def _after(self, plans: Plans) -> Attack:
        attack = self.audience.after(plans)
        return attack.rough() if self.rough else attack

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
        """For each attribute that anyone is advised on, unless no friendship or membership changes."""
        assessment, advice, after = self.audience.assessment, self.advice, self.after
        if not self._leaves_marks:
            return {}
        taught, practice = self._taught, self.practice

        def fit(name: str) -> InformedModel:
            seed, advised = self.request.seed, holders(taught)
            return InformedModel.fit(
                assessment, after, name, advised, taught[name], practice[name], seed, advice.groups
            )

        attributes = [name for name, each in advice.secrets.items() if each]
        return dict(after.for_each(attributes, fit, "Training the attacker"))

    @cached_property
    def practice(self) -> Mapping[str, list[Examples]]:
        if self.rehearsed or not self._leaves_marks:
            return self.rehearsed or {}
        return practise(self.audience.assessment, self.after, self.request, self._taught, self.defence)

    @property
    def _leaves_marks(self) -> bool:
        first = self.audience.first_steps
        beyond_profiles = first.hides_groups | ~first.aimed_at("attribute")
        return bool(len(self.advice.plans) or len(self.advice.lists) or beyond_profiles.any())

    @cached_property
    def _taught(self) -> Secrets:
        """The advised, now and earlier."""
        acted, private = self.audience.earlier.acted(self.request.graph.user_count), self.audience.assessment.private
        return with_more(self.advice.secrets, {name: each.for_users(acted) for name, each in private.items()})

    @cached_property
    def unfamiliar(self) -> Mask:
        """Who edits nothing, or may be unlike the users on whom the attacker had to practise."""
        unfamiliar = ~self.advice.planned(self.request.graph.user_count)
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
            name: of_the_advised(self.audience, self.advice, self.draws, name, self.informed.get(name), self.unfamiliar)
            for name, secret in self.advice.secrets.items()
            if secret
        }

    def all_are(self, *statuses: int) -> Mask:
        """Who is advised, and has one of these statuses on every attribute."""
        chosen = holders(self.advice.secrets)
        for each in self.residuals.values():
            chosen[each.before.users[~np.isin(each.status, statuses)]] = False
        return chosen
