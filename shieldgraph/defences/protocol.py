"""What every method is given, and what it answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from shieldgraph.arrays import Ints, Mask
from shieldgraph.attackers.scene import Observation, Scene
from shieldgraph.attributes import Labels
from shieldgraph.defences.limits import Limits
from shieldgraph.plans import Plans

Secrets = tuple[Labels, ...]
"""For each attribute of a scene, the values to hide: true ones, or the inferred ones of unknown users."""


def holders(secrets: Secrets) -> Mask:
    return np.logical_or.reduce([labels.labelled for labels in secrets])


@dataclass(frozen=True, eq=False)
class Brief:
    scene: Scene
    secrets: Secrets
    limits: Limits = field(default_factory=Limits)
    seed: int = 0
    newly_exposed: Callable[[Observation], Secrets] | None = None
    """Given an edited graph, the further secrets that it gives away and that the method should take on."""

    @property
    def advised(self) -> Ints:
        return np.flatnonzero(holders(self.secrets)).astype(np.int32)


@dataclass(frozen=True, eq=False)
class Advice:
    """A proposal. It claims nothing: the residual runs the attackers to see what it achieves."""

    plans: Plans
    secrets: Secrets
    """The brief's, and any that the method took on."""
    groups: Ints | None = None
    """For methods that make users alike: each user's group number, or `NONE`."""
    notes: Mapping[str, float] = field(default_factory=dict)
    """Figures for the summary that only the method knows."""


class Defence(Protocol):
    """Frozen settings for a way to choose edits."""

    @property
    def name(self) -> str: ...

    def advise(self, brief: Brief) -> Advice:
        """Plans that keep to `brief.limits`."""
        ...
