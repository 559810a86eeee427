"""The top of the report, from figures that are set by hand."""

from dataclasses import replace

import numpy as np
import pytest

from shieldgraph.defences.acceptance import USUAL
from shieldgraph.options import AuditOptions
from shieldgraph.readers.summary import ImportSettings
from shieldgraph.report.facts import Accuracies, AuditFacts, Breakdowns, Cost, Report, ResidualFacts, Run, Topic
from shieldgraph.report.groups import Group
from shieldgraph.report.page import render
from shieldgraph.report.people import Outcome, People
from shieldgraph.risk.residual.summary import Outlook, RunSettings
from shieldgraph.risk.share import Share, Verdict
from tests.pages import Page

BLIND = 0.25
SETTINGS = RunSettings(
    audience="exposed", listed_costs=0, not_suggested=0, not_touched=0, attackers=[], weight=None, seed=0
)


def share(right, users):
    return Share.from_hits(np.arange(users) < round(right * users))


def audited(right=0.9, exposed=950, users=1000, **changes):
    exposure = AuditFacts(
        private=Group("private", users, exposed),
        unknown=None,
        has_private=True,
        attack=Accuracies.from_shares({"learned": share(right, users)}, BLIND, 0),
        calibrated=True,
        evidence={},
        flags=bool(exposed),
        suspects=False,
        ranges=[],
        settings=AuditOptions(),
        outdated=False,
    )
    topic = Topic("city", replace(exposure, **changes), None, "left out", breakdowns=Breakdowns())
    return Report("Town", 2000, 9000, False, None, (topic,), {}, People(users, exposed, 0, None), None, None, "1")


def advised(after, left, exposed=950, users=1000, wrong=0, guessed=False, **changes):
    """All the exposed are advised. The attacker is right for 99% of them before, and `left` are exposed after."""
    report = audited(exposed=exposed, users=users)
    verdict = Verdict("informed", share(0.99, exposed), share(after, exposed))
    attack = Accuracies.from_shares({"informed": verdict.after}, BLIND, wrong)
    residual = ResidualFacts(exposed, {}, (verdict,), attack, bool(wrong), guessed)
    topic = replace(
        report.topics[0],
        residual=residual,
        coverage="some",
        exposed_after=left,
        unadvised=users - exposed,
        breakdowns=None,
    )
    cost = Cost(exposed, 800, 200, 0, 1000, None, None, None)
    run = replace(Run(1, "camouflage", SETTINGS, False, True, (), {}, cost, None), **changes)
    people = People(users, exposed, 0, Outcome(max(exposed - left, 0), left, None, True))
    return replace(report, topics=(topic,), people=people, run=run)


def opening(report):
    return Page(render(report)).text[:900]


def test_no_leak_is_a_yes_and_one_line():
    page = Page(render(audited(right=0.26, exposed=0)))
    assert "As it is Yes, as far as was tested. Nobody’s private value is given away" in page.text[:900]
    assert "No leak was found. As it is, none of the 1,000 private users is exposed." in page.text
    assert not page.tags["svg"] and "After" not in page.text
    assert page.commands[0] == "shieldgraph audit DB --fail-above 0"


@pytest.mark.parametrize(
    ("after", "left", "words"),
    [
        (0.99, 950, "No. The advice brings no clear gain. It leaves 950 of the same 1,000 exposed."),
        (0.96, 500, "No. The advice brings no clear gain. It leaves 500"),
        (0.50, 940, "No. The advice brings no clear gain. It leaves 940"),
        (0.50, 970, "No. The advice harms more people than it protects. It leaves 970"),
        (0.80, 700, "No. The advice helps only a little. It leaves 700"),
        (0.34, 200, "No. The advice helps, but not enough. It leaves 200"),
        (0.25, 1, "No. The advice helps, but not enough. It leaves 1 of"),
        (0.50, 0, "No. The advice helps, but not enough. A stranger can still guess better than by chance."),
        (0.25, 0, "Yes, as far as was tested. The advice closes the leak."),
    ],
)
def test_the_wording_follows_the_gain(after, left, words):
    text = opening(advised(after, left))
    assert "As it is No. From what is public, a stranger can guess people’s city. That exposes 950 of the 1,000" in text
    assert f"are made {words}" in text


