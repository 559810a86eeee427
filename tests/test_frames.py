"""Frames stand wherever files do."""

import random

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from shieldgraph import Project, Refusal
from shieldgraph.options import ReadOptions
from shieldgraph.readers.lists import read_users
from shieldgraph.readers.network import read_network
from tests.files import dump, query
from tests.test_readers import friendships, held

pytestmark = pytest.mark.usefixtures("quick_attacker")

GRAPH = nx.planted_partition_graph(3, 40, 0.25, 0.01, seed=0)
EDGES = nx.to_pandas_edgelist(GRAPH)
USERS = pd.DataFrame(
    {
        "user": [*GRAPH],
        "city": [f"town{user // 40}" if user % 11 else None for user in GRAPH],
        "year": [2000 + user % 3 if user % 7 else None for user in GRAPH],
        "public": [user % 2 == 0 for user in GRAPH],
    }
)
GROUPS = pd.DataFrame({"user": [*GRAPH], "group": [f"g{user % 5}" for user in GRAPH]})
SHUFFLED = USERS.sample(frac=1, random_state=0)
CITIES = {(str(user), f"town{user // 40}") for user in GRAPH if user % 11}


def stored(path, edges, users, groups):
    Project(path).import_graph(edges, users, groups=groups)
    return [
        query(path, f"SELECT * FROM {view} ORDER BY 1, 2") for view in ("friendships", "user_values", "memberships")
    ]


def test_every_kind_of_frame_stores_what_files_do(tmp_path, monkeypatch):
    monkeypatch.setattr("shieldgraph.readers.parsers.records._BATCH_ROWS", 50)
    for name, frame in {"edges": EDGES, "users": USERS.astype({"year": "Int64"}), "groups": GROUPS}.items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    USERS.set_index("user").to_parquet(tmp_path / "users.parquet")
    indexed, mixed = SHUFFLED.set_index("user"), USERS.astype({"user": object, "city": "category"})
    mixed.loc[3, "user"] = "3"
    ways = [
        (EDGES.sample(frac=1, random_state=0), SHUFFLED, GROUPS),
        (EDGES.set_index(["source", "target"]), indexed, GROUPS.set_index("user")),
        (EDGES.set_axis([0, 1], axis=1), indexed.rename_axis(None), GROUPS["group"]),
        (GRAPH, SHUFFLED.set_index("user", drop=False), GROUPS.to_dict("list")),
        (nx.Graph(random.Random(0).sample([*GRAPH.edges], len(EDGES))), USERS.drop(columns="user"), GROUPS),
        ([*GRAPH.edges], mixed, GROUPS.to_dict("records")),
        (pl.from_pandas(EDGES), pl.from_pandas(SHUFFLED).cast({"city": pl.Categorical}), pl.from_pandas(GROUPS)),
        (pa.table(EDGES).to_reader(), pa.table(USERS.set_index("user")), pa.table(GROUPS)),
        (EDGES, pa.table(indexed.rename_axis(None)), pl.from_pandas(GROUPS).group_by("user").agg("group")),
        (EDGES, tmp_path / "users.parquet", GROUPS),
    ]
    from_files = stored(tmp_path / "files.db", *(tmp_path / f"{name}.csv" for name in ("edges", "users", "groups")))
    assert len(from_files[1]) == USERS[["city", "year"]].count().sum()
    for at, way in enumerate(ways):
        assert stored(tmp_path / f"{at}.db", *way) == from_files, at
    audits = [Project(tmp_path / f"{name}.db").audit("city") for name in ("files", 1, 6)]
    assert audits[0] == audits[1] == audits[2] and audits[0]["attributes"]["city"]["exposed_share"] > 0.8


