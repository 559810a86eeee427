"""Follow graphs: how they are told from friendships, and advice that each reader can take alone."""

import shutil
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.platforms import advice_figures
from benchmarks.towns import write_platform
from shieldgraph import Project
from shieldgraph.evidence.direction import Followed, FollowedBack, FollowedList, FollowerList, Followers
from shieldgraph.model import Graph, Labels, Plans, PublicView, Steps, ordered_keys, pair_ends
from tests.files import query, rows
from tests.oracles import ridge_scores

pytestmark = pytest.mark.usefixtures("quick_attacker")
PAIRS = st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)).filter(lambda pair: pair[0] != pair[1]), unique=True)


def graph_of(follows, count=8):
    return Graph.from_follows(count, ordered_keys(*np.array(follows, int).reshape(-1, 2).T))


def follows_of(graph):
    return {*zip(*(each.tolist() for each in pair_ends(graph.follows())), strict=True)}


def stored_follows(project):
    return {*query(project.path, "SELECT source, target FROM follows")}


def after(follows, steps):
    """Each step must be one that its reader can take, whatever others do."""
    left = {*follows}
    for user, action, other in steps:
        tie = (other, user) if action == "remove_follower" else (user, other)
        assert action in ("follow", "unfollow", "remove_follower") and (tie in follows) == (action != "follow")
        left = left | {tie} if action == "follow" else left - {tie}
    return left


@pytest.fixture(scope="module")
def _advised_follows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("follows")
    follows, users, _ = write_platform(folder)
    project = Project(folder / "a.db")
    project.import_graph(follows, users)
    return project, project.recommend(budget=12, remove_follower_cost=1.5)


@pytest.fixture
def advised_follows(_advised_follows, tmp_path):
    project, run = _advised_follows
    steps = query(project.path, "SELECT user, action, friend FROM edits")
    return Project(shutil.copy(project.path, tmp_path)), run, steps


@given(PAIRS, PAIRS, st.lists(st.booleans(), min_size=8, max_size=8), st.permutations(range(8)))
def test_direction_survives_every_change(follows, flips, unlisted, numbers):
    graph, plans = graph_of(follows), Plans.from_steps(*np.array(flips, int).reshape(-1, 2).T)
    linked = nx.Graph(follows)
    expected = {tie for tie in follows if tie not in flips and tie[::-1] not in flips}
    expected |= {tie for tie in flips if not linked.has_edge(*tie)}
    assert follows_of(graph.edited(plans.edits)) == follows_of(Steps.editing(graph, plans).visible(graph)) == expected
    assert follows_of(graph.without(np.array(unlisted))) == {
        (a, b) for a, b in follows if not unlisted[a] | unlisted[b]
    }
    assert follows_of(graph.renumbered(np.array(numbers))) == {(numbers[a], numbers[b]) for a, b in follows}
    assert graph.friendship_count == linked.number_of_edges()


def test_the_evidence_matches_dense_algebra():
    random = np.random.default_rng(0)
    follows = (random.random((60, 60)) < 0.15) & ~np.eye(60, dtype=bool)
    public = Labels.from_codes(random.integers(-1, 3, 60), 3)
    shown, view = np.eye(4)[public.first][:, :3], PublicView(graph_of(np.argwhere(follows), 60), {"city": public})
    expected = {
        Followed: follows @ shown,
        Followers: follows.T @ shown,
        FollowedBack: (follows & follows.T) @ shown,
        FollowedList: ridge_scores(follows, shown),
        FollowerList: ridge_scores(follows.T, shown),
    }
    for attacker, scores in expected.items():
        assert attacker().prepare(view, "city")(np.arange(3), None) == pytest.approx(scores, abs=0.03)


@pytest.mark.parametrize(
    ("returned", "options", "directed"),
    [
        (0, [], False),
        (3, [], False),
        (50, [], True),
        (197, [], False),
        (0, ["--directed"], True),
        (50, ["--undirected"], False),
    ],
)
def test_a_table_is_follows_if_a_real_share_go_each_way(cli, tmp_path, returned, options, directed):
    ties = [(f"u{user}", f"u{user + 1}") for user in range(200)]
    ties += [tie[::-1] for tie in ties[:returned]]
    (file := tmp_path / "e.csv").write_text("source,target\n" + "".join(f"{a},{b}\n" for a, b in ties))
    project = Project(tmp_path / "a.db")
    assert ("A follow graph" in cli("import", project.path, file, *options).out) == directed
    assert (project.status()["friendships"], project.status()["follows"]) == (200, len(ties) * directed)
    assert stored_follows(project) == ({*ties} if directed else set())


