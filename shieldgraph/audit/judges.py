"""The informed attacker and those that it draws on, each marked on users whom it was not trained on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from threadpoolctl import threadpool_limits

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.learned.informed import Informed
from shieldgraph.attackers.learned.ranker import Examples
from shieldgraph.audit.cross_validation import Cases, informed_names
from shieldgraph.audit.share import Share, Verdict
from shieldgraph.model import Ints, Labels, Mask
from shieldgraph.runtime.progress import track

SAMPLE = 5000
"""Advised users enough to put a share within 1.4 points."""


@dataclass(frozen=True, eq=False)
class Side:
    """The view before the edits or after them."""

    attack: Attack
    practice: list[Examples] = field(default_factory=list)


def judge(
    sides: Sequence[Side], attribute: str, secret: Labels, advised: Mask, groups: Ints | None, seed: int
) -> list[Verdict]:
    """The share of the holders of `secret` that each names, on the two sides."""
    random, shares = np.random.default_rng([seed, 3]), []
    truth = secret.sample(SAMPLE, random)
    with threadpool_limits(1):  # A sum that BLAS shares between threads depends on their number.
        for side in track(sides, "Running the informed attacker", len(sides)):
            cases = Cases.of(side.attack, attribute, truth, advised, seed)
            informed, remark = informed_names(cases, side.attack.graph, groups, side.practice, random)
            shares.append(
                {name: Share.of(named) for name, named in (cases.named | {Informed().name: informed}).items()}
            )
    before, after = shares
    own = list(after)[len(sides[0].attack.attackers) :]
    return [Verdict(name, before[name], after[name], remark * (name == own[-1])) for name in own]
