"""Files as databases, R, pandas, Spark and survey tools write them: the right graph or a refusal, never another."""

import io
import json
import random
import sqlite3
from contextlib import closing

import networkx as nx
import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shieldgraph.options import ReadOptions
from shieldgraph.readers.network import read_network
from shieldgraph.runtime.errors import Refusal
from tests.files import query
from tests.test_readers import CHAIN, EDGES, friendships, held, parquet, read, request, workbook  # noqa: F401

# ruff: noqa: F811

CLUB = nx.relabel_nodes(nx.karate_club_graph(), lambda node: str(node + 1))
PAIRS = random.Random(0).sample(list(CLUB.edges), 78)
STRANGERS = list(nx.non_edges(CLUB))[:30]
CITY = {user: "Oslo" if club == "Officer" else "Lima" for user, club in CLUB.nodes(data="club")}


def expected(graph=CLUB):
    return {tuple(sorted(edge)) for edge in graph.edges}


def lines(header, form, pairs=PAIRS):
    return header + "".join(
        form.format(a=a, b=b, n=n, t=1000 + n // 2 * 20) + "\n" for n, (a, b) in enumerate(pairs, 1)
    )


def listing(header, form, separator, quote=""):
    return header + "".join(form.format(user, separator.join(quote + f + quote for f in CLUB[user])) for user in CLUB)


def survey(blank):
    header = ",".join(["id", "age", *(f"Friend {n}" for n in range(1, 18))])
    return "\n".join([header, *(",".join([user, "9", *[*CLUB[user], *[blank] * 17][:17]]) for user in CLUB)])


@pytest.mark.parametrize(
    "edges",
    [
        lines("id,initiator_id,friend_id,created\n", "{n},{a},{b},2021-03-04"),
        lines("key,p,q\n", "{n},{a},{b}"),
        lines("", "{t}\t{a}\t{b}"),
        lines("", "{n},{a},2021-03-04 10:00,{b},friend"),
        lines("from,to,user_a,user_b\n", "{t},{t},{a},{b}"),
        lines("id,user1,user2\n", "{n},{a},{b}"),
        lines("source,target,weight1,weight2\n", "{a},{b},{n},{n}"),
        lines(":START_ID(Member),since:int,:END_ID(Member)\n", "{a},2012,{b}"),
        lines('"from" "to"\n', '"{n}" {a} {b}'),
        lines("source,target\n", "{a},{b}", PAIRS[:40]) + lines("\ufeffsource,target\n", "{a},{b}", PAIRS[40:]),
        lines("who,whom\n", "{a},{b}", PAIRS[:40]) + lines("who,whom\n", "{a},{b}", PAIRS[40:]),
        listing("", "{} {}\n", " "),
        listing("", "{}: {}\n", " "),
        listing("", "{}\t{}\n", ","),
        listing("user,friends\n", "{},{}\n", ","),
        listing("user_id,friends\n", '{},"{}"\n', ", "),
        listing("user_id,name,friends\n", '{},Ann Lee,"[{}]"\n', ", ", "'"),
        listing("user,friends\n", '{},"{{{}}}"\n', ","),
        listing("user,contacts\n", "{},{}\n", ";"),
        listing("user,friends\n", "{},{}\n", " "),
        "\n".join(nx.generate_adjlist(CLUB)),
        survey(""),
        survey("NA"),
        survey("0"),
        "\n".join(json.dumps({"id": user, "friends": [*CLUB[user]]}) for user in CLUB),
        json.dumps([[n, a, b] for n, (a, b) in enumerate(PAIRS)]),
        parquet(user=[*CLUB], photo=[b"\xff\x00"] * 34, friends=[[*map(int, CLUB[user])] for user in CLUB]),
    ],
    ids=lambda edges: request(edges) + str(len(edges)),
)
def test_the_ends_are_found_by_their_contents(read, edges):
    imported = read(edges)
    assert (friendships(imported), imported.summary.users, imported.summary.warnings) == (expected(), 34, [])


def test_ids_that_hold_a_separator_are_not_lists(read):
    assert friendships(read('user,friend\n"Lee, Ann",Bo\nBo,"Lee, Cy"\n')) == {("Bo", "Lee, Ann"), ("Bo", "Lee, Cy")}
    assert friendships(read("user,friend\nAnn,Bo Lee\nCy,Di Lee\n")) == {("Ann", "Bo Lee"), ("Cy", "Di Lee")}


def test_a_long_sorted_file_is_judged_by_its_start(read, monkeypatch):
    monkeypatch.setattr("shieldgraph.readers.edges._SAMPLE_CELLS", 1)
    pairs = np.unique(np.sort(np.random.default_rng(0).integers(40_000, size=(200_000, 2))), axis=0)
    imported = read(lines("", "{n} {a} {b} 1", pairs))
    assert imported.summary.friendships == np.count_nonzero(pairs[:, 0] != pairs[:, 1])


@pytest.mark.parametrize(
    ("header", "yes", "no", "rule"),
    [
        ("source,target,status\n", "Accepted", "blocked", None),
        ("source,target,kind\n", "friend", "pending", None),
        ("From,To,Weight\n", "0.5", "0.0", None),
        ("source,target,sign\n", "1", "-1", None),
        ("source,target,status\n", "2", "1", "status=2"),
        ("source,target,accepted\n", "true", "false", "accepted=TRUE"),
        ("source,target,deleted_at\n", "", "2021-03-04", "deleted_at="),
        ("source,target,kind\n", "close", "blocked", "kind!=blocked,muted"),
        ("", "1", "0", "3>0"),
    ],
)
def test_rows_that_are_not_friendships(read, header, yes, no, rule):
    edges = lines(header, "{a},{b}," + yes) + lines("", "{a},{b}," + no, STRANGERS)
    if rule:
        with pytest.raises(Refusal, match="--where"):
            read(edges)
    imported = read(edges, where=[rule] if rule else [])
    assert friendships(imported) == expected()
    assert rule or "left out 30 rows" in imported.summary.warnings[0]


def test_where_overrules_a_status_and_a_graph_has_weights_too(read):
    assert friendships(read("source,target,status\nana,bo,accepted\nbo,cy,pending\n", where=["status!="])) == CHAIN
    imported = read_network(nx.Graph([("ana", "bo"), ("bo", "cy", {"weight": 2}), ("ana", "cy", {"weight": 0})]))
    assert friendships(imported) == CHAIN
    assert "left out 1 row" in imported.summary.warnings[0]


RING = [(n, n % 30 + 1) for n in range(1, 31)]


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        (lines("34 78\n", "{a} {b}"), "line 1: '34' and '78' seem to count"),
        (lines("who,whom\n", "x{a}y,x{b}y").translate(str.maketrans("0123456789", "abcdefghij")), "may be a header"),
        ("".join(f"{a} {b} {(b + 6) % 30 + 1}\n" for a, b in RING), "columns '1', '2' and '3' .* --target-column"),
        ("user,friend,other\n" + "".join(f"{a},{b},{(b + 6) % 30 + 1}\n" for a, b in RING), "user, friend and other"),
        (lines("user,friend,other\n", "{a},yes,{b}"), "user, friend and other"),
        (":START_ID(User),:END_ID(Group)\n1,2\n", "two kinds of node"),
        ("% bip unweighted\n1 2\n", "two kinds of node"),
        ("*Vertices 3 2\n*Edges\n1 3\n2 3\n", "two kinds of node"),
        ("\n".join(nx.generate_graphml(nx.complete_bipartite_graph(2, 3))), "two kinds of node"),
        (b"MATLAB 5.0 MAT-file\xff\x00", "is a MATLAB file"),
        (b"RDX3\nX\n\x00", "is an R data file"),
        ("-- A dump\nINSERT INTO friends VALUES (1,2);\n", "is an SQL dump"),
        ("DL n=3\nformat=edgelist1\ndata:\n1 2\n", "is a UCINET DL"),
        (parquet(source=np.float32([2**25, 1]), target=np.float32([1, 2])), "floats .* rounded"),
        (parquet(user=[1, 2], friend1=[2.0, 1.0], friend2=[2.0**60, None]), "floats .* rounded"),
        (parquet(source=[1, 2], target=[2.0**60, 1.0]), "floats .* rounded"),
        (workbook(Edges=[["source", "target"], [1, 2], ["=A2+1", "=B2+1"]]), "cell A3: the formula has no stored"),
    ],
    ids=request,
)
def test_what_the_contents_do_not_decide_is_refused(read, edges, message):
    with pytest.raises(Refusal, match=message):
        read(edges)


