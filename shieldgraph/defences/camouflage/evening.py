"""Evening out: fit the surrogate, let each user whom it still leans toward make one edit, and fit it again."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.learned.company import Company
from shieldgraph.attackers.learned.kinds import Surroundings
from shieldgraph.attackers.learned.pointers import SEEMING, Pointers
from shieldgraph.attackers.shortlist import shortlist
from shieldgraph.defences.camouflage.circles import friends_are_alike, may_add_hidden_users
from shieldgraph.defences.camouflage.moves import LEAST_LEAD, draw_moves, strata_of
from shieldgraph.defences.camouflage.options import Movers, weigh_options
from shieldgraph.defences.camouflage.progress import Progress
from shieldgraph.defences.camouflage.surrogate import MIN_USERS, Cases, Surrogate
from shieldgraph.defences.chance import dice_from
from shieldgraph.model import Floats, Ints, Labels, Mask, Plans, offsets, ranges
from shieldgraph.options import AuditOptions
from shieldgraph.runtime.compiled import compiled, wide
from shieldgraph.runtime.workers import Threads, Workers

_CANDIDATES = 8
_SHARD = 1024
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
        for kind, group in {False: users[~circled], True: users[circled]}.items() if parted else [(False, users)]:
            if len(group) >= MIN_USERS:
                shards = self._described(around, secret, group, random)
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

    def _described(
        self, around: Surroundings, secret: Labels, users: Ints, random: np.random.Generator
    ) -> list[_Described]:
        # A shard needs working space for every user of the graph, so on a large one it takes more of them.
        parts = np.array_split(users, 2 * -(-len(users) // (2 * max(_SHARD, secret.user_count // _SHARD))))
        shards = [_Shard.of(secret, part, random) for part in parts]
        commonest = np.argsort(-self.public.counts, kind="stable")[: _CANDIDATES + 8].astype(np.int32)
        priors = np.log(np.append(secret.shares, 0) + 1e-3).astype(np.float32)
        found = self.workers.map(_describe, (around, commonest, self.public.value_count), shards)
        return [
            _Described(part, candidates, Cases(sums, _friends(around, part), priors[candidates]))
            for part, (candidates, sums) in zip(parts, found, strict=True)
        ]

    def _movers(self, common: tuple[Progress, Surrogate, int], piece: tuple[_Described, np.random.Generator]) -> Movers:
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


class _Shard(NamedTuple):
    users: Ints
    secret: Labels
    truths: Ints
    """For each user, the one of their values that this round is about."""

    @classmethod
    def of(cls, secret: Labels, users: Ints, random: np.random.Generator) -> _Shard:
        starts, stops = secret.indptr[users], secret.indptr[users + 1]
        rows = ranges(starts, stops - starts)
        own = replace(secret, users=secret.users[rows], values=secret.values[rows])
        return cls(users, own, secret.values[random.integers(starts, stops)])


class _Described(NamedTuple):
    users: Ints
    candidates: Ints
    cases: Cases


def _friends(around: Surroundings, users: Ints) -> Floats:
    return (around.indptr[users + 1] - around.indptr[users]).astype(np.float32)


def _describe(common: tuple[Surroundings, Ints, int], shard: _Shard) -> tuple[Ints, Floats]:
    """Each user's candidates (a true value, then the false ones that friends point to most), and their sums."""
    (around, commonest, value_count), (users, secret, truths) = common, shard
    candidates = np.full((len(users), min(_CANDIDATES, value_count)), value_count, np.int32)
    candidates[:, 0] = truths
    starts = np.searchsorted(secret.users, np.append(users, secret.user_count))
    _find_rivals(around, users, starts, secret.values, commonest, np.zeros(value_count + 1), candidates)
    return candidates, Company.of(around, users, candidates, value_count).sums.reshape(*candidates.shape, -1)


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
