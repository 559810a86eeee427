import csv
import io
import random
import re
import zipfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import shieldgraph
from shieldgraph.defences.self_check import self_check
from shieldgraph.model.contacts import ContactField, Contacts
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


def test_the_value_picks_its_column(cli, tmp_path):
    (file := tmp_path / "friends.csv").write_text("friend,city,school\nAnn,Oslo,Hill\n")
    assert [shieldgraph.me(file, value)["field"] for value in ("Oslo", "Hill")] == ["city", "school"]
    assert shieldgraph.me(file, "Oslo", column="school")["guess"] == "Hill"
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
        self_check(
            Contacts(
                "friend list",
                [*graph[user]],
                [ContactField(name, [shown.get(each, []) for each in graph[user]], values[user])],
            )
        )
        for user in draw.sample(sorted(values), 200)
    ]
    stated, right = np.array([(each.confidence, each.guess == each.value) for each in checks if each.guess]).T
    for part in stated <= np.median(stated), stated >= np.median(stated):
        assert stated[part].mean() >= right[part].mean() - 0.1


def test_doubts_are_settled_toward_warning(tmp_path):
    (file := tmp_path / "friends.csv").write_text('First,Last,Home\nJo,Li,Oslo\nJo,Li,Oslo\nAl,Wu,"Oslo, Norway"\n')
    found = shieldgraph.me(file, "Oslo", column="home")
    assert (found["showing"], found["ask_to_hide"]) == ({"Oslo": 3}, ["Al Wu", "Jo Li", "Jo Li (2)"])
    assert "'Oslo, Norway' was counted as 'Oslo'" in found["notes"][0]


def people(count=80):
    """Few first names, some namesakes, and some with no name. 30 are at one employer, and 40 in one city."""
    for at in range(count):
        first, last = ["Jo", "Åse", "#1 Al", "Kim"][at % 4], f"L{at % 7}"
        employer = ["Equinor", "Equinor ASA", "EQUINOR"][at % 3] if at < 30 else f"Firm {at % 9}, Inc." * (at < 70)
        cities = ["Tromsø"] * (at % 2) + [f"Town{at % 5}"] * (at % 3 == 0)
        yield *((first, last) if at % 20 < 19 else ("", "")), employer, cities


def table(header, rows):
    file = io.StringIO()
    csv.writer(file).writerows([header.split(","), *rows])
    return file.getvalue()


def vcards(version):
    for first, last, employer, cities in people():
        lines = [f"N:{last};{first};;;", f"FN:{first} {last}", "NOTE:a long\r\n  note: folded", "BDAY:1988-03-04"]
        lines += ["TEL;X-My Phone:1", "PHOTO;ENCODING=b:QUJ", "NOTE:raw\r\nbreak"]
        lines += ["ORG:" + employer.replace(",", "\\,") + ";Sales"] * bool(employer)
        for city in cities:
            if version == "2.1":
                lines.append(
                    f"ADR;HOME;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:;;;=\r\n{city.replace('ø', '=C3=B8')};;;"
                )
            else:
                lines.append(f"item1.ADR;TYPE=home:;;Main St 1;{city};;9000;Norway")
        yield "\r\n".join(["BEGIN:VCARD", f"VERSION:{version}", *lines, "END:VCARD", ""])


