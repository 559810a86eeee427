"""Audit the public views that some product changes would leave. Nothing is stored."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from shieldgraph.audit import exposure
from shieldgraph.audit.ranges import as_assessed
from shieldgraph.audit.scenarios import Effect, Scenario, Simulated, Simulation, most_telling
from shieldgraph.model import Attribute, Mask, PublicView, mask_of
from shieldgraph.options import AuditOptions, ScenarioOptions
from shieldgraph.readers.coarsening import read_coarsening
from shieldgraph.readers.lists import read_users
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.progress import track
from shieldgraph.workflow.auditing import attack_on, knowing_earlier, with_private_users
from shieldgraph.workflow.session import Session


def simulate(session: Session, asked: ScenarioOptions, options: AuditOptions) -> Simulation:
    session.stored.attributes([*options.ordered, *options.categorical])  # Refuses a name that is not there.
    attributes, skipped = with_private_users(session, asked.attributes, options)
    names, exposed = [each.name for each in attributes], np.zeros(len(session.stored.users), bool)
    own = list(_asked_for(session, asked, attributes, exposed))  # Bad files are refused before the long work.
    today = _audited(session, Scenario("today"), names, options, exposed)
    scenarios = own or list(_usual(session, attributes))
    others = [_audited(session, each, names, options) for each in track(scenarios, "Scenarios", len(scenarios))]
    return Simulation([today, *others], skipped)


def _audited(
    session: Session, scenario: Scenario, names: Sequence[str], options: AuditOptions, exposed: Mask | None = None
) -> Simulated:
    """It marks whom it finds in `exposed`."""
    graph, effects = scenario.graph(session.stored.graph), {}
    attributes = [as_assessed(scenario.attribute(each), graph, options) for each in session.stored.attributes()]
    attack = attack_on(session, PublicView.of(graph, attributes), options, rankings=1)
    for each in (each for each in attributes if each.name in names):
        if not each.public:
            raise Refusal(f"Nobody would show their {each.name} if {scenario.name}, so it cannot be audited.")
        found = exposure.audit(attack, each, options, knowing_earlier(session, options))
        effects[each.name] = Effect.of(found.summary)
        if exposed is not None:
            exposed |= found.findings.exposed & each.private.labelled
    return Simulated(scenario.name, graph.friendship_count, effects, [name for name in names if name in scenario.wider])


def _usual(session: Session, attributes: Sequence[Attribute]) -> Iterator[Scenario]:
    yield Scenario("private users unlist", unlisting=_private(attributes))
    yield Scenario("private users unlist, one-sided", unlisting=_private(attributes), one_sided=True)
    for share in (0.01, 0.05):
        hiding = {each.name: most_telling(session.stored.graph, each, share) for each in attributes}
        yield Scenario(f"the most telling {share:.0%} of public users hide their value", hiding)


def _asked_for(
    session: Session, asked: ScenarioOptions, attributes: Sequence[Attribute], exposed: Mask
) -> Iterator[Scenario]:
    """One for each option, and then one for all of them together."""
    stored, together = session.stored, Scenario("all of these together")

    def listed(file: str) -> Mask:
        return mask_of(read_users(file, stored.ids, asked.encoding), len(stored.users))

    if asked.hide:
        hiding = dict.fromkeys(stored.attribute_keys, listed(str(asked.hide)))
        together = replace(together, hiding=hiding)
        yield Scenario("the listed users hide their values", hiding)
    if unlist := asked.unlist or "private" * asked.one_sided:
        groups = {"private": _private(attributes), "exposed": exposed}
        who, users = (unlist, groups[unlist]) if unlist in groups else ("the listed", listed(unlist))
        together = replace(together, unlisting=users, one_sided=asked.one_sided)
        yield Scenario(f"{who} users unlist{', one-sided' * asked.one_sided}", {}, users, asked.one_sided)
    if asked.coarsen:
        wider = read_coarsening(asked.coarsen, stored.attributes(), asked.encoding)
        together = replace(together, wider=wider)
        yield Scenario("values are coarsened", wider=wider)
    if bool(asked.hide) + bool(unlist) + bool(asked.coarsen) > 1:
        yield together


def _private(attributes: Sequence[Attribute]) -> Mask:
    return np.logical_or.reduce([each.private.labelled for each in attributes])
