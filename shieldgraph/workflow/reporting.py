"""Gather what the report may say, and write it."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np

from shieldgraph.readers.summary import AttributeCounts
from shieldgraph.report import breakdowns
from shieldgraph.report.communities import CommunityMap
from shieldgraph.report.facts import AuditFacts, Breakdowns, Cost, Obstacle, Report, ResidualFacts, Run, Topic
from shieldgraph.report.groups import MIN_USERS, Group
from shieldgraph.report.page import render
from shieldgraph.report.people import Outcome, People, RiskBands
from shieldgraph.report.shapes import shapes
from shieldgraph.risk.audit.ranges import as_assessed
from shieldgraph.risk.audit.summary import AuditSummary
from shieldgraph.risk.residual.summary import RunSummary
from shieldgraph.runtime.errors import Refusal
from shieldgraph.store import statistics, summaries
from shieldgraph.store.network import StoredNetwork
from shieldgraph.store.runs import load_steps
from shieldgraph.store.statistics import Standing
from shieldgraph.store.summaries import Status
from shieldgraph.workflow.outputs import DATABASE, Written
from shieldgraph.workflow.session import Session
from shieldgraph.writers.files import replacing
lazy from shieldgraph.workflow.simulating import usual_changes

_MOST_DETAILED = 4  # Attributes with charts; the others get a row in a table.
_MOST_SIMULATED = 300_000  # Friendships. Each scenario costs an audit.


def report(
    session: Session, file: Path, number: int | None, title: str | None = None, simulate: bool | None = None
) -> Written:
    """A run is shown only beside the audit that it was made on; unless it is asked for, a newer audit comes first."""
    status = Status.from_snapshot(session.snapshot, number)
    run = None if status.audited_since else status.run
    released = status.run if number else summaries.last_released(session.snapshot)
    release = released.release if released and not released.outdated else None
    if run and run.release and run.settings.for_release:  # It is no advice, and its verdict is the package's.
        status, run = replace(status, run=None), None
    if not (status.audit or run or release):
        raise Refusal(f"{session.path} has no audit yet; `shieldgraph audit` makes one.")
    with replacing(file, session.protected(file)) as page:
        facts = _gather(session.stored, status, run, (title or "").strip() or _title(session.path, status))
        if simulate or (simulate is None and facts.friendships <= _MOST_SIMULATED):
            facts = replace(facts, changes=_changes(session, facts))
        page.write(render(replace(facts, release=release)).encode())
    return Written(str(file), None, run.run if run else number, facts.outdated)


def _changes(session: Session, facts: Report) -> tuple[Group, ...]:
    if facts.outdated or not (facts.worst and (exposure := facts.worst.exposure) and exposure.private):
        return ()
    name = facts.worst.name
    effects = {each.name: each.attributes[name] for each in usual_changes(session, name, exposure.settings)}
    return tuple(Group(scenario, each.private, each.exposed) for scenario, each in effects.items())


def _title(database: Path, status: Status) -> str:
    if status.imported.synthetic:
        return "A synthetic town"
    return (database.name == DATABASE and database.resolve().parent.name) or database.stem


def _gather(stored: StoredNetwork, status: Status, run: RunSummary | None, title: str) -> Report:
    audits, imported = status.audit, status.imported
    covered = audits.keys() | (run.covered if run else ())
    topics = sorted((_topic(stored, name, audits.get(name), run) for name in sorted(covered)), key=_gravest_first)
    people = communities = None
    # Beside the stored totals, a fresh count of outdated rows would describe the users who were forgotten.
    if not any(each.outdated for each in (*audits.values(), run) if each):
        described = run if run and Cost.from_summary(run) else None
        topics, everyone = _counted(stored, topics, audits, described)
        if everyone:
            people = _people(stored, everyone, described)
        if everyone and everyone.exposed.sum() >= MIN_USERS:
            after = everyone.exposed_after if described else None
            communities = CommunityMap.from_graph(stored.graph, everyone.private, everyone.exposed, after)
    for at, topic in enumerate(topics[:_MOST_DETAILED]):
        topics[at] = replace(topic, breakdowns=_breakdowns(stored, topic, audits.get(topic.name), run))
    return Report(
        title,
        imported.users,
        imported.friendships,
        imported.synthetic,
        imported.settings,
        tuple(topics),
        {name: _obstacle(counts) for name, counts in imported.attributes.items() if name not in covered},
        people,
        _run(stored, run) if run else None,
        status.run.run if status.run and not run else None,
        version("shieldgraph"),
        _trend(stored),
        status.earlier_advice,
        follows=imported.follows,
        memberships=imported.memberships,
        communities=communities,
    )


def _trend(stored: StoredNetwork) -> dict[str, dict[str, AuditFacts]]:
    """Up to the snapshot of the report, if there are several."""
    known = [each for each in summaries.snapshots(stored.db) if each.key <= stored.snapshot.key]
    trend = {
        each.name: {name: AuditFacts.from_summary(audit) for name, audit in summaries.audits(each).items()}
        for each in known
    }
    return trend if len(trend) > 1 else {}


def _topic(stored: StoredNetwork, name: str, audit: AuditSummary | None, run: RunSummary | None) -> Topic:
    exposure = AuditFacts.from_summary(audit) if audit else None
    if not run or name not in run.covered:
        return Topic(name, exposure, None, "left out")
    left = run.residual[name]
    residual = ResidualFacts.from_summary(left, statistics.advised_on_a_guess(stored, run.run, name) > 0)
    return Topic(name, exposure, residual, "some" if left.advised else "nobody")


def _counted(
    stored: StoredNetwork, topics: list[Topic], audits: dict[str, AuditSummary], run: RunSummary | None
) -> tuple[list[Topic], Standing | None]:
    """Groups too small to describe stay out of the totals too, or subtraction would give them back."""
    counted, everyone = [], None
    for topic in topics:
        if exposure := topic.exposure:
            found = statistics.standing(stored, topic.name, audits[topic.name].audit, run.run if run else None)
            found = replace(found, suspected=found.suspected & bool(exposure.unknown))
            if not topic.residual:  # Where too few were advised to describe, nobody counts as protected.
                found = found | found.without_advice()
            if not exposure.private:
                found = replace(Standing(*map(np.zeros_like, vars(found).values())), suspected=found.suspected)
            elif run and topic.name in (*run.covered, *run.checked_for_harm):
                unadvised = int((found.private & ~found.advised).sum()) if topic.residual else 0
                topic = replace(topic, exposed_after=int(found.exposed_after.sum()), unadvised=unadvised)
            everyone = everyone | found if everyone else found
        counted.append(topic)
    return counted, everyone


def _people(stored: StoredNetwork, everyone: Standing, run: RunSummary | None) -> People | None:
    private, exposed, suspected = (int(each.sum()) for each in (everyone.private, everyone.exposed, everyone.suspected))
    if not private:
        return People(0, 0, suspected, None) if suspected else None
    outcome = (
        Outcome.from_standing(everyone, statistics.with_a_plan(stored, run.run), stored.graph.degrees) if run else None
    )
    return People(
        private, exposed, suspected, outcome, RiskBands.from_standing(everyone, bool(run)) if exposed else None
    )


def _gravest_first(topic: Topic) -> float:
    counted = topic.exposure and topic.exposure.counted
    return -counted.share if counted else 0


def _breakdowns(stored: StoredNetwork, topic: Topic, audit: AuditSummary | None, run: RunSummary | None) -> Breakdowns:
    """None from outdated rows: what they lack of the stored totals would describe the users who were forgotten."""
    found = Breakdowns()
    if audit and topic.exposure and topic.exposure.counted and not (audit.outdated or topic.exposure.quiet):
        found = _exposure_breakdowns(stored, topic.name, audit.audit, topic.exposure)
        found = replace(found, calibration=breakdowns.calibration(audit.calibration_curve))
    if run and audit and topic.residual and not run.outdated:
        protected = statistics.protected_by_plan_length(stored, run.run, topic.name, audit.audit)
        found = replace(found, by_plan_length=breakdowns.by_plan_length(protected, audit.private.exposed))
    return found


def _exposure_breakdowns(stored: StoredNetwork, name: str, audit: int, exposure: AuditFacts) -> Breakdowns:
    attribute = as_assessed(stored.attributes([name])[0], stored.graph, exposure.settings)
    visibility = "private" if exposure.has_private else "unknown"
    rows = statistics.audited(stored, attribute, audit, visibility)
    values = breakdowns.commonest_held(attribute.private) if exposure.has_private else rows.inferred
    names = {value: attribute.values[value] for value in breakdowns.most_exposed(values, rows.exposed)}
    # A value may be a person, such as a manager. Bare numbers are codes, which equal ids by chance.
    ids = statistics.ids_among(stored, [text for text in names.values() if not (text.isdigit() and len(text) < 5)])
    names = {value: text for value, text in names.items() if text not in ids}
    found = Breakdowns(
        risk=breakdowns.risk_spread(rows.risk) if exposure.calibrated else (),
        by_value=breakdowns.by_value(values, names, rows.exposed),
        by_friends=breakdowns.by_friends(stored.graph.degrees[rows.users], rows.exposed),
        causes=statistics.exposed_by_cause(stored, audit, visibility),
    )
    if not (exposure.calibrated and exposure.has_private):
        return found
    singled_out = breakdowns.singled_out(rows.users, rows.inferred, rows.confidence, attribute.private)
    return replace(found, singled_out=breakdowns.by_value(values, names, singled_out))


def _run(stored: StoredNetwork, run: RunSummary) -> Run:
    cost, both = Cost.from_summary(run), None
    harmed = {name: each.statuses["newly_exposed"] for name, each in run.residual.items() if name not in run.covered}
    if cost and (cost.edits or cost.unlisted) and not run.outdated:
        both = shapes(stored.graph, load_steps(stored, run.run).visible(stored.graph))
    return Run(
        run.run,
        run.method,
        run.settings,
        run.outdated,
        bool(run.advised),
        tuple(run.breaches),
        harmed if cost else {},
        cost,
        both,
        bool(run.release and not run.outdated),
    )


def _obstacle(counts: AttributeCounts) -> Obstacle:
    if not counts.public:
        return "none public"
    return "unaudited" if counts.private or counts.unknown else "all public"
