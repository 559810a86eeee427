"""What cells and ids stand for: nothing, several things, a name, or somebody else."""

import io
import json
import random
import re
import tarfile
import zipfile
from compression import zstd

import networkx as nx
import pytest

from shieldgraph.readers import limits
from shieldgraph.readers.network import read_network
from shieldgraph.runtime.errors import Refusal
from tests.test_readers import CHAIN, EDGES, friendships, held, read, request, workbook  # noqa: F401
from tests.test_readers_contents import CITY, CLUB, PAIRS, expected, lines

# ruff: noqa: F811

CLUB_EDGES = lines("source,target\n", "{a},{b}")
CLUB_USERS = lines("user,city\n", "{a},{b}", CITY.items())


def column(read, title, cells, **options):
    """Each user's values, by their place among the cells."""
    users = f"user,{title}\n" + "".join(f'u{at},"{cell}"\n' for at, cell in enumerate(cells))
    imported = read("source,target\nu0,u1\n", users, **options)
    found = held(imported, "public") if imported.network.attributes else ()
    return [sorted(value for user, value in found if user == f"u{at}") for at in range(len(cells))], imported.summary


def town(seed=0, inside=0.2, outside=0.01):
    """With ids in no order."""
    graph = nx.planted_partition_graph(3, 60, inside, outside, seed=seed)
    ids = random.Random(seed).sample(range(180), 180)
    return [(ids[a], ids[b]) for a, b in graph.edges], {ids[user]: f"town{user // 60}" for user in graph}


@pytest.mark.parametrize("form", ["{}", "u{:03}"])
@pytest.mark.parametrize(
    ("offset", "listed", "shape"), [(1, 180, ()), (-1, 180, ()), (40, 180, ()), (1, 90, ()), (-1, 90, (0.01, 0.2))]
)
def test_ids_that_are_numbered_apart(read, form, offset, listed, shape):
    pairs, cities = town(0, *shape)
    cities = dict(sorted(cities.items())[30 : 30 + listed] if listed < 180 else cities.items())
    edges = "source,target\n" + "".join(f"{form.format(a + 1)},{form.format(b + 1)}\n" for a, b in pairs)
    users = "user,city\n" + "".join(f"{form.format(user + 1 + offset)},{city}\n" for user, city in cities.items())
    with pytest.raises(Refusal, match=f"users.csv: its ids seem to be .*--users-offset {-offset} lines them up"):
        read(edges, users)
    right = {(form.format(user + 1), city) for user, city in cities.items()}
    assert held(read(edges, users, users_offset=-offset), "public") == right
    assert held(read(edges, users, users_offset=0), "public") != right


@pytest.mark.parametrize("shape", [(), (0.01, 0.2), (0.9, 0.5)])
def test_files_that_only_differ_at_their_ends_are_not_shifted(read, shape):
    pairs, cities = town(1, *shape)
    cities = {user: city for user, city in cities.items() if user} | {180: "town0"}
    imported = read(lines("source,target\n", "{a},{b}", pairs), lines("user,city\n", "{a},{b}", cities.items()))
    assert held(imported, "public") == {(str(user), city) for user, city in cities.items()}


def test_an_offset_is_seen_past_a_negative_id_and_a_word(read):
    pairs, cities = town()
    edges = lines("source,target\nadmin,5\n", "{a},{b}", pairs)
    users = lines("user,city\nadmin,town0\n", "{a},{b}", [(user - 1, city) for user, city in cities.items()])
    with pytest.raises(Refusal, match="--users-offset 1 lines them up"):
        read(edges, users)
    right = {("admin", "town0"), *((str(user), city) for user, city in cities.items())}
    assert held(read(edges, users, users_offset=1), "public") == right


def test_an_offset_is_seen_in_lists_and_groups_though_the_ids_fit(read, tmp_path):
    pairs, cities = town()
    edges, listed = lines("source,target\n", "{a},{b}", pairs), [(user - 1, cities[user]) for user in range(5, 180)]
    (tmp_path / "groups.csv").write_text(lines("user,group\n", "{a},{b}", listed))
    with pytest.raises(Refusal, match="--groups-offset 1 lines them up"):
        read(edges, groups="groups.csv")
    with pytest.raises(Refusal, match="--users-offset 1 lines them up"):
        read(edges, "\n".join(json.dumps({"user": user, "city": [city]}) for user, city in listed))


