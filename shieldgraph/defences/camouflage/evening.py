"""Evening out: fit the surrogate, let each user whom it still leans toward make one edit, and fit it again."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from scipy.special import logit

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.learned.kinds import Surroundings
from shieldgraph.attackers.learned.pointers import Pointers
from shieldgraph.defences.camouflage.circles import friends_are_alike, may_add_hidden_users
from shieldgraph.defences.camouflage.describing import Described, described
from shieldgraph.defences.camouflage.moves import LEAST_LEAD, draw_moves, strata_of
from shieldgraph.defences.camouflage.options import Movers, weigh_options
from shieldgraph.defences.camouflage.progress import Progress
from shieldgraph.defences.camouflage.surrogate import MIN_USERS, Surrogate
from shieldgraph.defences.chance import dice_from
from shieldgraph.model import Floats, Ints, Labels, Mask, Plans, offsets, ranges
from shieldgraph.options import AuditOptions
from shieldgraph.runtime.workers import Threads, Workers

_AIM = 0.25


@dataclass(eq=False)
class Evening:
    """For one attribute."""

    attribute: str
    public: Labels
    pointers: Pointers
    strata: Ints
    min_risk: float
    workers: Workers
    blind_edits: bool
    risks: Floats
    """For each user, by the latest surrogate; zero until there is one."""
    surrogates: dict[bool, Surrogate] = field(default_factory=dict)
    """One for the users with decoy circles, and one for the rest."""

    @classmethod
    def of(cls, attack: Attack, attribute: str, private: Labels, advised: Mask, min_risk: float) -> Evening:
        pointers = Pointers.of(attack, attribute, advised)
        strata = strata_of(attack, attribute, pointers, private)
        public = attack.view.public[attribute]
        blind = not (friends_are_alike(attack.graph, public) or may_add_hidden_users(public, AuditOptions.min_risk))
        return cls(attribute, public, pointers, strata, min_risk, attack.workers, blind, np.zeros(public.user_count))

    def moves(self, progress: Progress, secret: Labels, turns: int, random: np.random.Generator) -> Plans:
        """Up to `turns` edits, or undoings of one, for some of the holders of `secret`."""
        around = Surroundings.of(progress.graph, progress.advised, self.pointers)
        users = np.flatnonzero(secret.labelled)
        circled = progress.circled[users]
        movers: list[Movers] = []
        parted = min(np.count_nonzero(circled), np.count_nonzero(~circled)) >= MIN_USERS
        groups = {False: users[~circled], True: users[circled]} if parted else {False: users}
        for kind, group in groups.items():
            if len(group) >= MIN_USERS:
                shards = described(around, self.public, secret, group, self.workers, random)
                surrogate = Surrogate.fit([each.cases for each in shards], self.surrogates.get(kind), random)
                self.surrogates[kind], pieces = surrogate, zip(shards, random.spawn(len(shards)), strict=True)
                movers += Threads().map(self._movers, (progress, surrogate, turns), pieces)
        shared = around, progress.ledger, self.public.labelled, self.public.value_count
        weighed = zip(movers, self.workers.map(weigh_options, shared, movers), strict=True)
        return Plans.joined(draw_moves(each, options, self.strata, turns, random) for each, options in weighed)

    @property
    def _aim(self) -> float:
        """Where one guess in two is right by luck, a risk just below the limit still leaves the attacker ahead."""
        return self.min_risk * (1 if may_add_hidden_users(self.public, AuditOptions.min_risk) else _AIM)

    def _movers(self, common: tuple[Progress, Surrogate, int], piece: tuple[Described, np.random.Generator]) -> Movers:
        """Those of a shard who edit in this round. It notes everyone's risk."""
        (progress, surrogate, turns), ((users, candidates, cases), random) = common, piece
        chances, leads, signs = surrogate.verdicts(cases)
        base, leads = self.public.shares[candidates[:, 0]], np.maximum(leads, LEAST_LEAD)
        self.risks[users] = risks = (chances - base) / np.maximum(1 - base, 1e-3)
        moving = np.flatnonzero((risks > self._aim) & (random.random(len(users)) < leads * turns**0.5))
        users, base = users[moving], base[moving]
        starts, stops = (np.searchsorted(progress.plans.users, users, side) for side in ("left", "right"))
        in_circles = progress.circled[users] & may_add_hidden_users(self.public, self.min_risk)
        edited = progress.plans.friends[ranges(starts, stops - starts)]
        return Movers(
            users,
            candidates[moving],
            leads[moving],
            logit(chances[moving]) - logit(base + self._aim * (1 - base)),
            surrogate.slopes(cases[moving], signs[moving]),
            in_circles,
            self.blind_edits,
            offsets(stops - starts),
            edited,
            dice_from(random),
        )
