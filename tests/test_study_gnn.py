import json
import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest
import typer
from scipy.sparse import csr_array, save_npz
from typer.testing import CliRunner

from shieldgraph.cli.study_gnn import gnn
from shieldgraph.model import NONE, Graph
from shieldgraph.runtime import extras
from shieldgraph.runtime.errors import Refusal
from shieldgraph.studies.gnn import GnnTrial
from shieldgraph.studies.gnn_attacks import VARIANTS
from shieldgraph.studies.gnn_data import Dataset, read_dataset
from shieldgraph.studies.options import GnnOptions
from tests.oracles import dense, flipped
from tests.strategies import random_case

QUICK = ["--targets", "12", "--epochs", "25", "--per-class", "8"]


@pytest.fixture(scope="module")
def dataset():
    graph, (attribute,) = random_case(0, users=120, values=4, degree=3, several=0)
    classes = attribute.known.first
    words = np.random.default_rng(0).random((120, 16)) < 0.1 + 0.4 * (np.arange(16) % 4 == classes[:, None])
    return Dataset(graph, csr_array(words, dtype=np.float32), classes)


@pytest.fixture
def files(dataset, tmp_path):
    edges, users, features = (tmp_path / name for name in ("edges.csv", "users.csv", "features.npz"))
    np.savetxt(edges, np.transpose(dataset.graph.pairs()), "%d", ",", header="source,target", comments="")
    rows = (f"{user},{'' if value == NONE else value}\n" for user, value in enumerate(dataset.classes))
    users.write_text("user,topic\n" + "".join(rows))
    save_npz(features, dataset.features)
    return edges, users, features


@pytest.fixture
def torch():
    pytest.importorskip("torch_geometric")
    return pytest.importorskip("torch")


def study(files, *options):
    app = typer.Typer()
    app.command()(gnn)
    arguments = [files[0], "--users", files[1], "--features", files[2], *options]
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def normalised(adjacency):
    looped = adjacency + np.eye(len(adjacency))
    return looped / np.sqrt(np.outer(looped.sum(axis=1), looped.sum(axis=1)))


@dataclass
class DenseSgc:
    graph: Graph
    own: np.ndarray
    layers: int = 2

    def after(self, target, plan):
        return np.linalg.matrix_power(normalised(flipped(dense(self.graph), target, plan)), self.layers) @ self.own

    @property
    def scores(self):
        return self.after(0, np.empty(0, int))

    def linear_scores(self):
        return self.own

    def classes_after(self, targets, plans):
        return np.array([self.after(v, plan)[v].argmax() for v, plan in zip(targets, plans, strict=True)])


@pytest.fixture(scope="module")
def victim(dataset):
    return DenseSgc(dataset.graph, dataset.features @ np.eye(4)[np.arange(16) % 4])


@pytest.mark.parametrize("name", VARIANTS)
def test_variants_turn_most_targets_each_on_its_own(dataset, victim, name):
    targets = np.flatnonzero(victim.scores.argmax(axis=1) == dataset.classes)[:30]
    plans = VARIANTS[name].attack(victim, dataset.classes, targets, 5)
    assert max(map(len, plans)) <= 5
    assert np.mean(victim.classes_after(targets, plans) != dataset.classes[targets]) > 0.7
    assert np.array_equal(VARIANTS[name].attack(victim, dataset.classes, targets[-1:], 5)[0], plans[-1])


@pytest.mark.parametrize("name", VARIANTS)
def test_only_known_label_variants_read_the_true_classes(dataset, victim, name):
    told, misled = (
        np.concatenate(VARIANTS[name].attack(victim, classes, np.arange(10), 3))
        for classes in (dataset.classes, dataset.classes[::-1])
    )
    assert np.array_equal(told, misled) != name.endswith("-kl")


def test_retries_mend_both_kinds_of_miss_and_spoil_nothing(dataset):
    victim = DenseSgc(dataset.graph, np.random.default_rng(0).normal(size=(120, 6)))
    targets, variant = np.arange(120), VARIANTS["ours-weights"]
    own, wanted = np.argsort(-victim.scores).T[:2]
    first, retried = (
        victim.classes_after(targets, each.attack(victim, dataset.classes, targets, 1))
        for each in (replace(variant, retries=False), variant)
    )
    for before, after in ((first != own, retried != own), (first == wanted, retried == wanted)):
        assert (after >= before).all() and (after > before).any()