@pytest.mark.parametrize("suffix", ["graphml", "gexf", "gml", "net", "json"])
def test_a_graph_file_keeps_its_direction_out_and_in(tmp_path, suffix):
    graph, (first, second) = (
        nx.DiGraph([("a", "b"), ("c", "b"), ("b", "c")]),
        (Project(tmp_path / name) for name in "12"),
    )
    first.import_graph(graph)
    assert first.export("graph", tmp_path / f"g.{suffix}")["rows"] == 3
    assert second.import_graph(tmp_path / f"g.{suffix}")["directed"] and stored_follows(second) == {*graph.edges}


def test_each_step_is_the_readers_own_and_the_limits_hold(advised_follows, tmp_path):
    project, run, steps = advised_follows
    before = stored_follows(project)
    left = after(before, steps)
    assert {action for _, action, _ in steps} == {"follow", "unfollow", "remove_follower"}
    assert (run["additions"], run["removals"]) == (len(left - before), len(before - left))
    assert max(Counter(user for tie in left ^ before for user in tie).values()) <= 12
    costs = query(project.path, "SELECT DISTINCT action, cost FROM edits ORDER BY 1")
    assert costs == [("follow", 1), ("remove_follower", 1.5), ("unfollow", 1)] and not len(project.table("requests"))
    project.export("graph", tmp_path / "g.csv")
    assert {(each["source"], each["target"]) for each in rows(tmp_path / "g.csv")} == left


def test_another_attacker_that_sees_direction_does_no_better(advised_follows, tmp_path):
    project, run, _ = advised_follows
    reported, named, hidden, *_ = advice_figures(project, run, "interest", tmp_path)
    assert named < reported + 0.07 and reported < run["residual"]["interest"]["attackers"][0]["before"]["share"] - 0.2
    assert hidden > 0.4


def test_letters_and_the_report_speak_of_follows(advised_follows, cli, tmp_path):
    project, run, steps = advised_follows
    user, _, other = next(each for each in steps if each[1] == "remove_follower")
    line = next(each for each in project.letter(user)["text"].splitlines() if "Remove from your followers" in each)
    assert other in line and "remove_follower" in cli("explain", project.path, user, "--details").out
    project.report(tmp_path / "r.html")
    assert f"{run['additions']:,} follows to make" in (page := (tmp_path / "r.html").read_text())
    assert "friend request" not in page


def test_what_cannot_be_done_on_follows_is_refused(advised_follows, advised, cli):
    database = advised_follows[0].path
    for method in ("minimal", "blend", "pgd", "random", "influence"):
        assert "who follows whom" in cli("recommend", database, "--method", method, status=1).err
    assert "consent" in cli("recommend", database, "--acceptance", "0.5", status=1).err
    assert "follow graph" in cli("recommend", advised, "--rule-out", "follow", status=1).err


def test_a_step_can_be_ruled_out(advised_follows):
    project, *_ = advised_follows
    project.recommend(rule_out=["remove_follower"], rounds=4)
    assert {*project.table("edits")["action"].to_pylist()} == {"follow", "unfollow"}


def test_check_measures_half_a_parting_as_it_is(advised_follows, tmp_path):
    project, _, steps = advised_follows
    taken = [each for each in steps if each[1] != "remove_follower"]
    (file := tmp_path / "e.csv").write_text("user,action,friend\n" + "".join(",".join(each) + "\n" for each in taken))
    project.check(file)
    project.export("graph", tmp_path / "g.csv")
    assert {(each["source"], each["target"]) for each in rows(tmp_path / "g.csv")} == after(
        stored_follows(project), taken
    )


def test_a_later_snapshot_shows_who_followed_their_advice(advised_follows, _advised_follows, tmp_path):
    project, run, steps = advised_follows
    before, users = stored_follows(project), _advised_follows[0].path.with_name("users.csv")
    project.import_graph(nx.DiGraph(sorted(left := after(before, steps))), users, snapshot="later")
    diff = project.diff()
    assert (diff["follows_added"], diff["follows_removed"]) == (len(left - before), len(before - left))
    assert diff["advice"]["followed"] == run["with_plan"]
    project.drop("later")
    assert stored_follows(project) == before
    project.forget([steps[0][0]])
    assert stored_follows(project) == {tie for tie in before if steps[0][0] not in tie}
    assert project.status()["follows"] == len(stored_follows(project))
