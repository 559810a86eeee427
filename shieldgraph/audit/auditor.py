"""Reads any attack on a view as its audit would, so that exposure can be followed as the view changes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.learned.model import Evidence
from shieldgraph.audit.assessor import Assessor
from shieldgraph.audit.causes import PROFILE, causes_of
from shieldgraph.audit.findings import Findings
from shieldgraph.model import Ints, Labels, Mask, Secrets, Steps, among, mask_of

type Revision = Callable[[Attack, Findings, Labels], Findings]
"""Puts a stronger attacker's findings on some users in place of `learned`'s, given the true values."""


@dataclass(frozen=True, eq=False)
class Audited:
    """What an audit found on the private users, so that its attackers need not run again."""

    attack: Attack
    assessor: Assessor
    findings: Findings
    causes: Ints


@dataclass(frozen=True, eq=False)
class Auditor:
    before: Attack
    known: Secrets
    """For each attribute that is covered, all the values on record."""
    assessors: Mapping[str, Assessor]
    followers: Mapping[str, Revision] = field(default_factory=dict)
    """By attribute, where some users have taken earlier advice."""
    audited: Mapping[str, Audited] = field(default_factory=dict)
    _evidence: WeakKeyDictionary[Attack, dict[str, Evidence]] = field(default_factory=WeakKeyDictionary)

    def after(self, steps: Steps) -> Auditor:
        return replace(self, before=self.before.on(steps.applied_to(self.before.view))) if len(steps) else self

    @cached_property
    def private(self) -> Secrets:
        return {name: known.of(~self.before.view.public[name].labelled) for name, known in self.known.items()}

    @cached_property
    def exposed(self) -> Secrets:
        return {name: _exposed(self.findings(self.before, name, truth), truth) for name, truth in self.private.items()}

    def newly_exposed(self, after: Attack, attribute: str, among: Mask) -> Labels:
        truth = self.private[attribute].of(among & ~self.exposed[attribute].labelled)
        return _exposed(self.findings(after, attribute, truth), truth) if truth else truth

    def by_profile(self, attribute: str, exposed: Labels) -> Labels:
        """Those of the `exposed` whom their own public values expose most."""
        if not exposed or len(self.before.view.public) == 1:
            return exposed.of(np.zeros(exposed.user_count, bool))
        found = self.findings(self.before, attribute, exposed)
        if audited := self._audited(self.before, attribute, found.users):
            causes = audited.causes[np.searchsorted(audited.findings.users, found.users)]
        else:
            evidence = self.evidence(self.before, attribute, exposed.labelled)
            causes = causes_of(self.assessors[attribute].kinds, evidence, found, exposed)
        return exposed.of(mask_of(found.users[causes == PROFILE], exposed.user_count))

    def findings(self, attack: Attack, attribute: str, truth: Labels, chosen: Mask | None = None) -> Findings:
        """For the holders of `truth`, unless others are chosen."""
        chosen = truth.labelled if chosen is None else chosen
        users = np.flatnonzero(chosen)
        if audited := self._audited(attack, attribute, users):
            return audited.findings[np.searchsorted(audited.findings.users, users)]
        found = self.assessors[attribute].assess(self.evidence(attack, attribute, chosen), users, truth)
        return self.followers[attribute](attack, found, truth) if attribute in self.followers else found

    def evidence(self, attack: Attack, attribute: str, chosen: Mask) -> Evidence:
        """On the private users too, and kept as long as the attack is, since most questions are about them."""
        kept = self._evidence.setdefault(attack, {})
        if attribute not in kept or not among(np.flatnonzero(chosen), kept[attribute].users).all():
            kept[attribute] = Evidence.of(attack, attribute, np.flatnonzero(chosen | self.private[attribute].labelled))
        return kept[attribute]

    def _audited(self, attack: Attack, attribute: str, users: Ints) -> Audited | None:
        """If it answers this very question. Who counts as a follower may have changed since the audit."""
        audited = self.audited.get(attribute)
        if audited and audited.attack is attack and audited.assessor is self.assessors[attribute]:
            return audited if attribute not in self.followers and among(users, audited.findings.users).all() else None
        return None


def _exposed(found: Findings, truth: Labels) -> Labels:
    return truth.of(mask_of(found.users[found.exposed], truth.user_count))
