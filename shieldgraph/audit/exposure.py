"""The audit of one attribute."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.propagation.linlbp import LinLBP
from shieldgraph.attackers.ranking import DEPTH, Ranking, rank
from shieldgraph.audit.calibration import Withheld, base_rates, calibrate, withhold
from shieldgraph.audit.findings import Assessor, Findings
from shieldgraph.audit.share import Share
from shieldgraph.audit.summary import AuditSummary, CalibrationPoint, Headcount, Tally
from shieldgraph.model import NONE, PRIVATE, UNKNOWN, Attribute, Floats, Ints, Labels, Mask
from shieldgraph.options import AuditOptions

_BINS = 10


@dataclass(frozen=True, eq=False)
class Exposure:
    assessor: Assessor
    findings: Findings
    """For every user. A public user's inferred value is the one that they show."""
    linlbp_score: Floats
    summary: AuditSummary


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


def fit(attack: Attack, attribute: str, options: AuditOptions) -> tuple[Assessor, list[Withheld]]:
    trials = withhold(attack, attribute, options.seed)
    return Assessor(calibrate(trials, attack.view.public[attribute], attack.graph.degrees), options.min_risk), trials


def audit(attack: Attack, attribute: Attribute, options: AuditOptions) -> Exposure:
    graph, public, private, min_risk = attack.graph, attribute.public, attribute.private, options.min_risk
    assessor, trials = fit(attack, attribute.name, options)
    depth, known = min(DEPTH, len(attribute.values)), attribute.known
    ranking = rank(attack.attackers, attack.view, attribute.name, depth=depth, probes=known, workers=attack.workers)
    findings = assessor.assess(ranking, public, private, graph.degrees)
    if understates(findings, public, private, min_risk):
        assessor = replace(assessor, understated=True)
        findings = assessor.assess(ranking, public, private, graph.degrees)
    shown = public.labelled
    findings.inferred[shown] = public.first[shown]
    findings.confidence[shown] = findings.risk[shown] = np.nan
    findings.named[shown] = findings.exposed[shown] = False

    tallies = [_tally(findings, attribute.visibility == code, min_risk) for code in (PRIVATE, UNKNOWN)]
    # Unknown users are flagged on a guess, so they decide the share only where no value is private.
    counted, truth, parts = tallies[0], private, [findings]
    if not len(private):
        counted, truth = tallies[1], public
        parts = [assessor.assess(trial.ranking, trial.public, public, graph.degrees) for trial in trials]
    users, inferred, confidence, named = (
        np.concatenate([getattr(part, name)[truth.labelled[part.users]] for part in parts])
        for name in ("users", "inferred", "confidence", "named")
    )
    right = truth.holds(users, inferred)
    curve = _calibration_curve(confidence, right)
    errors = [abs(point.confidence - point.accuracy) for point in curve]
    summary = AuditSummary(
        values=len(attribute.values),
        calibrated=assessor.calibration is not None,
        understated=assessor.understated,
        private=tallies[0],
        unknown=tallies[1],
        public=Headcount(int(shown.sum())),
        exposed=int(findings.exposed.sum()),
        exposed_share=counted.exposed / counted.users,
        measured_on="private" if len(private) else "withheld public",
        baseline=truth.baseline,
        accuracy=Share.of(right),
        attackers=dict(zip(ranking.attackers, map(Share.of, named.T), strict=True)),
        calibration_error=float(np.average(errors, weights=[point.users for point in curve])) if curve else None,
        calibration_curve=curve,
        settings=options,
    )
    return Exposure(assessor, findings, _linlbp_scores(attack, attribute, ranking, findings.inferred), summary)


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


def _linlbp_scores(attack: Attack, attribute: Attribute, ranking: Ranking, inferred: Ints) -> Floats:
    """p for the best true value, else for the inferred one; with neither, the p of a value that nobody holds."""
    model, public, known = LinLBP.among(attack.attackers), attribute.public, attribute.known
    at = ranking.attackers.index(model.name)
    listed = ranking.values[:, at] == inferred[:, None]
    scores = (ranking.scores[:, at] * listed).max(axis=1)
    unlisted = ~listed.any(axis=1) & ~known.labelled & (ranking.values[:, at, -1] != NONE) & (inferred != NONE)
    if unlisted.any():  # Another attacker's guess, far down in LinLBP's order.
        probes = Labels.from_codes(np.where(unlisted, inferred, NONE), public.value_count)
        scores[unlisted] = rank(
            [model], attack.view, attribute.name, probes.users, probes=probes, workers=attack.workers
        ).probed[:, 0]
    scores[known.users] = 0
    np.maximum.at(scores, known.users, ranking.probed[:, at])
    return (scores + model.floor(attack.graph, public)).astype(np.float64).round(9)


def _tally(findings: Findings, chosen: Mask, min_risk: float) -> Tally:
    named = findings.named.any(axis=1)
    kinds = chosen, named, findings.exposed, (findings.risk >= min_risk) & ~named, findings.inferred == NONE
    return Tally(*(int((kind & chosen).sum()) for kind in kinds))


def _calibration_curve(confidence: Floats, right: Mask) -> list[CalibrationPoint]:
    rated = ~np.isnan(confidence)
    bins = np.minimum(confidence[rated] * _BINS, _BINS - 1).astype(int)
    sums = (np.bincount(bins, weights, _BINS).tolist() for weights in (None, confidence[rated], right[rated]))
    return [
        CalibrationPoint(stated / size, seen / size, size) for size, stated, seen in zip(*sums, strict=True) if size
    ]
