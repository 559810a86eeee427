"""Where each user ends up, by what the strongest attacker makes of the view after everyone's steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from shieldgraph.attackers import ATTACKERS, PANEL
from shieldgraph.attackers.attack import Attack
from shieldgraph.defences.protocol import Advice
from shieldgraph.model import NONE, Floats, Graph, Ints, Labels, Mask, blended, mask_of
from shieldgraph.risk.assessment import Assessment
from shieldgraph.risk.findings import Findings
from shieldgraph.risk.informed import InformedModel
from shieldgraph.risk.residual.audience import Audience
from shieldgraph.risk.residual.summary import ResidualRow

STATUSES = (
    "hidden",
    "blended",
    "reduced",
    "fools_panel",
    "guess_changed",
    "still_named",
    "out_of_reach",
    "newly_exposed",
)
HIDDEN, BLENDED, REDUCED, FOOLS_PANEL, GUESS_CHANGED, STILL_NAMED, OUT_OF_REACH, NEWLY_EXPOSED = range(len(STATUSES))
HELPED = HIDDEN, BLENDED, REDUCED, GUESS_CHANGED


@dataclass(frozen=True, eq=False)
class Residual:
    """For one attribute: the advised users, and those whom other people's steps exposed."""

    before: Findings
    after: Findings
    status: Ints
    advised: Mask
    named: Floats
    """By user and attacker: in what share of the draws of answers they are named."""

    def outcome(self, user: int) -> ResidualRow:
        row = int(np.searchsorted(self.after.users, user))
        risk, named_by = float(self.after.risk[row]), list(compress(self.after.attackers, self.after.named[row]))
        return ResidualRow(
            STATUSES[self.status[row]], bool(self.advised[row]), None if np.isnan(risk) else risk, named_by
        )

    def __or__(self, other: Residual) -> Residual:
        order = np.argsort(np.append(self.before.users, other.before.users))
        status, advised = np.append(self.status, other.status), np.append(self.advised, other.advised)
        before, after = Findings.joined(self.before, other.before), Findings.joined(self.after, other.after)
        return Residual(before, after, status[order], advised[order], np.vstack([self.named, other.named])[order])


def of_bystanders(assessment: Assessment, draws: Sequence[Attack], attribute: str, advised: Mask) -> Residual:
    """They took no advice on it, so the audit's attacker reads both views. A second fit would flag others by chance."""
    truth = assessment.private[attribute].for_users(~advised & ~assessment.exposed[attribute].labelled)
    first = assessment.findings(assessment.before, attribute, truth).as_after_advice()
    found = [assessment.findings(each, attribute, truth).as_after_advice() if truth else first for each in draws]
    last = Findings.averaged(found, assessment.models[attribute].scale)
    rows, count = last.exposed, np.count_nonzero(last.exposed)
    return Residual(first[rows], last[rows], np.full(count, NEWLY_EXPOSED), np.zeros(count, bool), _named(found)[rows])


def of_the_advised(
    audience: Audience,
    advice: Advice,
    draws: Sequence[Attack],
    attribute: str,
    informed: InformedModel | None,
    unfamiliar: Mask,
) -> Residual:
    """There is no `informed` model where no friendship is edited."""
    assessment, secret = audience.assessment, advice.secrets[attribute]
    users = np.flatnonzero(secret.labelled)
    acting = advice.planned(secret.user_count) | mask_of(audience.first_steps.users, secret.user_count)
    before = _before(audience, attribute, secret).as_after_advice()
    # Nothing new is asked of these followers, so one fit reads both views, as for bystanders.
    done = secret.for_users(audience.earlier.acted(len(acting)) & ~acting & (attribute in assessment.followers))

    def findings(attack: Attack) -> Findings:
        if informed is None:
            return assessment.findings(attack, attribute, secret).as_after_advice()
        found = informed.findings(attack, secret, unfamiliar)
        if informed.model is None:  # What the steps achieve cannot be measured, so nobody is safer for them.
            unaware = assessment.findings(attack, attribute, secret).no_safer_than(before)
            return replace(found, risk=unaware.risk, exposed=unaware.exposed)
        if not done:
            return found
        theirs = assessment.findings(attack, attribute, done).as_after_advice()
        return Findings.joined(found[~done.labelled[users]], theirs)

    def fools_panel(attack: Attack) -> Mask:
        panel = assessment.evidence(attack, attribute, secret.labelled).panel.for_users(users)
        return panel.by(ATTACKERS.with_role(PANEL)).concealed(secret)

    found = [*map(findings, draws)]
    after = Findings.averaged(found, assessment.models[attribute].scale)
    known, acts = assessment.known[attribute].labelled[users], acting[users]
    conditions = {
        NEWLY_EXPOSED: after.exposed & ~before.exposed,
        GUESS_CHANGED: ~known & acts & (~after.exposed | (after.inferred != before.inferred)),
        BLENDED: _blended(assessment, draws[0].graph, advice, attribute)[users] & ~after.exposed,
        HIDDEN: known & ~after.exposed,
        REDUCED: known & (after.risk <= before.risk / 2),
        FOOLS_PANEL: known & acts & np.all([*map(fools_panel, draws)], axis=0),
        STILL_NAMED: acts,
    }
    status = np.select([*conditions.values()], [*conditions], OUT_OF_REACH)
    return Residual(before, after, status, np.ones(len(users), bool), _named(found))


def _named(draws: Sequence[Findings]) -> Floats:
    return np.mean([each.named for each in draws], axis=0)


def _before(audience: Audience, attribute: str, secret: Labels) -> Findings:
    """As the audit found them; but for whoever still showed the value, as if they had hidden it."""
    shown = audience.original.before.view.public[attribute].labelled
    parts = (audience.original, secret.for_users(~shown)), (audience.assessment, secret.for_users(shown))
    return Findings.joined(*(each.findings(each.before, attribute, truth) for each, truth in parts if truth))


def _blended(assessment: Assessment, graph: Graph, advice: Advice, attribute: str) -> Mask:
    """Only known values are cover, and to have no friends is not to share them."""
    secret = advice.secrets[attribute].for_users(assessment.known[attribute].labelled & (graph.degrees > 0))
    if advice.groups is None or not secret:
        return np.zeros(secret.user_count, bool)
    return blended(graph, advice.groups != NONE, secret, advice.groups)
