"""Graph files and graphs in memory, and damaged files of every kind."""

import contextlib
import csv
import gzip
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array

from shieldgraph.options import ReadOptions
from shieldgraph.readers.network import read_network
from shieldgraph.runtime.errors import Refusal
from tests.test_readers import CHAIN, EDGES, NUMBERS, friendships, held, parquet, workbook

CLUBS = sorted((Path(__file__).parent / "fixtures").glob("club.*"))
MATRIX = "%%MatrixMarket matrix coordinate real general\n% A comment.\n4 4 3\n1 2 1\n3 2 0.5\n1 4 0\n"


@pytest.mark.parametrize("file", CLUBS, ids=lambda file: file.suffix)
def test_graph_files_with_attributes_whatever_their_name(file, tmp_path):
    (tmp_path / "unnamed").write_bytes(gzip.compress(file.read_bytes().replace(b"\n", b"\r\n")))
    for path in (file, tmp_path / "unnamed"):
        imported = read_network(path)
        assert friendships(imported) == CHAIN
        assert list(imported.summary.attributes) == ["city"]
        assert held(imported, "public") == {("ana", "Oslo"), ("dee", "Oslo")}
        assert held(imported, "private") == {("bo", "Lima")}


@pytest.mark.parametrize(
    "write", [nx.write_graphml, nx.write_gexf, nx.write_gml, nx.write_pajek, None], ids=lambda write: str(write)[:24]
)
def test_what_networkx_writes(write, tmp_path):
    graph = nx.relabel_nodes(nx.karate_club_graph(), lambda node: 33 - node)
    if write:
        write(graph, tmp_path / "karate")
    imported = read_network(tmp_path / "karate" if write else graph)
    assert friendships(imported) == {tuple(sorted(map(str, edge))) for edge in graph.edges}
    assert held(imported, "public") == {(str(node), club) for node, club in graph.nodes(data="club")}


def test_the_users_file_decides_between_ids_and_labels():
    file = CLUBS[0].with_suffix(".gexf")
    for user in ("bo", "Bo B."):
        imported = read_network(file, {"user": [user], "age": [30]})
        assert (imported.summary.users, held(imported, "public")) == (4, {(user, "30")})
        assert "city" in imported.summary.warnings[0]


def test_vertices_that_share_a_label_stay_apart(tmp_path):
    (tmp_path / "twins.net").write_text('*Vertices 3\n1 "Jo"\n2 "Jo"\n*Matrix\n0 1 0\n0 0 1\n0 0 0\n')
    assert friendships(read_network(tmp_path / "twins.net")) == NUMBERS


def test_matrices(tmp_path):
    (tmp_path / "matrix.txt").write_text(MATRIX)
    imported = read_network(tmp_path / "matrix.txt")
    assert (friendships(imported), imported.summary.users) == (NUMBERS, 4)
    matrix = coo_array(([1, 1, 1], ([1, 2, 2], [2, 1, 11])), shape=(12, 12))
    cities = np.array([np.nan] * 11 + [7.0])
    imported = read_network(matrix, {"city": cities}, ReadOptions(mutual_only=True))
    assert (friendships(imported), held(imported, "public")) == ({("1", "2")}, {("11", "7")})
    with pytest.raises(Refusal, match="no column or index with the ids"):
        read_network(matrix, {"city": ["Oslo"]})


def test_an_undirected_graph_is_mutual_already():
    assert read_network(nx.path_graph(3), options=ReadOptions(mutual_only=True)).summary.friendships == 2


def test_nodes_that_read_alike_are_refused():
    with pytest.raises(Refusal, match="several nodes have the id '1'"):
        read_network(nx.Graph([(1, "1")]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<?xml version="1.0"?>\n<!DOCTYPE g [<!ENTITY a "aa">]><graphml>&a;</graphml>', "line 2: .* XML entity"),
        ('<graphml><graph>\n<edge source="a"/></graph></graphml>', "line 2: the edge has no target"),
        ("<graphml><graph/>\n<graph/></graphml>", "line 2: a second or nested graph"),
        ("<gexf>\n<graph>\n", "line 3: this is not valid XML"),
        ("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "cannot be read as GML"),
        ("*Vertices 2\n*Edges\n1 3\n", "line 3: '3' is not the number"),
        ("*Vertices 999999999999\n", "of memory"),
        ('{"nodes": [{"id": "a"}], "links": [{"source": "a", "target": "b"}]}', "link to 'b'"),
        ("%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 3\n", "is 2 by 3"),
        ("%%MatrixMarket matrix coordinate pattern general\n999999999999 999999999999 1\n1 3\n", "of memory"),
    ],
)
def test_refused_graph_files(tmp_path, text, message):
    (tmp_path / "graph").write_text(text)
    with pytest.raises(Refusal, match=message):
        read_network(tmp_path / "graph")


SOUND = {file.name: file.read_bytes() for file in CLUBS} | {
    "matrix.mtx": MATRIX.encode(),
    "edges.csv": EDGES.encode(),
    "edges.gz": gzip.compress(EDGES.encode(), mtime=0),
    "users.csv": b'user,city,public\nana,"Oslo",yes\nbo,Lima,no\n',
    "users.jsonl": b'{"user": "ana", "friend": "bo", "city": ["Oslo"]}\n{"user": "bo", "friend": "cy", "public": 1}\n',
    "both.xlsx": workbook(Sheet=[["user", "friend"], ["ana", "bo"]]),
    "both.parquet": parquet(user=["ana"], friend=["bo"]),
}
DAMAGE = st.binary(max_size=2) | st.sampled_from([bytes([byte]) for byte in b'",;\t \n\r#[]{}<>*-09'])


@pytest.mark.parametrize("name", SOUND)
@given(st.lists(st.tuples(st.integers(0, 9999), st.sampled_from([0, 1, 2, 9, 9999]), DAMAGE), min_size=1, max_size=3))
def test_damage_gives_a_result_or_a_refusal(tmp_path, name, changes):
    content = bytearray(SOUND[name])
    for place, size, replacement in changes:
        start = place % (len(content) + 1)
        content[start : start + size] = replacement
    (tmp_path / name).write_bytes(content)
    for files in ([tmp_path / name], [nx.Graph(CHAIN), tmp_path / name]):
        with contextlib.suppress(Refusal):
            read_network(*files)


def test_shared_formats(shared):
    for row in csv.DictReader((shared / "formats" / "expected.csv").read_text().splitlines()):
        summary = read_network(shared / "formats" / row["file"]).summary
        assert (summary.users, summary.friendships) == (int(row["users"]), int(row["friendships"])), row
