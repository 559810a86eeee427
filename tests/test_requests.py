"""Advice where people may decline: the lists, the simulated answers, and what later snapshots make of them."""

import shutil
from collections import Counter, defaultdict
from datetime import date, timedelta
from itertools import groupby
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.answers import answered
from benchmarks.towns import write_files
from shieldgraph import Project, Refusal
from shieldgraph.defences.acceptance import USUAL, Acceptance
from shieldgraph.defences.asking.answers import draw_answers
from shieldgraph.model import Graph, Lists
from shieldgraph.model.ages import ADULT, MINOR, age_bits, tells_age
from shieldgraph.model.synthetic import town
from tests.files import query, rows

pytestmark = pytest.mark.usefixtures("quick_attacker")


def lists_of(database, run):
    """By user: each list's `needed`, and its people in order."""
    found, sql = (
        defaultdict(list),
        "SELECT user, list, needed, friend FROM requests WHERE run = ? ORDER BY 1, 2, position",
    )
    for (user, _, needed), entries in groupby(query(database, sql, run), key=lambda entry: entry[:3]):
        found[user].append((needed, [friend for *_, friend in entries]))
    return dict(found)


def people(lists):
    return {friend for _, friends in lists for friend in friends}


def steps_of(database, run, action):
    return query(database, "SELECT user, friend FROM edits WHERE run = ? AND action = ?", run, action)


@pytest.fixture(scope="module")
def _january(tmp_path_factory):
    folder = tmp_path_factory.mktemp("requests")
    project, (edges, users) = Project(folder / "a.db"), write_files(town(1100, 3000, 6), folder)
    project.import_graph(edges, users, snapshot="jan")
    run = project.recommend(retries=1)
    project.export("edits", folder / "edits.csv")
    return SimpleNamespace(**locals(), lists=lists_of(project.path, 1))


@pytest.fixture
def january(_january, tmp_path):
    return SimpleNamespace(**vars(_january) | {"project": Project(shutil.copy(_january.project.path, tmp_path))})


@pytest.fixture(scope="module")
def _february(_january, tmp_path_factory):
    """Two in three have followed their letters, and the answers were drawn outside the product."""
    project = Project(shutil.copy(_january.project.path, tmp_path_factory.mktemp("february")))
    followers = {user for user in _january.lists if int(user[1:]) % 3}
    outcome = answered(project.path, 1, followers=followers)
    project.import_graph(nx.Graph(outcome.ties), _january.users, snapshot="feb")
    project.diff()
    return SimpleNamespace(project=project, followers=followers, outcome=outcome)


@pytest.fixture
def february(_february, tmp_path):
    return SimpleNamespace(**vars(_february) | {"project": Project(shutil.copy(_february.project.path, tmp_path))})


def test_lists_keep_every_limit_and_the_edits_are_one_way_to_fill_them(january):
    database, lists = january.project.path, january.lists
    graph = nx.Graph(query(database, "SELECT * FROM friendships"))
    public = {user for (user,) in query(database, "SELECT user FROM user_values WHERE public")}
    added, removed = ({*steps_of(database, 1, action)} for action in ("add", "remove"))
    lost = Counter(user for pair in {*map(frozenset, removed)} for user in pair)
    entries = [(user, friend) for user, own in lists.items() for _, friends in own for friend in friends]
    assert len(lists) > 200 and added <= {*entries} and len({*map(frozenset, entries)}) == len(entries)
    assert not any(user == friend or graph.has_edge(user, friend) for user, friend in entries)
    assert max(max(Counter(ends).values()) for ends in zip(*entries, strict=True)) <= 100
    assert max((lost + Counter(user for pair in added for user in pair)).values()) <= 20
    for user, own in lists.items():
        assert sum(needed for needed, _ in own) + lost[user] <= 20
        shown = [{friend in public for friend in friends} for _, friends in own]
        assert all(len(each) == 1 for each in shown) and shown == sorted(shown, key=min, reverse=True)
        assert all(sum((user, friend) in added for friend in friends) <= needed for needed, friends in own)


