"""Advice and its residual without a database."""

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.defences.limits import Limits
from shieldgraph.model import PublicView, holders
from shieldgraph.options import AuditOptions
from shieldgraph.risk.assessment import Assessment
from shieldgraph.risk.model import RiskModel
from shieldgraph.risk.residual.audience import everyone_exposed, just_these
from shieldgraph.risk.residual.measure import measure
from shieldgraph.risk.residual.refining import refined_advice
from shieldgraph.risk.residual.summary import RunSettings


def assessment_of(graph, attributes):
    attack = Attack(PublicView.from_attributes(graph, attributes))
    models = (RiskModel(attack, each.name, each.private, AuditOptions()) for each in attributes)
    return Assessment.from_models(attack, *models)


def some_exposed(assessment, count):
    return np.random.default_rng(0).permutation(np.flatnonzero(holders(assessment.exposed)))[:count]


def trial_of(assessment, defence, users=None, limits=None, include_unknown=False):
    audience = everyone_exposed(assessment, include_unknown) if users is None else just_these(assessment, users)
    return refined_advice(audience, audience.request(limits or Limits()), defence)


def summary_of(trial):
    lists = {"listed_costs": 0, "not_suggested": 0, "not_touched": 0}
    settings = RunSettings(audience="chosen", attackers=[], weight=None, seed=0, **lists)
    texts = {name: [*map(str, range(each.value_count))] for name, each in trial.after.view.public.items()}
    return measure(trial, settings, None, {}, texts).summary
