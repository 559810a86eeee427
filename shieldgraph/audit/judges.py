"""The attackers that no method plans against, and the share of the advised users that each names."""

import numpy as np
from threadpoolctl import threadpool_limits

from shieldgraph.attackers.scene import Scene
from shieldgraph.audit.cases import Cases, sample
from shieldgraph.audit.crossing import informed_names
from shieldgraph.audit.practice import Practice, Rehearse, practise
from shieldgraph.audit.share import Share, Verdict
from shieldgraph.defences.protocol import Advice, Brief, Secrets, holders
from shieldgraph.progress import stage, track

JUDGES = ("mutual", "embedding", "informed")
SAMPLE = 5000
"""Advised users enough to put a share within 1.4 points."""


def judge(scene: Scene, advice: Advice, rehearse: Rehearse | None, seed: int) -> list[tuple[Verdict, ...]]:
    """For each attribute, a verdict from each of `JUDGES`; none where nobody is advised.

    `rehearse` runs the method that gave the advice, under the same limits. For edits made elsewhere it is None,
    and the informed attacker can only practise on minimal advice.
    """
    with threadpool_limits(1):  # A sum that BLAS shares between threads depends on their number.
        with stage("Training the informed attacker"):
            practices = practise(scene, advice, rehearse or _minimal, seed)
        return [
            _verdicts(scene, advice, at, practices[at], seed) if secret else ()
            for at, secret in enumerate(advice.secrets)
        ]


def _verdicts(scene: Scene, advice: Advice, attribute: int, practice: Practice, seed: int) -> tuple[Verdict, ...]:
    random, advised = np.random.default_rng([seed, 3]), holders(advice.secrets)
    truth = sample(advice.secrets[attribute], SAMPLE, random)
    sides = (scene.before, practice.before), (scene.after(advice.plans.edits), practice.after)
    shares = []
    for seen, examples in track(sides, "Running the judges", len(sides)):
        cases = Cases.of(scene, seen, attribute, truth, advised, seed)
        informed, remark = informed_names(cases, seen.graph, advice.groups, examples, random)
        shares.append([Share.of((cases.named | {"informed": informed})[name]) for name in JUDGES])
    return tuple(map(Verdict, JUDGES, *shares, ("", "", remark)))


def _minimal(scene: Scene, secrets: Secrets) -> Advice:
    from shieldgraph.defences.minimal import Minimal

    return Minimal().advise(Brief(scene, secrets))