def test_the_summary_agrees_with_answers_drawn_elsewhere(january):
    run, outcome = january.run, answered(january.project.path, 1)
    assert run["settings"]["acceptance"] == {"stranger": 0.2, "mutual": 0.6}
    assert run["requests"] == pytest.approx(outcome.sent.total(), rel=0.1)
    assert run["additions"] == pytest.approx(len(outcome.made), rel=0.1)
    needed = sum(needed for own in january.lists.values() for needed, _ in own)
    assert len(outcome.made) > 0.9 * needed
    assert outcome.sent.total() < 4.7 * len(outcome.made)  # It would be 5 if nobody had a mutual friend.

    file = january.folder / "answers.csv"
    steps = [*outcome.made, *steps_of(january.project.path, 1, "remove")]
    file.write_text("user,friend\n" + "".join(f"{user},{friend}\n" for user, friend in steps))
    advised = [user for (user,) in query(january.project.path, "SELECT user FROM residual WHERE advised")]
    checked = january.project.check(file, users=advised)
    stated, found = (each["residual"]["city"]["attackers"][0]["after"]["share"] for each in (run, checked))
    assert found == pytest.approx(stated, abs=0.12) and stated < 0.75


def test_hardly_anyone_has_steps_that_do_them_no_good(january):
    sql = "SELECT status FROM residual WHERE user IN (SELECT user FROM edits UNION SELECT user FROM requests)"
    statuses = Counter(status for (status,) in query(january.project.path, sql))
    assert statuses["hidden"] + statuses["reduced"] >= 0.95 * statuses.total() > 200
    remedies = january.run["remedies"]
    exposed = "SELECT status FROM residual WHERE advised AND risk_before >= 0.2"
    statuses = Counter(status for (status,) in query(january.project.path, exposed))
    assert (remedies["exposed"], remedies["steps"]) == (statuses.total(), statuses["hidden"])
    assert 0 < remedies["unlisting"] <= statuses.total() - statuses["hidden"] - statuses["reduced"]


def test_a_second_try_keeps_the_plans_that_worked_and_protects_more(january):
    once = january.project.recommend(retries=0)
    first = lists_of(january.project.path, once["run"])
    hidden = [
        user for (user,) in query(january.project.path, "SELECT user FROM residual WHERE run = 2 AND status = 'hidden'")
    ]
    both = {*hidden} & first.keys() & january.lists.keys()
    kept, others = (
        np.mean([len(people(first[user]) & people(january.lists[user])) / len(people(first[user])) for user in users])
        for users in (both, first.keys() & january.lists.keys() - both)
    )
    assert kept > max(0.85, others + 0.1) and january.run["protected"] > once["protected"]


def test_every_page_says_what_it_assumes(cli, january, tmp_path):
    database, (user, own) = january.project.path, next(iter(january.lists.items()))
    cli("report", database, tmp_path / "report.html")
    letter = cli("explain", database, user).out
    for text in (cli("status", database).out, (tmp_path / "report.html").read_text("utf-8"), letter):
        assert "20% of strangers accept" in text
    for needed, friends in own:
        assert f"until {'one has' if needed == 1 else f'{needed} have'} accepted: {', '.join(friends)}." in letter
    assert all(words in letter for words in ("not protected until", "runs out", "new friend can see", "to yourself"))
    assert "Add as friends" not in letter
    explained = january.project.explain(user)
    assert explained["letter"] + "\n" == letter and [(*each.values(),) for each in explained["lists"]] == own


def test_requests_are_exported_and_are_not_taken_for_edits(cli, january, tmp_path):
    cli("export", january.project.path, "requests", file := tmp_path / "requests.csv")
    assert [*rows(file)[0]] == ["user", "list", "needed", "position", "friend"]
    assert [(row["user"], row["friend"]) for row in rows(file)] == [
        (user, friend) for user, own in january.lists.items() for _, friends in own for friend in friends
    ]
    assert "people to ask" in cli("check", january.project.path, file, status=1).err


