"""People who hide a value because of what it is."""

import re
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.hiding import CASES, measured
from benchmarks.towns import campus
from shieldgraph import Project
from shieldgraph.attackers.attack import Attack
from shieldgraph.model import Labels, PublicView
from shieldgraph.model.synthetic import town
from shieldgraph.options import AuditOptions
from shieldgraph.risk.model import RiskModel
from tests.files import query
from tests.pages import Page
from tests.strategies import random_case

RANDOM = np.random.default_rng


def stored(folder, graph, **columns):
    project = Project(folder / "a.db")
    project.import_graph(graph, {"user": range(graph.shape[0])} | {name: [*each] for name, each in columns.items()})
    return project


def strangers(users, friendships=None):
    return nx.to_scipy_sparse_array(nx.gnm_random_graph(users, friendships or 4 * users, seed=0))


def flagged(project, attribute):
    found = query(project.path, "SELECT user, exposed FROM exposure WHERE attribute = ?", attribute)
    return np.array([exposed for _, exposed in sorted(found, key=lambda row: int(row[0]))], bool)


def by_value(summary):
    return {each["value"]: each for each in summary["by_value"]}


def chances_of(graph, attributes, user):
    """Every value's, for the first attribute."""
    attack, attribute = Attack(PublicView.from_attributes(graph, attributes)), attributes[0]
    model = RiskModel(attack, attribute.name, attribute.private, AuditOptions())
    chances = model.model.predict(model.evidence(attack, attribute.private.labelled), np.array([user]))
    values = np.arange(len(attribute.values))
    return chances.of_values(np.zeros_like(values), values)


@settings(max_examples=12)
@given(st.integers(0, 999), st.sampled_from([2, 5, 30]), st.integers(1, 2), st.booleans())
def test_a_users_own_value_changes_none_of_their_chances(seed, values, attributes, hidden_by_all):
    graph, (attribute, *others) = random_case(seed, users=400, values=values, degree=8, attributes=attributes)
    if hidden_by_all:
        attribute = attribute.hiding(attribute.public.among(np.array([0])).labelled)
    private, random = attribute.private, RANDOM(seed)
    user = random.choice(private.users)

    def with_other_values(users):
        codes = (private.values + np.isin(private.users, users)) % values
        return [replace(attribute, private=Labels.from_pairs(400, values, private.users, codes)), *others]

    if any(
        PublicView.from_attributes(graph, each).relations for each in ([attribute, *others], with_other_values(user))
    ):
        return  # The one exception, which has its own tests.
    first = chances_of(graph, [attribute, *others], user)
    assert np.array_equal(first, chances_of(graph, with_other_values(user), user))
    everyone_else = np.setdiff1d(private.users, user)
    assert not np.array_equal(first, chances_of(graph, with_other_values(everyone_else), user))


def dense_graph():
    network = campus(1500, 60)
    return network.graph, network.attributes[2].known.first


def sparse_graph():
    network = town(4000, 16000, 12, public=0.5, private=0.5)
    return network.graph, network.attributes[0].known.first


@pytest.mark.parametrize("make", [dense_graph, sparse_graph])
def test_a_value_that_all_its_holders_hide_is_found_by_their_friends_blanks(tmp_path, make):
    graph, codes = make()
    counts = np.bincount(codes)
    rare = codes == np.where(counts > 50, counts, len(codes)).argmin()
    public = ~rare & (RANDOM(0).random(len(codes)) > 0.25)
    project = stored(tmp_path, graph.to_scipy(), group=np.where(rare, "rare", codes.astype(str)), public=public)
    found = project.audit()["attributes"]["group"]
    assert by_value(found)["rare"]["exposed_share"] == pytest.approx(flagged(project, "group")[rare].mean())
    assert by_value(found)["rare"]["exposed_share"] > 0.75 and by_value(found)["rare"]["hiding_share"] == 1
    shares = [each["exposed_share"] for each in found["by_value"]]
    assert shares == sorted(shares, reverse=True)


def test_advice_works_against_friends_who_hide(tmp_path):
    graph, codes = sparse_graph()
    rare = codes == np.argsort(np.bincount(codes))[3]
    public = ~rare & (RANDOM(0).random(len(codes)) > 0.4)
    project = stored(tmp_path, graph.to_scipy(), city=np.where(rare, "rare", codes.astype(str)), public=public)
    before = by_value(project.audit()["attributes"]["city"])["rare"]
    after = by_value(project.recommend(rounds=12)["residual"]["city"])["rare"]
    assert after["users"] >= before["exposed"] and after["named_share"] < before["named_share"] - 0.15


@pytest.fixture
def illness(tmp_path):
    """Friends are not alike. All of the ill hide it, and a tenth of the others."""
    ill = RANDOM(0).random(2000) < 0.1
    public = ~ill & (RANDOM(1).random(2000) > 0.1)
    return stored(tmp_path, strangers(2000), health=np.where(ill, "ill", "well"), public=public), ill


