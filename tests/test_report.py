import csv
import json
import re
import shutil
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing

import matplotlib
import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_curve

from shieldgraph import Project, Refusal, demo
from shieldgraph.model import Graph
from shieldgraph.report.breakdowns import by_friends, by_value, most_exposed, risk_spread
from shieldgraph.report.communities import CommunityMap
from shieldgraph.report.pictures.community_map import community_map
from shieldgraph.workflow.reporting import report
from tests.pages import Page

pytestmark = [pytest.mark.filterwarnings("error:Glyph"), pytest.mark.usefixtures("quick_attacker")]
CITIES = ("<b id=x>8", r"$\frac{$ 東京", '"></text></svg><script>', "A&B\u202e" + "long" * 200)
TAGS = {
    *("html", "head", "meta", "title", "style", "body", "main", "header", "section", "div", "figure", "figcaption"),
    *("h1", "h2", "h3", "p", "ul", "li", "pre", "code", "span", "strong", "em", "i", "small", "bdi", "nav", "a"),
    *("table", "thead", "tr", "th", "td", "svg", "g", "path", "text", "details", "summary"),
}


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
    return Project(shutil.copy(project.path, folder / "town.db"))


def private_users(project):
    return [user for (user,) in sql(project, "SELECT user FROM exposure WHERE exposed AND visibility = 'private'")]


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    """Four cities with awkward names, a hamlet of six, and some users with no city."""
    rows = [
        (user, "" if user % 25 == 7 else "Hamlet" if user < 6 else CITIES[user // 150], user % 2) for user in range(600)
    ]
    # The least exposed city is merged with the hamlet. Let that be the first, by moving a few strangers there.
    rows = [(user, CITIES[0] if user > 150 and user % 30 == 0 else city, shown) for user, city, shown in rows]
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
    return Page.of(advised)


def users_where(project, query):
    return {user for (user,) in sql(project, f"SELECT user FROM {query}")}


def assert_people_add_up(page, project):
    """Pair by pair of user and attribute, and then by person."""
    pairs = "SELECT user, attribute FROM "
    private = set(sql(project, pairs + "exposure WHERE visibility = 'private'"))
    before = private & set(sql(project, pairs + "exposure WHERE exposed"))
    protected = set(sql(project, pairs + "residual WHERE status IN ('hidden', 'blended')"))
    after = before - protected | private & set(sql(project, pairs + "residual WHERE status = 'newly_exposed'"))
    private, before, after = ({user for user, _ in each} for each in (private, before, after))
    assert f"That exposes {len(before)} of the {len(private)} people" in page.text[:900]
    assert f"It leaves {len(after)} of the same {len(private)} exposed" in page.text[:900]
    assert (
        f"{len(before)} of {len(private)} exposed as it is {len(before - after)} of those protected by the advice "
        f"{len(after)} of {len(private)} exposed after it"
    ) in page.text
    return before, after


NUMBER = r"(\d[\d,]*)"
SAYINGS = {
    "exposed": [
        f"That exposes {NUMBER}",
        rf"{NUMBER} of [\d,]+ exposed as it is",
        rf"As it is ?{NUMBER} exposed",
        f"As it is, {NUMBER} of",
        rf"of the {NUMBER} exposed people",
        f"Nothing changes{NUMBER}",
    ],
    "exposed after": [
        f"It leaves {NUMBER}",
        rf"{NUMBER} of [\d,]+ exposed after",
        f"After the advice ?{NUMBER} exposed",
        f"This advice is followed{NUMBER}",
    ],
    "private": [
        f"{NUMBER} people (?:who have|with) a private",
        rf"exposes [\d,]+ of the {NUMBER}",
        f"of the {NUMBER} private users",
        f"Private users{NUMBER}",
    ],
    "protected": [f"{NUMBER} of those protected", f"Protectedhidden, blended{NUMBER}"],
    "newly exposed": [f"{NUMBER} whom the advice newly exposes", f"Newly exposednewly_exposed{NUMBER}"],
    "advised": [f"{NUMBER} users advised", f"the same {NUMBER} advised"],
}


def assert_each_label_has_one_number(page, project):
    """On one attribute, wherever the page says it. The numbers come from SQL."""
    private = users_where(project, "exposure WHERE visibility = 'private'")
    before, measured = private & users_where(project, "exposure WHERE exposed"), users_where(project, "residual")
    after = users_where(project, "residual WHERE risk_after >= 0.2") | before - measured
    planned, advised = users_where(project, "edits"), users_where(project, "residual WHERE advised")
    people = {
        "exposed": before,
        "exposed after": after,
        "private": private,
        "protected": before - after,
        "newly exposed": after - before,
        "advised": advised,
    }
    for label, patterns in SAYINGS.items():
        said = {int(each.replace(",", "")) for pattern in patterns for each in re.findall(pattern, page.text)}
        assert said <= {len(people[label])}, label
        assert said or not people[label] or (label not in ("exposed", "private") and "As released" in page.text), label
    ends = {label: int(users) for label, _, users in page.tables.get("Where people end up", [])[1:]}
    if ends:
        assert sum(ends.values()) == len(private)
        assert ends.get("Still exposed, without a plan", 0) == len(before & after - planned)
    if "Who gets a plan?" in page.tables:
        assert page.rows("Who gets a plan?")["All"][2] == str(len(before - after))
        assert page.rows("Who gets a plan?")["Without a plan"][3] == str(ends["Still exposed, without a plan"])
    if "Protected, by length of plan" in page.tables:
        assert page.rows("Protected, by length of plan")["Any plan"][0] == str(len(before - after))


def test_a_release_has_one_number_for_each_label(audited, tmp_path):
    project = copy_of(audited, tmp_path)
    released = project.release(tmp_path / "package")
    page = Page.of(project)
    assert_each_label_has_one_number(page, project)
    assert "As released" in page.text and not re.search(
        "[Pp]rotected by|Protected|advised", page.text[: page.text.index("Method and limits Each")]
    )
    assert page.rows("The released package")["Friendships made up"] == [f"{released.changes.made_up:,}"]


def test_the_worst_leak_the_risk_and_the_map_match_sql(advised, page):
    value, (users, share) = next(iter(page.rows("Exposure by value").items()))
    hits = round(int(users) * float(share[:-1]) / 100)
    assert f"{hits} of the {users} whose value is {value[:10]}" in page.text[: page.text.index("What should you do")]
    [(before, after)] = sql(
        advised,
        "SELECT sum(risk >= 0.8), sum(coalesce(risk_after, risk) >= 0.8) "
        "FROM exposure LEFT JOIN residual USING (user) WHERE visibility = 'private'",
    )
    assert page.labels[page.labels.index("Risk 80% to 100%") + 1] == f"{before} → {after}"
    table = np.array(
        [[float(cell.rstrip("%")) for cell in cells] for cells in page.rows("The communities, in figures").values()]
    )
    assert table[:, 0] == pytest.approx([150] * 4, abs=25) and table[:, 1].min() >= 10
    assert round(table[:, 1] @ table[:, 2] / 100) == len(private_users(advised))


@given(
    st.integers(2, 12),
    st.integers(5, 40),
    st.floats(0.05, 1),
    st.sampled_from([(0.5, 0.01), (0.9, 0.6), (0.01, 0.2), (0.03, 0)]),
)
@settings(max_examples=15)
def test_no_community_is_small_and_nobody_is_left_over(count, size, share, shape):
    pairs = np.array([(0, 1), *nx.planted_partition_graph(count, size, *shape, seed=0).edges])
    private = np.random.default_rng(0).random(count * size) < share
    if found := CommunityMap.from_graph(Graph.from_pairs(count * size, *pairs.T), private, private, None):
        sizes = [each.private for each in (*found.communities, found.rest) if each]
        assert min(sizes) >= 10 and sum(sizes) == private.sum()
        assert "nan" not in community_map("map", found, after=False)
    else:
        assert shape != (0.5, 0.01) or size * share < 20


def test_the_remedies_are_those_of_simulate(advised):
    shown = {
        label.lower(): int(users)
        for label, (users,) in Page.of(advised, simulate=True).rows("Remedies compared").items()
    }
    today, *changes = advised.simulate().scenarios
    assert shown.pop("this advice is followed") < shown.pop("nothing changes") == today.attributes.city.exposed
    assert shown == {each.name: each.attributes.city.exposed for each in changes}


def test_headline_numbers_are_the_databases(advised, page):
    before, after = assert_people_add_up(page, advised)
    pairs = "SELECT DISTINCT action, min(user, friend), max(user, friend) FROM edits"
    edits = Counter(action for action, _, _ in sql(advised, pairs))
    assert f"The advice costs {edits.total():,} friendship edits" in page.text
    assert (
        f"{edits.total():,} friendship edits: {edits['add']:,} friendships to add and {edits['remove']:,} to"
        in page.text
    )

    graph, planned = nx.Graph(sql(advised, "SELECT * FROM friendships")), users_where(advised, "edits")
    for label, users in (("With a plan", before & planned), ("Without a plan", before - planned)):
        friends = np.median([degree for _, degree in graph.degree(users)])
        figures = len(users), friends, len(users - after), len(users & after)
        assert page.rows("Who gets a plan?")[label] == [f"{each:.0f}" for each in figures]

    assert_each_label_has_one_number(page, advised)
    by_friends = users_where(advised, "exposure WHERE visibility = 'private' AND cause = 'friends'")
    assert f"The main cause of exposure: who their friends are ({len(by_friends)} users)" in page.text


def test_each_before_and_after_is_of_one_group_of_people(advised, page):
    summary = json.loads(sql(advised, "SELECT summary FROM runs")[0][0])["residual"]["city"]
    users, attackers = len(users_where(advised, "residual WHERE advised")), summary["attackers"]
    assert {each[side]["users"] for each in attackers for side in ("before", "after")} == {users}
    pairs = [[f"{each[side]['share']:.1%}" for side in ("before", "after")] for each in attackers]

    def shares(heading, *columns):
        head, *rows = page.tables[heading]
        return [[row[head.index(column)].split()[0] for column in columns] for row in rows]

    overview, detail = "How often the attacker is right about the advised", "Each attacker, before and after"
    assert shares(overview, "Advised on it", "Before", "After") == [[str(users), *pairs[0]]]
    assert shares(detail, "Before", "After") == pairs and f"the same {users} advised users" in page.text
    assert shares("Would a larger budget help?", "Budget of 6") == [pairs[0][1:]]
    # The last two are of the whole graph, and have their own test.
    with_after = [heading for heading, (head, *_) in page.tables.items() if "after" in " ".join(head).lower()]
    assert with_after == [
        "The communities, in figures",
        overview,
        detail,
        "What the advice does to the graph",
        "How many friends users have",
    ]

    # The audit's accuracy is of other people, so it stays in its own section.
    [[audits], *_] = shares("How often each attacker is right", "Right")
    assert audits != pairs[0][0] and audits not in page.text[: page.text.index("As it is, among all")]
    assert_people_add_up(page, advised)


def test_a_blind_guess_stands_only_beside_an_accuracy(page):
    for figure in re.findall(r"<figure>.*?</figure>", page.source, re.DOTALL):
        if re.search(r"<h3>(Exposure by|The spread|Who gets|Protected|Where)", figure):
            assert "blind" not in figure.lower() and "dasharray" not in figure
    assert "blind" not in page.text[: page.text.index("Contents")].lower()
    assert not re.search(r"\bhidden\b", page.text.replace("Protectedhidden", ""))


def test_breakdowns_match_sql(advised, page):
    query = "SELECT count(*), avg(exposed) FROM exposure JOIN user_values USING (user) WHERE NOT public AND value = ?"
    [(users, share)] = sql(advised, query, CITIES[1])
    assert page.rows("Exposure by value")[CITIES[1]] == [str(users), f"{share:.1%}"]

    [(sure,)] = sql(advised, "SELECT count(*) FROM exposure WHERE visibility = 'private' AND risk >= 0.8")
    assert page.rows("The spread of risk")["80% to 100%"][0] == str(sure)

    graph = nx.Graph(sql(advised, "SELECT * FROM friendships"))
    flags = sql(advised, "SELECT user, exposed FROM exposure WHERE visibility = 'private'")
    band = [exposed for user, exposed in flags if 5 <= graph.degree(user) <= 9]
    assert page.rows("Exposure by number of friends")["5 to 9 friends"] == [str(len(band)), f"{np.mean(band):.1%}"]

    hidden = (
        "SELECT count(*) FROM residual JOIN exposure USING (user) WHERE exposed AND status = 'hidden' AND edits <= ?"
    )
    shown = {label: int(cells[0]) for label, cells in page.rows("Protected, by length of plan").items()}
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
    rows = page.rows("What the advice does to the graph")
    for at, graph in enumerate((before, after)):
        assert rows["Friendships"][at] == f"{graph.number_of_edges():,}"
        expected = np.mean([share for user, share in nx.clustering(graph).items() if graph.degree(user) >= 2])
        assert float(rows["Clustering"][at][:-1]) == pytest.approx(100 * expected, abs=0.3)
        band = sum(5 <= degree <= 9 for _, degree in graph.degree)
        assert page.rows("How many friends users have")["5 to 9 friends"][at] == f"{band / 600:.1%}"


def assert_safe_to_pass_on(page, project):
    assert set(page.tags) <= TAGS
    assert not {name for name, _ in page.attributes} & {"src", "xlink:href", "xmlns"}
    links, ids = ({value for name, value in page.attributes if name == kind} for kind in ("href", "id"))
    assert links == {f"#{each}" for each in ids} >= {"#overview", "#method"}
    assert not re.search(r"member\d|://|www\.|url\(|@import|\u202e", page.source)
    assert str(project.path.parent) not in page.source and project.path.name not in page.source
    assert len(page.source.encode()) < 1_000_000


def test_page_is_safe_to_pass_on(advised, page):
    assert_safe_to_pass_on(page, advised)
    assert page.tags["svg"] == 13
    assert set(CITIES[1:3]) <= set(page.labels)
    assert advised.path.with_suffix(".html").stat().st_mode & 0o077 == 0


def test_lastfm_with_markup_for_values(shared, tmp_path):
    edges, users = (
        np.loadtxt(shared / "data/lastfm" / name, int, delimiter=",", skiprows=1) for name in ("edges.csv", "users.csv")
    )
    rows = [(user, f"<b id=x>{country}") for user, country in users]
    project = imported(tmp_path, nx.Graph(edges.tolist()), ["country"], rows, public_share=0.5)
    project.audit()
    page = Page.of(project)
    assert_safe_to_pass_on(page, project)
    assert any(label.startswith("<b id=x>") for label in page.labels)


def test_a_rare_value_is_merged_so_that_subtraction_cannot_find_it(page):
    sizes = [int(users) for users, *_ in page.rows("Exposure by value").values()]
    assert "Hamlet" not in page.source
    assert min(sizes) >= 10 and f"of the {sum(sizes)} private users are exposed" in page.text


@given(st.lists(st.integers(0, 30), min_size=1, max_size=15).filter(lambda sizes: sum(sizes) >= 10))
def test_groups_are_large_and_leave_nobody_over(sizes):
    codes = np.repeat(np.arange(len(sizes)), sizes)
    hits = codes % 2 == 0
    names = {code: f"value {code}" for code in most_exposed(codes, hits)}
    for groups in (by_value(codes, names, hits), by_friends(codes**2, hits)):
        assert min(group.users for group in groups) >= 10
        assert (sum(group.users for group in groups), sum(group.hits for group in groups)) == (len(codes), hits.sum())
        assert len(groups) > 1 or groups[0].label not in names.values()


def test_the_same_database_gives_the_same_bytes_whatever_matplotlibs_settings(advised, page):
    with matplotlib.rc_context({"lines.linewidth": 9, "text.usetex": True}):
        assert Page.of(advised).source == page.source


def test_an_audit_alone_protects_nobody(audited):
    page = Page.of(audited)
    assert "No advice has been made yet" in page.text and "As it is No." in page.text[:900]
    assert not any("after" in " ".join(head).lower() for head, *_ in page.tables.values())
    [(exposed, private)] = sql(audited, "SELECT sum(exposed), count(*) FROM exposure WHERE visibility = 'private'")
    assert page.rows("Exposure by attribute")["city"][:2] == [str(private), f"{exposed} {exposed / private:.1%}"]


def test_risk_in_one_band_is_not_charted():
    assert risk_spread(np.append(np.zeros(100), [0.9] * 9)) == ()


def test_the_title_names_the_data_set_and_no_path(tmp_path):
    (folder := tmp_path / "Spring survey").mkdir()
    rows = [(user, "ab"[user // 10], user % 2) for user in range(20)]
    project = imported(folder, blocks(2, 10), ("city", "public"), rows)
    project.audit()
    assert Page.of(project).headings[0] == "town"
    assert Page.of(Project(shutil.copy(project.path, folder / "shieldgraph.db"))).headings[0] == "Spring survey"
    with project.transaction("read") as session:
        report(session, folder / "titled.html", None, "<b>Ours</b>")
    assert Page((folder / "titled.html").read_text("utf-8")).headings[0] == "<b>Ours</b>"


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


def test_a_run_of_release_0_1_0_protects_nobody(advised, tmp_path):
    project = copy_of(advised, tmp_path)
    with closing(sqlite3.connect(project.path)) as db, db:
        db.execute("UPDATE runs SET summary = json_remove(summary, '$.residual.city.statuses.fools_panel')")
        db.execute("UPDATE runs SET model_version = NULL")
    page = Page.of(project)
    assert "What the advice achieves could not be established" in page.text[:900]
    assert "from an earlier release" in page.text and not re.search("Protected|protected by the advice", page.text)


def test_one_advised_user_is_not_described(advised, page, tmp_path):
    project = copy_of(advised, tmp_path)
    project.recommend(users=private_users(project)[:1])
    one = Page.of(project)
    assert "Fewer than 10 users were advised" in one.text and "Each attacker, before" not in one.text
    assert not re.search("friendship edits|It leaves|exposed after|Clustering|Outcome[^s]", one.text)
    assert Page.of(project, run=1).source == page.source


def test_checked_edits(advised, tmp_path):
    project = copy_of(advised, tmp_path)
    project.export("edits", tmp_path / "followed.csv")
    project.check(tmp_path / "followed.csv", users=private_users(project)[:40], budget=2)
    page = Page.of(project)
    assert "made elsewhere, and checked for 40 users" in page.text and "users over budget" in page.text
    assert "were checked No." in page.text[:900] and "shieldgraph check DB EDITS --budget 2" in page.commands[-1]
    assert "followed.csv" not in page.source


def test_blend(audited, tmp_path):
    project = copy_of(audited, tmp_path)
    project.recommend(users=private_users(project)[::6], method="blend")
    [(blended,)] = sql(project, "SELECT count(*) FROM residual WHERE status = 'blended'")
    page = Page.of(project)
    assert 0 < blended <= int(page.rows("Where people end up")["Protected"][1])
    assert_each_label_has_one_number(page, project)
    assert "Everyone must act" in page.text[:900]
    assert_people_add_up(page, project)


def test_outdated_results_say_so_and_do_not_describe_who_was_forgotten(advised, tmp_path):
    project = copy_of(advised, tmp_path)
    project.forget(private_users(project)[:1])
    page = Page.of(project)
    assert "These results are outdated" in page.text[:900] and "There is no total" in page.text
    assert not {"Exposure by value", "Protected, by length of plan", "Who gets a plan?"} & page.tables.keys()

    project.audit()
    query = "SELECT count(*), avg(exposed) FROM exposure JOIN user_values USING (user) WHERE NOT public AND value = ?"
    rows = Page.of(project).rows("Exposure by value")
    city = next(each for each in CITIES if each in rows)  # The least exposed is merged with the rare one.
    [(users, share)] = sql(project, query, city)
    assert rows[city] == [str(users), f"{share:.1%}"]


@pytest.mark.skipif(not shutil.which("bash"), reason="needs a shell")
def test_the_printed_commands_repeat_a_run_on_two_values(cli, tmp_path, monkeypatch):
    name = "Which way do you lean, and what's it to $HOME?  " * 3 + "\u202e東京"
    rows = [(user, ("left", "right")[user // 40], user // 20) for user in range(80)]
    project = imported(tmp_path, blocks(2, 40), (name, "unread"), rows, attributes=name, public_share=0.5, seed=3)
    project.audit(min_risk=0.1)
    project.recommend(method="minimal", budget=9, add_only=True)
    page = Page.of(project)
    assert "who is private was drawn at random" in page.text[:900] and "keep it private" not in page.text
    assert "always wrong gives the value away" in page.text and "Yes" not in page.text[:900]
    assert "everyone whom any attacker guesses right counts as exposed" in page.text
    assert_safe_to_pass_on(page, project)

    monkeypatch.chdir(tmp_path)
    shutil.copy("edges.csv", "EDGES")
    shutil.copy("users.csv", "USERS")
    # A real shell splits the words; they are then run in this process, which is much quicker.
    script = f"shieldgraph() {{ printf '%s\\0' \"$@\"; echo; }}\n{page.commands[-1]}\n{page.commands[0]}"
    lines = subprocess.run(["bash"], input=script.encode(), capture_output=True, check=True).stdout.decode()
    *repeat, following = (line.split("\0")[:-1] for line in lines.splitlines())
    assert [words[0] for words in repeat] == ["import", "audit", "recommend", "report"]
    for words in repeat:
        cli(*words)
    assert Page((tmp_path / "REPORT").read_text("utf-8")).text == page.text.replace(" town ", " DB ", 1)
    assert following == ["recommend", "DB", "--budget", "9", "--add-only"]


def test_a_graph_that_reveals_little_is_not_called_safe(tmp_path):
    rows = [(user, "abcd"[user // 2 % 4], user % 2) for user in range(1200)]
    project = imported(tmp_path, nx.gnm_random_graph(1200, 4000, seed=1), ("sign", "public"), rows)
    project.audit()
    page = Page.of(project)
    assert re.search("No (clear )?leak was found", page.text) and "safe" not in page.text
    assert not page.tags["svg"] and "0% to 100%" not in page.text


def test_only_unknown_users(tmp_path):
    project = imported(tmp_path, blocks(3, 60), ["city"], [(user, "abc"[user // 60]) for user in range(0, 180, 2)])
    project.recommend()
    page = Page.of(project)
    [(exposed,)] = sql(project, "SELECT sum(exposed) FROM exposure")
    assert f"Of 90 users whose city is not on record, {exposed} appear exposed" in page.text
    assert page.commands[0] == "shieldgraph recommend DB --include-unknown"
    assert "it protects nobody" in page.text and "Exposure by inferred value" in page.tables

    project.recommend(users=[f"member{user}" for user in range(1, 180, 12)])
    page = Page.of(project)
    assert "a new guess may be the truth" in page.text and "Protected" not in page.text


def test_a_handful_of_private_users_is_not_described(tmp_path):
    rows = [(user, ("Alder", "Bram")[user // 20], int(user % 10 > 0)) for user in range(40)]
    project = imported(tmp_path, blocks(2, 20), ("city", "public"), rows)
    project.audit()
    page = Page.of(project)
    assert "Treat them as exposed" in page.text and "Alder" not in page.source and "Too few people" in page.text
    assert [*page.tables] == ["Exposure by attribute"] and page.rows("Exposure by attribute") == {"city": ["–"] * 4}


def test_a_user_with_several_values_counts_once(tmp_path):
    rows = [(user, "ab"[user // 40], user % 2) for user in range(80)] + [(user, "a", 0) for user in range(40, 50, 2)]
    project = imported(tmp_path, blocks(2, 40), ("city", "public"), rows)
    project.audit()
    assert {value: cells[0] for value, cells in Page.of(project).rows("Exposure by value").items()} == {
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
    page = Page.of(project)
    assert_safe_to_pass_on(page, project)
    shares = sql(project, "SELECT attribute, avg(exposed) FROM exposure WHERE visibility = 'private' GROUP BY 1")
    assert {name: cells[1].split()[1] for name, cells in page.rows("Exposure by attribute").items()} == {
        name: f"{share:.1%}" for name, share in shares
    }
    assert_people_add_up(page, project)
    assert "What the advice achieves: manager" in page.text and "This run did not cover <i>0" in page.text
    assert "shown (everybody shows it); skipped (it has not been audited)" in page.text


def test_the_demo_says_that_it_is_synthetic(tmp_path):
    demo(tmp_path, min_risk=1)
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    assert page.headings[0] == "A synthetic town" and "This town is synthetic" in page.text[:900]
    assert "Yes" not in page.text[:900]


@pytest.mark.parametrize(("margin", "status"), [(0, 0), (-0.001, 3)])
def test_fail_above_has_its_own_exit_status(cli, audited, tmp_path, margin, status):
    project = copy_of(audited, tmp_path)
    [(share,)] = sql(project, "SELECT avg(exposed) FROM exposure WHERE visibility = 'private'")
    done = cli("audit", project.path, "--json", "--fail-above", share + margin, status=status)
    assert ("--fail-above" in done.err) == bool(status)
    assert done.json["attributes"]["city"]["exposed_share"] == share