def test_diff_credits_whoever_accepted_and_nobody_elses_steps(january, february):
    found = dict(query(february.project.path, "SELECT user, advice FROM changes WHERE advice IS NOT NULL"))
    ran_out = february.outcome.ran_out
    assert len(ran_out) > 10
    for user in january.lists:
        assert found[user] == (
            "ran_out" if user in ran_out else "followed" if user in february.followers else "ignored"
        )


@pytest.mark.parametrize("dropped", [False, True])
def test_those_who_ran_out_get_fresh_reserves_and_the_others_keep_theirs(january, february, dropped, monkeypatch):
    monkeypatch.setattr("shieldgraph.defences.camouflage.Camouflage.never_backfires", False)  # Withdraw nothing.
    project, ran_out = february.project, february.outcome.ran_out
    if dropped:
        project.drop("jan")
    later = lists_of(project.path, project.recommend(users=[*january.lists])["run"])
    won = Counter(user for user, _ in february.outcome.made)

    def needed(own):
        return sum(needed for needed, _ in own)

    # A plan counts as worn once others have added its owner often enough, and may then grow.
    assert len(later.keys() & (february.followers - ran_out)) < 0.05 * len(february.followers)
    assert len(later.keys() & ran_out) > 0.7 * len(ran_out)
    for user in later.keys() & ran_out:
        short = [
            own
            for own in january.lists[user]
            if len({(user, each) for each in own[1]} & {*february.outcome.made}) < own[0]
        ]
        assert not people(later[user]) & people(short)
        assert needed(later[user]) <= needed(january.lists[user]) - won[user]
    idle = later.keys() - february.followers
    kept = [len(people(later[user]) & people(january.lists[user])) / len(people(later[user])) for user in idle]
    assert len(idle) > 50 and np.median(kept) > 0.6


def test_check_does_not_add_to_a_list_that_others_have_filled(january, february):
    run = february.project.check(january.folder / "edits.csv")
    adders = {user for user, _ in steps_of(february.project.path, run["run"], "add")}
    assert adders and not adders & (february.followers - february.outcome.ran_out)


def test_forget_takes_a_user_off_every_list(january):
    ((user, _),) = Counter(
        each for own in january.lists.values() for _, friends in own for each in friends
    ).most_common(1)
    january.project.forget([user])
    assert not query(january.project.path, "SELECT * FROM requests WHERE ? IN (user, friend)", user)
    assert user.encode() not in january.project.path.read_bytes()


@pytest.mark.parametrize("acceptance", ["0.3,0.5", 1])
def test_max_requests_holds_at_both_ends(advised, acceptance):
    run = Project(advised).recommend(method="minimal", max_requests=3, acceptance=acceptance)
    entries = query(advised, "SELECT user, friend FROM requests WHERE run = ?", run["run"])
    assert [max(Counter(ends).values()) for ends in zip(*entries, strict=True)] == [3, 3]
    assert run["settings"]["acceptance"]["mutual"] == (0.5 if acceptance != 1 else 1)
    if acceptance == 1:
        assert sorted(entries) == sorted(steps_of(advised, run["run"], "add"))


@pytest.mark.parametrize("given", ["2", "-0.1", "0.2,0.3,0.4", "half", "", "nan", "0,5", "20%"])
def test_an_acceptance_that_is_no_chance_is_refused(cli, advised, given):
    assert "--acceptance must be" in cli("recommend", advised, f"--acceptance={given}", status=1).err


def test_blend_assumes_that_everyone_accepts_and_says_so(cli, advised):
    assert "must be 1" in cli("recommend", advised, "--method", "blend", "--acceptance", "0.2", status=1).err
    assert "every friend request is accepted" in cli("recommend", advised, "--method", "blend").out