def test_several_target_columns_can_be_named(read):
    assert friendships(read("bo ana cy\n", source_column="1", target_column="2,3")) == CHAIN


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ('"","student","city"\n', '"{n}",{a},"{b}"'),
        ('"student" "city"\n', '"{n}" {a} "{b}"'),
        ("id,city,new_id\n", "88{t}{n},{b},{a}"),
        ("id,user,city\n", "{n},{a},{b}"),
        ("user\tcity\tmotto\n", '{a}\t{b}\t"seize the day" is mine'),
        ("user\tmotto\tcity\n", '{a}\t"so it goes\t{b}'),
    ],
)
def test_the_id_column_is_the_one_that_joins(read, header, form):
    users = lines(header, form, random.Random(1).sample(list(CITY.items()), 34))
    assert held(read(lines("", "{a},{b}"), users, attributes=("city",)), "public") == set(CITY.items())


def test_two_columns_that_both_join_are_refused(read):
    with pytest.raises(Refusal, match=r"id and student could hold the ids.*--id-column"):
        read(lines("", "{a},{b}"), lines("id,student,city\n", "{n},{a},{b}", list(CITY.items())[::-1]))


def test_ids_that_do_not_join_are_not_replaced_by_ages_or_row_numbers(read):
    with pytest.raises(Refusal, match="No id in"):
        read(lines("", "{a},{b}"), "user,age\n" + "".join(f"u{user},{18 + int(user) % 5}\n" for user in CLUB))
    with pytest.raises(Refusal, match="could hold the ids"):
        read(lines("", "{a},{b}"), lines(",user,city\n", "{n},u{a},{b}", CITY.items()))


