"""Reads any attack on a view as its audit would, so that exposure can be followed as the view changes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.audit.findings import Assessor, Findings
from shieldgraph.model import Edits, Labels, Mask, Secrets, Steps, mask_of


@dataclass(frozen=True, eq=False)
class Auditor:
    before: Attack
    known: Secrets
    """For each attribute that is covered, all the values on record."""
    assessors: Mapping[str, Assessor]

    def after(self, steps: Steps) -> Auditor:
        return replace(self, before=self.before.on(steps.applied_to(self.before.view)))

    @cached_property
    def private(self) -> Secrets:
        return {name: known.of(~self.before.view.public[name].labelled) for name, known in self.known.items()}

    @cached_property
    def exposed(self) -> Secrets:
        return {name: self._exposed(self.before, name, truth) for name, truth in self.private.items()}

    def newly_exposed(self, edits: Edits) -> Secrets:
        after, exposed = self.before.edited(edits), self.exposed
        return {
            name: self._exposed(after, name, each.of(~exposed[name].labelled)) for name, each in self.private.items()
        }

    def findings(self, attack: Attack, attribute: str, truth: Labels, chosen: Mask) -> Findings:
        ranking = attack.ranking(attribute).of(np.flatnonzero(chosen))
        return self.assessors[attribute].assess(ranking, attack.view.public[attribute], truth, attack.graph.degrees)

    def _exposed(self, attack: Attack, attribute: str, truth: Labels) -> Labels:
        found = self.findings(attack, attribute, truth, truth.labelled)
        return truth.of(mask_of(found.users[found.exposed], truth.user_count))
