"""Where each user ends up, by what the strongest attacker makes of the view after everyone's steps."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from shieldgraph.attackers import ATTACKERS, PANEL
from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.learned.informed import Informed
from shieldgraph.audit.auditor import Auditor
from shieldgraph.audit.causes import PROFILE, risk_from
from shieldgraph.audit.findings import Findings
from shieldgraph.audit.judges import Judge
from shieldgraph.defences.audience import Audience
from shieldgraph.defences.protocol import Advice
from shieldgraph.model import NONE, Ints, Labels, Mask, blended, mask_of
from shieldgraph.residual.summary import ResidualRow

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
_TELLING = 0.5  # At this risk from their own profile, a user stands out among those who have the same friends.


@dataclass(frozen=True, eq=False)
class Residual:
    """For one attribute: the advised users, and those whom other people's steps exposed."""

    before: Findings
    after: Findings
    status: Ints
    advised: Mask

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
        return Residual(before, after, status[order], advised[order])


def of_bystanders(auditor: Auditor, after: Attack, attribute: str, advised: Mask) -> Residual:
    """They took no advice on it, so `learned` is as strong against them as any."""
    truth = auditor.newly_exposed(after, attribute, ~advised)
    first = auditor.findings(auditor.before, attribute, truth)
    last = auditor.findings(after, attribute, truth) if truth else first
    count = len(first.users)
    return Residual(_as_informed(first), _as_informed(last), np.full(count, NEWLY_EXPOSED), np.zeros(count, bool))


def of_the_advised(audience: Audience, advice: Advice, attribute: str, judge: Judge | None, doubtful: Mask) -> Residual:
    """There is no `judge` where no friendship is edited."""
    auditor, secret = audience.auditor, advice.secrets[attribute]
    attack, users = audience.after(advice.plans), np.flatnonzero(secret.labelled)
    before = _as_informed(_before(audience, attribute, secret))
    after = (
        judge.findings(attack, secret, doubtful) if judge else _as_informed(auditor.findings(attack, attribute, secret))
    )
    acts = mask_of(np.append(advice.plans.users, audience.first_steps.users), secret.user_count)
    if judge and attribute in auditor.followers and (done := secret.of(audience.earlier.acted(len(acts)) & ~acts)):
        # Nothing new is asked of them, so the same attacker judges them before and after.
        after = Findings.joined(after[~done.labelled[users]], _as_informed(auditor.findings(attack, attribute, done)))
    if judge and not judge.model:  # Unmeasured, so nobody is safer than they were.
        learned = auditor.findings(attack, attribute, secret)
        after = replace(after, risk=np.fmax(before.risk, learned.risk), exposed=before.exposed | learned.exposed)
    known = auditor.known[attribute].labelled[users]
    acts = acts[users]
    panel = auditor.evidence(attack, attribute, secret.labelled).audited.of(users).by(ATTACKERS.with_role(PANEL))
    fooled = panel.concealed(secret)
    conditions = {
        NEWLY_EXPOSED: after.exposed & ~before.exposed,
        GUESS_CHANGED: ~known & acts & (~after.exposed | (after.inferred != before.inferred)),
        BLENDED: _blended(auditor, attack, advice, attribute)[users],
        HIDDEN: known & ~after.exposed,
        REDUCED: known & (after.risk <= before.risk / 2),
        FOOLS_PANEL: known & acts & fooled,
        STILL_NAMED: acts,
    }
    status = np.select([*conditions.values()], [*conditions], OUT_OF_REACH)
    return Residual(before, after, status, np.ones(len(users), bool))


def _before(audience: Audience, attribute: str, secret: Labels) -> Findings:
    """As the audit found them; but for whoever still showed the value, as if they had hidden it."""
    shown = audience.original.before.view.public[attribute].labelled
    parts = (audience.original, secret.of(~shown)), (audience.auditor, secret.of(shown))
    return Findings.joined(*(auditor.findings(auditor.before, attribute, truth) for auditor, truth in parts if truth))


def _as_informed(learned: Findings) -> Findings:
    """With no advice to know of, the informed attacker is `learned`."""
    return learned.beside(Informed().name, learned.named[:, -1])


def _blended(auditor: Auditor, after: Attack, advice: Advice, attribute: str) -> Mask:
    """Only known values are cover, and to have no friends is not to share them."""
    secret = advice.secrets[attribute].of(auditor.known[attribute].labelled & (after.graph.degrees > 0))
    if advice.groups is None or not secret:
        return np.zeros(secret.user_count, bool)
    alike, evidence = (
        blended(after.graph, advice.groups != NONE, secret, advice.groups),
        auditor.evidence(after, attribute, secret.labelled),
    )
    alike[secret.labelled] &= risk_from(PROFILE, auditor.assessors[attribute].kinds, evidence, secret) < _TELLING
    return alike