def test_a_guess_that_is_always_wrong_is_no_gain():
    assert "No. The advice brings no clear gain." in opening(advised(0.02, 0, wrong=0.98))


def with_audit(report, **changes):
    [topic] = report.topics
    return replace(report, topics=(replace(topic, exposure=replace(topic.exposure, **changes)),))


@pytest.mark.parametrize(
    ("report", "reason"),
    [
        (audited(0.25, 0, users=20), "may still guess better than by chance"),
        (audited(0.60, 0), "may still guess better than by chance"),
        (audited(0.25, 3), "appear to be given away"),
        (audited(0.25, 0, flags=True, suspects=True), "appear to be given away"),
        (audited(0.25, 0, calibrated=False), "may still guess better than by chance"),
        (audited(0.25, 0, settings=AuditOptions(min_risk=0.9)), "set to overlook more risk"),
        (audited(0.25, 0, outdated=True), "must be measured again"),
        (replace(audited(0.25, 0), unassessed={"age": "unaudited"}), "Not everything"),
        (advised(0.25, 0, exposed=20, users=20), "may still guess better than by chance"),
        (advised(0.25, 0, exposed=500), "Too many people got no advice"),
        (advised(0.25, 0, guessed=True), "could not be established"),
        (advised(0.25, 0, outdated=True), "must be measured again"),
        (with_audit(advised(0.25, 0), suspects=True), "appear to be given away"),
    ],
)
def test_any_doubt_withholds_the_yes(report, reason):
    text = opening(report)
    assert "Not on this evidence." in text and reason in text and "Yes" not in text


def test_an_attribute_that_the_run_left_out_withholds_the_yes():
    report, [other] = advised(0.25, 0), audited().topics
    page = Page(render(replace(report, topics=(*report.topics, replace(other, name="age", breakdowns=None)))))
    assert "are made No." in page.text[:900] and "left some people or attributes out" in page.text


def test_the_longest_opening_fits_in_900_characters():
    report = advised(0.5, 9_000_000, method="blend", outdated=True)
    report = replace(
        report,
        title="long " * 99,
        users=12_345_678,
        friendships=123_456_789,
        synthetic=True,
        importing=ImportSettings(0.333, 0, False),
        topics=tuple(replace(report.topics[0], name=f"{at}" * 200) for at in range(120)),
        people=People(9_999_999, 8_888_888, 0, Outcome(0, 9_000_000, None, True)),
    )
    text = opening(report)
    for words in ("drawn at random", "synthetic", "outdated", "As it is No.", "are made No.", "Everyone must act"):
        assert words in text


def with_outlook(named):
    report = advised(0.5, 400, settings=replace(SETTINGS, max_loss=0.2, not_touched=3))
    cost = replace(report.run.cost, larger_budget=Outlook(40, 1900, {"city": named}))
    return replace(report, run=replace(report.run, cost=cost))


@pytest.mark.parametrize(
    ("report", "command"),
    [
        (audited(), "recommend DB"),
        (advised(0.9, 900, method="minimal"), "recommend DB"),
        (with_outlook(0.35), "recommend DB --budget 40 --max-loss 0.2 --no-touch UNTOUCHED"),
        (with_outlook(0.49), "simulate DB\nshieldgraph release DB FOLDER"),
        (advised(0.25, 0, exposed=500), "recommend DB --everyone"),
        (advised(0.5, 400, method="blend"), "simulate DB\nshieldgraph release DB FOLDER"),
        (advised(0.25, 0), "export DB edits OUT.csv"),
        (audited(outdated=True), "audit DB --attribute city"),
    ],
)
def test_the_next_step(report, command):
    assert Page(render(report)).commands[0] == f"shieldgraph {command}"


@pytest.mark.parametrize(("left", "first"), [(20, "export DB advice OUT.csv"), (800, "simulate DB")])
def test_letters_are_sent_if_they_protect_most(left, first):
    report = advised(0.5, left, settings=replace(SETTINGS, acceptance=USUAL))
    assert Page(render(report)).commands[0].splitlines() == [f"shieldgraph {first}", "shieldgraph release DB FOLDER"]
