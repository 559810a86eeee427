"""May the graph be shared? "Yes" is only what is left when every reason for doubt has been ruled out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

from shieldgraph.options import AuditOptions
from shieldgraph.report.facts import NEAR, NOTICEABLE, Report, Topic

type Answer = Literal["no", "not shown", "yes"]
type Doubt = Literal["outdated", "too few", "unassessed", "flagged", "lenient", "imprecise", "unadvised"]
"""The gravest comes first. "too few" precedes "flagged", which would describe those few."""
type Gain = Literal["unmeasured", "harm", "none", "slight", "partial", "full"]


@dataclass(frozen=True)
class Ruling:
    answer: Answer
    doubt: Doubt | None
    gain: Gain | None = None
    """Of the advice, if it is about the graph after it."""


def as_it_is(report: Report) -> Ruling:
    doubts = [*_general_doubts(report), *(doubt for each in report.topics for doubt in _doubts_before(each))]
    return Ruling(_answer(bool(report.leaking), doubts), _gravest(doubts))


def after_advice(report: Report) -> Ruling | None:
    """None where nobody was advised."""
    if not (report.run and report.run.advised_anyone):
        return None
    doubts = [*_general_doubts(report), *(doubt for each in report.topics for doubt in _doubts_after(each))]
    answer = _answer(any(map(_still_leaks, report.topics)), doubts)
    return Ruling(answer, _gravest(doubts), _gain(report, answer))


def _answer(leaks: bool, doubts: list[Doubt]) -> Answer:
    return "no" if leaks else "not shown" if doubts else "yes"


def _gravest(doubts: list[Doubt]) -> Doubt | None:
    return min(doubts, key=get_args(Doubt.__value__).index, default=None)


def _general_doubts(report: Report) -> Iterator[Doubt]:
    audits = [each.exposure for each in report.topics if each.exposure]
    if report.outdated:
        yield "outdated"
    if any(not each.attack for each in audits):
        yield "too few"
    left_out = len(audits) < len(report.topics) or {*report.unassessed.values()} - {"all public"}
    if not audits or left_out or any(each.too_fine for each in audits):
        yield "unassessed"
    if any(each.suspects for each in audits):
        yield "flagged"
    if any(each.settings.min_risk > AuditOptions.min_risk for each in audits):
        yield "lenient"


def _doubts_before(topic: Topic) -> Iterator[Doubt]:
    if topic.exposure and topic.exposure.finding != "near blind":
        yield "flagged" if topic.exposure.flags else "imprecise"


def _doubts_after(topic: Topic) -> Iterator[Doubt]:
    left, exposure = topic.residual, topic.exposure
    if topic.coverage == "some" and not left:
        yield "too few"
    if topic.exposed_after is None:
        yield "unassessed"
    if topic.exposed_after:
        yield "flagged"
    if not left:
        yield from _doubts_before(topic)
    elif left.finding != "near blind":
        yield "imprecise"
    elif exposure and exposure.attack and exposure.finding != "near blind":
        # Accuracy after the advice is measured on the advised alone, so suppose that all the others are named.
        named = left.attack.strongest.high * left.advised + topic.unadvised
        if topic.unadvised and named / (left.advised + topic.unadvised) > exposure.attack.baseline + NEAR:
            yield "unadvised"


def _still_leaks(topic: Topic) -> bool:
    if topic.residual and topic.residual.finding == "leaks":
        return True
    return topic.leaks and (not topic.residual or bool(topic.exposed_after))


def _gain(report: Report, answer: Answer) -> Gain:
    """It takes both: an attacker who is right less often, and fewer users exposed."""
    people = report.people
    measured = [each.residual for each in report.topics if each.residual and not each.residual.on_a_guess]
    if not (measured and people and people.after):
        return "unmeasured"
    before, after = people.exposed, people.after.exposed
    if after > before:
        return "harm"
    if not any(each.gained for each in measured) or after > (1 - NOTICEABLE) * before:
        return "none"
    return "full" if answer == "yes" else "slight" if 2 * after > before else "partial"