def test_answers_follow_the_two_chances():
    """Each asker has one friend. One list is of that friend's friends, and the other of strangers."""
    askers, length = 2000, 30
    known, strangers = (askers + 1 + start + np.arange(length) for start in (0, length))
    graph = Graph.from_pairs(askers + 1 + 2 * length, np.full(askers + length, askers), np.append(range(askers), known))
    ones = np.ones(2 * askers, np.int32)
    lists = Lists.joined(Lists(np.arange(askers).repeat(2), ones, length * ones, np.tile([*known, *strangers], askers)))
    room = np.full(graph.user_count, 10**6, np.int32)
    answers = draw_answers(lists, graph, room, USUAL, np.random.default_rng(0))
    assert lists.counts(answers.asked).reshape(-1, 2).mean(axis=0) == pytest.approx([1 / 0.6, 1 / 0.2], rel=0.08)
    assert lists.counts(answers.accepted).max() == 1
    room[askers:] = 7
    full = draw_answers(lists, graph, room, USUAL, np.random.default_rng(0))
    assert np.bincount(lists.friends[full.accepted]).max() == 7


def test_whoever_accepts_is_a_mutual_friend_for_the_next():
    graph = Graph.from_pairs(5, np.array([1, 2, 3]), np.array([2, 3, 1]))
    lists = Lists.joined(Lists(np.array([0]), np.array([4]), np.array([4]), np.array([1, 2, 3, 4])))
    room, random = np.full(5, 9, np.int32), np.random.default_rng(0)
    draws = {(*draw_answers(lists, graph, room, Acceptance(0.5, 1), random).accepted[:3].tolist(),) for _ in range(200)}
    assert draws == {(False,) * first + (True,) * (3 - first) for first in range(4)}


@pytest.mark.parametrize("method", ["camouflage", "minimal", "blend", "pgd", "random"])
def test_no_new_friend_is_from_another_school_or_across_the_age_of_18(town_files, tmp_path, method):
    users = rows(town_files[1])
    schools = {row["user"]: "ab"[at % 2] for at, row in enumerate(users)}
    ages = {row["user"]: (15, 17, 18, 40, 41)[at % 5] for at, row in enumerate(users)}
    hidden = {row["user"] for row in users[::7]}
    columns = {
        "user": [*schools],
        "city": [row["city"] for row in users],
        "city_public": [row["city_public"] for row in users],
    }
    columns |= {"school": [*schools.values()], "school_public": [user not in hidden for user in schools]}
    project = Project(tmp_path / "a.db")
    project.import_graph(town_files[0], columns | {"Age": [*ages.values()]})
    project.recommend(["city"], method=method, within="school", **({"rounds": 6} if method == "camouflage" else {}))
    entries = query(project.path, "SELECT user, friend FROM requests")
    assert len(entries) > 30 and any(ages[user] < 18 for user, _ in entries)
    for user, friend in entries:
        assert schools[user] == schools[friend] and (ages[user] < 18) == (ages[friend] < 18)
        assert (user in hidden) == (friend in hidden)
    with pytest.raises(Refusal, match="no attribute 'tenant'"):
        project.recommend(within="tenant")


@pytest.mark.parametrize("kept", [True, False])
def test_minors_who_do_not_show_their_age_are_on_no_list(town_files, tmp_path, kept):
    """Also where the dates of birth were left out at import."""
    users = rows(town_files[1])
    years = {row["user"]: (10, 40)[at % 2] for at, row in enumerate(users)}
    born = [date.today() - timedelta(366 * age + (0 if kept else at)) for at, age in enumerate(years.values())]
    columns = {key: [row[key] for row in users] for key in users[0]} | {"dob": [*map(str, born)]}
    project = Project(tmp_path / "a.db")
    flag = {"dob_public": [False] * len(born)} if kept else {}
    imported = project.import_graph(town_files[0], columns | flag, attributes=["city", "dob"][: 1 + kept])
    project.recommend(["city"], method="minimal")
    entries = query(project.path, "SELECT user, friend FROM requests")
    assert ("dob" in imported["attributes"]) == kept and {years[user] for pair in entries for user in pair} == {40}
    (file := tmp_path / "edits.csv").write_text(f"user,action,friend\n{entries[0][0]},add,{users[0]['user']}\n")
    assert project.check(file, ["city"])["breaches"] == {"barred_steps": 1}