def test_lists_of_codes_and_escaped_text(read):
    assert column(read, "tags", ["1,2,3", "1,2", "1", "2", "3"])[0][:2] == [["1", "2", "3"], ["1", "2"]]
    assert column(read, "city", ['[""Troms\\u00f8"", ""A, B""]', "Tromsø"])[0] == [["A, B", "Tromsø"], ["Tromsø"]]


def test_groups_that_are_numbered_apart(read, tmp_path):
    (tmp_path / "groups.csv").write_text("user,group\n" + "".join(f"{int(user) - 1},{CITY[user]}\n" for user in CLUB))
    with pytest.raises(Refusal, match="--groups-offset 1 lines them up"):
        read(CLUB_EDGES, groups="groups.csv")
    assert read(CLUB_EDGES, groups="groups.csv", groups_offset=1).summary.memberships == 34


FIRST, LAST = ["Ann", "Bo", "Cy", "Di", "Éva", "Flo"], ["Lee", "Berg", "O'Neil", "van Dam", "Wu"]
NAMES = [f"{first} {last}" for first in FIRST for last in LAST]


@pytest.mark.parametrize(
    ("title", "cells", "kept"),
    [
        ("student_name", NAMES + NAMES[:9], False),
        ("First Name", FIRST * 9, False),
        ("name", NAMES * 2, False),
        ("alumnus_name", NAMES + NAMES[:14], False),
        ("who", NAMES + NAMES[:5], False),
        ("city_name", FIRST * 9, True),
        ("school name", NAMES * 2, True),
        ("phone", ["iPhone", "Android", "other"] * 9, True),
        ("teacher_name", FIRST * 30, True),
        ("Navn", NAMES * 3, False),
        ("student", NAMES * 3, False),
    ],
)
def test_names_are_no_attribute_though_some_are_shared(read, title, cells, kept):
    assert [*column(read, title, cells)[1].attributes] == [title] * kept


@pytest.mark.parametrize(
    "answer",
    ["Prefer not to say", "I'd rather not say", "PREFER_NOT_TO_ANSWER", "Declined to state", "(not set)", "Don’t know",
     "Not specified", "Undisclosed", "I do not wish to disclose", "Keine Angabe", "[redacted]",
     "Don't know/Refused", "DK/NA", "N/A - prefer not to say"],
)  # fmt: skip
def test_a_declined_answer_is_no_value(read, answer):
    values, summary = column(read, "city", ["Oslo", answer, "Notting Hill", "Sayre"])
    assert values == [["Oslo"], [], ["Notting Hill"], ["Sayre"]] and "as no value" in summary.warnings[0]


@pytest.mark.parametrize(
    ("title", "code", "others", "reading"),
    [
        ("age", "0", range(1, 40), "none"),
        ("Age", "999", range(17, 40), "none"),
        ("age", "-1.0", range(17, 40), "none"),
        ("class_year", "0", range(2004, 2010), "none"),
        ("born", "1900-01-01", [f"1988-03-{day}" for day in range(10, 20)], "none"),
        ("born", "0000-00-00", [f"1988-03-{day}" for day in range(10, 20)], "none"),
        ("score", "0", range(60, 100), "doubt"),
        ("children", "0", range(1, 6), "value"),
        ("account_age", "0", range(1, 40), "value"),
        ("born", "1970-01-01", [f"1970-01-{day}" for day in range(10, 20)], "value"),
        ("year", "0", [2007, 2008], "none"),
        ("age", "400", range(200, 240), "value"),
        ("blood", "0", ["A", "B", "AB"], "value"),
        ("vaccine", "Not given", ["Given"], "value"),
        ("outcome", "declined", ["accepted", "waiting"], "value"),
    ],
)
def test_a_number_that_stands_for_none(read, title, code, others, reading):
    values, summary = column(read, title, [code, code, *others, *others])
    assert values[0] == [code] * (reading != "none") and all(values[2:])
    assert ("no value" in " ".join(summary.warnings)) == (reading != "value")