def test_where_hiding_itself_is_the_cause_friendships_are_not_the_remedy(cli, illness, tmp_path):
    project, ill = illness
    assert "--also-hide" in cli("audit", project.path).out
    assert flagged(project, "health")[ill].all()
    assert query(project.path, "SELECT DISTINCT cause FROM exposure WHERE exposed") == [("hiding",)]
    assert project.recommend()["edits"] == 0
    text = project.letter(str(ill.argmax()))["text"]
    assert "others hid theirs too" in text and "nothing that you need to change" not in text
    assert "ill" not in re.findall(r"\w+", text)
    assert "simulate DB --also-hide" in Page.of(project).text


def test_others_hiding_too_mends_it(cli, illness):
    project, ill = illness
    today, some = cli("simulate", project.path, "--also-hide", 0.5, "--json").json["scenarios"]
    *_, nobody = project.simulate()["scenarios"]
    exposed = [each["attributes"]["health"]["exposed"] for each in (today, some, nobody)]
    assert exposed[0] == ill.sum() and max(exposed[1:]) < 0.1 * ill.sum() and nobody["name"].startswith("nobody")
    assert "from 0 to 1" in cli("simulate", project.path, "--also-hide", 50, status=1).err


def test_when_only_one_kind_of_user_unlists_that_shows(tmp_path):
    star = RANDOM(0).random(1500) < 0.15
    project = stored(
        tmp_path, strangers(1500, 9000), kind=np.where(star, "star", "fan"), public=np.arange(1500) % 2 == 0
    )
    (tmp_path / "stars.txt").write_text("\n".join(map(str, np.flatnonzero(star))))
    today, unlisted = (
        each["attributes"]["kind"] for each in project.simulate(unlist=tmp_path / "stars.txt")["scenarios"]
    )
    assert today["exposed_share"] <= 0.02 and unlisted["accuracy"] > 0.99
    assert by_value(unlisted)["star"]["exposed_share"] == 1


def test_blanks_on_a_users_own_profile_count(tmp_path):
    shy = RANDOM(0).random(2000) < 0.2
    columns = {"faith": np.where(shy, "a", "b"), "faith_public": ~shy & (np.arange(2000) % 2 == 0)}
    project = stored(tmp_path, strangers(2000), **columns, club=RANDOM(1).choice(["x", "y"], 2000), club_public=~shy)
    found = project.audit("faith")["attributes"]["faith"]
    assert found["accuracy"]["share"] > 0.99 and found["causes"]["hiding"] >= shy.sum()


def test_a_public_hometown_gives_the_city_away(tmp_path):
    city, elsewhere = RANDOM(0).integers(1500, size=(2, 4000))
    stayed, hidden = RANDOM(1).random((2, 4000)) < 0.5
    names = {
        "city": [f"t{each}" for each in city],
        "hometown": [f"T{each}" for each in np.where(stayed, city, elsewhere)],
    }
    project = stored(tmp_path, strangers(4000), **names, city_public=~hidden)
    project.audit("city")
    assert flagged(project, "city")[stayed & hidden].mean() >= 0.95 > 0.02 > flagged(project, "city")[~stayed].mean()


def test_a_city_tells_its_country_even_if_one_person_alone_shows_it(tmp_path):
    city, hidden = np.append(np.arange(900) % 100, np.arange(100, 400)), RANDOM(0).random(1200) < 0.5
    columns = {"city": [f"c{each}" for each in city], "country": [f"k{each % 7}" for each in city]}
    project = stored(tmp_path, strangers(1200), **columns, country_public=~hidden)
    result = project.recommend("country")
    assert flagged(project, "country")[hidden].all()
    assert result["hides"] == hidden.sum() and result["protected"] > 0.95 * hidden.sum()


def test_a_majority_is_not_flagged_and_does_not_cover_a_minority(cli, tmp_path):
    graph = nx.random_partition_graph([1900, 100], 0.004, 0.0002, seed=0)
    graph.add_edges_from(RANDOM(0).integers(1900, 2000, size=(400, 2)).tolist())
    few, public = np.arange(2000) >= 1900, np.arange(2000) % 2 == 0
    project = stored(tmp_path, nx.to_scipy_sparse_array(graph), faith=np.where(few, "few", "most"), public=public)
    failed = cli("audit", project.path, "--fail-above", 0.1, "--json", status=3)
    first, second = (found := failed.json["attributes"]["faith"])["by_value"]
    assert found["exposed_share"] < 0.1 and "keep few private" in failed.err
    assert first["value"] == "few" and first["exposed_share"] > 0.9 and second["exposed_share"] <= 0.05
    page = Page.of(project)
    assert "The most exposed value is few" in page.text and next(iter(page.rows("Exposure by value"))) == "few"


def test_forget_takes_the_figures_by_value_with_it(advised):
    project = Project(advised)
    assert project.status()["audit"]["city"]["by_value"] and project.status()["residual"]["city"]["by_value"]
    project.forget([user for (user,) in query(advised, "SELECT user FROM user_values WHERE value = 'Alderwick'")])
    assert b"Alderwick" not in advised.read_bytes()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.title)
def test_on_real_graphs_the_holders_are_flagged(shared, case):
    flagged_share, accuracy = measured(shared / "data", case, seed=0)
    assert flagged_share > 0.7 and accuracy > 0.68