def assert_no_list_is_mixed(project, run, attribute):
    shown = dict(query(project.path, "SELECT user, public FROM user_values WHERE attribute = ?", attribute))
    lists = [friends for own in lists_of(project.path, run["run"]).values() for _, friends in own]
    assert len(lists) > 30 and all(len({bool(shown.get(friend)) for friend in friends}) == 1 for friends in lists)


def test_no_list_is_mixed_by_those_who_are_yet_to_hide_a_value(town_files, tmp_path):
    users = rows(town_files[1])
    columns = {key: [row[key] for row in users] for key in users[0]}
    columns |= {"club": columns["city"], "club_public": [at % 3 == 0 for at in range(len(users))]}
    project = Project(tmp_path / "a.db")
    project.import_graph(town_files[0], columns)
    run = project.recommend(["city"], method="minimal")
    assert run["hides"] > 10
    for attribute in ("city", "club"):
        assert_no_list_is_mixed(project, run, attribute)


def test_no_list_is_mixed_by_those_who_have_hidden_a_value_since(january, monkeypatch):
    monkeypatch.setattr("shieldgraph.defences.camouflage.Camouflage.never_backfires", False)
    users = rows(january.users)
    columns = {key: [row[key] for row in users] for key in users[0]}
    columns["city_public"] = ["false" if at % 15 == 0 else flag for at, flag in enumerate(columns["city_public"])]
    january.project.import_graph(january.edges, columns, snapshot="feb")
    assert_no_list_is_mixed(january.project, january.project.recommend(users=[*january.lists]), "city")


@pytest.mark.parametrize(
    ("name", "minors", "adults", "either"),
    [
        ("age", ["9", "17", "17.5"], ["18", "65", "0", "-1", "n/a", "25 years 6 months"], ["18 or under"]),
        ("Age group", ["13-17", "Under 18", "<18", "minor"], ["18–24", "65+", "over 50", "adult"], ["16 to 20"]),
        ("birth_year", ["2013", "2020"], ["2011", "1950"], ["2012"]),
        ("dateOfBirth", ["2012-06-16", "3/4/2015"], ["2012-06-15", "4 May 1990"], ["1.2.2012"]),
    ],
)
def test_ages_are_read_as_people_write_them(name, minors, adults, either):
    for texts, bits in ((minors, {MINOR}), (adults, {ADULT, 0}), (either, {MINOR | ADULT})):
        assert {*age_bits(name, texts, date(2030, 6, 15)).tolist()} <= bits
    assert tells_age(name) and not tells_age(f"account_{name}")


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(1, 3), st.lists(st.integers(4, 9), min_size=1)), max_size=6),
    st.data(),
)
def test_lists_keep_their_order_through_joining_and_thinning(given_lists, data):
    parts = (Lists(*map(np.array, ([user], [needed], [len(own)], own))) for user, needed, own in given_lists)
    lists = Lists.joined(Lists.none(), *parts)
    barred = data.draw(st.sets(st.integers(4, 9)))
    kept = lists.keeping(~np.isin(lists.friends, [*barred]))
    expected = [(user, needed, [each for each in own if each not in barred]) for user, needed, own in given_lists]
    expected = [
        (user, min(needed, len(own)), own) for user, needed, own in sorted(expected, key=lambda each: each[0]) if own
    ]
    found = [kept.friends[start:stop].tolist() for start, stop in zip(kept.starts, kept.starts[1:], strict=False)]
    assert [*zip(kept.users.tolist(), kept.needed.tolist(), found, strict=True)] == expected