@pytest.mark.parametrize(
    "cell",
    [
        "Oslo ::: Lima",
        "Lima; Oslo",
        "Oslo|Lima",
        "Oslo, Lima",
        "Oslo/Lima",
        "Oslo\nLima",
        "['Oslo', 'Lima']",
        "('Oslo', 'Lima')",
        "{Oslo,Lima}",
    ],
)
def test_several_values_in_a_cell(read, cell):
    assert column(read, "city", [cell, "Oslo", "Lima", "N/A"])[0] == [["Lima", "Oslo"], ["Oslo"], ["Lima"], []]
    assert column(read, "city", [cell, "Oslo", "Lima"], value_separator="none")[0][0] == [cell]


@pytest.mark.parametrize(
    "cells",
    [
        ["Paris, Texas", "Paris, France", "Paris", "Austin, Texas", "New York, New York"],
        ["1,5", "1", "5"],
        ["3/4/2001", "4/3/2001", "2001"],
        ["Lee &amp; Sons", "Lee &amp; Co", "Wu &amp; Sons", "Wu &amp; Co"],
        ["[18, 25]", "[26, 35]"],
        ["Oslo|Norway", "Bergen|Norway", "Oslo", "Bergen"],
    ],
)
def test_one_value_with_a_mark_in_it(read, cells):
    assert column(read, "thing", cells)[0] == [[cell] for cell in cells]


@pytest.mark.parametrize("nobody", ["[deleted]", "Deleted User", "(unknown)", "NULL", "ghost", "-1", "N/A"])
def test_an_id_that_stands_for_nobody_links_nobody(read, nobody):
    edges = CLUB_EDGES + "".join(f"{user},{nobody}\n" for user in range(1, 10))
    imported = read(edges, CLUB_USERS)
    assert (friendships(imported), imported.summary.users) == (expected(), 34)
    assert "left out 9 ties" in imported.summary.warnings[0] and "missing id" in imported.summary.warnings[0]
    assert read(edges, CLUB_USERS, missing_ids=[""]).summary.users == 35


def test_a_listed_id_is_somebody_and_a_busy_stranger_is_doubted(read):
    edges = CLUB_EDGES + "".join(f"{user},ghost\n" for user in range(1, 10))
    assert read(edges, CLUB_USERS + "ghost,Oslo\n").summary.friendships == 87
    edges = edges.replace("ghost", "0")
    assert "'0' has 9 ties but is not among the users" in read(edges, CLUB_USERS).summary.warnings[0]
    assert friendships(read(edges, CLUB_USERS, missing_ids=["0"])) == expected()
    graph = nx.Graph([*CHAIN, ("ana", "[deleted]"), ("cy", "[deleted]")])
    nx.set_node_attributes(graph, "Oslo", "city")
    assert friendships(read_network(graph)) == CHAIN


def test_each_file_has_its_own_encoding(read):
    edges, users = "source,target\nåse,bo\n", "user,city\nåse,Tromsø\n"
    for first, second in [
        ("utf-8", "utf-16"),
        ("utf-8", "cp1252"),
        ("cp1252", "utf-8-sig"),
        ("utf-16", "utf-8"),
        ("cp1252", "utf-8"),
    ]:
        files = edges.encode(first), users.encode(second)
        with pytest.raises(Refusal, match=r"users\.csv.* --users-encoding"):
            read(*files, encoding=first)
        assert held(read(*files, encoding=first, users_encoding=second), "public") == {("åse", "Tromsø")}
    with pytest.raises(Refusal, match="line 3: there is a NUL byte") as refused:
        read(EDGES.replace("cy", "c\0y"))
    assert "encoding" not in str(refused.value)


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_archives(read, monkeypatch):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:bz2") as archive:
        (member := tarfile.TarInfo("./net/out.net")).size = len(EDGES)
        archive.addfile(member, io.BytesIO(EDGES.encode()))
    clutter = {"__MACOSX/._x.csv": b"\0", "README.txt": "Hello there", "data/": ""}
    book = workbook(One=[["source", "target"], *CHAIN])
    for files in ({"data/x.csv": EDGES, **clutter}, {"x.csv.zst": zstd.compress(EDGES.encode())}, {"x.xlsx": book}):
        assert friendships(read(zipped(files))) == CHAIN
    assert friendships(read(file.getvalue())) == CHAIN
    both = zipped({"club_edges.csv": CLUB_EDGES, "club_users.csv": CLUB_USERS})
    assert held(read(both, both), "public") == set(CITY.items())
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    for packed, message in [
        (zipped({"a.csv": EDGES, "b.csv": EDGES}), "several files that could be meant, 'a.csv' and 'b.csv'"),
        (zipped({"citations.csv": EDGES, "papers.csv": EDGES}), "several files"),
        (zipped({"edges.csv": EDGES, "edges_2.csv": EDGES}), "several files"),
        (zipped({}), "has no rows"),
        (zipped({"a.csv": "\n" * 500_000}), "unpacks to more than"),
        (both[:-30], "cannot be read as an archive"),
        (both[:60] + b"xx" + both[62:], "cannot be read"),
    ]:
        with pytest.raises(Refusal, match=message):
            read(packed)


