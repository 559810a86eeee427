"""What saves time on large jobs must not change the answers, or only as far as the manual says."""

import os
import platform
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from benchmarks.towns import campus, network_of, write_files
from shieldgraph import Project
from shieldgraph.attackers import PANEL, pooling, ranking
from shieldgraph.attackers.attack import Attack, attackers_with
from shieldgraph.attackers.softmax import fit_choices
from shieldgraph.defences.camouflage import Camouflage, balancing
from shieldgraph.evidence.ties.sums import CIRCLE_SIZE
from shieldgraph.learned import trees
from shieldgraph.learned.features import Features
from shieldgraph.learned.forest import Forest
from shieldgraph.learned.trees import Trees
from shieldgraph.model import EarlierAdvice, PublicView
from shieldgraph.model.synthetic import town
from shieldgraph.options import AuditOptions
from shieldgraph.risk.audit.exposure import audit
from shieldgraph.risk.residual import refining
from shieldgraph.risk.residual.followers import knowing
from shieldgraph.store.runs import load_steps
from shieldgraph.workflow.auditing import as_audited, assessment_for
from tests import oracles
from tests.conftest import fewest_folds, less_effort
from tests.files import query
from tests.strategies import cases
from tests.test_camouflage import same_value_shares
from tests.trials import assessment_of, trial_of


def schools(alike):
    """Dense, with 700 values. Unless friends are `alike`, only the profile tells them."""
    graph, random, users = campus(3000, 40).graph, np.random.default_rng(0), np.arange(3000)
    school = users * 700 // 3000 if alike else random.integers(700, size=3000)
    mates = np.flatnonzero(school[1:] == school[:-1])
    pairs = map(
        np.append, graph.pairs(), (np.append(mates, mates[:-1]), np.append(mates + 1, mates[:-1] + 2)), strict=True
    )
    return network_of(*pairs, {"school": school} | ({} if alike else {"town": school}), random)


@pytest.mark.parametrize("make", [lambda: town(6000, 24000, 700), lambda: schools(True), lambda: schools(False)])
def test_pooled_rare_values_expose_the_same_users(make, monkeypatch):
    network = make()
    view, attribute = PublicView.from_attributes(network.graph, network.attributes), network.attributes[0]
    exact = audit(Attack(view), attribute, AuditOptions())
    monkeypatch.setattr(pooling, "_MUCH_WORK", 0)
    assert pooling.Pooling.from_labels(network.graph, attribute.public)
    pooled = audit(Attack(view), attribute, AuditOptions())
    assert pooled.summary.accuracy.share > max(exact.summary.accuracy.share - 0.015, 5 * exact.summary.baseline)
    at_risk = attribute.private.labelled & (exact.findings.risk > 0.3)
    assert at_risk.sum() > 20 and pooled.findings.exposed[at_risk].mean() > 0.95


def test_pooled_scores_are_near_a_dense_solve(monkeypatch):
    monkeypatch.setattr(pooling, "_MUCH_WORK", 0)
    network = town(2500, 8000, 900, public=0.6, private=0.4)
    public, private = network.attributes[0].public, network.attributes[0].private
    adjacency = oracles.dense(network.graph)
    scales = np.maximum(adjacency.sum(axis=1), 1) ** -0.5
    system = np.eye(len(scales)) - 0.9 * adjacency * np.outer(scales, scales)
    expected = 0.1 * np.linalg.solve(system, oracles.indicator(public))
    view = PublicView.from_attributes(network.graph, network.attributes)
    assert pooling.Pooling.from_labels(network.graph, public)
    found = ranking.rank(attackers_with(PANEL)[1:2], view, "city", private.users, probes=private)
    assert found.totals[:, 0] == pytest.approx(expected[private.users].sum(axis=1), rel=1e-3, abs=1e-6)
    assert np.mean(found.guesses[:, 0] == expected[private.users].argmax(axis=1)) > 0.95
    truths = expected[private.users, private.values]
    assert np.abs(found.probed[:, 0] - truths).sum() < 0.1 * truths.sum()


