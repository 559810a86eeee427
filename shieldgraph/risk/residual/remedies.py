"""The remedies side by side, by how many of the exposed each protects."""

import numpy as np

from shieldgraph.model import Mask
from shieldgraph.risk.residual.evaluation import Evaluation
from shieldgraph.risk.residual.fallback import freed_by_unlisting
from shieldgraph.risk.residual.outlook import more_protected
from shieldgraph.risk.residual.summary import Outlook, Remedies


def remedies(evaluation: Evaluation, safe: Mask, larger: Outlook | None) -> Remedies:
    """`safe` are the advised users who end exposed on nothing."""
    exposed = np.zeros_like(safe)
    for each in evaluation.residuals.values():
        exposed[each.before.users[each.before.exposed]] = True
    return Remedies(
        exposed=int(exposed.sum()),
        steps=int((exposed & safe).sum()),
        larger_budget=more_protected(evaluation.request.graph.degrees[exposed], safe[exposed]) if larger else None,
        unlisting=int((exposed & freed_by_unlisting(evaluation)).sum()),
    )
