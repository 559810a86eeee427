"""Packages that looked safe on average, and gave people away. Each is read back by code that is not the product's."""

import json
import re
from collections import Counter
from datetime import date
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.package_attack import Package, above_base, by_oracle, found_by_witnesses
from shieldgraph import Project
from shieldgraph.attackers import ATTACKERS
from tests.files import query, rows
from tests.pages import Page

pytestmark = pytest.mark.usefixtures("quick_attacker")
RANDOM = np.random.default_rng


@pytest.fixture
def stored(tmp_path):
    def store(graph, options=None, **columns):
        project = Project(tmp_path / "a.db")
        cells = {name: np.asarray(each).tolist() for name, each in columns.items()}
        project.import_graph(graph, {"user": [*graph], **cells}, **options or {})
        return project

    return store


@pytest.fixture
def release(cli, tmp_path):
    """Through the command line. It also checks what every package must obey."""

    def run(project, *options):
        folder, key = tmp_path / "package", tmp_path / "key.csv"
        said = cli("release", project.path, folder, "--key", key, "--replace", *options).out
        package, manifest = Package.read(project.path, folder, key), json.loads((folder / "manifest.json").read_text())
        texts = {file.name: file.read_text("utf-8") for file in folder.iterdir()}
        found = SimpleNamespace(**locals(), columns=[*rows(folder / "users.csv")[0]][1:])
        found.run = int(re.search(r"from run (\d+)", said)[1])
        assert min(Counter(frozenset(cells) for cells in package.cells if cells).values(), default=5) >= 5
        words = {*re.findall(r"\w+", texts["manifest.json"])}
        assert not words & {"baseline", "named", "attacker", "above_base", *ATTACKERS} - {"mutual"}
        assert "blind guess" not in Page(texts["datasheet.html"]).text.lower()
        assert_one_verdict(cli, project, found)
        return found

    return run


def assert_one_verdict(cli, project, found):
    terminal = found.said.split("For you alone")[0]
    sentences = [line.removeprefix("- ") for line in terminal.splitlines() if re.match("The package passed|- ", line)]
    counts = dict(re.findall(r"^  (\S.*?)  +([\d,]+)$", terminal, re.MULTILINE))
    assert len(sentences) == 7 and len(counts) == 14
    assert int(counts["Users with no friends in the package"].replace(",", "")) == sum(
        found.package.adjacency.sum(axis=1) == 0
    )
    assert int(counts["Users found by matching"].replace(",", "")) == found.manifest["recognised"]["found"]
    pages = [found.texts["datasheet.html"]]
    for chosen in (["--run", found.run], []):
        cli("report", project.path, report := found.folder.parent / "report.html", *chosen)
        pages.append(report.read_text("utf-8"))
    assert "After the advice</strong>" not in pages[1]
    for page in pages:
        text = " ".join(re.sub("<[^>]+>", " ", page).split())
        assert all(sentence in text for sentence in sentences)
        assert all(f"{label} {number} " in text for label, number in counts.items())
    assert sentences[0] in cli("status", project.path, "--run", found.run).out


def worst(found, attribute, blanks=True):
    return max(above_base(found.package, attribute, by_oracle, blanks, fewest=1).values())


def blocks(sizes, friends=6, strangers=0.5):
    """With each user's block."""
    chances = np.diag(friends / np.array(sizes)) + strangers / sum(sizes)
    return nx.Graph(nx.stochastic_block_model(sizes, chances.tolist(), seed=0)), np.arange(len(sizes)).repeat(sizes)


def with_a_rare_value(stored):
    graph, block = blocks([970, 30])
    return stored(graph, health=np.where(block, "ill", "well"), public=RANDOM(0).random(1000) > 0.4)


def test_a_rare_value_is_not_paired_off(stored, release):
    assert worst(release(with_a_rare_value(stored)), "health") < 0.2


