"""The audit of one attribute."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from shieldgraph.arrays import NONE, Floats, Ints, Mask
from shieldgraph.attackers.linlbp import LinLBP
from shieldgraph.attackers.ranking import DEPTH, Ranking, rank
from shieldgraph.attackers.scene import Scene
from shieldgraph.attributes import VISIBILITIES, Attribute, Labels
from shieldgraph.audit.calibration import Trial, base_rates, calibrate, withhold
from shieldgraph.audit.findings import Assessor, Findings
from shieldgraph.audit.share import Share

_BINS = 10


@dataclass(frozen=True, eq=False)
class Exposure:
    assessor: Assessor
    findings: Findings
    """For every user. A public user's inferred value is the one that they show."""
    linlbp_score: Floats
    summary: dict[str, Any]


def obstacle(attribute: Attribute) -> str | None:
    """Why an attribute cannot be assessed, and what to do, if so."""
    if not len(attribute.public):
        return (
            f"no {attribute.name} is public, so attackers have nothing to infer from; "
            "flag the users who show theirs in a `public` column"
        )
    if attribute.public.labelled.all():
        return (
            f"every {attribute.name} is public, so nobody is hidden; "
            "add a `public` column to the users file, or import it with --public-share 0.5"
        )
    return None


def fit(scene: Scene, attribute: Attribute, min_risk: float, seed: int) -> tuple[Assessor, list[Trial]]:
    trials = withhold(scene, attribute.public, seed)
    return Assessor(calibrate(trials, attribute.public, scene.graph.degrees), min_risk), trials


def audit(scene: Scene, attribute: Attribute, min_risk: float = 0.2, seed: int = 0) -> Exposure:
    graph, public, private = scene.graph, attribute.public, attribute.private
    assessor, trials = fit(scene, attribute, min_risk, seed)
    known = public | private
    depth = min(DEPTH, len(attribute.values))
    ranking = rank(scene.panel, graph, public, depth=depth, probes=known, workers=scene.workers)
    findings = assessor.assess(ranking, public, private, graph.degrees)
    if understates(findings, public, private, min_risk):
        assessor = replace(assessor, understated=True)
        findings = assessor.assess(ranking, public, private, graph.degrees)
    shown = public.labelled
    findings.inferred[shown] = public.first[shown]
    findings.confidence[shown] = findings.risk[shown] = np.nan
    findings.named[shown] = findings.exposed[shown] = False

    visibility = attribute.visibility
    summary: dict[str, Any] = {
        "values": len(attribute.values),
        "calibrated": assessor.calibration is not None,
        "understated": assessor.understated,
        **{
            name: _tally(findings, visibility == code, min_risk)
            for code, name in enumerate(VISIBILITIES)
            if name != "public"
        },
        "public": {"users": int(shown.sum())},
        "exposed": int(findings.exposed.sum()),
    }
    # Unknown users are flagged on a guess, so they decide the share only where no value is private.
    counted = summary["private" if len(private) else "unknown"]
    summary["exposed_share"] = counted["exposed"] / counted["users"]
    if len(private):
        summary |= {"measured_on": "private", **_accuracy([findings], private, ranking.attackers)}
    else:
        tried = [assessor.assess(trial.ranking, trial.public, public, graph.degrees) for trial in trials]
        summary |= {"measured_on": "withheld public", **_accuracy(tried, public, ranking.attackers)}
    return Exposure(assessor, findings, _linlbp_scores(scene, public, known, ranking, findings.inferred), summary)


def understates(findings: Findings, public: Labels, private: Labels, min_risk: float) -> bool:
    """Whether the guesses that the calibration dismisses are, beyond chance, right too often to be dismissed.

    It is learned on public users, and those who hide a value need not be like them.
    """
    users = np.flatnonzero(private.labelled & ~np.isnan(findings.confidence))
    base = base_rates(public)[findings.inferred[users]]
    bars = base + min_risk * (1 - base)
    dismissed = findings.confidence[users] < bars
    right = Share.of(private.holds(users, findings.inferred[users])[dismissed])
    return bool(dismissed.any() and right.low > bars[dismissed].mean())


def _linlbp_scores(scene: Scene, public: Labels, known: Labels, ranking: Ranking, inferred: Ints) -> Floats:
    """p for the best true value, else for the inferred one; with neither, the p of a value that nobody holds."""
    at, model = next((at, each) for at, each in enumerate(scene.panel) if isinstance(each, LinLBP))
    listed = ranking.values[:, at] == inferred[:, None]
    scores = (ranking.scores[:, at] * listed).max(axis=1)
    unlisted = ~listed.any(axis=1) & ~known.labelled & (ranking.values[:, at, -1] != NONE) & (inferred != NONE)
    if unlisted.any():  # Another attacker's guess, far down in LinLBP's order.
        probes = Labels.from_codes(np.where(unlisted, inferred, NONE), public.value_count)
        scores[unlisted] = rank(
            [model], scene.graph, public, probes.users, probes=probes, workers=scene.workers
        ).probed[:, 0]
    scores[known.users] = 0
    np.maximum.at(scores, known.users, ranking.probed[:, at])
    return (scores + model.floor(scene.graph, public)).astype(np.float64).round(9)


def _tally(findings: Findings, chosen: Mask, min_risk: float) -> dict[str, int]:
    return {
        "users": int(chosen.sum()),
        "named": int(findings.named[chosen].any(axis=1).sum()),
        "exposed": int(findings.exposed[chosen].sum()),
        "at_risk_unnamed": int(((findings.risk[chosen] >= min_risk) & ~findings.named[chosen].any(axis=1)).sum()),
        "no_evidence": int((findings.inferred[chosen] == NONE).sum()),
    }


def _accuracy(parts: list[Findings], truth: Labels, attackers: tuple[str, ...]) -> dict[str, Any]:
    users, inferred, confidence, named = (
        np.concatenate([getattr(part, name)[truth.labelled[part.users]] for part in parts])
        for name in ("users", "inferred", "confidence", "named")
    )
    right, rated = truth.holds(users, inferred), ~np.isnan(confidence)
    bins = np.minimum(confidence[rated] * _BINS, _BINS - 1).astype(int)
    sizes, stated, seen = (np.bincount(bins, weights, _BINS) for weights in (None, confidence[rated], right[rated]))
    return {
        "baseline": truth.baseline,
        "accuracy": asdict(Share.of(right)),
        "attackers": {name: asdict(Share.of(named[:, at])) for at, name in enumerate(attackers)},
        "calibration_error": float(np.abs(stated - seen).sum() / len(bins)) if len(bins) else None,
        "calibration_curve": [
            {"confidence": stated[at] / size, "accuracy": seen[at] / size, "users": size}
            for at, size in enumerate(sizes.tolist())
            if size
        ],
    }
