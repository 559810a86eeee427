import pytest

from benchmarks.towns import write_files
from shieldgraph import Project
from shieldgraph.model.synthetic import town
from shieldgraph.risk.audit.scenarios import most_telling
from tests import oracles
from tests.files import dump, query
from tests.strategies import random_case


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    project = Project(folder / "a.db")
    project.import_graph(*write_files(town(2000, 6000, 6), folder))
    return project


def audit_of_changed_files(project, folder, keeps=lambda *_: True, shows=lambda _: True, becomes=str):
    """Whoever stops showing a value has none, so that the private users stay the same."""
    pairs = [pair for pair in query(project.path, "SELECT * FROM friendships") if keeps(*pair)]
    (folder / "edges.csv").write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in pairs))
    held = query(project.path, "SELECT id, value, public FROM users LEFT JOIN user_values ON user = id")
    cells = [
        (user, value and becomes(value) if not public or shows(user) else None, public) for user, value, public in held
    ]
    other = Project(folder / "b.db")
    other.import_graph(
        folder / "edges.csv", dict(zip(("user", "city", "public"), zip(*cells, strict=True), strict=True)), replace=True
    )
    return other.audit()["attributes"]["city"]


def test_the_usual_candidates_change_nothing_stored(cli, project):
    before = dump(project.path)
    today, unlisted, one_sided, *hiding = cli("simulate", project.path, "--json").json["scenarios"]
    city = [each["attributes"]["city"] for each in (unlisted, one_sided, today)]
    assert today["name"] == "today" and len(hiding) == 2 and dump(project.path) == before
    assert city[0]["accuracy"] <= city[0]["baseline"] + 0.02 < city[1]["accuracy"] < city[2]["accuracy"]
    assert city[0]["exposed"] < 0.05 * city[2]["exposed"]


def test_each_scenario_is_the_audit_of_the_changed_files(project, tmp_path):
    private = {user for (user,) in query(project.path, "SELECT user FROM user_values WHERE NOT public")}
    hiders = {user for (user,) in query(project.path, "SELECT user FROM user_values WHERE public")[::2]}
    cities = [city for (city,) in query(project.path, "SELECT DISTINCT value FROM user_values")]
    regions = {city: f"{'rR'[at % 3 % 2]}egion {at % 2}" for at, city in enumerate(cities[1:])}
    (tmp_path / "hide.txt").write_text("\n".join(hiders))
    (tmp_path / "wider.csv").write_text("city;region\n" + "".join(f"{a.upper()};{b}\n" for a, b in regions.items()))
    changes = [
        {"shows": lambda user: user not in hiders},
        {"keeps": lambda *pair: not private.issuperset(pair)},
        {"becomes": lambda city: regions.get(city, city)},
    ]
    result = project.simulate(hide=tmp_path / "hide.txt", one_sided=True, coarsen=tmp_path / "wider.csv")
    for scenario, change in zip(result["scenarios"], [{}, *changes, changes[0] | changes[1] | changes[2]], strict=True):
        audit, city = audit_of_changed_files(project, tmp_path, **change), scenario["attributes"]["city"]
        assert city["private"] == audit["private"]["users"] == len(private)
        assert city["accuracy"] == pytest.approx(audit["accuracy"]["share"], abs=0.01)


def test_the_exposed_are_those_of_today(project):
    project.audit()
    left = "SELECT count(*) FROM friendships WHERE source NOT IN exposed AND target NOT IN exposed"
    exposed = "WITH exposed AS (SELECT user FROM exposure WHERE exposed AND visibility = 'private') "
    assert [(project.simulate(unlist="exposed")["scenarios"][1]["friendships"],)] == query(project.path, exposed + left)


def test_the_most_telling_agree_with_a_dense_count():
    graph, (attribute,) = random_case(0, users=400, degree=6, several=0)
    public, private = oracles.indicator(attribute.public), oracles.indicator(attribute.private)
    ties = oracles.dense(graph) * private.any(axis=1)[:, None] * public.any(axis=1)
    credit = (ties * (0.01 + private @ public.T) / ties.sum(axis=1, keepdims=True).clip(1)).sum(axis=0)
    chosen = most_telling(graph, attribute, 0.1)
    assert chosen.sum() == round(0.1 * public.sum()) and credit[chosen].min() >= credit[~chosen].max() - 1e-9


@pytest.mark.parametrize(("text", "cause"), [("a,b\nc,d\n", "No value"), ("a,b,c\n", "two columns")])
def test_a_map_that_fits_nothing_is_refused(cli, project, tmp_path, text, cause):
    (tmp_path / "wider.csv").write_text(text)
    assert cause in cli("simulate", project.path, "--coarsen", tmp_path / "wider.csv", status=1).err
