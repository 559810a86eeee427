import csv
import json
import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from html.parser import HTMLParser

import matplotlib
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_curve

from shieldgraph import Project, Refusal, demo
from shieldgraph.report.breakdowns import by_friends, by_value, commonest

pytestmark = pytest.mark.filterwarnings("error:Glyph")
CITIES = ("<b id=x>8", r"$\frac{$ 東京", '"></text></svg><script>', "A&B\u202e" + "long" * 200)
TAGS = {
    *("html", "head", "meta", "title", "style", "body", "main", "header", "section", "div", "figure", "figcaption"),
    *("h1", "h2", "h3", "p", "ul", "li", "pre", "code", "span", "strong", "em", "i", "small", "bdi"),
    *("table", "thead", "tr", "th", "td", "svg", "g", "path", "text"),
}


class Page(HTMLParser):
    """A report as its reader sees it: text, and each table's rows under the heading before it."""

    def __init__(self, project, **options):
        super().__init__()
        file = project.path.with_suffix(".html")
        project.report(file, **options)
        self.source, self.tags, self.attributes = file.read_text("utf-8"), Counter(), set()
        self.tables, self.labels, self._words, self._start, self._heading = {}, [], [], 0, ""
        self.feed(self.source)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.attributes |= {name for name, _ in attributes}
        if tag in ("h2", "h3", "th", "td", "text"):
            self._start = len(self._words)
        elif tag == "tr":
            self.tables.setdefault(self._heading, []).append([])
        elif tag == "small":
            self._words.append(" ")

    def handle_data(self, data):
        self._words.append(data)

    def handle_endtag(self, tag):
        if tag in ("h2", "h3", "th", "td", "text"):
            text = " ".join("".join(self._words[self._start :]).split())
            if tag in ("th", "td"):
                self.tables[self._heading][-1].append(text)
            elif tag == "text":
                self.labels.append(text)
            else:
                self._heading = text

    def rows(self, heading):
        return {label: cells for label, *cells in self.tables[heading][1:]}


def sql(project, query, *parameters):
    with closing(sqlite3.connect(project.path)) as db:
        return db.execute(query, parameters).fetchall()


