"""The audit of one attribute."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.learned.model import Evidence, Model, can_learn, withhold
from shieldgraph.attackers.propagation.linlbp import LinLBP
from shieldgraph.attackers.ranking import Ranking, rank
from shieldgraph.audit.assessor import Assessor
from shieldgraph.audit.auditor import Auditor, Revision
from shieldgraph.audit.causes import CAUSES, causes_of, fit_kinds
from shieldgraph.audit.findings import Findings
from shieldgraph.audit.share import Share
from shieldgraph.audit.summary import AuditSummary, CalibrationPoint, Headcount, Tally
from shieldgraph.model import NONE, Attribute, Floats, Ints, Labels, Mask
from shieldgraph.options import AuditOptions
from shieldgraph.runtime.progress import stage

_BINS = 10
_SAMPLE = 50_000  # Users on whom each kind of evidence is tried alone.


@dataclass(frozen=True, eq=False)
class Exposure:
    assessor: Assessor
    findings: Findings
    """For every user. A public user's inferred value is the one that they show."""
    causes: Ints
    linlbp_score: Floats
    summary: AuditSummary
    followers: Mapping[str, Revision]
    """The judge of those who took earlier advice, if any did."""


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


def fit(attack: Attack, attribute: str, options: AuditOptions) -> tuple[Assessor, list[Evidence]]:
    withheld, public = withhold(attack, attribute, options.seed), attack.view.public[attribute]
    if not can_learn(public):
        return Assessor(None, options.min_risk), withheld
    return Assessor(
        Model.fit(withheld, public, withheld[0].sources), options.min_risk, fit_kinds(withheld, public)
    ), withheld


def audit(
    attack: Attack, attribute: Attribute, options: AuditOptions, knowing: Callable[[Auditor], Auditor] | None = None
) -> Exposure:
    """`knowing` tells an auditor who took earlier advice."""
    name, public, private, shown = attribute.name, attribute.public, attribute.private, attribute.public.labelled
    assessor, withheld = fit(attack, name, options)
    ranking = attack.ranking(name, attribute.known)
    evidence = Evidence.of(attack, name, np.flatnonzero(~shown))
    assessor = assessor.checked(evidence, private)
    with stage("Weighing the evidence"):
        findings = assessor.assess(evidence, evidence.users, private)
        followers = knowing(Auditor(attack, {name: attribute.known}, {name: assessor})).followers if knowing else {}
        if name in followers:
            findings = followers[name](attack, findings, private)
        causes = causes_of(assessor.kinds, evidence, findings, private)

    known, reached = private.labelled[findings.users], (ranking.guesses != NONE).any(axis=1)[~shown]
    tallies = [_tally(findings[rows], reached[rows]) for rows in (known, ~known)]
    # Unknown users are flagged on a guess, so they decide the share only where no value is private.
    counted, truth, tried = tallies[0], private, [(evidence, findings[known])]
    if not len(private):
        counted, truth, tried = (
            tallies[1],
            public,
            [(each, assessor.assess(each, each.users, public)) for each in withheld],
        )
    right = np.concatenate([truth.holds(found.users, found.inferred) for _, found in tried])
    curve = _calibration_curve(np.concatenate([found.confidence for _, found in tried]), right)
    errors, named = (
        [abs(point.confidence - point.accuracy) for point in curve],
        np.vstack([found.named for _, found in tried]),
    )

    def accuracy(model: Model) -> Share:
        samples = ((each, found.users[:: 1 + len(found.users) // _SAMPLE]) for each, found in tried)
        return Share.of(
            np.concatenate([truth.holds(users, model.beliefs(each, users).guesses) for each, users in samples])
        )

    summary = AuditSummary(
        values=len(attribute.values),
        calibrated=assessor.model is not None,
        understated=bool(assessor.floors),
        private=tallies[0],
        unknown=tallies[1],
        public=Headcount(int(shown.sum())),
        exposed=int(findings.exposed.sum()),
        exposed_share=counted.exposed / counted.users,
        measured_on="private" if len(private) else "withheld public",
        baseline=truth.baseline,
        accuracy=Share.of(right),
        attackers=dict(zip(findings.attackers, map(Share.of, named.T), strict=True)),
        calibration_error=float(np.average(errors, weights=[point.users for point in curve])) if curve else None,
        calibration_curve=curve,
        settings=options,
        beats_blind_guess=bool(assessor.model.calibration.weights) if assessor.model else None,
        evidence={cause: accuracy(model) for cause, model in assessor.kinds.items()},
        causes={cause: int(np.count_nonzero(causes == code)) for code, cause in enumerate(CAUSES)},
        ranges=list(attribute.values[: attribute.ranges]),
        numeric_codes=bool(attribute.numbers and not attribute.ranges),
    )
    findings = _for_everyone(findings, public)
    scores = _linlbp_scores(attack, attribute, ranking, findings.inferred)
    return Exposure(assessor, findings, _spread(causes, ~shown, NONE), scores, summary, followers)


def _for_everyone(found: Findings, public: Labels) -> Findings:
    hidden = ~public.labelled
    inferred = np.where(hidden, _spread(found.inferred, hidden, NONE), public.first)
    confidence, risk = (_spread(each, hidden, np.nan) for each in (found.confidence, found.risk))
    named, exposed = (_spread(each, hidden, False) for each in (found.named, found.exposed))
    return Findings(np.arange(len(hidden)), inferred, confidence, risk, found.attackers, named, exposed)


def _spread(part: np.ndarray, rows: Mask, elsewhere: object) -> np.ndarray:
    whole = np.full((len(rows), *part.shape[1:]), elsewhere, part.dtype)
    whole[rows] = part
    return whole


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


def _tally(findings: Findings, reached: Mask) -> Tally:
    named = np.any(findings.named, axis=1)
    return Tally(
        len(named), *(int(kind.sum()) for kind in (named, findings.exposed, findings.exposed & ~named, ~reached))
    )


def _calibration_curve(confidence: Floats, right: Mask) -> list[CalibrationPoint]:
    rated = ~np.isnan(confidence)
    bins = np.minimum(confidence[rated] * _BINS, _BINS - 1).astype(int)
    sums = (np.bincount(bins, weights, _BINS).tolist() for weights in (None, confidence[rated], right[rated]))
    return [
        CalibrationPoint(stated / size, seen / size, size) for size, stated, seen in zip(*sums, strict=True) if size
    ]