EXPORTS = {
    "Connections.csv": 'Notes:\n"Some e-mail addresses are missing, by choice; see the help."\n\n'
    + table(
        "First Name,Last Name,URL,Email Address,Company,Position,Connected On",
        ([first, last, "", "", employer, "", "04 Mar 2021"] for first, last, employer, _ in people()),
    ),
    "contacts.csv": table(
        "First Name,Middle Name,Last Name,Organization Name,Birthday,Notes,Labels,Address 1 - City,Address 2 - City",
        (
            [a, "", b, firm, "--03-04", "x\ny", "* myContacts", " ::: ".join(at), "".join(at[:1])]
            for a, b, firm, at in people()
        ),
    ),
    **{f"contacts-{version}.vcf": "".join(vcards(version)) for version in ("2.1", "3.0", "4.0")},
    "following_accounts.csv": table(
        "Account address,Show boosts,Notify on new posts,Languages",
        (
            [f"u{at % 50}@{'oslo.town' if at < 30 else f's{at % 9}.example'}", "true", "false", "en, nb"]
            for at in range(80)
        ),
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_exports_as_they_are_downloaded(cli, tmp_path, name):
    (file := tmp_path / name).write_bytes(EXPORTS[name].encode())
    wanted = {"server": ("oslo.town", 30)} if "following" in name else {"employer": ("Equinor", 30)}
    wanted |= {"city": ("Tromsø", 40)} if "contacts" in name else {}
    each_field = cli("me", file, "--json").json
    guesses = {each["field"]: each["guess"] for each in each_field["fields"]}
    text = cli("me", file)
    assert text.err == "" and not re.search("safe|not exposed|protected|Ask those", text.out)
    assert ("tells only those who have it" in text.out) == ("contacts" in name)
    for field, (value, count) in wanted.items():
        found = cli("me", file, "--value", value.lower(), "--json").json
        assert (found["friends"], found["field"], found["guess"], found["showing"][value]) == (80, field, value, count)
        assert guesses[field] == found["value"] == value and f"- {field}: {value}, " in text.out
        assert bool(found["add"]) == ("contacts" not in name)


def test_ones_own_value_is_not_missed_without_a_word():
    assert shieldgraph.me({"city": ["Tromsø"] * 3, "employer": [*"XYZ"]}, "Tromso")["chance"] > 0.9
    found = shieldgraph.me({"friend": [*"abc"], "company": ["Equinor Energy AS"] * 3}, "Equinor")
    assert "your value is like 'Equinor Energy AS'" in found["notes"][0]
    book = {"First Name": [*"ab"], "Organization Name": [*"XY"], "Address 1 - Formatted": ["1 Main St, 0150 Oslo"] * 2}
    assert shieldgraph.me(book, "Oslo")["showing"] == {"Oslo": 2}


def test_a_legal_form_a_whole_download_and_a_frame(tmp_path):
    with zipfile.ZipFile(file := tmp_path / "export.zip", "w") as archive:
        archive.writestr("Connections.csv", EXPORTS["Connections.csv"])
        archive.writestr("Contacts.csv", "Source,FirstName\nphone,Jo\n")
        archive.writestr("Positions.csv", "Company Name,Title\nEquinor,Boss\n")
    frame = pd.read_csv(io.StringIO(EXPORTS["Connections.csv"]), skiprows=3)
    for given in file, frame:
        found = shieldgraph.me(given, "Equinor A.S.A.")
        assert (found["friends"], found["guess"], found["showing"][found["value"]]) == (80, "Equinor", 30)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Ann Lee\nBo Berg\nCy Wu\n", "only names"),
        ("Lee, Ann\nBerg, Bo\nWu, Cy\n", "only names"),
        ("First Name,Last Name,Email\nAnn,Lee,a@b.example\n", "names only"),
        ('{"friends_v2": [{"name": "Ann", "timestamp": 1}]}', "names only"),
        ('{\n"friends_v2": [\n{"name": "Ann", "timestamp": 1}]}', "names only"),
        ('[{"name": "Ann", "timestamp": 1}]', "names only"),
        ('window.YTD.following.part0 = [{"following": {"accountId": "1"}}]', "ids only"),
        ("BEGIN:VCARD\nVERSION:3.0\nFN:Ann\nTEL:1\nEND:VCARD\n", "none has any employer"),
        ("BEGIN:VCARD\nVERSION:3.0\nFN:Ann\nORG:Acme\n", "cannot be read as vCard"),
        ("BEGIN:VCALENDAR\nVERSION:2.0\nEND:VCALENDAR\n", "a calendar"),
    ],
)
def test_what_cannot_be_assessed_is_refused(cli, tmp_path, text, message):
    (file := tmp_path / "download.txt").write_text(text)
    assert message in cli("me", file, "--value", "Oslo", status=1).err


@pytest.mark.parametrize(
    ("field", "own", "cells"),
    [
        ("country", "Switzerland", ["CH", "CH", "che", "Swiss Confederation", "DE", "Germany", "de"]),
        ("country", "UK", ["GB", "GB", "United Kingdom", "uk", "IE", "IE", "IE"]),
        ("state", "California", ["CA", "CA", "CA", "California", "NY", "NY", "NY"]),
    ],
)
def test_a_place_is_the_same_as_its_code(field, own, cells):
    found = shieldgraph.me({"friend": [*"abcdefg"], field: cells}, own)
    assert found["guess"] == found["value"] and [*found["showing"].values()] == [4, 3]


def test_a_miss_and_a_single_contact_are_not_overstated(cli, tmp_path):
    (file := tmp_path / "friends.csv").write_text("friend,city,born\nAnn,München,1988\nBo,München,\n", "utf-8")
    assert "unless it is another name for Munich" in cli("me", file, "--value", "Munich", "--column", "city").out
    assert "perhaps 1988, but only one" in cli("me", file).out
