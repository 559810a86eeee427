"""Where each user ends up, found by running the attackers on the edited view."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.audit.auditor import Auditor
from shieldgraph.audit.findings import Findings
from shieldgraph.defences.protocol import Advice
from shieldgraph.model import NONE, Ints, blended

STATUSES = ("hidden", "blended", "guess_changed", "still_named", "out_of_reach", "newly_exposed")
HIDDEN, BLENDED, GUESS_CHANGED, STILL_NAMED, OUT_OF_REACH, NEWLY_EXPOSED = range(len(STATUSES))


@dataclass(frozen=True, eq=False)
class Residual:
    """For one attribute: the advised users, and those whom other people's edits exposed."""

    before: Findings
    after: Findings
    status: Ints


def residuals_of(auditor: Auditor, advice: Advice) -> dict[str, Residual]:
    before, after = auditor.before, auditor.before.edited(advice.plans.edits)
    planned, residuals = advice.plans.lengths(before.graph.user_count) > 0, {}
    for name, bystanders in auditor.newly_exposed(advice.plans.edits).items():
        secret, known, groups = advice.secrets[name], auditor.private[name].labelled, advice.groups
        truth = secret | bystanders
        # Whoever is hidden only by other people's edits has no plan to rely on.
        safe = after.concealed(name, secret) & (planned | before.concealed(name, secret))
        alike = np.zeros_like(safe) if groups is None else blended(after.graph, groups != NONE, secret, groups)
        status = np.select(
            [~secret.labelled, alike & known, safe & known, safe | alike, planned],
            [NEWLY_EXPOSED, BLENDED, HIDDEN, GUESS_CHANGED, STILL_NAMED],
            OUT_OF_REACH,
        )
        first, last = (auditor.findings(each, name, truth, truth.labelled) for each in (before, after))
        residuals[name] = Residual(first, last, status[truth.labelled])
    return residuals
