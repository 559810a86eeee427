"""Edge lists and users tables."""

import bz2
import csv
import gzip
import io
import lzma
import random
import sys
from compression import zstd
from dataclasses import replace

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shieldgraph.options import ReadOptions
from shieldgraph.readers import limits
from shieldgraph.readers.network import read_network
from shieldgraph.readers.numbering import Numbering
from shieldgraph.readers.parsers.splitting import split
from shieldgraph.readers.summary import AttributeCounts
from shieldgraph.runtime import memory
from shieldgraph.runtime.errors import Refusal

CHAIN = {("ana", "bo"), ("bo", "cy")}
NUMBERS = {("1", "2"), ("2", "3")}
EDGES = "source,target\nana,bo\nbo,cy\n"


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(edges=EDGES, users=None, **options):
        for name, content in (("edges.csv", edges), ("users.csv", users or "")):
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_network("edges.csv", users and "users.csv", ReadOptions(**options))

    return read


def request(value):
    """Packed files hold the time, which must stay out of a test's name."""
    return repr(value[:24] if isinstance(value, str) else value[:2])


def friendships(imported):
    ids = imported.network.ids.to_pylist()
    return {(ids[first], ids[second]) for first, second in zip(*imported.network.graph.pairs(), strict=True)}


def held(imported, visibility, place=0):
    attribute, ids = imported.network.attributes[place], imported.network.ids.to_pylist()
    labels = getattr(attribute, visibility)
    return {(ids[user], attribute.values[value]) for user, value in zip(labels.users, labels.values, strict=True)}


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    return file.getvalue()


@pytest.mark.parametrize(
    "edges",
    [
        "ana,bo\nbo,cy",
        "\ufeffSource; Target\r\nana;bo\r\nbo; cy\r\n;\r\n",
        "from\tto\rana\tbo\r\rbo\tcy\r",
        '# a comment, with a comma and a " quote\nana  bo\n% another\n  bo\tcy # met in May\n',
        "ana bo {'weight': 1, 'since': 2}\nbo cy {}\n",
        "My friends, 2020\n\nweight,TARGET,Source\n1,bo,ana\n2,cy,bo\n",
        "Exported by,Jane\nnode_1,node_2\nana,bo\nbo,cy\n",
        "# weight source target\n1 ana bo\n2 bo cy\n",
        "sep=|\nuser_id|friend_id\nana|bo\nbo|cy\n",
        '"user1","user2",\n "ana" , "bo",\n"bo","cy",\n',
        ",0,1\n0,ana,bo\n1,bo,cy\n",
        'source,target,note\nana,bo\nbo,cy,"two\nlines"\n',
        "ana knows bo\nbo knows cy\n",
        "ana;bo;0,5\nbo;cy;1,5\n",
        '{"source": "ana", "target": "bo"}\n\n{"target": "cy", "source": "bo"}',
        '[["ana", "bo"], ["bo", "cy"]]',
        gzip.compress(EDGES.encode()),
        bz2.compress(EDGES.encode()),
        lzma.compress(EDGES.encode()),
        zstd.compress(EDGES.encode()),
    ],
    ids=request,
)
def test_edge_lists_as_they_are_saved(read, edges):
    imported = read(edges)
    assert friendships(imported) == CHAIN
    assert imported.summary.users == 3


@pytest.mark.parametrize(
    "edges",
    [
        "1 2\n2 3\n",
        "1 2\t0.5\n2 3\t1\n",
        "1 2 0,5\n2 3 1,5\n",
        "id,user_id,friend_id\n7,1,2\n8,2,3\n",
        "Friends from May to June\nsource target\n1 2\n2 3\n",
        "who,whom,weight\n1,2,5\n2,3,5\n",
        workbook(About=[["Made in May"]], Data=[["A title"], [], [None, "To", "From"], [None, 2, 1], [None, 3.0, "2"]]),
        parquet(weight=[[1], [2]], src=[1, 2], dst=[2.0, 3.0]),
    ],
    ids=request,
)
def test_numbers_as_ids(read, edges):
    assert friendships(read(edges)) == NUMBERS


@pytest.mark.parametrize("first", ["a,b", "user1,user2", "heron,finch"])
def test_a_first_row_like_the_others_is_data(read, first):
    imported = read(f"{first}\nc,d\nuser3,user4\n")
    assert (imported.summary.friendships, imported.summary.header) == (3, False)
    assert "row one was read as data" in imported.summary.notes[0]