def test_an_untouched_graph_does_not_pass_for_its_high_baseline(cli, stored, tmp_path):
    project = with_a_rare_value(stored)
    project.recommend(budget=0)
    assert "hold 'ill'" in cli("release", project.path, tmp_path / "package", "--run", 1, status=1).err
    assert not (tmp_path / "package").exists()


def test_those_left_with_no_friends_mirror_the_population_and_show_no_city(stored, release):
    """Most users are from one country, and some of those have no friends to begin with."""
    graph, block = blocks([420, 90, 90], friends=4)
    graph.remove_edges_from([*graph.edges(range(0, 420, 5))])
    private = RANDOM(0).random(600) < 0.3
    found = release(
        stored(
            graph, country=block, country_public=~private, city=block * 4 + np.arange(600) % 4, city_public=[True] * 600
        )
    )
    known, hidden = found.package.values("country")
    friendless = [known[user] for user in hidden if not found.package.adjacency[[user]].nnz]
    assert friendless.count("0") <= 0.8 * len(friendless) and worst(found, "country") < 0.2
    assert found.columns == ["city", "country"] and not any(found.package.cells[user] for user in hidden)


@pytest.mark.parametrize("count", [1, 40])
def test_the_blanks_do_not_tell_where_all_private_users_hold_one_value(stored, release, count):
    graph, block = blocks([150] * 4)
    found = release(stored(graph, city=[f"town-{each}" for each in block], public=np.arange(600) >= count))
    assert worst(found, "city") < 0.2 and found.manifest["changes"]["values_withheld"] >= count
    assert not re.search(
        r"town-|100(\.0)?%",
        found.texts["manifest.json"] + found.texts["datasheet.html"].split("Did it pass")[1].split("<table")[0],
    )


def test_where_nothing_can_pass_it_says_why(cli, stored, tmp_path):
    graph, block = blocks([20, 20])
    project = stored(graph, city=block, public=np.arange(40) == 0)
    assert "no friendship is left" in cli("release", project.path, tmp_path / "package", "--take-out", status=1).err


@pytest.mark.parametrize("flag", ["city_public", "public"])
def test_names_and_ids_are_not_published(stored, release, flag):
    graph, block = blocks([100] * 3)
    graph = nx.relabel_nodes(graph, lambda user: 700_000 + user)
    names = [f"Pupil Number{min(user, 240) % 200}" for user in range(300)]
    columns = {
        "student_name": names,
        "manager": [f"{700_000 + user % 10}.0" for user in range(300)],
        "floor": np.arange(300) % 3,
    }
    project, users = stored(graph, city=block), {"user": [*graph], "city": block, flag: np.arange(300) % 4 > 0}
    # Unless it is asked for, a column of names does not get past the import.
    project.import_graph(graph, users | columns, attributes=["city", *columns], replace=True)
    found = release(project)
    assert not re.search(
        r"Pupil|7000\d\d", "".join(found.texts[name] for name in ("users.csv", "edges.csv", "datasheet.html"))
    )
    assert found.columns == ["city", "floor"]
    assert "student_name is left out" in found.said and "manager is left out: its values are users' ids" in found.said
    if flag == "city_public":
        project.import_graph(graph, users | columns, replace=True)
        assert release(project).columns == ["city"]
        assert release(project, "--publish", "floor", "--publish", "manager").columns == ["city", "floor"]


@pytest.mark.parametrize("how", ["release", "import", "flag"])
def test_a_column_that_nobody_may_see_goes_with_those_that_tell_it(stored, release, how):
    graph, random = nx.gnm_random_graph(800, 3000, seed=0), RANDOM(0)
    ill = random.random(800) < 0.2
    columns = {
        "health": np.where(ill, "ill", "well"),
        "clinic": np.where(ill & (random.random(800) < 0.9), "often", "seldom"),
        "year": random.integers(4, size=800),
    }
    options = ["--publish", "clinic", "--publish", "year"]
    if how == "flag":
        columns["health_public"] = [False] * 800
    project = stored(graph, {"attributes": [*columns]} if how == "import" else {}, **columns)
    found = release(project, *options, *["--attribute", "health"] * (how == "release"))
    assert found.columns == ["year"] and "clinic is left out: it would give" in found.said
    assert found.manifest["changes"]["removed"] == found.manifest["changes"]["made_up"] == 0
    assert "knows some people’s health" in found.said


