"""One user's exposure and plan, in a form that can be shown to them: it states nobody else's value."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.propagation.linlbp import LinLBP
from shieldgraph.attackers.ranking import rank
from shieldgraph.defences.acceptance import Acceptance
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.limits import Limits
from shieldgraph.defences.protocol import Obstacle
from shieldgraph.evidence.groups import telling_weights
from shieldgraph.model import ACTIONS, NONE, VISIBILITIES, Attribute, Ints, Labels, Lists, Plans, PublicView, Steps
from shieldgraph.model.memberships import GROUPS
from shieldgraph.risk.causes import CAUSES
from shieldgraph.risk.findings import LEARNED, Findings
from shieldgraph.risk.residual.audience import Audience
from shieldgraph.risk.residual.case import Case, Concern, RequestList, by_the_strongest
from shieldgraph.risk.residual.circle import Circle
from shieldgraph.risk.residual.summary import ResidualRow
from shieldgraph.risk.scale import DIGITS

type Ids = Callable[[Ints], list[str]]
_LEADING_FRIENDS = _LEADING_GROUPS = 10


@dataclass(frozen=True)
class Standing:
    """The guesses are left out: a decoy is a new friend's value."""

    risk: float | None
    exposed: bool
    named_by: list[str]

    @classmethod
    def from_findings(cls, found: Findings) -> Standing:
        return cls(_figure(found.risk[0]), bool(found.exposed[0]), list(compress(found.attackers, found.named[0])))


@dataclass(frozen=True)
class Guess:
    attacker: str
    guess: str | None
    confidence: float | None
    names_user: bool


@dataclass(frozen=True)
class ValueScore:
    value: str
    score: float | None


@dataclass(frozen=True)
class FriendShare:
    friend: str
    share: float


@dataclass(frozen=True)
class TellingGroup:
    group: str
    share: float
    """Of all that the user's groups say for their value."""


@dataclass(frozen=True)
class GroupShare:
    count: int
    share: float


@dataclass(frozen=True)
class AttributeExplanation(Standing):
    visibility: str
    status: str | None
    two_values: bool
    cause: str | None
    inferred: str | None
    confidence: float | None
    attackers: list[Guess]
    linlbp_scores: list[ValueScore]
    public_friends: list[FriendShare]
    further_public_friends: GroupShare
    other_friends: GroupShare
    groups: list[TellingGroup]
    """The user's own, the most telling first."""
    too_fine: bool

    @property
    def chance(self) -> float | None:
        return self.confidence if LEARNED in self.named_by else None

    @property
    def telling_friends(self) -> list[str]:
        """The public friends who give most of the evidence, where friends are the cause."""
        if not (self.exposed and self.cause == "friends" and self.public_friends):
            return []
        return [each.friend for each in self.public_friends if 3 * each.share >= self.public_friends[0].share]


@dataclass(frozen=True)
class ExplainedStep:
    step: int
    action: str
    attribute: str | None
    friend: str | None
    cost: float
    after: dict[str, Standing]
    measured: bool
    """Only a whole plan is. Until then, `after` is the worse of before the plan and after it."""


@dataclass(frozen=True)
class Explanation:
    user: str
    run: int | None
    run_outdated: bool
    method: str
    budget: int
    attributes: dict[str, AttributeExplanation]
    plan: list[ExplainedStep]
    """Where there are `lists`, its additions are one way in which they may be filled."""
    lists: list[RequestList]
    acceptance: Acceptance
    showing: dict[str, list[str]]
    """By attribute that they are to hide, the values that they show."""
    obstacle: Obstacle | None
    caveat: str
    letter: str = ""
    circles: dict[str, Circle] = field(default_factory=dict)
    """By attribute, for the picture. They name friends' public values, so they are not in the JSON."""

    @property
    def case(self) -> Case:
        after = self.plan[-1].after if self.plan else {}
        named = {name for name, each in after.items() if by_the_strongest(each.named_by)}
        concerns = [
            Concern(
                name, each.visibility, each.exposed, each.chance, each.cause, each.status, each.too_fine, name in named
            )
            for name, each in self.attributes.items()
        ]
        steps = [(each.action, each.friend or each.attribute) for each in self.plan]
        return Case(self.user, self.method, self.budget, concerns, steps, self.lists, self.acceptance, self.showing)