def test_no_cell_is_lost(read):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["Members"], ["user", "city"], ["ana", "Oslo"], ["bo"], ["cy", "Lima"]]:
        book.active.append(row)
    for cells in ("A1:B1", "B3:B4"):
        book.active.merge_cells(cells)
    book.save(file)
    cities = {("ana", "Oslo"), ("bo", "Oslo"), ("cy", "Lima")}
    assert held(read(users=file.getvalue()), "public") == cities
    imported = read(users=parquet(user=["ana", "bo", "cy"], avatar=[b"\xff"] * 3, city=["Oslo", "Oslo", "Lima"]))
    assert held(imported, "public") == cities
    assert "left out 'avatar'" in imported.summary.warnings[0]
    imported = read(users="user,city\nana,Nan\nbo,NaN\ncy,Lima\ndee,0\ned,Oslo\n")
    assert held(imported, "public") == {("ana", "Nan"), ("cy", "Lima"), ("ed", "Oslo")}


def test_graphml_defaults_and_gexf_lists(read):
    imported = read(
        """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
        <key id="c" attr.name="city" attr.type="string"><default>Oslo</default></key><graph>
        <node id="ana"/><node id="bo"><data key="c">Lima</data></node>
        <edge source="ana" target="bo"/></graph></graphml>"""
    )
    assert held(imported, "public") == {("ana", "Oslo"), ("bo", "Lima")}
    nodes = "".join(
        f'<node id="{user}" label="{user.title()}"><attvalues><attvalue for="0" value="{cities}"/>'
        '<attvalue for="1" value="red"/></attvalues></node>'
        for user, cities in {"ana": "Oslo|Lima", "bo": "[Rome, Oslo]"}.items()
    )
    imported = read(
        f"""<gexf xmlns="http://www.gexf.net/1.3" version="1.3"><graph><attributes class="node">
        <attribute id="0" title="city" type="liststring"/><attribute id="1" title="label" type="string"/></attributes>
        <nodes>{nodes}</nodes><edges><edge source="ana" target="bo"/></edges></graph></gexf>"""
    )
    assert held(imported, "public") == {("ana", "Oslo"), ("ana", "Lima"), ("bo", "Rome"), ("bo", "Oslo")}
    assert held(imported, "public", 1) == {("ana", "red"), ("bo", "red")}


