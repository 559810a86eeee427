"""Advice and its residual without a database."""

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.audit.auditor import Auditor
from shieldgraph.audit.exposure import fit
from shieldgraph.defences.audience import everyone_exposed, just_these
from shieldgraph.defences.limits import Limits
from shieldgraph.model import PublicView, holders
from shieldgraph.options import AuditOptions
from shieldgraph.residual.measure import measure
from shieldgraph.residual.summary import RunSettings
from shieldgraph.residual.trial import Trial


def auditor_of(graph, attributes):
    attack = Attack(PublicView.of(graph, attributes))
    assessors = {each.name: fit(attack, each.name, AuditOptions())[0] for each in attributes}
    return Auditor(attack, {each.name: each.known for each in attributes}, assessors)


def some_exposed(auditor, count):
    return np.random.default_rng(0).permutation(np.flatnonzero(holders(auditor.exposed)))[:count]


def trial_of(auditor, defence, users=None, limits=None, include_unknown=False):
    audience = everyone_exposed(auditor, include_unknown) if users is None else just_these(auditor, users)
    return Trial.of(audience, audience.request(limits or Limits()), defence)


def summary_of(trial):
    lists = {"listed_costs": 0, "not_suggested": 0, "not_touched": 0}
    return measure(trial, RunSettings(audience="chosen", attackers=[], weight=None, seed=0, **lists), None, {}).summary