def test_rough_scores_are_within_a_hundredth_or_two():
    for network in (town(), campus()):
        attack, name = Attack(PublicView.from_attributes(network.graph, network.attributes)), network.attributes[0].name
        exact, values = attack.ranking(name), attack.ranking(name).values[:, 0, :3]
        assert 0 < np.abs(attack.rough().ranking(name).shares(values) - exact.shares(values)).mean() < 0.01


def test_a_choice_of_two_is_a_logistic_regression():
    random = np.random.default_rng(0)
    table, contexts = random.normal(size=(600, 2, 5)).astype(np.float32), random.normal(size=(600, 2))
    leads = np.einsum("uf,uc->ufc", table[:, 0] - table[:, 1], contexts).reshape(600, -1)
    first = leads @ random.normal(size=10) + random.logistic(size=600) > 0
    expected = LogisticRegression(fit_intercept=False, tol=1e-8).fit(leads, first).coef_.reshape(5, 2)
    for start in (None, np.zeros((5, 2))):
        weights = fit_choices(table, contexts, np.column_stack([first, ~first]), 1.0, start=start)
        assert weights == pytest.approx(expected, abs=0.01)


@given(cases())
def test_leaving_users_out_agrees_with_a_dense_mask(case):
    graph, (attribute,) = case
    kept = ~attribute.private.labelled
    assert np.array_equal(oracles.dense(graph.without(~kept)), oracles.dense(graph) * np.outer(kept, kept))


def test_stored_findings_equal_fresh_ones(tmp_path):
    network, project = campus(600, 30), Project(tmp_path / "a.db")
    project.import_graph(*write_files(network, tmp_path))
    project.forget(["u00000007"])  # So that keys and rows differ.
    project.audit()
    with project.transaction("read") as session:
        assessment = assessment_for(session, as_audited(session), 0, store=False)
    afresh = replace(assessment, audited={})
    assert assessment.audited.keys() == assessment.private.keys()
    for name, truth in assessment.private.items():
        stored, fresh = (vars(each.findings(assessment.before, name, truth)) for each in (assessment, afresh))
        np.testing.assert_equal(stored, fresh)
        assert np.array_equal(*(each.causes(name, truth) for each in (assessment, afresh)))


def test_the_panel_runs_once_on_the_unedited_graph(cli, town_files, tmp_path, monkeypatch):
    runs = []
    fewest_folds(monkeypatch)
    less_effort(monkeypatch)

    def counted(attackers, view, *given, **named):
        runs.append((tuple(attackers), view.graph.origin, len(view.public["city"])))
        return ranking.rank(attackers, view, *given, **named)

    monkeypatch.setattr("shieldgraph.attackers.attack.rank", counted)
    cli("run", town_files[0], "--users", town_files[1], "--out", tmp_path / "one", "--rounds", 6)
    ((public,),) = query(tmp_path / "one" / "shieldgraph.db", "SELECT count(*) FROM user_values WHERE public")
    assert runs.count((attackers_with(PANEL), None, public)) == 1

    project = Project(tmp_path / "two.db")
    project.import_graph(*town_files)
    project.audit()
    project.recommend(rounds=6)
    for table in ("edits", "residual"):
        assert project.table(table).equals(Project(tmp_path / "one" / "shieldgraph.db").table(table))
    runs.clear()
    project.recommend(everyone=True, rounds=6)
    assert runs.count((attackers_with(PANEL), None, public)) == 1  # The attacker is trained again, and never stored.


@pytest.mark.parametrize(("make", "place", "most"), [(lambda: town(1500, 6000), 0, 0.5), (campus, 1, 0.7)])
def test_six_rounds_still_stop_the_informed(make, place, most):
    network = make()
    attribute = network.attributes[place]
    trial = trial_of(assessment_of(network.graph, [attribute]), Camouflage(rounds=6), attribute.private.users)
    residual = trial.residuals[attribute.name]
    assert residual.after.named_by_strongest.mean() < most < residual.before.named_by_strongest.mean() - 0.1
    dropped, _, general = same_value_shares(trial, attribute.name)
    assert -0.06 < dropped - general < 0.045  # Means -0.015 and 0.007, sd 0.009.


