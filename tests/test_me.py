import random
import re

import networkx as nx
import numpy as np
import pytest

import shieldgraph
from shieldgraph.defences.self_check import self_check
from tests.files import rows

SAVED = {
    "clean": "friend,city\nAnn Lee,Oslo\nBo,Oslo\nCy,\nDi,Bergen\n",
    "no header": "Ann Lee,Oslo\nBo,Oslo\nCy,\nDi,Bergen\n",
    "typed": "Ann Lee, oslo\nBo,Oslo \nCy\n\nDi,Bergen",
    "excel": "\ufeffName;Town\r\nAnn Lee;Oslo\r\nBo;Oslo\r\nCy;N/A\r\nDi;Bergen\r\n",
    "turned": "city\tfriend\nOslo\tAnn Lee\nOslo\tBo\n\tCy\nBergen\tDi\n",
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_list_reads_the_same_however_it_was_saved(cli, tmp_path, text):
    (tmp_path / "friends.csv").write_bytes(text.encode())
    found = cli("me", tmp_path / "friends.csv", "--value", "Oslo", "--json").json
    assert (found["friends"], found["showing"], found["guess"]) == (4, {"Oslo": 2, "Bergen": 1}, "Oslo")
    assert found["ask_to_hide"] == ["Ann Lee", "Bo"]
    assert [(each["value"], each["friends"]) for each in found["add"]] == [("Bergen", 1), (None, 2), (None, 2)]


@pytest.mark.parametrize("text", ["friend,city\nAnn,\n", SAVED["clean"]])
@pytest.mark.parametrize("value", ["Oslo", "Bergen", "Rome"])
def test_it_never_says_safe(cli, tmp_path, text, value):
    (tmp_path / "friends.csv").write_text(text)
    shown = cli("me", tmp_path / "friends.csv", "--value", value).out
    assert f"they may find {value}" in shown and "Hide your friend list" in shown
    assert not re.search("safe|not exposed|protected", shown)


def test_what_is_unclear_is_refused(cli, tmp_path):
    (file := tmp_path / "friends.csv").write_text("friend,city,school\nAnn,Oslo,Hill\n")
    assert "--column" in cli("me", file, "--value", "Oslo", status=1).err
    assert shieldgraph.me(file, "Hill", column="school")["guess"] == "Hill"
    assert "--value" in cli("me", file, "--value", " ", "--column", "city", status=1).err
    file.write_text("friend,city\n")
    assert "no friends" in cli("me", file, "--value", "Oslo", status=1).err


@pytest.mark.parametrize(("data", "name"), [("lastfm", "country"), ("facebook", "location"), ("amherst", "year")])
def test_its_confidence_is_right_or_errs_toward_warning(shared, data, name):
    graph = nx.Graph((row["source"], row["target"]) for row in rows(shared / "data" / data / "edges.csv"))
    values = {row["user"]: row[name] for row in rows(shared / "data" / data / "users.csv") if row[name]}
    draw = random.Random(0)
    shown = {user: [value] for user, value in values.items() if draw.random() < 0.5}
    checks = [
        self_check({friend: shown.get(friend, []) for friend in graph[user]}, values[user])
        for user in draw.sample(sorted(values), 200)
    ]
    stated, right = np.array([(each.confidence, each.guess == each.value) for each in checks if each.guess]).T
    for part in stated <= np.median(stated), stated >= np.median(stated):
        assert stated[part].mean() >= right[part].mean() - 0.1


def test_doubts_are_settled_toward_warning(tmp_path):
    (file := tmp_path / "friends.csv").write_text('First,Last,Home\nJo,Li,Oslo\nJo,Li,Oslo\nAl,Wu,"Oslo, Norway"\n')
    found = shieldgraph.me(file, "Oslo", column="home")
    assert (
        found["showing"] == {"Oslo": 3}
        and sum("was counted" in note or "were counted" in note for note in found["notes"]) == 2
    )
