"""What each kind of evidence achieves alone, and which exposes a user most."""

from collections.abc import Mapping, Sequence

import numpy as np

from shieldgraph.attackers.learned.model import Evidence, Model
from shieldgraph.audit.findings import Findings, or_else, risk_of
from shieldgraph.model import NONE, Floats, Ints, Labels, mask_of

CAUSES = ("friends", "friend_count", "profile")
FRIENDS, FRIEND_COUNT, PROFILE = range(len(CAUSES))
_NEARLY = 0.8
"""A friend list holds its own length, and often echoes the profile. So a plainer kind wins if nearly as good."""


def fit_kinds(withheld: Sequence[Evidence], public: Labels) -> dict[str, Model]:
    """A model for each kind of evidence that there is."""
    sources = withheld[0].sources
    kinds = {
        cause: [name for name in sources if (name if name in CAUSES else CAUSES[FRIENDS]) == cause] for cause in CAUSES
    }
    return {cause: Model.fit(withheld, public, names) for cause, names in kinds.items() if names}


def causes_of(kinds: Mapping[str, Model], evidence: Evidence, findings: Findings, truth: Labels) -> Ints:
    """For each user of `findings`, a place in `CAUSES`, or `NONE` if they are not exposed."""
    users, causes = findings.users[findings.exposed], np.full(len(findings.users), NONE, np.int8)
    truth = or_else(truth, users, findings.inferred[findings.exposed])
    by_count, by_profile = (risk_from(cause, kinds, evidence, truth) for cause in (FRIEND_COUNT, PROFILE))
    plainer = np.maximum(by_count, by_profile)
    wins = plainer > np.nan_to_num(findings.risk[findings.exposed]) / 3
    rivalled = truth.of(mask_of(users[wins], truth.user_count))
    wins[wins] = plainer[wins] >= _NEARLY * risk_from(FRIENDS, kinds, evidence, rivalled)
    causes[findings.exposed] = np.where(wins, np.where(by_profile >= by_count, PROFILE, FRIEND_COUNT), FRIENDS)
    return causes


def risk_from(cause: int, kinds: Mapping[str, Model], evidence: Evidence, truth: Labels) -> Floats:
    """For each holder of `truth`, their risk from one kind of evidence alone."""
    model, users = kinds.get(CAUSES[cause]), np.flatnonzero(truth.labelled)
    if model and model.calibration.weights:
        return risk_of(model.beliefs(evidence, users), users, evidence.public, truth)
    if not kinds and cause != FRIEND_COUNT:  # Nothing could be fitted, so to be named is all the risk there is.
        names = evidence.audited.attackers if cause == FRIENDS else {CAUSES[cause]} & {*evidence.sources}
        return evidence.ranking(users).by([*names]).named(truth).sum(axis=1).clip(max=1).astype(float)
    return np.zeros(len(users))