def with_formulas(result, prefix="", calculated=True):
    """The users' `score` is a formula with this stored result."""
    book = zipfile.ZipFile(io.BytesIO(workbook(Users=[["user", "score"], ["ana", "=1-1"], ["bo", "=2-2"]])))
    files = {name: book.read(name).decode() for name in book.namelist()}
    sheet = re.sub(r"<v ?/>|<v></v>", f"<v>{result}</v>", files["xl/worksheets/sheet1.xml"])
    if prefix:
        sheet = re.sub(r"<(/?)(?=\w)", rf"<\1{prefix}:", sheet).replace("xmlns=", f"xmlns:{prefix}=")
    if calculated:
        files["xl/workbook.xml"] = files["xl/workbook.xml"].replace('fullCalcOnLoad="1"', "")
    return zipped(files | {"xl/worksheets/sheet1.xml": sheet})


@pytest.mark.parametrize("prefix", ["", "x"])
def test_formulas_count_only_with_their_results(read, prefix):
    assert held(read(users=with_formulas(0, prefix)), "public") == {("ana", "0"), ("bo", "0")}
    for book in with_formulas("", prefix), with_formulas(0, prefix, calculated=False):
        with pytest.raises(Refusal, match="cell B2: the formula has no stored result"):
            read(users=book)


def test_a_header_of_numbers(read):
    imported = read(lines("0,1\n", "{a},{b}"), lines("0,1\n", "{a},{b}", CITY.items()))
    assert (friendships(imported), imported.summary.users, imported.summary.header) == (expected(), 34, True)
    assert held(imported, "public") == set(CITY.items())
    assert read("0,1\nana,bo\nbo,cy\n").network.ids.to_pylist() == ["ana", "bo", "cy"]
    for edges, users, header in [
        ("0,1\n0,2\n", None, None),
        ("0,1\n", CLUB_USERS + "0,Oslo\n", None),
        ("0,1\n", None, False),
    ]:
        assert ("0", "1") in friendships(read(lines(edges, "{a},{b}", PAIRS), users, header=header))


def test_timestamps_past_the_limit_keep_their_day(read, monkeypatch):
    monkeypatch.setattr(limits, "VALUES", 10)
    values, _ = column(read, "joined", [f"2021-03-0{1 + at % 3}T10:{at:02}:00Z" for at in range(30)])
    assert values == [[f"2021-03-0{1 + at % 3}"] for at in range(30)]


def test_what_pasting_and_typing_leave_behind(read, tmp_path):
    (tmp_path / "groups.csv").write_text("user,group\nana,Chess club\nbo,Chess\u00a0club\n", "utf-8")
    users = "user,city,year\nana,Oslo,2008\nbo,Oslo.,2008.0\ncy,Oslo,2008\nTotal,,6024\n"
    imported = read(f"```csv\n{EDGES}```\n", users, groups="groups.csv")
    assert [each.values for each in imported.network.attributes] == [("Oslo",), ("2008",)]
    assert (imported.summary.users, imported.summary.groups, imported.summary.memberships) == (3, 1, 2)
