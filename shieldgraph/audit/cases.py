"""Advised users as the informed attacker meets them, with the answers to mark it by."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from shieldgraph.arrays import Ints, Mask
from shieldgraph.attackers.informed.clues import Survey
from shieldgraph.attackers.informed.ranker import Examples
from shieldgraph.attackers.scene import Observation, Scene
from shieldgraph.attributes import Labels


@dataclass(frozen=True, eq=False)
class Cases:
    """Some holders of one attribute, on one graph."""

    users: Ints
    truth: Labels
    candidates: Ints
    examples: Examples
    named: dict[str, Mask]
    """For each of the other attackers, whom it names."""

    @classmethod
    def of(cls, scene: Scene, seen: Observation, attribute: int, truth: Labels, advised: Mask, seed: int) -> Cases:
        users, public = np.flatnonzero(truth.labelled), scene.attributes[attribute].public
        survey = Survey.of(seen.graph, public, seen.rankings[attribute], advised, users, seed, scene.workers)
        candidates, features = survey.clues(users)
        named = {name: truth.holds(users, guesses) for name, guesses in survey.guesses(users).items()}
        return cls(users, truth, candidates, Examples(features, truth.holds(users[:, None], candidates)), named)


def sample(labels: Labels, size: int, random: np.random.Generator) -> Labels:
    """The labels of at most `size` users."""
    chosen = np.zeros(labels.user_count, bool)
    chosen[random.permutation(np.flatnonzero(labels.labelled))[:size]] = True
    return labels.of(chosen)
