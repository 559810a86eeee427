"""The audit of one attribute."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.propagation.linlbp import LinLBP
from shieldgraph.attackers.ranking import Ranking, rank
from shieldgraph.evidence.gathering import Evidence
from shieldgraph.learned.model import AttackModel
from shieldgraph.model import NONE, Attribute, Floats, Ints, Labels, Mask
from shieldgraph.options import AuditOptions
from shieldgraph.risk.assessment import Assessment, Revision
from shieldgraph.risk.audit.summary import AuditSummary, CalibrationPoint, Headcount, Tally
from shieldgraph.risk.by_value import by_value
from shieldgraph.risk.causes import CAUSES, causes_of
from shieldgraph.risk.findings import Findings
from shieldgraph.risk.model import RiskModel
from shieldgraph.risk.share import Share
from shieldgraph.runtime.progress import stage

_BINS = 10
_SAMPLE = 50_000  # Users on whom each kind of evidence is tried alone.


@dataclass(frozen=True, eq=False)
class Exposure:
    model: RiskModel
    findings: Findings
    """For every user. A public user's inferred value is the one that they show."""
    causes: Ints
    linlbp_score: Floats
    summary: AuditSummary
    followers: Mapping[str, Revision]
    """The attacker on those who took earlier advice, if any did."""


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


def too_fine(name: str) -> str:
    return (
        f"{name} is too fine: few people share each value, and only exact guesses are counted, so more may be exposed; "
        "import wider values, or use --ordered if they are in order"
    )


def audit(
    attack: Attack,
    attribute: Attribute,
    options: AuditOptions,
    knowing: Callable[[Assessment], Assessment] | None = None,
) -> Exposure:
    """`knowing` tells an assessment who took earlier advice."""
    name, private, hidden = attribute.name, attribute.private, ~attribute.public.labelled
    ranking = attack.ranking(name, attribute.known)
    model = RiskModel(attack, name, private, options)
    evidence = model.evidence(attack, hidden)
    assessment = Assessment.from_models(attack, model)
    assessment = knowing(assessment) if knowing else assessment
    findings = assessment.findings(attack, name, private, hidden)
    with stage("Finding the causes"):
        causes = causes_of(model, evidence, findings, private)
        reached = (ranking.guesses != NONE).any(axis=1)[hidden]
        summary = _summary(model, attribute, evidence, findings, causes, reached)
    findings = _for_everyone(findings, attribute.public)
    scores = _linlbp_scores(attack, attribute, ranking, findings.inferred)
    return Exposure(model, findings, _spread(causes, hidden, NONE), scores, summary, assessment.followers)


def _summary(
    model: RiskModel, attribute: Attribute, evidence: Evidence, findings: Findings, causes: Ints, reached: Mask
) -> AuditSummary:
    """The arguments beside `findings` are for every user who is not public."""
    known = attribute.private.labelled[findings.users]
    private = _tally(findings[known], reached[known])
    unknown = _tally(findings[~known], reached[~known])
    # Unknown users are flagged on a guess, so they decide the share only where no value is private.
    if attribute.private:
        counted, truth = private, attribute.private
        tests = [(evidence, findings[known])]
    else:
        counted, truth = unknown, attribute.public
        tests = [(each, model.findings(each, each.users, truth)) for each in model.withheld]
    tested = Findings.joined(*(found for _, found in tests))
    right = truth.holds(tested.users, tested.inferred)
    curve = _calibration_curve(tested.confidence, right)
    errors = [abs(point.confidence - point.accuracy) for point in curve]
    alone = {kind: each for kind in model.kinds if (each := model.model_of(kind))}
    return AuditSummary(
        values=len(attribute.values),
        calibrated=model.model is not None,
        private=private,
        unknown=unknown,
        public=Headcount(int(attribute.public.labelled.sum())),
        exposed=int(findings.exposed.sum()),
        exposed_share=counted.exposed / counted.users,
        measured_on="private" if attribute.private else "withheld public",
        baseline=truth.baseline,
        accuracy=Share.from_hits(right),
        attackers=dict(zip(tested.attackers, map(Share.from_hits, tested.named.T), strict=True)),
        calibration_error=float(np.average(errors, weights=[point.users for point in curve])) if curve else None,
        calibration_curve=curve,
        settings=model.options,
        beats_blind_guess=model.model.beats_blind_guess if model.model else None,
        evidence={kind: _accuracy(each, tests, truth) for kind, each in alone.items()},
        causes={cause: int(np.count_nonzero(causes == code)) for code, cause in enumerate(CAUSES)},
        by_value=by_value(findings, attribute.private, attribute.public, attribute.known, attribute.values),
        ranges=list(attribute.values[: attribute.ranges]),
        numeric_codes=bool(attribute.numbers and not attribute.ranges),
        too_fine=attribute.too_fine,
    )


def _accuracy(model: AttackModel, tests: Sequence[tuple[Evidence, Findings]], truth: Labels) -> Share:
    hits = []
    for evidence, found in tests:
        users = found.users[:: 1 + len(found.users) // _SAMPLE]
        hits.append(truth.holds(users, model.predict(evidence, users).guesses))
    return Share.from_hits(np.concatenate(hits))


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