def test_rounds_are_checked_and_recorded(cli, advised):
    assert "--rounds must be" in cli("recommend", advised, "--rounds", 0, status=1).err
    assert "takes no --rounds" in cli("recommend", advised, "--rounds", 3, "--method", "minimal", status=1).err
    assert cli("recommend", advised, "--rounds", 1, "--json").json["settings"]["rounds"] == 1


def test_only_a_run_that_compiles_says_so(town_files, tmp_path):
    command = [sys.executable, "-m", "shieldgraph", "import", tmp_path / "a.db", town_files[0], "--replace"]
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    errors = [subprocess.run(command, env=cold, capture_output=True, text=True, check=True).stderr for _ in range(2)]
    assert [each.count("Compiling") for each in errors] == [1, 0]


def test_a_missing_openmp_is_one_sentence(cli, advised, tmp_path, monkeypatch):
    (tmp_path / "lightgbm.py").write_text("raise OSError('libgomp.so.1: cannot open shared object file')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    assert "apt install libgomp1" in cli("recommend", advised, status=1).err


def test_followers_are_never_judged_by_stored_findings(advised):
    """Those may be the informed attacker's already, and so cannot stand in for `learned` as the least risk."""
    with Project(advised).transaction("read") as session:
        assessment, steps = assessment_for(session, as_audited(session), 0, store=False), load_steps(session.stored, 1)
        earlier = replace(session.earlier.beside(EarlierAdvice(steps, np.ones(len(steps), bool))), method=None)
    stored, truth = assessment.audited["city"], assessment.private["city"]
    other = replace(stored, findings=replace(stored.findings, risk=np.ones_like(stored.findings.risk)))
    risks = [
        knowing(replace(assessment, audited=audited), earlier).findings(assessment.before, "city", truth).risk
        for audited in ({}, {"city": other})
    ]
    np.testing.assert_array_equal(*risks)


def test_letters_to_the_unexposed_are_read_and_say_what_a_fresh_one_would(tmp_path, monkeypatch):
    network, project = town(500, 900, public=0.4, private=0.3), Project(tmp_path / "a.db")
    fewest_folds(monkeypatch)
    less_effort(monkeypatch)
    project.import_graph(*write_files(network, tmp_path))
    project.audit()
    kinds = query(project.path, "SELECT visibility, exposed, min(user) FROM exposure GROUP BY 1, 2")
    assert len(kinds) == 5
    fresh = {user: project.explain(user)["letter"] for *_, user in kinds}
    monkeypatch.setattr("shieldgraph.workflow.project.explain", lambda *_: 1 / 0)
    for visibility, exposed, user in kinds:
        if exposed or visibility == "public":
            with pytest.raises(ZeroDivisionError):
                project.letter(user)
        else:
            assert project.letter(user)["text"] == fresh[user] and "nothing that you need to change" in fresh[user]
    project.forget(["u499"])  # The audit no longer stands.
    with pytest.raises(ZeroDivisionError):
        project.letter(next(user for visibility, exposed, user in kinds if visibility == "private" and not exposed))


def test_attributes_side_by_side_give_what_one_at_a_time_does(tmp_path, monkeypatch):
    files, results = write_files(campus(600, 30), tmp_path), []
    fewest_folds(monkeypatch)
    less_effort(monkeypatch)
    for threads, small in ((1, 0), (5, 10**6)):
        monkeypatch.setenv("SHIELDGRAPH_THREADS", str(threads))
        monkeypatch.setattr("shieldgraph.attackers.attack._SMALL", small)
        project = Project(tmp_path / f"{threads}.db")
        project.import_graph(*files)
        project.audit()
        alone = project.recommend(rounds=6)["hidden_alone"]
        results.append([alone, *(project.table(name).to_pylist() for name in ("exposure", "edits", "residual"))])
    assert all(results[0]) and results[0] == results[1]


def test_giving_up_on_the_hopeless_weighs_fewer_options_and_hides_about_as_many(monkeypatch):
    network, weighed, weigh = campus(2000, 90), [], balancing.weigh_options
    assessment = assessment_of(network.graph, network.attributes)
    monkeypatch.setattr(balancing, "weigh_options", lambda *given: weighed.append(given[1].users) or weigh(*given))

    monkeypatch.setattr(Camouflage, "never_backfires", False)
    monkeypatch.setattr("shieldgraph.learned.trees._MOST_TREES", 40)
    fewest_folds(monkeypatch)

    def outcome():
        weighed.clear()
        residuals = trial_of(assessment, Camouflage(rounds=6)).residuals.values()
        return sum(map(len, weighed)), sum(np.count_nonzero(~each.after.exposed) for each in residuals)

    work, hidden = outcome()
    monkeypatch.setattr(balancing, "_REACH", 99)
    all_work, hidden_anyway = outcome()
    assert work < 0.8 * all_work
    assert hidden > 0.8 * hidden_anyway > 50  # Their ratio: mean 1.10, sd 0.07.


@pytest.mark.parametrize("plain", [0, 0.8, 1])
def test_trees_find_what_no_sum_can_among_the_users_left_in_doubt(plain):
    """For a `plain` share of the users, one feature says it all. For the rest, it takes the product of two."""
    random, count = np.random.default_rng(0), 4000
    table, truths = random.choice([-1, 1], (count, 2, 4)).astype(np.float32), random.integers(2, size=count)
    right, easy = truths[:, None] == np.arange(2), random.random(count) < plain
    table[:, :, 0], table[:, :, 3] = right * easy[:, None], 1
    table[:, :, 1] = np.where(right, 1, -1) * table[:, :, 2] + random.normal(0, 0.1, right.shape)
    table[:, :, 2] += 0.3 * right  # A tree needs some gain from its first split.
    names = (*(f"{copy}{name}" for copy in range(20) for name in "abcd"), CIRCLE_SIZE)
    table = np.dstack([*[table] * 20, table[:, :, 3]])
    users, nothing = np.arange(count), np.zeros((count, 0), np.float32)
    candidates, zeros = np.tile(np.arange(2), (count, 1)), np.zeros(count, np.float32)
    features = Features(users, candidates, names, table, zeros, zeros > 0, (), nothing, (), nothing)
    linear, taught = log_softmax(20 * table[:, :, 0], axis=1), users % 2 == 0
    fitted = Trees.fit(features[taught], right[taught], linear[taught])
    assert np.mean(fitted.scores(features[~taught], linear[~taught]).argmax(axis=1) == truths[~taught]) > 0.97
    assert (fitted.forest is None) == (plain == 1)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Only glibc is told to keep it.")
def test_memory_that_is_kept_for_reuse_does_not_count_against_a_job():
    script = """
import numpy, psutil
from shieldgraph.runtime import allocator, memory
allocator.keep_freed_memory()
used = lambda: psutil.Process().memory_info().rss
limit = used() + 4e8
[numpy.ones(20_000_000, "u1") for _ in range(15)]
memory.available_memory = lambda: limit - used()
assert memory.available_memory() < 2e8
memory.require_memory(3e8, "This")
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_large_job_withdraws_by_rough_scores_and_reports_by_exact_ones(monkeypatch):
    fewest_folds(monkeypatch)
    less_effort(monkeypatch)
    monkeypatch.setattr("shieldgraph.defences.protocol._MANY_SECRETS", 0)
    monkeypatch.setattr(refining, "_MANY_PLANS", 0)
    network, judged, in_vain = town(1200, 7000), [], refining.in_vain

    def watched(audience, advice, residuals, asking):
        judged.append(sys._getframe(1).f_locals["evaluation"].after.attackers == attackers_with(PANEL))
        return in_vain(audience, advice, residuals, asking)

    monkeypatch.setattr(refining, "in_vain", watched)
    trial = trial_of(assessment_of(network.graph, network.attributes), Camouflage())
    assert not judged[0] and judged[-1]
    assert all(each.attackers == attackers_with(PANEL) for each in trial.draws)


@pytest.mark.parametrize("rows", [30, 1001])
def test_a_forest_scores_as_lightgbm_does(rows):
    table = np.random.default_rng(0).normal(size=(rows, 40)).round(1).astype(np.float32)
    lightgbm, settings = trees.load_lightgbm(), dict(trees._SETTINGS)
    booster = lightgbm.train(settings, lightgbm.Dataset(table, table[:, :20].sum(axis=1), params=settings), 30)
    assert np.array_equal(Forest.from_booster(booster).scores(table), booster.predict(table, raw_score=True))
