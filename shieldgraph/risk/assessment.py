"""Everyone's standing in a view, attribute by attribute, and how it changes as the view does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.evidence.gathering import Evidence
from shieldgraph.model import NONE, Ints, Labels, Mask, Secrets, Steps, among, mask_of
from shieldgraph.risk.causes import causes_of
from shieldgraph.risk.findings import Findings
from shieldgraph.risk.model import RiskModel

type Revision = Callable[[Attack, Findings, Labels], Findings]
"""Given the true values, it scores some of the users again, knowing that they took advice."""


@dataclass(frozen=True, eq=False)
class Audited:
    """What an audit found on the private users, so that its attackers need not run again."""

    findings: Findings
    causes: Ints


@dataclass(frozen=True, eq=False)
class Assessment:
    before: Attack
    """On the view as it stands."""
    known: Secrets
    """For each attribute that is covered, all the values on record."""
    models: Mapping[str, RiskModel]
    followers: Mapping[str, Revision] = field(default_factory=dict)
    """By attribute, where some users have taken earlier advice."""
    audited: Mapping[str, Audited] = field(default_factory=dict)

    @classmethod
    def from_models(cls, attack: Attack, *models: RiskModel) -> Assessment:
        known = {each.attribute: each.public | each.private for each in models}
        return cls(attack, known, {each.attribute: each for each in models})

    def after(self, steps: Steps) -> Assessment:
        return replace(self, before=self.before.on(steps.applied_to(self.before.view))) if len(steps) else self

    @cached_property
    def private(self) -> Secrets:
        return {name: known.for_users(~self.before.view.public[name].labelled) for name, known in self.known.items()}

    @cached_property
    def exposed(self) -> Secrets:
        return {name: self._exposed(self.before, name, truth) for name, truth in self.private.items()}

    def newly_exposed(self, after: Attack, attribute: str, among: Mask) -> Labels:
        return self._exposed(
            after, attribute, self.private[attribute].for_users(among & ~self.exposed[attribute].labelled)
        )

    def causes(self, attribute: str, truth: Labels) -> Ints:
        """For each user of the graph, a place in `CAUSES` if they hold `truth` and are exposed, or else `NONE`."""
        causes, users = np.full(truth.user_count, NONE, np.int8), np.flatnonzero(truth.labelled)
        if audited := self._audited(self.before, attribute, users):
            causes[users] = audited.causes[np.searchsorted(audited.findings.users, users)]
        elif truth:
            evidence = self.evidence(self.before, attribute, truth.labelled)
            found = self.findings(self.before, attribute, truth)
            causes[users] = causes_of(self.models[attribute], evidence, found, truth)
        return causes

    def findings(self, attack: Attack, attribute: str, truth: Labels, chosen: Mask | None = None) -> Findings:
        """For the holders of `truth`, unless others are chosen."""
        chosen = truth.labelled if chosen is None else chosen
        users = np.flatnonzero(chosen)
        if audited := self._audited(attack, attribute, users):
            return audited.findings[np.searchsorted(audited.findings.users, users)]
        found = self.models[attribute].findings(self.evidence(attack, attribute, chosen), users, truth)
        return self.followers[attribute](attack, found, truth) if attribute in self.followers else found

    def evidence(self, attack: Attack, attribute: str, chosen: Mask) -> Evidence:
        return self.models[attribute].evidence(attack, chosen | self.private[attribute].labelled)

    def exposed_by(self, kind: str, attack: Attack, attribute: str, truth: Labels) -> Mask:
        """For each user of the graph, whether they hold `truth` and one kind of evidence alone exposes them."""
        model, exposed = self.models[attribute], np.zeros(truth.user_count, bool)
        if truth:
            risks = model.risks_from(kind, self.evidence(attack, attribute, truth.labelled), truth)
            exposed[truth.labelled] = model.scale.exposes(risks)
        return exposed

    def _exposed(self, attack: Attack, attribute: str, truth: Labels) -> Labels:
        if not truth:
            return truth
        found = self.findings(attack, attribute, truth)
        return truth.for_users(mask_of(found.users[found.exposed], truth.user_count))

    def _audited(self, attack: Attack, attribute: str, users: Ints) -> Audited | None:
        """If it answers this very question. Who counts as a follower may have changed since the audit."""
        audited = self.audited.get(attribute)
        if audited and attack is self.models[attribute].attack and attribute not in self.followers:
            return audited if among(users, audited.findings.users).all() else None
        return None