def test_a_secret_that_the_number_of_friends_tells_is_protected_too(stored, release):
    graph, star = nx.gnm_random_graph(700, 1400, seed=0), np.arange(700) < 50
    graph.add_edges_from((user, int(other)) for user in range(50) for other in RANDOM(user).integers(50, 700, 14))
    found = release(stored(graph, role=np.where(star, "dealer", "other")), "--attribute", "role")
    busiest = np.argsort(-found.package.adjacency.sum(axis=1), kind="stable")[:50]
    known, _ = found.package.values("role")
    assert np.mean([known[user] == "dealer" for user in busiest]) < 50 / 700 + 0.3


def test_a_secret_that_friends_show_between_them_is_noticed(stored, release):
    """A tenth have friends of their own gender, and the others of the opposite one. No single cell says so."""
    random = RANDOM(0)
    gender, same = random.integers(2, size=1200), random.random(1200) < 0.1
    pairs = random.integers(1200, size=(200_000, 2))
    one, other = pairs.T
    pairs = pairs[(one != other) & (same[one] == same[other]) & ((gender[one] == gender[other]) == same[one])]
    graph = nx.empty_graph(1200)
    graph.add_edges_from(
        [*map(tuple, pairs[same[pairs[:, 0]]][:360].tolist()), *map(tuple, pairs[~same[pairs[:, 0]]][:3240].tolist())]
    )
    found = release(
        stored(graph, gender=gender, likes=np.where(same, "same", "other")),
        "--attribute",
        "likes",
        "--publish",
        "gender",
    )
    blank = [not found.package.cells[found.package.index[str(user)]] for user in np.flatnonzero(same)]
    assert np.mean(blank) > 0.7


def test_a_secret_that_communities_tell_does_not_pass_untouched(stored, release):
    graph, block = blocks([80] * 4)
    found = release(stored(graph, faith=block), "--attribute", "faith")
    known, _ = found.package.values("faith")
    communities = nx.community.louvain_communities(nx.from_scipy_sparse_array(found.package.adjacency), seed=0)
    large = [Counter(known[user] for user in each) for each in communities if len(each) >= 30]
    assert large and all(max(each.values()) < 0.6 * each.total() for each in large)


def test_a_release_needs_something_to_keep_secret(cli, stored, tmp_path):
    project = stored(nx.path_graph(30), city=np.arange(30) % 2)
    assert "--attribute" in cli("release", project.path, tmp_path / "package", status=1).err


def test_the_private_users_friendships_can_be_taken_out(stored, release):
    graph, block = blocks([100] * 3)
    found = release(stored(graph, city=block, public=np.arange(300) % 4 > 0), "--take-out", "--title", "Our <town>")
    ids = {place: int(user) for user, place in found.package.index.items()}
    kept = {frozenset((ids[one], ids[other])) for one, other in zip(*found.package.adjacency.nonzero(), strict=True)}
    assert kept == {frozenset(pair) for pair in graph.edges if all(user % 4 for user in pair)}
    assert found.manifest["released"] == found.manifest["without_private_users"]
    page = Page(found.texts["datasheet.html"])
    assert (
        "Our &lt;town&gt;" in page.source and str(date.today()) in page.source and "drawn at random" not in page.source
    )
    holding, failing = re.findall(r"These (?:analyses hold|do not):</strong>(.*)", page.source)
    assert "the degree distribution" in failing and "how alike friends are in city" in holding


