"""Exports: their text, how they reach the disk, and the way back in."""

import errno
import json
import os
import sqlite3
from contextlib import closing

import networkx as nx
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from shieldgraph.model import Graph
from shieldgraph.readers.lists import read_edits
from shieldgraph.readers.network import read_network
from shieldgraph.runtime.errors import Refusal
from shieldgraph.writers import tables
from shieldgraph.writers.files import replacing
from shieldgraph.writers.graphs import write_graph
from shieldgraph.writers.tables import write_table
from tests.test_readers import friendships

TABLE = pa.table(
    {
        "user": pa.array(["-5", "=SUM(A1)", 'a "b", c', None]).dictionary_encode(),
        "note": ["#x", "'@y", "", "é\n"],
        "risk": [-0.5, None, float("nan"), 1e-9],
        "exposed": [True, False, None, True],
    }
)
TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=5)
TRICKY = st.text("ab1 ,;|\t\r\n\"'#%=+-@{}[]<&\\\ufeff\u2028", max_size=4) | st.sampled_from(["target", "NA"])
IDS = st.lists((TEXT | TRICKY).map(str.strip).filter(bool), min_size=2, max_size=6, unique=True)


def chain_of(texts):
    rows = np.arange(len(texts))
    return pa.array(texts, pa.large_string()), Graph.from_pairs(len(texts), rows[:-1], rows[1:])


@pytest.mark.parametrize("batch_rows", [3, 100])
def test_csv_text(tmp_path, monkeypatch, batch_rows):
    monkeypatch.setattr(tables, "BATCH_ROWS", batch_rows)
    write_table(TABLE, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().decode() == (
        'user,note,risk,exposed\n-5,"#x",-0.5,true\n\'=SUM(A1),\'\'@y,,false\n"a ""b"", c",,,\n,"é\n",1e-9,true\n'
    )


def test_json_lines_and_parquet_are_exact(tmp_path):
    expected = TABLE.to_pylist()
    expected[2]["risk"] = None
    write_table(TABLE, tmp_path / "out.jsonl")
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == expected
    write_table(TABLE[:2], tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == expected[:2]


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "jsonl", "parquet", "json", "graphml", "gexf", "gml", "net"])
@settings(max_examples=30)
@given(IDS)
@example(["#a", "%b", "source", "target", "'=c", "-5", "'-5"])
def test_friendships_between_any_ids_survive(tmp_path, suffix, texts):
    path = tmp_path / f"graph.{suffix}"
    try:
        write_graph(*chain_of(texts), path)
    except Refusal as refusal:
        assert suffix in ("graphml", "gexf", "gml", "net")
        assert "cannot hold the id" in str(refusal)
        return
    assert friendships(read_network(path)) == set(map(tuple, map(sorted, nx.path_graph(texts).edges)))


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
@given(IDS, st.booleans())
def test_edits_read_back_exactly(tmp_path, suffix, texts, none):
    ids, graph = chain_of(texts)
    count = 0 if none else len(ids) - 1
    table = pa.table({"user": ids[1:], "action": ["remove"] * (len(ids) - 1), "friend": ids[:-1]})[:count]
    write_table(table, tmp_path / f"edits.{suffix}")
    plans, *_ = read_edits(tmp_path / f"edits.{suffix}", ids, graph)
    assert (plans.users.tolist(), plans.friends.tolist()) == (list(range(1, count + 1)), list(range(count)))


@pytest.mark.parametrize(
    ("suffix", "read"),
    [
        ("graphml", nx.read_graphml),
        ("gexf", nx.read_gexf),
        ("gml", nx.read_gml),
        ("net", nx.read_pajek),
        ("json", lambda path: nx.node_link_graph(json.loads(path.read_text()), edges="edges")),
    ],
)
def test_networkx_reads_our_graphs(tmp_path, suffix, read):
    texts = ["zoë", "a & <b>", "042"]
    write_graph(*chain_of(texts), tmp_path / f"graph.{suffix}")
    assert nx.utils.edges_equal(read(tmp_path / f"graph.{suffix}").edges(), nx.path_graph(texts).edges())


def test_the_order_of_stored_rows_does_not_show(tmp_path):
    write_graph(*chain_of(["c", "b", "a", "d"]), tmp_path / "graph.csv")
    assert (tmp_path / "graph.csv").read_text() == "source,target\na,b\na,d\nb,c\n"


def test_a_file_is_private_and_whole_or_absent(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(Refusal, match="no space left"), replacing(path) as file:
        file.write(b"half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert (os.listdir(tmp_path), path.read_text()) == (["out.csv"], "old")
    with replacing(path) as file:
        file.write(b"new")
    assert (os.listdir(tmp_path), path.read_text(), path.stat().st_mode & 0o777) == (["out.csv"], "new", 0o600)


@pytest.mark.parametrize(
    "name", ["input.csv", "soft", "hard", "ours.db-journal", "other.db", "other.db-wal", ".", "no/folder", "out.xlsx"]
)
def test_what_is_never_written(tmp_path, name):
    source = tmp_path / "input.csv"
    source.write_text("kept")
    (tmp_path / "soft").symlink_to(source)
    (tmp_path / "hard").hardlink_to(source)
    with closing(sqlite3.connect(tmp_path / "other.db")) as database:
        database.execute("create table t (x)")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(Refusal):
        write_table(TABLE, tmp_path / name, [source, tmp_path / "ours.db"])
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
