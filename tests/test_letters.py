import re
from itertools import product

import pytest

from shieldgraph import Project
from shieldgraph.attackers import ATTACKERS
from shieldgraph.report.letter import letter
from shieldgraph.risk.residual.case import Case, Concern
from shieldgraph.risk.residual.statuses import STATUSES
from tests.files import query, rows


def test_every_advised_user_gets_the_letter_that_explain_shows(cli, advised, tmp_path):
    cli("export", advised, "advice", tmp_path / "advice.csv")
    letters = {row["user"]: row for row in rows(tmp_path / "advice.csv")}
    statuses = dict(query(advised, "SELECT user, status FROM residual WHERE advised"))
    assert {user: row["status"] for user, row in letters.items()} == statuses
    plans = query(advised, "SELECT user, friend FROM edits")
    forbidden = {*ATTACKERS, *(value for (value,) in query(advised, "SELECT value FROM user_values"))}
    for user, row in letters.items():
        words = set(re.findall(r"\w+", row["text"]))
        assert {word for word in words if re.fullmatch(r"u\d+", word)} == {user, *(b for a, b in plans if a == user)}
        assert not words & forbidden
    for user in {status: user for user, status in statuses.items()}.values():
        assert cli("explain", advised, user).out == letters[user]["text"] + "\n"
        explained = Project(advised).explain(user).record
        assert letter(explained.case).text == explained.letter == letters[user]["text"]


def test_the_letter_states_the_audits_confidence(advised):
    sure = """
        SELECT user, confidence FROM exposure JOIN user_values USING (user, attribute)
        WHERE exposed AND inferred = value AND confidence < 0.9
    """
    found = query(advised, sure)
    assert found
    for user, confidence in found:
        stated = re.search(r"about (\d+)% sure", Project(advised).letter(user)["text"])
        assert abs(int(stated[1]) - 100 * confidence) <= 2.5


def test_letters_from_an_outdated_run_are_not_written(cli, advised, tmp_path):
    cli("forget", advised, "u001")
    assert "outdated" in cli("export", advised, "advice", tmp_path / "advice.csv", status=1).err


@pytest.mark.parametrize("steps", [[], [("add", "bo"), ("hide", "town"), ("remove", "cy\nWhat to do:")]])
def test_no_letter_promises_more_than_its_status(steps):
    for status, exposed, visibility in product([*STATUSES, None], [True, False], ["private", "public", "unknown"]):
        concern = Concern("city", visibility, exposed, 0.7, "friends", status)
        text = letter(Case("ada", "camouflage", 20, [concern], steps)).text
        assert ("little better" in text or "is hard to guess" in text) <= (status == "hidden")
        assert ("no way to protect" in text or "not protect your" in text) <= exposed
        assert ("nothing that you need" in text) <= (not exposed and not steps and status != "newly_exposed")
        assert text.splitlines().count("What to do:") == bool(steps)
        assert not re.search(r"\bsafe|--", text)


def test_an_attribute_that_the_run_left_out_is_not_passed_over():
    concerns = [Concern(name, "private", True, 0.9, "friends", each) for name, each in [("a", "hidden"), ("b", None)]]
    assert "It does not protect your b." in letter(Case("ada", "camouflage", 20, concerns, [("add", "bo")])).text