def test_options_override_what_is_found(read):
    assert friendships(read("who,whom\nana,bo\nbo,cy\n", header=True)) == CHAIN
    assert read(EDGES, header=False).summary.users == 5
    assert friendships(read("p:q:r\nx:ana:bo\nx:bo:cy\n", delimiter=":", source_column="Q", target_column="3")) == CHAIN
    assert friendships(read(EDGES.encode("utf-16"), encoding="utf-16")) == CHAIN
    assert friendships(read(workbook(One=[[7, 8]], Two=[[1, 2], [2, 3]]), sheet="two")) == NUMBERS


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(EDGES.encode()))))
    imported = read_network("-")
    assert (friendships(imported), imported.sources) == (CHAIN, ())


def test_ids_are_exact_text_in_byte_order(read):
    assert read("042,42\nNA, é \nZ,42.0\n").network.ids.to_pylist() == ["042", "42", "42.0", "NA", "Z", "é"]


@pytest.mark.parametrize(("mutual_only", "kept", "one_way"), [(False, 2, 0), (True, 1, 1)])
def test_what_merges_is_counted(read, mutual_only, kept, one_way):
    summary = read("1 2\n2 1\n2 3\n2 3\n4 4\n", mutual_only=mutual_only).summary
    counts = [getattr(summary, key) for key in ("users", "friendships", "duplicates", "self_loops", "one_way_dropped")]
    assert counts == [4, kept, 2, 1, one_way]


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ("", "edges.csv has no rows"),
        ("node_1,node_2\n", "no friendships"),
        ('source,target\n"x\ny",b\n\n# c\na,\n', "edges.csv, line 6: the target endpoint is empty"),
        ("source,target\r\na,b\r\nc\r\n", "line 3: the row has fewer fields"),
        ("source,target\nLee, Ann,b\n", "line 2: the row has more fields"),
        ("1 2\n2 3 4 5\n", "line 2: the row has more fields"),
        ('a,b\n"c,d\ne,f\n', "line 2: a quote is opened and never closed"),
        ('a,b\n"c,d\n"e,f\n', "line 2: a quote is not closed"),
        ("a,b;c\nd,e;f\n", "--delimiter"),
        ("p,q,r\n1,2,3\n2,3,4\n", "--source-column"),
        ("source,target,Source\na,b,c\n", "two columns named"),
        ("0 1 0\n1 0 1\n0 1 0\n", "adjacency matrix"),
        ("ana,bo\nsource,target\nana,cy\n", "line 1: this looks like data"),
        (b"a,b\rc,\xe9\r", "line 2: this is not UTF-8 text.*--encoding"),
        (EDGES.encode("utf-16-le"), "--encoding"),
        (gzip.compress(EDGES.encode())[:-9], "damaged or cut short"),
        (f"a,b\nc,{'d' * limits.FIELD_BYTES}e\n", "line 2: a field is longer than the limit"),
        ('{"source": "a", "target": "b"}\n{"source": \n', "line 2: this is not valid JSON"),
        (workbook(One=[[1, 2]], Two=[[3, 4]]), "--sheet"),
        (parquet(source=["a", None], target=["b", "c"]), "row 2: the source endpoint is empty"),
        (b"SQLite format 3\0", "cannot be read as SQLite"),
    ],
    ids=request,
)
def test_refused_edges(read, edges, message):
    with pytest.raises(Refusal, match=message):
        read(edges)


