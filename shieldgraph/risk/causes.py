"""Which kind of evidence exposes a user most, and so which remedy fits."""

import numpy as np

from shieldgraph.evidence.gathering import FRIEND_COUNT, FRIENDS, GROUPS, HIDING, KINDS, PROFILE, Evidence
from shieldgraph.model import NONE, Ints, Labels, mask_of
from shieldgraph.risk.findings import Findings, or_else
from shieldgraph.risk.model import RiskModel

CAUSES = KINDS
_NEARLY = 0.8
"""A friend list holds its own length, and often echoes the profile. So a plainer kind wins if nearly as good."""


def causes_of(model: RiskModel, evidence: Evidence, findings: Findings, truth: Labels) -> Ints:
    """For each user of `findings`, a place in `CAUSES`, or `NONE` if they are not exposed."""
    exposed = findings[findings.exposed]
    truth = or_else(truth, exposed.users, exposed.inferred)
    risk = np.nan_to_num(exposed.risk)
    by_hiding = model.risks_from(HIDING, evidence, truth)
    by_count = model.risks_from(FRIEND_COUNT, evidence, truth)
    by_profile = model.risks_from(PROFILE, evidence, truth)

    by_groups = model.risks_from(GROUPS, evidence, truth)
    # Friendships could neither end such a risk nor halve it.
    beyond_friends = model.scale.exposes(by_hiding) & (by_hiding >= risk / 2)
    hiding = (by_hiding > 0) & (beyond_friends | (by_hiding >= _NEARLY * risk))
    plainer = np.maximum.reduce([by_count, by_profile, by_groups])
    plain = ~hiding & (plainer > risk / 3)
    rivalled = truth.for_users(mask_of(exposed.users[plain], truth.user_count))
    plain[plain] = plainer[plain] >= _NEARLY * model.risks_from(FRIENDS, evidence, rivalled)

    rules = {
        HIDING: hiding,
        PROFILE: plain & (by_profile == plainer),
        GROUPS: plain & (by_groups == plainer),
        FRIEND_COUNT: plain,
    }
    causes = np.full(len(findings.users), NONE, np.int8)
    causes[findings.exposed] = np.select([*rules.values()], [*map(CAUSES.index, rules)], CAUSES.index(FRIENDS))
    return causes