def test_rows_are_joined_by_position_only_when_told():
    named, bare = nx.relabel_nodes(GRAPH, "u{}".format), USERS[["city"]]
    for edges, users in [
        (named, bare),
        (named, bare.to_dict("list")),
        (GRAPH, pl.from_pandas(bare)),
        (GRAPH, {"city": SHUFFLED["city"]}),
        (EDGES + 1, bare),
        (nx.Graph([*GRAPH.edges][::-1]), bare.to_dict("list")),
    ]:
        with pytest.raises(Refusal, match="no column or index with the ids"):
            read_network(edges, users)
    told = read_network(named, bare, ReadOptions(by_position=True))
    assert held(told, "public") == {(f"u{user}", city) for user, city in CITIES}
    assert held(read_network(nx.to_scipy_sparse_array(GRAPH), bare.to_dict("list")), "public") == CITIES
    assert held(read_network(named, SHUFFLED["city"].rename("u{}".format)), "public") == held(told, "public")
    with pytest.raises(Refusal, match="nothing to follow"):
        read_network(EDGES, bare, ReadOptions(by_position=True))


def test_ids_are_found_in_long_sorted_and_listed_tables():
    long = pd.concat([USERS[["user", "city"]].dropna()] * 3).rename(columns={"user": "pupil"}).reset_index(drop=True)
    resorted = SHUFFLED.reset_index(drop=True).rename(columns={"user": "id"})[["id", "city"]].sort_values("id")
    for users in long, resorted, [["user", "city"], *CITIES]:
        assert held(read_network(GRAPH.edges, users), "public") == CITIES
    with pytest.raises(Refusal, match="indexes differ"):
        read_network(GRAPH, {"user": USERS["user"], "city": SHUFFLED["city"]})


def test_what_is_no_table_is_refused():
    for edges, message in [
        (7, "not int"),
        (pl.from_pandas(EDGES).lazy(), "collect it"),
        (EDGES[:0], "no friendships"),
        (EDGES["source"], "one column"),
        (pl.Series([1]), "cannot be read as a table"),
    ]:
        with pytest.raises(Refusal, match=message):
            read_network(edges)
    assert friendships(read_network(np.array([[1, 2], [2, 3]]))) == {("1", "2"), ("2", "3")}


def test_users_are_listed_in_any_way():
    ids, chosen = pa.array(map(str, GRAPH), pa.large_string()), USERS[USERS.user.isin([3, 5])]
    for given in (
        [3, "5"],
        {3, 5},
        np.array([3.0, 5.0]),
        chosen,
        chosen.user,
        chosen.set_index("user"),
        chosen.index,
        chosen[["city"]],
        pl.Series([3, 5]),
        pa.array([3, 5]),
        pl.from_pandas(chosen),
    ):
        assert read_users(given, ids).tolist() == [3, 5]


def test_frames_and_integers_wherever_files_and_ids_go(tmp_path):
    project = Project(tmp_path / "a.db")
    project.import_graph(EDGES, USERS.drop(columns="year"), snapshot=2026, id_column=1)
    costs = pd.DataFrame({"user": 7, "friend": [*GRAPH[7]], "cost": "never"})
    run = project.recommend(
        method="minimal", only=pd.Series([7, 9]), costs=costs, no_suggest=pl.DataFrame({"user": [41]})
    )
    edits = project.table("edits").to_pandas()
    assert run["advised"] == 2 and "41" not in {*edits.friend} and {*edits[edits.user == "7"].action} == {"add"}
    assert project.letter(7) == project.letter("7") == project.letter(np.int64(7), snapshot=2026) == project.letter(7.0)
    assert project.check(edits, users=7)["advised"] == 1
    wider = pd.DataFrame({"city": ["town0", "town1"], "region": "west"})
    assert project.simulate(coarsen=wider)["scenarios"][1]["name"] == "values are coarsened"
    before = dump(project.path)
    with pytest.raises(Refusal, match="row 1: there is no user '999'"):
        project.simulate(unlist=pd.DataFrame({"user": [999]}))
    assert dump(project.path) == before and project.forget(7)["users"] == 119