def explain_attribute(
    audience: Audience, attribute: Attribute, user: int, status: str | None, ids_of: Ids, group_names: Ids
) -> AttributeExplanation:
    """What each attacker infers about one attribute, and which friends give it away."""
    assessment = audience.assessment if attribute.public.labelled[user] else audience.original
    attack, name, texts, users = assessment.before, attribute.name, (*attribute.values, None), np.array([user])
    graph, public, secret = attack.graph, attack.view.public[name], audience.secrets[name]
    ranking = attack.ranking(name).for_users(users)
    found = assessment.findings(attack, name, secret)
    guesses = np.append(ranking.guesses[0], found.inferred)
    chances = np.full(len(guesses), np.nan)
    if fitted := assessment.models[name].model:
        own = fitted.predict(assessment.evidence(attack, name, secret.labelled), users)
        chances[guesses != NONE] = own.of_values(np.zeros_like(guesses), guesses)[guesses != NONE]
    model = LinLBP.among(attack.attackers)
    floor, column = model.floor(graph, public)[user], ranking.attackers.index(model.name)
    leading = zip(ranking.values[0, column], ranking.scores[0, column], strict=True)
    attackers = zip(found.attackers, guesses, chances, found.named[0].tolist(), strict=True)
    standing = Standing.from_findings(found)
    return AttributeExplanation(
        standing.risk,
        standing.exposed,
        standing.named_by,
        VISIBILITIES[attribute.visibility[user]],
        None if status == "out_of_reach" and not standing.exposed else status,  # An unknown user who needs no plan.
        attribute.public.two_valued,
        (*CAUSES, None)[assessment.causes(name, secret)[user]],
        texts[found.inferred[0]],
        _figure(found.confidence[0]),
        [Guess(attacker, texts[guess], _figure(chance), named) for attacker, guess, chance, named in attackers],
        [ValueScore(attribute.values[value], _figure(score + floor)) for value, score in leading if value != NONE],
        *_informants(attack, name, user, secret.values, ids_of),
        _telling_groups(audience.original.before.view.hiding(name, users), name, user, secret.values, group_names),
        attribute.too_fine,
    )


def explain_steps(
    audience: Audience,
    plans: Plans,
    limits: Limits,
    before: Mapping[str, Standing],
    outcomes: Mapping[str, ResidualRow],
    ids_of: Ids,
) -> Iterator[ExplainedStep]:
    """The informed attacker is trained on whole plans, so part of one is not counted as any help."""
    view, worse, after = audience.original.before.view, {}, {}
    for name, first in before.items():
        worse[name] = after[name] = Standing(first.risk, first.exposed, first.named_by)
        if outcome := outcomes.get(name):
            last = after[name] = Standing(
                outcome.risk, outcome.exposed(audience.original.models[name].scale.min_risk), outcome.named_by
            )
            risk = max((each for each in (first.risk, last.risk) if each is not None), default=None)
            worse[name] = Standing(
                risk, first.exposed or last.exposed, [*dict.fromkeys(first.named_by + last.named_by)]
            )
    steps = Steps.joined(audience.first_steps, Steps.editing(view.graph, plans))
    for at, cost in enumerate(Ledger.open(view.graph, limits).step_prices(steps).tolist()):
        action, measured = ACTIONS[steps.actions[at]], at + 1 == len(steps) and bool(outcomes)
        yield ExplainedStep(
            at + 1,
            action.name,
            [*view.public, GROUPS][steps.targets[at]] if action.target == "attribute" else None,
            ids_of(steps.targets[[at]])[0] if action.target == "friend" else None,
            cost,
            after if measured else worse,
            measured,
        )


def explain_lists(lists: Lists, ids_of: Ids) -> list[RequestList]:
    friends = np.split(lists.friends, lists.starts[1:-1])
    return [RequestList(needed, ids_of(own)) for needed, own in zip(lists.needed.tolist(), friends, strict=False)]


def _informants(
    attack: Attack, attribute: str, user: int, truths: Ints, ids_of: Ids
) -> tuple[list[FriendShare], GroupShare, GroupShare]:
    """Each friend's share of LinLBP's evidence for the true values. Ranking hidden friends would reveal theirs."""
    friends, public = attack.graph.friends(user), attack.view.public[attribute]
    pairs = Labels.from_pairs(
        public.user_count, public.value_count, friends.repeat(len(truths)), np.tile(truths, len(friends))
    )
    view, model = attack.view.showing(attribute, public.among(truths)), LinLBP.among(attack.attackers)
    ranking = rank([model], view, attribute, friends, probes=pairs, workers=attack.workers)
    sent = np.maximum(ranking.probed, 0).reshape(len(friends), len(truths)).sum(axis=1, dtype=np.float64)
    shares, shown = sent / (sent.sum() or 1), public.labelled[friends]
    leading = [at for at in np.argsort(-shares, kind="stable") if shown[at] and shares[at] > 0][:_LEADING_FRIENDS]
    rest = shown.copy()
    rest[leading] = False
    further, others = (GroupShare(int(each.sum()), round(float(shares[each].sum()), DIGITS)) for each in (rest, ~shown))
    return (
        list(map(FriendShare, ids_of(friends[leading]), shares[leading].round(DIGITS).tolist(), strict=True)),
        further,
        others,
    )


def _telling_groups(view: PublicView, attribute: str, user: int, truths: Ints, names: Ids) -> list[TellingGroup]:
    if not (view.groups and view.groups.degrees[user]):
        return []
    weights = telling_weights(view, attribute, user, truths).astype(np.float64)
    leading = np.argsort(-weights, kind="stable")[: min(_LEADING_GROUPS, np.count_nonzero(weights))]
    shares = (weights[leading] / (weights.sum() or 1)).round(DIGITS).tolist()
    return [*map(TellingGroup, names(view.groups.groups_of(user)[leading]), shares, strict=True)]


def _figure(number: float) -> float | None:
    return None if np.isnan(number) else round(float(number), DIGITS)
