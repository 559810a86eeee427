import re
import shutil
from itertools import product

import pytest

from benchmarks.towns import write_files
from shieldgraph import Project, Refusal
from shieldgraph.attackers import ATTACKERS
from shieldgraph.model.synthetic import town
from shieldgraph.report.letter import letter
from shieldgraph.risk.residual.case import Case, Concern
from shieldgraph.risk.residual.statuses import STATUSES
from tests.files import query, rows

pytestmark = pytest.mark.usefixtures("quick_attacker")


def test_every_advised_user_gets_the_letter_that_explain_shows(cli, advised, tmp_path):
    cli("export", advised, "advice", tmp_path / "advice.csv")
    letters = {row["user"]: row for row in rows(tmp_path / "advice.csv")}
    statuses = dict(query(advised, "SELECT user, status FROM residual WHERE advised"))
    assert {user: row["status"] for user, row in letters.items()} == statuses
    plans = query(advised, "SELECT user, friend FROM edits UNION SELECT user, friend FROM requests")
    forbidden = {*ATTACKERS} - {"mutual"} | {*(value for (value,) in query(advised, "SELECT value FROM user_values"))}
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
        text = letter(Case("ada", "camouflage", 20, [concern], steps, showing={"town": ["Oslo"]})).text
        assert ("little better" in text or "is hard to guess" in text) <= (status == "hidden")
        assert ("no way to protect" in text or "not protect your" in text) <= exposed
        assert ("nothing that you need" in text) <= (not exposed and not steps and status != "newly_exposed")
        assert text.splitlines().count("What to do:") == bool(steps)
        assert not re.search(r"\bsafe|--", text)


def test_a_hidden_user_who_is_still_guessed_is_told_so(advised):
    project = Project(advised)
    project.recommend()
    hidden = "SELECT user, named_by FROM residual JOIN edits USING (run, user) WHERE run = 2 AND status = 'hidden'"
    letters = {row["user"]: row["text"] for row in project.table("advice").to_pylist()}
    named = {user: bool({"learned", "informed"} & {*(by or "").split()}) for user, by in query(advised, hidden)}
    assert {*named.values()} == {True, False}
    for user, is_named in named.items():
        assert ("in our test it was" in letters[user]) == is_named != ("little better" in letters[user])


def test_an_attribute_that_the_run_left_out_is_not_passed_over():
    concerns = [Concern(name, "private", True, 0.9, "friends", each) for name, each in [("a", "hidden"), ("b", None)]]
    assert "It does not protect your b." in letter(Case("ada", "camouflage", 20, concerns, [("add", "bo")])).text


@pytest.fixture(scope="module")
def named(town_files, tmp_path_factory):
    """Forty people share each name, so it would pass for an attribute."""
    users = rows(town_files[1])
    names = {row["user"]: f"Zoë Quill-{at % 10}" if at % 50 else "" for at, row in enumerate(users)}
    project = Project(tmp_path_factory.mktemp("named") / "a.db")
    columns = {key: [row[key] for row in users] for key in users[0]} | {"Called": [*names.values()]}
    assert [*project.import_graph(town_files[0], columns, name_column="called")["attributes"]] == ["city"]
    with pytest.raises(Refusal, match="pass --name-column"):
        project.import_graph(town_files[0], columns, snapshot="later")
    project.recommend(method="minimal")
    return project, names


def test_letters_give_names_and_links(cli, named, tmp_path):
    project, names = named
    cli("export", project.path, "advice", tmp_path / "a.csv", "--profile-url", "https://example.org/{id}?tab=1")
    linked = {row["user"]: row["text"] for row in rows(tmp_path / "a.csv")}
    plain = {row["user"]: row["text"] for row in project.table("advice").to_pylist()}
    for user, friend in query(project.path, "SELECT user, friend FROM edits UNION SELECT user, friend FROM requests"):
        assert linked[user].startswith(f"Hello {names[user] or user},")
        assert f"- {names[friend] or friend} <https://example.org/{friend}?tab=1>" in linked[user]
        assert (f"{names[friend]} ({friend})" if names[friend] else friend) in plain[user]
    assert (
        cli("explain", project.path, user, "--profile-url", "https://example.org/{id}?tab=1").out == linked[user] + "\n"
    )
    assert "{id}" in cli("explain", project.path, user, "--profile-url", "https://example.org/", status=1).err


def test_names_are_in_letters_alone_and_go_with_their_user(named, tmp_path):
    project = Project(shutil.copy(named[0].path, tmp_path))
    project.release(tmp_path / "package")
    project.report(tmp_path / "package" / "report.html")
    assert not any(b"Quill" in file.read_bytes() for file in (tmp_path / "package").iterdir())
    project.forget([user for user, name in named[1].items() if name.endswith("-3")])
    assert b"Quill-3" not in project.path.read_bytes() and b"Quill-4" in project.path.read_bytes()


def test_the_operators_template_sets_the_parts(named, tmp_path):
    (project, names), template = named, tmp_path / "letter.txt"
    ((user,),) = query(project.path, "SELECT max(user) FROM requests")
    template.write_text("\ufeffHei {{ name }} ({{ status }})!\r\n{{ steps }}\r\nMvh, Tøyen\r\n", "utf-8", newline="")
    usual, own = project.letter(user), project.letter(user, template=template)["text"]
    first, *steps, last = own.split("\n")
    assert (first, last) == (f"Hei {names[user]} ({usual['status']})!", "Mvh, Tøyen")
    assert steps[0] == "What to do:" and "\n".join(steps) in usual["text"]
    with pytest.raises(Refusal):
        project.export("advice", template, template=template)
    for broken in ("{{ nmae }}", "{% if %}", "{{ name.__class__.__mro__ }}"):
        template.write_text(broken)
        with pytest.raises(Refusal, match="--template cannot be used"):
            project.letter(user, template=template)


def test_a_step_to_hide_says_what_is_shown(advised):
    ((user, city),) = query(advised, "SELECT min(user), value FROM user_values WHERE public")
    project = Project(advised)
    afresh = project.explain(user, budget=0)["letter"]
    project.recommend(users=[user], budget=0)
    assert all(f"Hide your city ({city}) on your profile" in text for text in (afresh, project.letter(user)["text"]))


def test_no_letter_says_that_a_private_value_is_shown(tmp_path):
    """Advice on the city harms some on an attribute that nobody has audited."""
    edges, users = write_files(town(400, 900, 4), tmp_path)
    columns = {key: [row[key] for row in rows(users)] for key in rows(users)[0]}
    columns["club"] = [f"{city}{at % 3 % 2}" for at, city in enumerate(columns["city"])]
    columns["club_public"] = columns["city_public"]
    project = Project(tmp_path / "a.db")
    project.import_graph(edges, columns)
    project.recommend(["city"], method="random", everyone=True, acceptance=1, budget=2)
    harmed = {user for (user,) in query(project.path, "SELECT user FROM residual WHERE attribute = 'club'")}
    letters = [row["text"] for row in project.table("advice").to_pylist() if row["user"] in harmed]
    assert letters and all("You keep your club private" in text and "You show" not in text for text in letters)