def test_one_draw_makes_a_person_public_or_private(stored, release):
    graph, block = blocks([100] * 3)
    columns = {"city": block, "year": np.where(np.arange(300) % 7, np.arange(300) % 2, None)}
    project = stored(graph, {"public_share": 0.75}, **columns)
    sides = "SELECT min(public), max(public) FROM user_values GROUP BY user"
    assert Counter(query(project.path, sides)) == {(1, 1): 225, (0, 0): 75}
    assert "drawn at random" in release(project).texts["datasheet.html"]
    assert (0, 1) in query(
        stored(graph, {"public_share": 0.75, "draw_each": True, "replace": True}, **columns).path, sides
    )


def test_recognition_is_counted_as_others_would_count_it(stored, release):
    graph = nx.powerlaw_cluster_graph(500, 5, 0.3, seed=0)
    found = release(stored(graph, city=np.arange(500) % 2, public=np.arange(500) % 5 > 0))
    recognised, published = found.manifest["recognised"], nx.from_scipy_sparse_array(found.package.adjacency)
    assert 0.8 >= recognised["share"] >= found_by_witnesses(found.package) > 0.3
    signatures = Counter(tuple(sorted(published.degree(friend) for friend in published[user])) for user in published)
    assert recognised["unique_by_degrees"] == sum(count == 1 for count in signatures.values())
    assert recognised["found_private"] == recognised["unique_by_values"] == 0
    public = {place for user, place in found.package.index.items() if int(user) % 5}
    ids = {place: int(user) for user, place in found.package.index.items()}
    assert all(graph.has_edge(ids[one], ids[other]) for one, other in published.subgraph(public).edges)
    assert "Every friendship between two public users is real" in found.said


@settings(max_examples=12)
@given(st.integers(0, 999), st.integers(2, 9), st.floats(0.02, 0.4), st.booleans(), st.booleans())
def test_no_set_of_identical_users_tells_a_value(tmp_path_factory, seed, values, hiding, for_a_reason, take_out):
    folder, random = tmp_path_factory.mktemp("mirrors"), RANDOM(seed)
    graph, city = nx.gnm_random_graph(150, 600, seed=seed), random.zipf(1.7, 150) % values
    private = (random.random(150) < hiding / 2) | (for_a_reason & (city == 0) & (random.random(150) < 0.3))
    private[0] = True
    columns = {
        "city": city,
        "city_public": ~private,
        "club": random.integers(3, size=150),
        "club_public": random.random(150) > 0.1,
    }
    project = Project(folder / "a.db")
    project.import_graph(graph, {"user": [*graph], **{name: each.tolist() for name, each in columns.items()}})
    result = project.release(folder / "package", key=folder / "key.csv", take_out=take_out)
    package = Package.read(project.path, folder / "package", folder / "key.csv")
    assert all(each["by_twins"] for each in result["protection"].values())
    assert min(Counter(frozenset(cells) for cells in package.cells if cells).values(), default=5) >= 5
    for name in ("city", "club"):
        assert result["attributes"][name]["above_base"] < 0.2
        known, hidden = package.values(name)
        shares, base = Counter(hidden.values()), Counter(known.values())
        for value, excess in above_base(package, name, by_oracle, fewest=1).items():
            # Whoever knows who is private knows their shares already, and may learn only so much more.
            assert excess < 0.2 + max(shares[value] / len(hidden) - base[value] / len(known), 0)


def test_lastfm_spares_every_country_and_says_how_many_are_recognised(shared, release, tmp_path):
    project, data = Project(tmp_path / "a.db"), shared / "data" / "lastfm"
    project.import_graph(data / "edges.csv", data / "users.csv", public_share=0.75)
    found = release(project)
    changes = found.manifest["changes"]
    assert changes["private_friendships_kept"] >= 0.45 * changes["private_friendships"]
    assert max(above_base(found.package, "country", by_oracle).values()) <= 0.2
    assert found.manifest["recognised"]["share"] > 0.1
