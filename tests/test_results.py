"""The API at a prompt and in a notebook, and one person's picture."""

import copy
import inspect
import json
import pickle

import networkx as nx
import pytest
from matplotlib.figure import Figure

import shieldgraph
from shieldgraph import Project, Refusal, options
from shieldgraph.defences.options import AdviceOptions
from tests.files import query
from tests.pages import Page

CALLS = {
    Project.import_graph: (options.ReadOptions, options.SnapshotOptions),
    Project.audit: (options.AuditOptions,),
    Project.recommend: (AdviceOptions,),
    Project.check: (options.RunOptions,),
    Project.simulate: (options.ScenarioOptions, options.AuditOptions),
    Project.release: (options.ReleaseOptions,),
    **dict.fromkeys((Project.explain, Project.letter, Project.table, Project.export), (options.LetterOptions,)),
    shieldgraph.run: (options.ReadOptions, options.AuditOptions, AdviceOptions),
    shieldgraph.me: (options.FriendListOptions,),
}


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.__name__)
def test_every_option_is_a_real_keyword_with_its_default(call):
    parameters = inspect.signature(call).parameters
    wanted = {
        name: each.default
        for record in CALLS[call]
        for name, each in options.option_fields(record).items()
        if each.metadata
    }
    if call is shieldgraph.run:  # There, `users` is the users file.
        wanted["users"] = None
    assert {name: parameters[name].default for name in wanted} == wanted
    assert not any(each.kind == each.VAR_KEYWORD for each in parameters.values())


def test_results_are_short_and_still_dicts(advised):
    project = Project(advised)
    status, user = project.status(), query(advised, "SELECT min(user) FROM edits")[0][0]
    contacts = shieldgraph.me({"friend": ["a", "b"], "city": ["<b>$x^$", "<b>$x^$"]})
    plotted = [status, project.audit(), project.explain(user), contacts]
    for result in [*plotted, project.letter(user), project.export("edits", advised.with_suffix(".csv"))]:
        assert len(repr(result)) < 340 and "{" not in repr(result) and "<b>" not in result._repr_html_()
        assert json.loads(json.dumps(result)) == result == copy.deepcopy(result) == pickle.loads(pickle.dumps(result))
    for result in plotted:
        axes = result.plot((figure := Figure()).subplots())
        figure.draw_without_rendering()
        assert axes.patches
    assert status.audit.city.private.exposed == status["audit"]["city"]["private"]["exposed"] > 0
    assert f"{status.audit.city.private.exposed} of {status.audit.city.private.users} are exposed" in repr(status)
    shares = dict(
        query(
            advised,
            "SELECT value, avg(exposed) FROM exposure JOIN user_values USING (user) WHERE NOT public GROUP BY 1",
        )
    )
    axes = plotted[1].plot(Figure().subplots())
    drawn = zip(axes.get_yticklabels(), axes.patches, strict=True)
    assert {label.get_text(): bar.get_width() for label, bar in drawn} == pytest.approx(shares)
    assert not hasattr(status, "nothing")
    assert (letter := project.letter(user)).status not in repr(letter)
    with pytest.raises(Refusal, match="no figures to plot"):
        project.letter(user).plot()


def test_the_edited_graph_as_networkx(advised):
    expected = nx.Graph(query(advised, "SELECT * FROM friendships"))
    expected.add_edges_from(query(advised, "SELECT user, friend FROM edits WHERE action = 'add'"))
    expected.remove_edges_from(query(advised, "SELECT user, friend FROM edits WHERE action = 'remove'"))
    graph = Project(advised).to_networkx()
    assert nx.utils.edges_equal(graph.edges, expected.edges) and len(graph) == 400
    assert nx.get_node_attributes(graph, "city") == dict(
        query(advised, "SELECT user, value FROM user_values WHERE public")
    )


def test_a_picture_shows_the_friends_and_the_plan(cli, advised, tmp_path):
    [(user,)] = query(
        advised,
        "SELECT min(user) FROM edits WHERE action = 'add' AND user IN (SELECT user FROM edits WHERE action = 'remove')",
    )
    cli("explain", advised, user, "--html", file := tmp_path / "one.html")
    page, friends = Page(file.read_text("utf-8")), [*nx.Graph(query(advised, "SELECT * FROM friendships"))[user]]
    steps = dict(query(advised, "SELECT friend, action FROM edits WHERE user = ?", user))
    after = [{"add": "+", "remove": "−", None: ""}[steps.get(each)] + each for each in {*friends, *steps}]
    assert sorted(page.labels) == sorted(["You", "You", *friends, *after])
    [(before, later)] = query(advised, "SELECT risk_before, risk_after FROM residual WHERE user = ?", user)
    assert f"Now Exposed, at a risk of {before:.0%}" in page.text and f"at a risk of {max(later, 0):.0%}" in page.text
    assert file.stat().st_mode & 0o077 == 0 and "script" not in page.tags
    assert "not overwritten" in cli("explain", advised, user, "--html", advised, status=1).err


@pytest.mark.usefixtures("quick_attacker")
@pytest.mark.parametrize(("inside", "outside"), [(0.8, 0.2), (0.01, 0.1)])
def test_a_picture_shows_no_value_that_is_not_public(tmp_path, inside, outside):
    """All who hold the third value hide it."""
    graph, cities = nx.planted_partition_graph(3, 60, inside, outside, seed=0), ["<i>Oslo", "東京", "Secretville"]
    public = {user: user < 120 and user % 2 == 0 for user in graph}
    users = {
        "user": [*graph],
        "city": [cities[user // 60] for user in graph],
        "public": [*public.values()],
        "name": [f"<b>{user}" for user in graph],
    }
    project = Project(tmp_path / "a.db")
    project.import_graph(graph, users, name_column="name")
    project.recommend(method="minimal", users=[1, 121], acceptance=1)
    for user in 1, 121:
        result = project.explain(user)
        drawn, source = result.record.circles["city"].friends, result._repr_html_()
        assert (
            "Secretville" not in source and not {"b", "i"} & Page(source.replace("<i style", "<span style")).tags.keys()
        )
        assert all(each.shows == (cities[int(each.id) // 60] if public[int(each.id)] else None) for each in drawn)
        assert len(drawn) <= 44 and not any(each.tells and each.shows is None for each in drawn)
        assert "circles" not in result