def write(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def imported(folder, graph, header, rows, **options):
    edges = write(folder / "edges.csv", [("source", "target"), *((f"member{a}", f"member{b}") for a, b in graph.edges)])
    users = write(folder / "users.csv", [("user", *header), *((f"member{user}", *rest) for user, *rest in rows)])
    project = Project(folder / "town.db")
    project.import_graph(edges, users, **options)
    return project


def blocks(count, size):
    return nx.planted_partition_graph(count, size, 6 / size, 2.5 / (count * size), seed=1)


def copy_of(project, folder):
    return Project(shutil.copy(project.path, folder / "copy.db"))


def private_users(project):
    return [user for (user,) in sql(project, "SELECT user FROM exposure WHERE exposed AND visibility = 'private'")]


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    """Four cities with awkward names, a hamlet of six, and some users with no city."""
    rows = [
        (user, "" if user % 25 == 7 else "Hamlet" if user < 6 else CITIES[user // 150], user % 2) for user in range(600)
    ]
    project = imported(tmp_path_factory.mktemp("audited"), blocks(4, 150), ("city", "public"), rows)
    project.audit()
    return project


@pytest.fixture(scope="module")
def advised(audited, tmp_path_factory):
    project = copy_of(audited, tmp_path_factory.mktemp("advised"))
    project.recommend(budget=6)
    return project


@pytest.fixture(scope="module")
def page(advised):
    return Page(advised)


def test_headline_numbers_are_the_databases(advised, page):
    [(exposed, private)] = sql(advised, "SELECT sum(exposed), count(*) FROM exposure WHERE visibility = 'private'")
    [(commonest,)] = sql(
        advised, "SELECT count(*) FROM user_values WHERE NOT public GROUP BY value ORDER BY -count(*) LIMIT 1"
    )
    right = "SELECT count(*) FROM exposure JOIN user_values USING (user) WHERE NOT public AND "
    conditions = [
        "inferred = value",
        *(f"named_by LIKE '%{name}%'" for name in ("linlbp", "spreading", "harmonic", "vote")),
    ]
    strongest = max(sql(advised, right + condition)[0][0] for condition in conditions)
    assert f"{exposed / private:.1%} city exposed blind guess: {commonest / private:.1%}" in page.text
    assert f"{exposed} of the {private} users who keep it private" in page.text
    assert f"guesses right for {strongest / private:.1%} of those {private}" in page.text

    pairs = "SELECT DISTINCT action, min(user, friend), max(user, friend) FROM edits"
    edits = Counter(action for action, _, _ in sql(advised, pairs))
    assert f"{edits.total():,} friendship edits" in page.text
    assert f"{edits['add']:,} friendships to add and {edits['remove']:,} to remove" in page.text

    statuses = Counter(status for (status,) in sql(advised, "SELECT status FROM residual"))
    residual = json.loads(sql(advised, "SELECT summary FROM runs")[0][0])["residual"]["city"]
    worst, users = max(residual["named_share"].values()), residual["advised"]
    assert f"still guesses the city of {worst:.1%} of the {users} advised users" in page.text
    assert f"{statuses['hidden']} are hidden: even that attacker" in page.text
    assert f"{statuses['out_of_reach']} got no plan" in page.text
    assert page.tables["Each attacker, before and after"][1][2].startswith(f"{worst:.1%}")
    assert "the strongest attacker still beats a blind guess" in page.text


def test_breakdowns_match_sql(advised, page):
    query = "SELECT count(*), avg(exposed) FROM exposure JOIN user_values USING (user) WHERE NOT public AND value = ?"
    [(users, share)] = sql(advised, query, CITIES[1])
    assert page.rows("Exposure by value")[CITIES[1]][:2] == [str(users), f"{share:.1%}"]

    [(sure,)] = sql(advised, "SELECT count(*) FROM exposure WHERE visibility = 'private' AND risk >= 0.8")
    assert page.rows("The spread of risk")["80% to 100%"][0] == str(sure)

    graph = nx.Graph(sql(advised, "SELECT * FROM friendships"))
    flags = sql(advised, "SELECT user, exposed FROM exposure WHERE visibility = 'private'")
    band = [exposed for user, exposed in flags if 5 <= graph.degree(user) <= 9]
    assert page.rows("Exposure by number of friends")["5 to 9 friends"] == [str(len(band)), f"{np.mean(band):.1%}"]

    hidden = "SELECT count(*) FROM residual WHERE status = 'hidden' AND edits <= ?"
    shown = {label: int(cells[0]) for label, cells in page.rows("The share hidden as the budget grows").items()}
    assert len(shown) > 1
    assert shown == {label: sql(advised, hidden, int(re.sub(r"\D", "", label) or 20))[0][0] for label in shown}


@pytest.mark.parametrize("city", CITIES[1:3])
def test_true_positive_rate_matches_a_roc_curve(advised, page, city):
    query = """
        SELECT value = ?1, iif(inferred = ?1, confidence, -1)
        FROM exposure JOIN user_values USING (user) WHERE NOT public
    """
    false_rates, true_rates, _ = roc_curve(*zip(*sql(advised, query, city), strict=True), drop_intermediate=False)
    assert page.rows("Whom a cautious attacker finds")[city][0] == f"{true_rates[false_rates <= 0.01].max():.1%}"


def test_the_graphs_change_matches_networkx(advised, page):
    before = nx.Graph(sql(advised, "SELECT * FROM friendships"))
    after = before.copy()
    after.add_edges_from(sql(advised, "SELECT user, friend FROM edits WHERE action = 'add'"))
    after.remove_edges_from(sql(advised, "SELECT user, friend FROM edits WHERE action = 'remove'"))
    rows = page.rows("What the edits do to the graph")
    for at, graph in enumerate((before, after)):
        assert rows["Friendships"][at] == f"{graph.number_of_edges():,}"
        expected = np.mean([share for user, share in nx.clustering(graph).items() if graph.degree(user) >= 2])
        assert float(rows["Clustering"][at][:-1]) == pytest.approx(100 * expected, abs=0.3)
        band = sum(5 <= degree <= 9 for _, degree in graph.degree)
        assert page.rows("How many friends users have")["5 to 9 friends"][at] == f"{band / 600:.1%}"


def assert_safe_to_pass_on(page, project):
    assert set(page.tags) <= TAGS
    assert not page.attributes & {"id", "href", "src", "xlink:href", "xmlns"}
    assert not re.search(r"member\d|://|www\.|url\(|@import|\u202e", page.source)
    assert str(project.path.parent) not in page.source and project.path.name not in page.source
    assert len(page.source.encode()) < 1_000_000


def test_page_is_safe_to_pass_on(advised, page):
    assert_safe_to_pass_on(page, advised)
    assert page.tags["svg"] == 10
    assert set(CITIES[1:3]) <= set(page.labels)
    assert advised.path.with_suffix(".html").stat().st_mode & 0o077 == 0


def test_lastfm_with_markup_for_values(shared, tmp_path):
    edges, users = (
        np.loadtxt(shared / "data/lastfm" / name, int, delimiter=",", skiprows=1) for name in ("edges.csv", "users.csv")
    )
    rows = [(user, f"<b id=x>{country}") for user, country in users]
    project = imported(tmp_path, nx.Graph(edges.tolist()), ["country"], rows, public_share=0.5)
    project.audit()
    page = Page(project)
    assert_safe_to_pass_on(page, project)
    assert "<b id=x>8" in page.labels


def test_a_rare_value_is_merged_so_that_subtraction_cannot_find_it(page):
    sizes = [int(users) for users, *_ in page.rows("Exposure by value").values()]
    assert "Hamlet" not in page.source
    assert min(sizes) >= 10 and f"of the {sum(sizes)} users who keep it private" in page.text


@given(st.lists(st.integers(0, 30), min_size=1, max_size=15).filter(lambda sizes: sum(sizes) >= 10))
def test_groups_are_large_and_leave_nobody_over(sizes):
    codes = np.repeat(np.arange(len(sizes)), sizes)
    hits, names = codes % 2 == 0, {code: f"value {code}" for code in commonest(codes)}
    for groups in (by_value(codes, names, hits), by_friends(codes**2, hits)):
        assert min(group.users for group in groups) >= 10
        assert (sum(group.users for group in groups), sum(group.hits for group in groups)) == (len(codes), hits.sum())
        assert len(groups) > 1 or groups[0].label not in names.values()


def test_the_same_database_gives_the_same_bytes_whatever_matplotlibs_settings(advised, page):
    with matplotlib.rc_context({"lines.linewidth": 9, "text.usetex": True}):
        assert Page(advised).source == page.source


def test_an_audit_alone_protects_nobody(audited):
    page = Page(audited)
    assert "No advice has been made yet" in page.text and "after the edits?" not in page.text


def test_refusals(advised, audited, tmp_path):
    bare = imported(tmp_path, nx.path_graph(4), ["city"], [(0, "a"), (1, "b")])
    with pytest.raises(Refusal, match="no audit yet"):
        bare.report(tmp_path / "report.html")
    with pytest.raises(Refusal, match="no run 7"):
        advised.report(tmp_path / "report.html", run=7)
    assert not (tmp_path / "report.html").exists()
    for precious in (audited.path, audited.path.with_name("users.csv")):
        with pytest.raises(Refusal, match="not overwritten"):
            audited.report(precious)


def test_one_advised_user_is_not_described(advised, page, tmp_path):
    project = copy_of(advised, tmp_path)
    project.recommend(users=private_users(project)[:1])
    one = Page(project)
    assert "Fewer than 10 users were advised" in one.text and "Each attacker, before" not in one.text
    assert not re.search("friendship edits|still guess|Clustering|Outcome[^s]", one.text)
    assert Page(project, run=1).source == page.source


def test_checked_edits(advised, tmp_path):
    project = copy_of(advised, tmp_path)
    project.export("edits", tmp_path / "followed.csv")
    project.check(tmp_path / "followed.csv", users=private_users(project)[:40], budget=2)
    page = Page(project)
    assert "made elsewhere, and checked for 40 users" in page.text and "users over budget" in page.text
    [(others,)] = sql(project, "SELECT sum(exposed) - 40 FROM exposure")
    assert f"Another {others}, flagged by the audit, got no advice" in page.text
    assert "followed.csv" not in page.source


def test_blend(audited, tmp_path):
    project = copy_of(audited, tmp_path)
    project.recommend(users=private_users(project)[::6], method="blend")
    [(blended,)] = sql(project, "SELECT count(*) FROM residual WHERE status = 'blended'")
    assert f"{blended} have exactly the same friends" in Page(project).text


def test_outdated_results_say_so_and_do_not_describe_who_was_forgotten(advised, tmp_path):
    project = copy_of(advised, tmp_path)
    project.forget(private_users(project)[:1])
    page = Page(project)
    assert "These results are outdated" in page.text
    assert not {"Exposure by value", "The share hidden as the budget grows"} & page.tables.keys()

    project.audit()
    query = "SELECT count(*), avg(exposed) FROM exposure JOIN user_values USING (user) WHERE NOT public AND value = ?"
    [(users, share)] = sql(project, query, CITIES[2])
    assert Page(project).rows("Exposure by value")[CITIES[2]][:2] == [str(users), f"{share:.1%}"]


def test_two_values_uncalibrated(tmp_path):
    rows = [(user, ("left", "right")[user // 40], user % 2) for user in range(80)]
    project = imported(tmp_path, blocks(2, 40), ("leaning", "public"), rows)
    project.recommend(method="minimal")
    page = Page(project)
    assert "always wrong gives the value away" in page.text
    assert "everyone whom an attacker names counts as exposed" in page.text
    assert "near a blind guess" not in page.text


def test_a_graph_that_reveals_little_is_not_called_safe(tmp_path):
    rows = [(user, "abcd"[user // 2 % 4], user % 2) for user in range(1200)]
    project = imported(tmp_path, nx.gnm_random_graph(1200, 4000, seed=1), ("sign", "public"), rows)
    project.audit()
    page = Page(project)
    assert re.search("may give hidden values away|Others may do better", page.text) and "safe" not in page.text


def test_only_unknown_users(tmp_path):
    project = imported(tmp_path, blocks(3, 60), ["city"], [(user, "abc"[user // 60]) for user in range(0, 180, 2)])
    project.recommend()
    page = Page(project)
    [(exposed,)] = sql(project, "SELECT sum(exposed) FROM exposure")
    assert f"Of 90 users whose city is not on record, {exposed} appear exposed" in page.text
    assert "it protects nobody" in page.text and "Exposure by inferred value" in page.tables

    project.recommend(users=[f"member{user}" for user in range(1, 180, 12)])
    page = Page(project)
    assert "a new guess may be the truth" in page.text and "are hidden:" not in page.text


def test_a_handful_of_private_users_is_not_described(tmp_path):
    rows = [(user, ("Alder", "Bram")[user // 20], int(user % 10 > 0)) for user in range(40)]
    project = imported(tmp_path, blocks(2, 20), ("city", "public"), rows)
    project.audit()
    page = Page(project)
    assert "Treat them as exposed" in page.text and not page.tables and "Alder" not in page.source


def test_a_user_with_several_values_counts_once(tmp_path):
    rows = [(user, "ab"[user // 40], user % 2) for user in range(80)] + [(user, "a", 0) for user in range(40, 50, 2)]
    project = imported(tmp_path, blocks(2, 40), ("city", "public"), rows)
    project.audit()
    assert {value: cells[0] for value, cells in Page(project).rows("Exposure by value").items()} == {
        "a": "25",
        "b": "15",
    }


def test_many_attributes_and_values(tmp_path):
    header = ["public", "manager", "street", "shown", "shown_public", "skipped", *(f"<i>{at}" for at in range(4))]
    rows = [
        (user, user % 2, f"member{user // 150}", f"street {user // 2}", "x", 1, *[user // 100] * 5)
        for user in range(600)
    ]
    project = imported(tmp_path, blocks(4, 150), header, rows)
    project.audit(["manager", "street", *header[6:]])
    project.recommend("manager", users=private_users(project)[:20])
    page = Page(project)
    assert_safe_to_pass_on(page, project)
    shares = sql(project, "SELECT attribute, avg(exposed) FROM exposure WHERE visibility = 'private' GROUP BY 1")
    assert {name: cells[0] for name, cells in page.rows("All attributes").items()} == {
        name: f"{share:.1%}" for name, share in shares
    }
    assert "What the edits achieve: manager" in page.text and "This run did not cover <i>0" in page.text
    assert "shown (everybody shows it); skipped (it has not been audited)" in page.text


def test_the_demo_says_that_it_is_synthetic(tmp_path):
    demo(tmp_path, min_risk=1)
    assert "This town is synthetic" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(("margin", "status"), [(0, 0), (-0.001, 3)])
def test_fail_above_has_its_own_exit_status(cli, audited, tmp_path, margin, status):
    project = copy_of(audited, tmp_path)
    [(share,)] = sql(project, "SELECT avg(exposed) FROM exposure WHERE visibility = 'private'")
    done = cli("audit", project.path, "--json", "--fail-above", share + margin, status=status)
    assert ("--fail-above" in done.err) == bool(status)
    assert done.json["attributes"]["city"]["exposed_share"] == share
