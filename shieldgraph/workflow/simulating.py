"""Audit the public views that some product changes would leave. Nothing is stored."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from shieldgraph.model import Attribute, Mask, PublicView, mask_of
from shieldgraph.options import AuditOptions, ScenarioOptions, Tabular
from shieldgraph.readers.coarsening import read_coarsening
from shieldgraph.readers.lists import read_users
from shieldgraph.risk.assessment import Assessment
from shieldgraph.risk.audit.ranges import as_assessed
from shieldgraph.risk.audit.scenarios import Effect, Scenario, Simulated, Simulation, most_telling, others_hiding
from shieldgraph.risk.model import RiskModel, secret_values
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.progress import track
from shieldgraph.workflow.auditing import attack_on, knowing_earlier, with_private_users
from shieldgraph.workflow.session import Session


def simulate(session: Session, asked: ScenarioOptions, options: AuditOptions) -> Simulation:
    session.stored.attributes([*options.ordered, *options.categorical])  # Refuses a name that is not there.
    attributes, skipped = with_private_users(session, asked.attributes, options)
    names, exposed = [each.name for each in attributes], np.zeros(len(session.stored.users), bool)
    own = list(
        _asked_for(session, asked, attributes, exposed, options.seed)
    )  # Bad files are refused before the long work.
    today = _audited(session, Scenario("today"), names, options, exposed)
    scenarios = own or list(_usual(session, attributes, options.seed))
    return Simulation([today, *_all_audited(session, scenarios, names, options)], skipped)


def usual_changes(session: Session, name: str, options: AuditOptions) -> list[Simulated]:
    """What `simulate` tries with no option, measured on one attribute."""
    scenarios = list(_usual(session, with_private_users(session, (), options)[0], options.seed))
    return _all_audited(session, scenarios, [name], options)


def _all_audited(
    session: Session, scenarios: Sequence[Scenario], names: Sequence[str], options: AuditOptions
) -> list[Simulated]:
    return [_audited(session, each, names, options) for each in track(scenarios, "Scenarios", len(scenarios))]


def _audited(
    session: Session, scenario: Scenario, names: Sequence[str], options: AuditOptions, exposed: Mask | None = None
) -> Simulated:
    """It marks whom it finds in `exposed`."""
    graph, effects = scenario.graph(session.stored.graph), {}
    attributes = [as_assessed(scenario.attribute(each), graph, options) for each in session.stored.attributes()]
    view = PublicView.from_attributes(graph, attributes, session.stored.groups)
    view = view if scenario.hiding_groups is None else view.hiding_groups(scenario.hiding_groups)
    attack = attack_on(session, view, options, rankings=1)
    today = {each.name: each.private.labelled for each in session.stored.attributes()}
    for each in (each for each in attributes if each.name in names):
        own = replace(attack)  # Its rankings go when this attribute is done.
        model = RiskModel(own, each.name, each.private, options)
        assessment = knowing_earlier(session)(Assessment.from_models(own, model))
        # The attacker cannot tell those who hide now from the rest, but every scenario is measured on the same users.
        truth = each.private.for_users(today[each.name])
        found = assessment.findings(own, each.name, truth)
        effects[each.name] = Effect.from_findings(found, truth, each)
        if exposed is not None:
            exposed[found.users[found.exposed]] = True
    return Simulated(scenario.name, graph.friendship_count, effects, [name for name in names if name in scenario.wider])


def _usual(session: Session, attributes: Sequence[Attribute], seed: int) -> Iterator[Scenario]:
    yield Scenario("private users unlist", unlisting=_private(attributes))
    yield Scenario("private users unlist, one-sided", unlisting=_private(attributes), one_sided=True)
    if session.stored.groups:
        yield Scenario("private users hide their groups", hiding_groups=_private(attributes))
        yield Scenario("everyone hides their groups", hiding_groups=np.ones(len(session.stored.users), bool))
    for share in (0.01, 0.05):
        hiding = {each.name: most_telling(session.stored.graph, each, share) for each in attributes}
        yield Scenario(f"the most telling {share:.0%} of public users hide their value", hiding)
    if telling := [each for each in attributes if len(secret_values(each.public, each.private))]:
        yield from (others_hiding(telling, share, seed) for share in (0.5, 1))


def _asked_for(
    session: Session, asked: ScenarioOptions, attributes: Sequence[Attribute], exposed: Mask, seed: int
) -> Iterator[Scenario]:
    """One for each option, and then one for all of them together."""
    stored, together = session.stored, Scenario("all of these together")

    def listed(file: Tabular) -> Mask:
        return mask_of(read_users(file, stored.ids, asked.encoding), len(stored.users))

    def chosen(given: Tabular, **more: Mask) -> tuple[str, Mask]:
        named = {"private": _private(attributes), "exposed": exposed, **more}
        return (given, named[given]) if isinstance(given, str) and given in named else ("the listed", listed(given))

    if asked.hide is not None:
        hiding = dict.fromkeys(stored.attribute_keys, listed(asked.hide))
        together = replace(together, hiding=hiding)
        yield Scenario("the listed users hide their values", hiding)
    if asked.also_hide is not None:
        scenario = others_hiding(attributes, asked.also_hide, seed)
        both = {name: users | together.hiding.get(name, False) for name, users in scenario.hiding.items()}
        together = replace(together, hiding={**together.hiding, **both})
        yield scenario
    unlist = "private" if asked.unlist is None and asked.one_sided else asked.unlist
    if unlist is not None:
        who, users = chosen(unlist)
        together = replace(together, unlisting=users, one_sided=asked.one_sided)
        yield Scenario(f"{who} users unlist{', one-sided' * asked.one_sided}", {}, users, asked.one_sided)
    if asked.hide_groups is not None:
        if not stored.groups:
            raise Refusal(f"{session.path} has no groups for --hide-groups; `shieldgraph import --groups` reads them.")
        who, users = chosen(asked.hide_groups, everyone=np.ones(len(stored.users), bool))
        together = replace(together, hiding_groups=users)
        name = "everyone hides" if who == "everyone" else f"{who} users hide"
        yield Scenario(f"{name} their groups", hiding_groups=users)
    if asked.coarsen is not None:
        wider = read_coarsening(asked.coarsen, stored.attributes(), asked.encoding)
        together = replace(together, wider=wider)
        yield Scenario("values are coarsened", wider=wider)
    if sum(each is not None for each in (asked.hide, asked.also_hide, unlist, asked.coarsen, asked.hide_groups)) > 1:
        yield together


def _private(attributes: Sequence[Attribute]) -> Mask:
    return np.logical_or.reduce([each.private.labelled for each in attributes])
