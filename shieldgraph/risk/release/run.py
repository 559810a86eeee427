"""A release as a run, so that its steps and what they leave can be queried like any other's."""

from collections.abc import Mapping, Sequence

import numpy as np

from shieldgraph.defences import FOR_RELEASE
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.limits import Limits
from shieldgraph.model import Attribute, Graph, Lists, Steps, holders, mask_of
from shieldgraph.risk.assessment import Assessment
from shieldgraph.risk.by_value import by_value
from shieldgraph.risk.release.gate import Inspection
from shieldgraph.risk.residual.measure import MeasuredRun, residual_summary
from shieldgraph.risk.residual.statuses import BLENDED, HIDDEN, STILL_NAMED, Residual
from shieldgraph.risk.residual.summary import RunSettings, RunSummary
from shieldgraph.risk.residual.verdicts import verdicts


def as_run(
    graph: Graph,
    steps: Steps,
    limits: Limits,
    settings: RunSettings,
    secrets: Sequence[Attribute],
    audited: Assessment | None,
    found: Mapping[str, Inspection],
) -> MeasuredRun:
    """Only the `audited` attributes have a residual, since there is no figure from before for the others."""
    has_friends = steps.visible(graph).degrees > 0
    residuals, summaries = {}, {}
    for attribute in (each for each in secrets if audited and each.name in audited.known):
        assert audited
        name, after = attribute.name, found[attribute.name].findings
        before = audited.findings(audited.before, name, attribute.private).as_after_advice()
        twinned = (found[name].by_twins & has_friends)[after.users]
        status = np.select([after.exposed, twinned], [STILL_NAMED, BLENDED], HIDDEN)
        residuals[name] = Residual(before, after, status, np.ones(len(status), bool), after.named.astype(float))
        named = verdicts(residuals[name], attribute.private, (), None)
        values = by_value(after, attribute.private, attribute.public, attribute.known, attribute.values)
        summaries[name] = residual_summary(residuals[name], attribute.public, attribute.private, named, values)
    private = holders({each.name: each.private for each in secrets})
    exposed = mask_of(
        np.concatenate([each.findings.users[each.findings.exposed] for each in found.values()]), len(private)
    )
    edits, protected = steps.plans.edits, int((private & ~exposed).sum())
    removals = int(graph.are_friends(*edits.pairs()).sum())
    summary = RunSummary(
        method=FOR_RELEASE,
        settings=settings,
        advised=int(private.sum()),
        protected=protected,
        taken_on=0,
        edits=len(edits),
        additions=len(edits) - removals,
        removals=removals,
        hides=int(steps.aimed_at("attribute").sum()),
        unlisted=int(steps.unlisted(len(private)).sum()),
        cost=float(len(edits)),
        edits_each=len(edits) / protected if protected else None,
        hidden_alone=None,
        breaches={},
        notes={},
        not_assessed={},
        residual=summaries,
    )
    return MeasuredRun(summary, limits, steps, Ledger.open(graph, limits).step_prices(steps), Lists.none(), residuals)