@pytest.mark.parametrize("name", ["consent", "Opted in", "can_display"])
def test_a_column_of_consent_is_no_attribute(read, name):
    users = f"user,city,{name}\nana,Oslo,yes\nbo,Lima,no\n"
    with pytest.raises(Refusal, match=r"seems to say who shows.*--public-column"):
        read(users=users)
    imported = read(users=users, public_column=name)
    assert (list(imported.summary.attributes), held(imported, "private")) == (["city"], {("bo", "Lima")})


def test_a_folder_of_parts_is_one_table(tmp_path):
    files = {
        "edges/_SUCCESS": "",
        "edges/.part-0.crc": "crc",
        "edges/part-0.csv": lines("source,target\n", "{a},{b}", PAIRS[:40]),
        "edges/part-1.csv": "source,target\n",
        "edges/part-2.csv": lines("source,target\n", "{a},{b}", PAIRS[40:]),
        "users/city=New%20York/part-0.csv": "user,public\n1,yes\n",
        "users/city=Oslo/part-0.csv": "user,public\n2,no\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    imported = read_network(tmp_path / "edges", tmp_path / "users")
    assert (friendships(imported), len(imported.sources)) == (expected(), 5)
    assert (held(imported, "public"), held(imported, "private")) == ({("1", "New York")}, {("2", "Oslo")})
    (tmp_path / "edges/users.csv").write_text("user,city\n1,Oslo\n")
    with pytest.raises(Refusal, match=r"users\.csv has other columns"):
        read_network(tmp_path / "edges")


def test_another_sqlite_file(cli, tmp_path):
    source, database = tmp_path / "a site?.db", tmp_path / "town.db"
    with closing(sqlite3.connect(source)) as site, site:
        site.execute("CREATE TABLE [the ties] (id INTEGER PRIMARY KEY, a_id, b_id)")
        site.execute("CREATE TABLE members (id, city, photo)")
        site.executemany("INSERT INTO [the ties] VALUES (NULL, ?, ?)", [(int(a), int(b)) for a, b in PAIRS])
        site.executemany("INSERT INTO members VALUES (?, ?, x'ff')", CITY.items())
    before = source.read_bytes()
    imported = read_network(source, source, ReadOptions(table="SELECT b_id, a_id FROM [the ties]"))
    assert (friendships(imported), held(imported, "public")) == (expected(), set(CITY.items()))
    cli("import", database, source, "--table", "the ties", "--users-table", "members")
    assert {tuple(sorted(pair)) for pair in query(database, "SELECT * FROM friendships")} == expected()
    for table in ("WITH x AS (SELECT 1) DELETE FROM members", "nothing"):
        with pytest.raises(Refusal, match="cannot be read as SQLite"):
            read_network(source, options=ReadOptions(table=table))
    assert source.read_bytes() == before


EXTRAS = {
    **dict.fromkeys(["id", "", "row", "key"], lambda row: row + 1),
    "index": lambda row: row,
    "time": lambda row: 1_600_000_000 + row // 2 * 20,
    "step": lambda row: row // 3,
    "created": lambda row: f"2021-03-{row % 28 + 1:02}",
    "version": lambda _: 1,
    "origin": lambda _: "app",
}
EXTRA = st.lists(
    st.tuples(st.sampled_from(list(EXTRAS)), st.integers(0, 3)), max_size=2, unique_by=lambda each: each[0]
)


def with_extras(header, rows, extras, headed):
    table = [[*header], *map(list, rows)]
    for name, place in extras:
        for row, cells in enumerate(table):
            cells.insert(place, str(EXTRAS[name](row - 1)) if row else name)
    return "".join(",".join(cells) + "\n" for cells in table[not headed :])


@settings(max_examples=200)
@given(
    st.randoms(use_true_random=False),
    st.integers(8, 60),
    st.sampled_from([1, 1.5, 3]),
    st.sampled_from(["{}", "u{}"]),
    st.sampled_from([("source", "target"), ("initiator_id", "friend_id"), ("who", "whom"), ("friend1", "friend2")]),
    st.sampled_from(["user", "student"]),
    st.tuples(EXTRA, st.booleans(), EXTRA, st.booleans()),
    st.booleans(),
)
def test_a_further_column_never_gives_another_graph(read, chance, size, density, form, ends, id_name, extras, ordered):
    graph = nx.gnm_random_graph(size, int(size * density), seed=chance.randrange(1000))
    pairs = (
        list(graph.edges)
        if ordered
        else [chance.sample(edge, 2) for edge in chance.sample(list(graph.edges), len(graph.edges))]
    )
    edges = [[form.format(end + 1) for end in pair] for pair in pairs]
    users = [(form.format(user + 1), chance.choice(["Oslo", "Lima"])) for user in chance.sample(list(graph), size)]
    try:
        imported = read(with_extras(ends, edges, *extras[:2]), with_extras((id_name, "city"), users, *extras[2:]))
    except Refusal:
        assert extras[0] or extras[2] or ends == ("who", "whom") or not extras[1]
        return
    assert friendships(imported) == {tuple(sorted(pair)) for pair in edges}
    names = [each.name for each in imported.network.attributes]
    assert held(imported, "public", names.index("city" if extras[3] else "value")) == set(users)


def test_shared_input_cases(cli, shared, tmp_path):
    for case in shared.glob("*inputs/*/"):
        wanted, database = json.loads((case / "expect.json").read_text()), tmp_path / case.name
        files = [*case.glob("edges.*"), *(word for file in case.glob("users.*") for word in ("--users", file))]
        if "refused" in wanted or case.name in ("counts-first-line", "utf16-users-only"):
            message = cli("import", database, *files, status=1).err
            words = (wanted.get(key) for key in ("file", "says", "or_refused"))
            assert all(word in message for word in words if word), case
            assert "line" not in wanted or f"line {wanted['line']}" in message
            continue
        found = cli("import", database, *files, "--json").json
        values = query(database, "SELECT user, value, public FROM user_values")
        cities = [value for _, value, _ in values]
        found |= {
            "user_ids": [user for (user,) in query(database, "SELECT id FROM users")],
            "attributes": list(found["attributes"]),
            "distinct_cities": len(set(cities)),
            "users_with_city": len({user for user, _, _ in values}),
            "city_sizes": [*map(cities.count, set(cities))],
            **dict.fromkeys(["public_users", "public_cities"], len({user for user, _, shown in values if shown})),
        }
        for key in found.keys() & wanted.keys():
            assert (
                sorted(found[key]) == sorted(wanted[key])
                if isinstance(wanted[key], list)
                else found[key] == wanted[key]
            ), (case, key)
        assert found["warnings"] or "warning" not in wanted, case
        if "predicted" in wanted:
            cli("audit", database)
            assert wanted["predicted"].items() <= dict(query(database, "SELECT user, inferred FROM exposure")).items()


def test_twitch_as_published(shared, tmp_path):
    folder = shared / "data" / "twitch_ptbr"
    files = (folder / "as-published" / f"musae_PTBR_{name}.csv" for name in ("edges", "target"))
    imported, clean = read_network(*files), read_network(folder / "edges.csv", folder / "users.csv")
    partner = [list(each.summary.attributes).index("partner") for each in (imported, clean)]
    assert friendships(imported) == friendships(clean)
    yes = [
        {user for user, value in held(each, "public", at) if value.lower() in ("true", "1")}
        for each, at in zip((imported, clean), partner, strict=True)
    ]
    assert yes[0] == yes[1]
    assert len(yes[0]) == 279
