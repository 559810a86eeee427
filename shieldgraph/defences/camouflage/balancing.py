"""Evening out: fit the surrogate, let each user whom it still leans toward make one edit, and fit it again."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logit

from shieldgraph.attackers.attack import Attack
from shieldgraph.defences.camouflage.circles import friends_are_alike
from shieldgraph.defences.camouflage.describing import Described, described
from shieldgraph.defences.camouflage.moves import LEAST_LEAD, draw_moves, strata_of
from shieldgraph.defences.camouflage.options import Movers, weigh_options
from shieldgraph.defences.camouflage.progress import Progress
from shieldgraph.defences.camouflage.surrogate import MIN_USERS, MOST_USERS, Surrogate
from shieldgraph.defences.chance import dice_from
from shieldgraph.defences.discretion import may_add_hidden_users
from shieldgraph.defences.limits import Limits
from shieldgraph.defences.protocol import Request
from shieldgraph.evidence.ties.kinds import Surroundings
from shieldgraph.evidence.ties.pointers import Pointers
from shieldgraph.model import Floats, Ints, Labels, Mask, Plans, mask_of, offsets, ranges, sample
from shieldgraph.options import AuditOptions
from shieldgraph.runtime.workers import Threads, Workers

HOPELESS = 0.7
"""A plan that leaves the surrogate's risk this high is not worth asking for."""
_AIM = 0.25
_REACH = 5.0  # In log odds, about the most that a whole run of turns takes off a risk, once the best edits are made.
_BEST_EDITS = 0.25  # The share of the turns in which they are.


@dataclass(eq=False)
class Balancer:
    """For one attribute."""

    attribute: str
    public: Labels
    apparent: Labels
    suspected: Labels | None
    """They seem to hold that value, so that a patch of blanks is a circle like any other, to thin and to copy."""
    base: Floats
    """Each value's share among all whose value is known."""
    pointers: Pointers
    strata: Ints
    """Only `blind_edits` need them."""
    min_risk: float
    limits: Limits
    workers: Workers
    blind_edits: bool
    risks: Floats
    """For each user, by the latest surrogate; zero until there is one."""
    given_up: Mask
    """Who is so far from hidden that the turns which are left would not get them there."""
    surrogates: dict[bool, Surrogate] = field(default_factory=dict)
    """One for the users with decoy circles, and one for the rest."""

    @classmethod
    def from_request(cls, request: Request, attack: Attack, attribute: str, private: Labels, advised: Mask) -> Balancer:
        """`attack` is on the view that it plans on, and `private` has the values that this view lacks."""
        public = attack.view.public[attribute]
        suspected = request.suspected.get(attribute)
        pointers = Pointers.from_attack(attack, attribute, advised).seeming(suspected)
        blind = not (friends_are_alike(attack.graph, public) or may_add_hidden_users(public, AuditOptions.min_risk))
        return cls(
            attribute=attribute,
            public=public,
            apparent=apparent_values(request, attack, attribute),
            suspected=suspected,
            base=(public | private).shares,
            pointers=pointers,
            strata=strata_of(attack, attribute, pointers, private) if blind else np.zeros(public.user_count, np.int64),
            min_risk=request.min_risk,
            limits=request.limits,
            workers=attack.workers,
            blind_edits=blind,
            risks=np.zeros(public.user_count),
            given_up=np.zeros(public.user_count, bool),
        )

    def refresh(self, edited: Attack, advised: Mask) -> None:
        self.pointers = self.pointers.refreshed(edited, self.attribute, advised).seeming(self.suspected)

    def moves(self, progress: Progress, secret: Labels, turns: int, left: float, random: np.random.Generator) -> Plans:
        """Up to `turns` edits, or undoings of one, for some holders of `secret`. A share of all turns is `left`."""
        too_high = expit(logit(HOPELESS) + _REACH * left) if left <= 1 - _BEST_EDITS else np.inf
        around = Surroundings.from_graph(progress.graph, progress.advised, self.pointers)
        users = np.flatnonzero(secret.labelled)
        circled = progress.circled[users]
        movers: list[Movers] = []
        parted = min(np.count_nonzero(circled), np.count_nonzero(~circled)) >= MIN_USERS
        groups = {False: users[~circled], True: users[circled]} if parted else {False: users}
        for kind, group in groups.items():
            if len(group) >= MIN_USERS:
                taught = sample(mask_of(group, secret.user_count), MOST_USERS, random)
                needed = group[taught[group] | ~(self.given_up | progress.settled)[group]]
                shards = described(around, self.apparent, secret, needed, self.workers, random)
                surrogate = Surrogate.fit(
                    [each.cases[taught[each.users]] for each in shards], self.surrogates.get(kind)
                )
                self.surrogates[kind], pieces = surrogate, zip(shards, random.spawn(len(shards)), strict=True)
                movers += Threads().map(self._movers, (progress, surrogate, turns, too_high), pieces)
        shared = around, progress.ledger, self.public.labelled, self.public.value_count
        weighed = zip(movers, self.workers.map(weigh_options, shared, movers), strict=True)
        return Plans.joined(draw_moves(each, options, self.strata, turns, random) for each, options in weighed)

    @property
    def _aim(self) -> float:
        """Where one guess in two is right by luck, a risk just below the limit still leaves the attacker ahead."""
        return self.min_risk * (1 if may_add_hidden_users(self.public, AuditOptions.min_risk) else _AIM)

    def _movers(
        self, common: tuple[Progress, Surrogate, int, float], piece: tuple[Described, np.random.Generator]
    ) -> Movers:
        """Those of a shard who edit in this round. It notes everyone's risk."""
        (progress, surrogate, turns, too_high), ((users, candidates, cases), random) = common, piece
        chances, leads, signs = surrogate.verdicts(cases)
        base, leads = self.base[candidates[:, 0]], np.maximum(leads, LEAST_LEAD)
        self.risks[users] = risks = (chances - base) / np.maximum(1 - base, 1e-3)
        self.given_up[users[risks > too_high]] = True
        moving = np.flatnonzero(
            (risks > self._aim) & ~self.given_up[users] & (random.random(len(users)) < leads * turns**0.5)
        )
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
            progress.additions[users] < self.limits.most_additions,
            np.array([self.limits.acceptance.stranger, self.limits.acceptance.mutual]),
            offsets(stops - starts),
            edited,
            dice_from(random),
        )


def apparent_values(request: Request, attack: Attack, attribute: str) -> Labels:
    """The public values and the suspected ones."""
    public, suspected = attack.view.public[attribute], request.suspected.get(attribute)
    return public | suspected.for_users(~public.labelled) if suspected else public
