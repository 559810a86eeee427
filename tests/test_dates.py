"""Dates are ordered, and what is too fine to assess never reads as safe."""

from datetime import date, datetime, timedelta

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shieldgraph import Project
from shieldgraph.model import days_in
from shieldgraph.model.ages import ADULT, MINOR, age_bits
from shieldgraph.options import AuditOptions
from shieldgraph.readers.network import read_network
from shieldgraph.risk.audit.ranges import as_assessed
from tests.files import rows

pytestmark = pytest.mark.usefixtures("quick_attacker")

SPELLINGS = [
    "%Y-%m-%d", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M:%S+01:00", "%Y/%m/%d", "%Y%m%d", "%Y%m%dT%H%M%SZ", "%d/%m/%Y",
    "%m/%d/%Y %I:%M %p", "%d.%m.%Y", "%m-%d-%y", "%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%A, %dth %B %Y",
    "%a %b %d %H:%M:%S +0000 %Y", "%a %b %d %H:%M:%S %Y", "%a, %d %b %Y %H:%M:%S GMT", "%Y年%m月%d日",
    "%Y-%m-%d %H:%M:%S UTC", "%Y%m%d%H%M%S", "%Y-%b-%d", "%a %b %d %Y %H:%M:%S GMT+0100 (CET)",
]  # fmt: skip
SCHOOL = nx.planted_partition_graph(5, 80, 0.1, 0.005, seed=0)


@given(st.lists(st.datetimes(datetime(1950, 1, 1), datetime(2026, 1, 1)), max_size=4))
def test_dates_in_their_usual_spellings(moments):
    moments = [datetime(1988, 3, 24), *moments]
    for spelling in SPELLINGS:
        assert days_in([each.strftime(spelling) for each in moments]).tolist() == [*map(datetime.toordinal, moments)]


def test_what_is_no_date():
    assert np.isnan(
        days_in(["May", "1988", "Marketing 2019", "2019.5", "12345678", "2019-02-30", "March 4", "10.0.0.1"])
    ).all()
    assert (
        days_in(["01/03/2001", "01/04/2001"]).tolist()
        == days_in(["03/01/2001", "04/01/2001"]).tolist()
        == days_in(["2001-03", "Apr 2001"]).tolist()
    )


def test_minors_are_known_however_their_birth_is_spelled():
    texts = ["2015-03-04", "3/4/15", "42067", "4 Mar 2015", "3/4/88", "32206"]
    assert age_bits("born", texts, date(2027, 1, 1)).tolist() == [MINOR] * 4 + [ADULT] * 2


def assessed(graph, **columns):
    network = read_network(graph, {"user": [*graph], **columns}).network
    return as_assessed(network.attributes[0], network.graph, AuditOptions())


def test_ranges_end_where_friends_do_or_else_at_the_fifths():
    sizes, random = [200, 500, 300, 700, 300], np.random.default_rng(0)
    years = np.repeat(range(2001, 2006), sizes)
    born = [date(year, 9, 1) + timedelta(int(random.integers(365))) for year in years]
    for inside, outside in [(0.02, 0.001), (0.06, 0.04), (0.001, 0.01)]:
        found = assessed(nx.random_partition_graph(sizes, inside, outside, seed=0), born=born)
        assert (
            found.values[:2] == ("before 2002-09-01", "2002-09-01 to 2003-08-31")
            and found.public.counts.tolist() == sizes
        )
    unrelated = assessed(nx.random_partition_graph(sizes, 0.005, 0.005, seed=0), born=born)
    assert unrelated.public.counts == pytest.approx([400] * 5, abs=120)


@pytest.mark.parametrize("title", ["groupid", "circle"])
@pytest.mark.parametrize("first", [100, 20190101, 1_600_000_000])
def test_the_ids_of_groups_are_not_ranges(title, first):
    sizes = [5 + at % 9 * 3 for at in range(28)]
    graph = nx.random_partition_graph(sizes, 0.5, 0.01, seed=0)
    found = assessed(graph, **{title: np.repeat(np.arange(28) + first, sizes)})
    assert (found.ranges, len(found.values)) == (0, 28)


def test_what_is_too_fine_never_reads_as_safe(cli, tmp_path):
    random, project = np.random.default_rng(0), Project(tmp_path / "a.db")
    users = {
        "user": [*SCHOOL],
        "postcode": [f"P{user // 80} {random.integers(60)}X" for user in SCHOOL],
        "token": [f"t{user}" for user in SCHOOL],
        "email": [f"{user}@example.org" for user in SCHOOL],
        "public": random.random(400) < 0.5,
    }
    project.import_graph(SCHOOL, users)
    done = cli("audit", project.path, "--fail-above", 0.9, "--json", status=3)
    assert [*done.json["not_assessed"]] == ["postcode", "token"] and "too fine" in done.err
    assert done.json["attributes"]["postcode"]["exposed_share"] < 0.1
    unexposed = next(
        row for row in project.table("exposure").to_pylist() if row["visibility"] == "private" and not row["exposed"]
    )
    assert "could not check" in project.letter(unexposed["user"])["text"]
    assert "postcode: at least" in repr(project.status())
    assert "postcode is too fine to assess" in repr(project.explain(unexposed["user"]))
    project.report(tmp_path / "report.html")
    assert "Not everything that people keep to themselves has been assessed" in (tmp_path / "report.html").read_text()


def test_birth_dates_on_amherst_flag_as_many_as_the_years(shared, tmp_path):
    folder, random = shared / "data" / "amherst", np.random.default_rng(0)
    years = {row["user"]: int(row["year"]) - 22 for row in rows(folder / "users.csv") if row["year"]}
    born = [f"{date(year, 1, 1) + timedelta(int(random.integers(365))):%m/%d/%Y}" for year in years.values()]
    exposed = []
    for values in [*years.values()], born:
        project = Project(tmp_path / "a.db")
        project.import_graph(folder / "edges.csv", {"user": [*years], "born": values}, public_share=0.5, replace=True)
        exposed.append(project.audit()["attributes"]["born"]["private"]["exposed"])
    assert exposed[1] >= 0.9 * exposed[0] > 700