def test_limits_on_size(read, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    with pytest.raises(Refusal, match="unpacks to more than"):
        read(gzip.compress(b"\n" * 500_000))
    with pytest.raises(Refusal, match="line 1: the row is longer"):
        read("a" * 2 * limits.ROW_BYTES)
    monkeypatch.setattr(limits, "VALUES", 1)
    with pytest.raises(Refusal, match="limit of 1 values"):
        read(users="user,city\nana,A\nbo,B\ncy,C\n", attributes=("city",))


@pytest.mark.parametrize(
    ("edges", "users", "warning"),
    [
        ("7.31442E+17,1\n1,2\n", None, "7.31442E+17' is in scientific notation"),
        ("a,b\n#c,d\n", None, "could be data, first on line 2"),
        ("who,whom\nana,bo\nbo,cy\n", None, "--header skips it"),
        ("ana,bo\nAna,bo\n", None, "'Ana' and 'ana'"),
        ("1,2.0\n2,3.0\n", None, "'2' and '2.0'"),
        ("ana,bo\nbo,NaN\n", None, "missing id"),
        ("1,2\n2,3\n", "user,city\n1,A\n02,A\n", "'02' in users.csv and '2' in edges.csv"),
        (EDGES, "user,city\nana,New York\nbo,NewYork\n", "kept as different values"),
        (EDGES, "user,city\nana,Oslo\nbo,Lima\ncy,Oslo/Lima\ncy,Oslo/Grorud\n", "read as one value"),
        ('user,friend\n1,"2,024"\n', None, "formatted number"),
        (EDGES, "user,faith\nana,None\nbo,Jain\n", "kept None among the values"),
    ],
)
def test_doubts_are_voiced(read, edges, users, warning):
    assert warning in " ".join(read(edges, users).summary.warnings)


@pytest.mark.parametrize(
    "users",
    [
        "user,city,public\nana,Oslo,TRUE\nbo,Lima,\ncy,,yes\n",
        "Members\nIs Public;City;User ID\n1;Oslo;ana\n0;Lima;bo\n",
        "id,city,city_public,public\nana,Oslo,y,no\nbo,Lima,n,yes\ncy,N/A,y,yes\n",
        "id,username,city,public\n1,ana,Oslo,1.0\n2,bo,Lima,0.0\n",
        "city,who,public\nOslo,ana,true\nLima,bo,false\n",
        '{"user": "ana", "city": ["Oslo"], "public": true}\n{"user": "bo", "city": "Lima"}\n',
        workbook(Users=[["user", "city", "public"], ["ana", "Oslo", True], ["bo", "Lima"]]),
        parquet(user=["ana", "bo", "cy"], city=[["Oslo"], ["Lima"], None], public=[True, None, True]),
    ],
    ids=request,
)
def test_users_tables(read, users):
    imported = read(users=users, attributes=("city",))
    assert (held(imported, "public"), held(imported, "private")) == ({("ana", "Oslo")}, {("bo", "Lima")})
    assert list(imported.summary.attributes.values()) == [AttributeCounts(2, 1, 1, 1)]


def test_users_without_a_header(read):
    imported = read(users="ana Oslo\nbo Lima\ndee Lima\n", attributes=("city",))
    assert held(imported, "public") == {("ana", "Oslo"), ("bo", "Lima"), ("dee", "Lima")}
    assert [getattr(imported.summary, key) for key in ("only_in_edges", "only_in_users", "users_header")] == [
        1,
        1,
        False,
    ]
    assert "every given value is public" in imported.summary.notes[-1]
    assert held(read(users="ana,Oslo,yes\nbo,Lima,no\n", users_header=False), "private") == {("bo", "Lima")}


def test_users_with_no_attribute_or_under_a_nameless_index(read):
    assert read(users="user\nana\ndee\n").summary.users == 4
    assert held(read(users=",city\nana,Oslo\nbo,Lima\n"), "public") == {("ana", "Oslo"), ("bo", "Lima")}


def test_spellings_merge_and_rows_add_values(read):
    imported = read(users="user,city\nana,STRASSE\nana,Lé\nbo, Straße\nbo,Le\u0301\ncy,Straße\ncy,Le\n")
    assert imported.network.attributes[0].values == ("Le", "Lé", "Straße")
    assert len(held(imported, "public")) == 6


def test_na_is_a_value_only_among_two_letter_codes(read):
    assert read(users="user,land\nana,NA\nbo,NO\n").network.attributes[0].values == ("NA", "NO")
    assert read(users="user,land\nana,NA\nbo,Norway\n").network.attributes[0].values == ("Norway",)


def test_identifiers_are_left_out_but_many_real_values_are_not(read):
    rows = "".join(f"{user},m{user}@example.org,town {min(user, user // 2 + 200)}\n" for user in range(600))
    users = "user,contact,city\n" + rows
    imported = read("0,1\n", users)
    assert list(imported.summary.attributes) == ["city"]
    assert "contact was left out" in imported.summary.warnings[0]
    assert "example" not in imported.summary.warnings[0]
    assert list(read("0,1\n", users, attributes=("contact",)).summary.attributes) == ["contact"]


@pytest.mark.parametrize(
    ("users", "options", "message"),
    [
        ("user,city\nx,A\n", {}, "No id in users.csv .*'x'.* edges.csv .*'ana'"),
        ("user,city,public\nana,A,yes\nbo,A,no\nana,B,no\n", {}, "line 4: .* both public and private .*line 2"),
        ("user,city,public\nana,A,yes\nbo,A,maybe\n", {}, "line 3: 'maybe'"),
        ("user,city,public\nana,A,yes\nbo,A\n", {}, "line 3: the row has fewer"),
        ("user,city\nana,Paris, Texas\n", {}, "line 2: the row has more"),
        ("user,city\nana,A\n,B\n", {}, "line 3: the user id is empty"),
        ("user,city,private\nana,A,yes\n", {}, "'private' seems to say who shows"),
        ("user,city,ctiy_public\nana,A,yes\n", {"attributes": ("city",)}, "'ctiy_public' seems"),
        ("user,city,visibility\nana,A,friends\nbo,A,public\n", {"public_share": 0.5}, "'visibility' seems"),
        ("user,city,public\nana,A,yes\n", {"public_share": 0.5}, "--public-share cannot be used"),
        ("user,city\nana,A\n", {"public_share": 50}, "between 0 and 1"),
        ("user,city,City\nana,A,B\n", {}, "two columns named"),
        ("user,city\nana,A\n", {"attributes": ("town",)}, "no column 'town'"),
        ("ana,A,yes\nbo,A,no\n", {}, "no header"),
        ("user,city\nana,A\n", {"encoding": "rot13"}, "no known text encoding"),
    ],
)
def test_refused_users(read, users, options, message):
    with pytest.raises(Refusal, match=message):
        read(users=users, **options)


def test_row_order_changes_nothing(read):
    edges = [f"u{user},u{user * 7 % 40}\n" for user in range(40)]
    users = [f"u{user},{['oslo', 'Oslo', 'LIMA', 'Lima'][user % 4]}\n" for user in range(40)]

    def outcome(order, seed=0):
        tables = ("".join(random.Random(order).sample(rows, len(rows))) for rows in (edges, users))
        imported = read(
            *map(str.__add__, ("source,target\n", "user,city\n"), tables, strict=True), public_share=0.25, seed=seed
        )
        return (
            friendships(imported),
            held(imported, "public"),
            held(imported, "private"),
            replace(imported.summary, notes=[], warnings=[]),
        )

    assert outcome(1) == outcome(2) != outcome(1, seed=1)
    assert len(outcome(1)[1]) == 10


@given(
    st.lists(st.lists(st.text('ab,"\r\n#é', max_size=4).map("x{}x".format), min_size=1, max_size=3), max_size=5),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(1, 9),
)
def test_splitting_agrees_with_the_csv_module_wherever_pieces_end(rows, ending, step):
    file = io.StringIO()
    csv.writer(file, lineterminator=ending, quoting=csv.QUOTE_ALL if step % 2 or ending != "\r\n" else 0).writerows(
        rows
    )
    text = file.getvalue()
    pieces = [rows for rows, _ in split("f", (text[at : at + step] for at in range(0, len(text), step)), ",")]
    assert [row for piece in pieces for row in piece.to_lists()] == rows
    reader = csv.reader(io.StringIO(text, newline=""))
    starts = [1, *(reader.line_num + 1 for _ in reader)][:-1]
    assert [line for piece in pieces for line in piece.lines] == starts


def test_numbering_agrees_with_a_dictionary():
    numbering, expected = Numbering(), {}
    for size in (0, 1, 50, 300_000, 7):
        texts = ["", *map(str, np.random.default_rng(size).integers(200_000, size=size))]
        numbers = numbering.add(pa.array(["skipped", *texts], pa.large_string())[1:])
        assert numbers.tolist() == [expected.setdefault(text, len(expected)) for text in texts]
    assert numbering.texts.to_pylist() == list(expected)


def test_a_job_too_large_for_memory_is_refused(tmp_path, monkeypatch):
    (tmp_path / "cgroup").write_text("0::/job\n")
    for name, text in {"max": "3000000", "current": "2500000", "stat": "inactive_file 1500000"}.items():
        (tmp_path / f"memory.{name}").write_text(text)
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "cgroup")
    memory.require_memory(2_000_000, "The audit")
    with pytest.raises(Refusal, match=r"The audit needs about 5\.0 GB of memory, and only 2 MB is free"):
        memory.require_memory(5e9, "The audit")
