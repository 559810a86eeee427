"""The fewest edits after which what the public sees is about as likely under several values.

Making an attacker wrong is not privacy: the push leaves a mark, and the true value is the runner-up.
This makes it unsure.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.defences.camouflage.balancing import HOPELESS, Balancer, apparent_values
from shieldgraph.defences.camouflage.circles import budget_for, circles, friends_are_alike
from shieldgraph.defences.camouflage.earlier import carried_on
from shieldgraph.defences.camouflage.progress import Progress
from shieldgraph.defences.camouflage.schedule import Schedule
from shieldgraph.defences.chance import keyed_random
from shieldgraph.defences.discretion import discreet
from shieldgraph.defences.limits import Limits
from shieldgraph.defences.nearby import allows_strangers
from shieldgraph.defences.protocol import Advice, Defence, Obstacle, Request
from shieldgraph.model import Edits, Mask, Plans, Secrets, holders, with_more
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.progress import track
from shieldgraph.runtime.workers import serial_blas

_MOST_ROUNDS, _MOST_RETRIES = 1000, 20
_RETRIES = 2
_ENOUGH_USERS, _ENOUGH_READERS = 600, 100


@dataclass(frozen=True)
class Camouflage(Defence):
    """Decoy circles where friends are alike and few, then evening out for everyone, and for whoever that exposes."""

    rounds: int | None = None
    """Of evening out. By default, fewer the more each costs."""
    retries: int | None = None
    """For the plans that fail. By default two, but none on a large job."""
    never_backfires = True
    protects = True
    sees_direction = True

    def __post_init__(self) -> None:
        if self.rounds is not None and not 1 <= self.rounds <= _MOST_ROUNDS:
            raise Refusal(f"--rounds must be from 1 to {_MOST_ROUNDS:,}, not {self.rounds}.")
        if self.retries is not None and not 0 <= self.retries <= _MOST_RETRIES:
            raise Refusal(f"--retries must be from 0 to {_MOST_RETRIES}, not {self.retries}.")

    def retries_for(self, request: Request) -> int:
        usual = 0 if request.is_large else _RETRIES
        return usual if self.retries is None else self.retries

    def advise(self, request: Request) -> Advice:
        secrets, graph = request.secrets, request.graph
        if not (len(request.advised) and request.limits.budget):
            return Advice(Plans.none(), secrets)
        ledger, waiting, planned, settled = carried_on(request, request.earlier.method == self.name)
        if settled[request.advised].all():
            return Advice(waiting, secrets)
        random = keyed_random(request, request.private)
        attack, stand_ins = _stand_ins(request, random)
        private = with_more(with_more(secrets, request.private), stand_ins)
        advised, contested = (
            holders(secrets, stand_ins),
            [name for name in secrets if _has_rivals(request, attack, name)],
        )
        balancers = dict(
            attack.for_each(
                contested,
                lambda name: Balancer.from_request(request, attack, name, private[name], advised),
                "Preparing",
            )
        )
        everyone, acted = with_more(secrets, stand_ins), request.earlier.acted(graph.user_count)
        progress = Progress(graph, ledger, waiting, holders(everyone) | acted, np.zeros_like(acted), settled)
        evened = {name: everyone[name] for name in balancers}
        again = bool(request.standing.planned(graph.user_count).any())
        schedule = Schedule.for_job(attack.view, evened, request.limits.budget, self.rounds, again)
        with serial_blas():
            if allows_strangers(request.limits) and request.limits.acceptance.stranger:
                progress = _with_circles(progress, balancers.values(), everyone, planned, request.limits, random)
            progress = _evened_out(progress, attack, balancers.values(), everyone, schedule, random)
            for _ in range(schedule.checks):
                wider = request.widened(secrets, progress.plans.for_users(holders(secrets)).edits)
                if sum(map(len, wider.values())) == sum(map(len, secrets.values())):
                    break
                secrets, everyone = wider, with_more(wider, stand_ins)
                progress = replace(progress, advised=holders(everyone) | acted)
                progress = _evened_out(progress, attack, balancers.values(), everyone, schedule.late(), random)
        helped = np.zeros(graph.user_count, bool)
        for name, each in balancers.items():
            helped |= everyone[name].labelled & (each.risks < HOPELESS)
        plans = progress.plans.for_users(helped & ~settled)
        for name in balancers:
            readers = secrets[name] if len(secrets[name]) >= _ENOUGH_READERS else everyone[name]
            plans = discreet(plans, graph, readers, private[name], random)
        plans = Plans.joined([plans.for_users(holders(secrets)), waiting.for_users(settled)])
        # Additions first, and otherwise by lot: the order would tell which new friends go together.
        order = np.lexsort((random.random(len(plans)), graph.are_friends(plans.users, plans.friends)))
        return Advice(Plans.from_steps(plans.users[order], plans.friends[order]), secrets)

    def obstacle(self, request: Request, user: int, notes: Mapping[str, float]) -> Obstacle:
        enough = budget_for(int(request.graph.degrees[user]))
        if enough <= request.limits.budget:
            return super().obstacle(request, user, notes)
        text = f"With so many friends, it would take a budget of roughly {enough}. --budget {enough} tries that."
        return Obstacle("many_friends", enough, text)


def _has_rivals(request: Request, attack: Attack, attribute: str) -> bool:
    return len(apparent_values(request, attack, attribute).by_frequency) > 1


def _stand_ins(request: Request, random: np.random.Generator) -> tuple[Attack, Secrets]:
    """The surrogate needs many users to learn from. Where few are advised, others are advised too, on paper."""
    view, free, stand_ins = request.panel.view, ~holders(request.secrets), {}
    for name, secret in request.secrets.items():
        missing, public = (_ENOUGH_USERS - int(secret.labelled.sum())) * bool(secret), view.public[name]
        private = request.private.get(name, secret).for_users(free).sample(max(missing, 0), random)
        missing = min(missing - int(private.labelled.sum()) - _ENOUGH_USERS // 2, int(public.labelled.sum()) // 5)
        hidden = public.for_users(free).sample(max(missing, 0), random)
        stand_ins[name], view = private | hidden, view.hiding(name, hidden.users) if hidden else view
    return request.panel.on(view), stand_ins


def _with_circles(
    progress: Progress,
    balancers: Iterable[Balancer],
    secrets: Secrets,
    planned: Mask,
    limits: Limits,
    random: np.random.Generator,
) -> Progress:
    """A circle from elsewhere is a decoy for all that a user's friends share, so each user's are for one attribute.

    Those who were `planned` for earlier keep the decoys that they have.
    """
    graph = progress.unedited
    waiting = (graph.degrees <= limits.budget) & (graph.degrees > 0)
    for each in sorted(balancers, key=lambda each: each.public.shares @ each.public.shares):  # The finest first.
        secret = secrets[each.attribute]
        if (chosen := (waiting | planned) & secret.labelled).any() and friends_are_alike(graph, each.public):
            ledger = progress.ledger.after(Edits.none())
            users = np.flatnonzero(chosen & ~planned)
            made = circles(ledger, limits, each.pointers, each.public, secret, users, each.min_risk, random)
            progress = replace(progress, plans=Plans.joined([progress.plans, made]), circled=progress.circled | chosen)
            waiting &= ~chosen
    return progress


def _evened_out(
    progress: Progress,
    attack: Attack,
    balancers: Iterable[Balancer],
    secrets: Secrets,
    schedule: Schedule,
    random: np.random.Generator,
) -> Progress:
    active = {each.attribute: each for each in balancers if secrets[each.attribute]}

    def moves(progress: Progress, done: int, randoms: Mapping[str, np.random.Generator], name: str) -> Plans:
        balancer = active[name]
        if schedule.refreshes(done) and len(progress.plans):
            balancer.refresh(attack.on(replace(attack.view, graph=progress.graph)), progress.advised)
        return balancer.moves(progress, secrets[name], schedule.turns[done], schedule.share_left(done), randoms[name])

    for done in track(range(len(schedule.turns)), "Evening out", len(schedule.turns)):
        randoms = dict(zip(active, random.spawn(len(active)), strict=True))
        made = attack.for_each(active, partial(moves, progress, done, randoms), "Weighing edits")
        progress = progress.after(Plans.joined(each for _, each in made), random)
        # Plans that will come to nothing use up other people's budgets, and mislead the surrogate.
        hopeful = [secrets[name].labelled & ~each.given_up for name, each in active.items()]
        progress = progress.for_users(np.any([progress.settled, *hopeful], axis=0))
    return progress
