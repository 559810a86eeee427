"""Evening out: fit the surrogate, let each user whom it still leans toward make one edit, and fit it again."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.learned.company import Company
from shieldgraph.attackers.learned.features import shortlist
from shieldgraph.attackers.learned.kinds import Surroundings
from shieldgraph.attackers.learned.pointers import SEEMING, Pointers
from shieldgraph.defences.camouflage.circles import friends_are_alike, may_add_hidden_users
from shieldgraph.defences.camouflage.moves import draw_moves, strata_of
from shieldgraph.defences.camouflage.options import Movers, weigh_options
from shieldgraph.defences.camouflage.progress import Progress
from shieldgraph.defences.camouflage.surrogate import MIN_USERS, Cases, Surrogate
from shieldgraph.defences.chance import dice_from
from shieldgraph.model import Floats, Ints, Labels, Mask, Plans, in_parts, mask_of, offsets, ranges
from shieldgraph.options import AuditOptions
from shieldgraph.runtime.compiled import compiled, wide
from shieldgraph.runtime.workers import Workers

_CANDIDATES = 8
_SHARD = 1024
_LEAST_LEAD = 0.3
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

    def moves(self, progress: Progress, secret: Labels, random: np.random.Generator) -> Plans:
        """One edit, or the undoing of one, for some of the holders of `secret`."""
        around, users = (
            Surroundings.of(progress.graph, progress.advised, self.pointers),
            np.flatnonzero(secret.labelled),
        )
        truths = secret.values[random.integers(secret.indptr[users], secret.indptr[users + 1])]
        parts = in_parts(np.arange(len(users)), _SHARD)
        common = (
            around,
            np.argsort(-self.public.counts, kind="stable")[: _CANDIDATES + 8].astype(np.int32),
            self.public.value_count,
        )
        pieces = (
            _Shard(users[part], secret.of(mask_of(users[part], secret.user_count)), truths[part]) for part in parts
        )
        candidates, sums = map(np.concatenate, zip(*self.workers.map(_describe, common, pieces), strict=True))
        priors = np.log(np.append(secret.shares, 0) + 1e-3).astype(np.float32)[candidates]
        cases = Cases(sums.reshape(*candidates.shape, -1), progress.graph.degrees[users].astype(np.float32), priors)

        circled, movers = progress.circled[users], []
        if min(np.count_nonzero(circled), np.count_nonzero(~circled)) < MIN_USERS:
            circled = np.zeros_like(circled)
        for kind in np.unique(circled).tolist():
            rows = np.flatnonzero(circled == kind)
            if len(rows) >= MIN_USERS:
                self.surrogates[kind] = Surrogate.fit(own := cases[rows], self.surrogates.get(kind), random)
                chances, leads, signs = self.surrogates[kind].verdicts(own)
                base, leads = self.public.shares[truths[rows]], np.maximum(leads, _LEAST_LEAD)
                self.risks[users[rows]] = risks = (chances - base) / np.maximum(1 - base, 1e-3)
                moving = np.flatnonzero((risks > self._aim) & (random.random(len(rows)) < leads))
                for part in in_parts(moving, _SHARD):
                    slopes, chosen = self.surrogates[kind].slopes(own[part], signs[part]), rows[part]
                    movers.append(
                        self._movers(progress, users[chosen], candidates[chosen], leads[part], slopes, random)
                    )
        shared = around, progress.ledger, self.public.labelled, self.public.value_count
        weighed = zip(movers, self.workers.map(weigh_options, shared, movers), strict=True)
        return Plans.joined(draw_moves(each, options, self.strata, random) for each, options in weighed)

    @property
    def _aim(self) -> float:
        """Where one guess in two is right by luck, a risk just below the limit still leaves the attacker ahead."""
        return self.min_risk * (1 if may_add_hidden_users(self.public, AuditOptions.min_risk) else _AIM)

    def _movers(
        self,
        progress: Progress,
        users: Ints,
        candidates: Ints,
        leads: Floats,
        slopes: Floats,
        random: np.random.Generator,
    ) -> Movers:
        starts, stops = (np.searchsorted(progress.plans.users, users, side) for side in ("left", "right"))
        in_circles = progress.circled[users] & may_add_hidden_users(self.public, self.min_risk)
        edited = progress.plans.friends[ranges(starts, stops - starts)]
        return Movers(
            users,
            candidates,
            leads,
            slopes,
            in_circles,
            self.blind_edits,
            offsets(stops - starts),
            edited,
            dice_from(random),
        )


class _Shard(NamedTuple):
    users: Ints
    secret: Labels
    truths: Ints
    """For each user, the one of their values that this round is about."""


def _describe(common: tuple[Surroundings, Ints, int], shard: _Shard) -> tuple[Ints, Floats]:
    """Each user's candidates (a true value, then the false ones that friends point to most), and their sums."""
    (around, commonest, value_count), (users, secret, truths) = common, shard
    candidates = np.full((len(users), min(_CANDIDATES, value_count)), value_count, np.int32)
    candidates[:, 0] = truths
    _find_rivals(
        around,
        users,
        np.searchsorted(secret.users, np.append(users, secret.user_count)),
        secret.values,
        commonest,
        np.zeros(value_count + 1),
        candidates,
    )
    return candidates, Company.of(around, users, candidates, value_count).sums


@compiled
def _find_rivals(
    around: Surroundings, users: Ints, starts: Ints, truths: Ints, commonest: Ints, tally: Floats, candidates: Ints
) -> None:
    values, amounts, _ = around.pointers
    for row, user in enumerate(users):
        friends, filled = around.indices[around.indptr[user] : around.indptr[user + 1]], wide(0)
        for place in range(len(commonest)):
            tally[commonest[place]] = 1e-3 / (1 + place)
        for friend in friends:
            for place in range(values.shape[2]):
                tally[values[friend, SEEMING, place]] += amounts[friend, SEEMING, place]
        for value in truths[starts[row] : starts[row + 1]]:
            tally[value] = 0
        for value in commonest:
            filled = shortlist(candidates[row, 1:], tally, wide(value), filled)
        for friend in friends:
            for value in values[friend, SEEMING]:
                filled = shortlist(candidates[row, 1:], tally, wide(value), filled)
        for friend in friends:
            for value in values[friend, SEEMING]:
                tally[value] = 0