def test_features_follow_the_users_file_not_the_sorted_ids(tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\n10,9\n9,2\n2,stray\n")
    (tmp_path / "users.csv").write_text("user,topic\n9,b\n2,a\n10,b\n")
    np.save(tmp_path / "features.npy", [[9], [2], [10]])
    read = read_dataset(tmp_path / "edges.csv", tmp_path / "users.csv", tmp_path / "features.npy")
    assert read.features.toarray().ravel().tolist() == [10, 2, 9, 0]
    assert read.classes.tolist() == [1, 0, 1, NONE]


@pytest.mark.parametrize(("name", "layers"), [("gcn", 2), ("gcn", 4), ("sgc", 3), ("gat", 2), ("jknet", 2)])
def test_a_neighbourhood_is_classified_as_in_the_whole_edited_graph(torch, dataset, name, layers):
    state = torch.get_rng_state()
    model = GnnTrial(GnnOptions(epochs=15), dataset, 0).model(name, layers)
    assert torch.equal(state, torch.get_rng_state())
    random, features = np.random.default_rng(0), torch.from_numpy(dataset.features.toarray())
    targets, *plans = random.permutation(120).reshape(5, 24)
    plans = [np.union1d(new, dataset.graph.friends(v)[:2]) for v, new in zip(targets, np.transpose(plans), strict=True)]

    def whole(adjacency):
        weights = torch.from_numpy(normalised(adjacency)).float()
        return model.network(features, weights.nonzero().T, weights[weights > 0]).numpy()

    adjacency = dense(dataset.graph)
    expected = [whole(flipped(adjacency, v, plan))[v].argmax() for v, plan in zip(targets, plans, strict=True)]
    assert model.classes_after(targets, plans).tolist() == expected
    assert model.scores == pytest.approx(whole(adjacency), abs=1e-4)
    if name == "sgc":
        assert model.scores == pytest.approx(DenseSgc(model.graph, model.linear_scores(), layers).scores, abs=1e-4)


def test_the_command_reports_every_setting_and_repeats_itself(torch, files):
    options = [*QUICK, "--model", "gcn", "--budget", "1", "--budget", "6", "--json"]
    both, second = (json.loads(study(files, *options, *more)) for more in (["--runs", "2"], ["--seed", "1"]))
    assert len(both["attacks"]) == 2 * len(VARIANTS) * 2
    assert {row["to"] for row in both["transfer"]} == {"gcn", "sgc", "gat", "jknet"}
    for row, alone in zip(both["attacks"], second["attacks"], strict=True):
        assert row["by_seed"][1]["lost_class"] == alone["lost_class"]
        assert row["became_wanted"] <= row["lost_class"]
    # The weakest setting varies from 0.25 to 0.83 with the seeds, so the bound is on the typical one.
    small, large = ([row["lost_class"] for row in both["attacks"] if row["budget"] == each] for each in (1, 6))
    assert np.median(large) > max(0.7, np.median(small))


def test_the_command_prints_tables(torch, files):
    output = study(files, *QUICK, "--layers", "2", "--model", "sgc", "--variant", "ota-ul")
    assert all(text in output for text in ("sgc, 2 layers", "budget 6", "ota-ul", "jknet"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--model", "gat"], "no model called 'gat'"),
        (["--variant", "best"], "no variant called 'best'"),
        (["--budget", "0"], "--budget must be at least 1"),
        (["--layers", "0"], "--layers must be at least 1"),
        (["--seed", "-1"], "--seed must be"),
        (["--attribute", "city"], "city"),
    ],
)
def test_bad_options_are_refused(files, options, cause):
    with pytest.raises(Refusal, match=cause):
        study(files, *options)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("1,0\n"), "neither a sparse matrix"),
        (lambda path: path.write_text(""), "neither a sparse matrix"),
        (lambda path: np.savez(path, np.ones(3)), "neither a sparse matrix"),
        (lambda path: save_npz(path, csr_array(np.ones((3, 2)))), "has 3 rows"),
        (lambda path: save_npz(path, csr_array(np.full((120, 2), np.nan))), "finite numbers"),
    ],
)
def test_bad_features_are_refused(files, spoil, cause):
    spoil(files[2])
    with pytest.raises(Refusal, match=cause):
        study(files)


def test_one_class_is_refused(dataset):
    with pytest.raises(Refusal, match="two classes"):
        Dataset(dataset.graph, dataset.features, np.zeros(120, int)).split(20, np.random.default_rng(0))


def test_without_the_extra_the_command_says_how_to_install_it(files, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    with pytest.raises(Refusal, match=r'pip install "\.\[gnn\]"'):
        study(files)


def test_the_attack_loads_no_pytorch():
    modules = "shieldgraph.studies.gnn, shieldgraph.defences.influence.method"
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; sys.exit('torch' in sys.modules)"], check=True)
