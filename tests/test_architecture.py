import ast
import re
from dataclasses import dataclass
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import shieldgraph
from shieldgraph import Project
from shieldgraph.attackers import ATTACKERS, MEASURED
from shieldgraph.attackers.protocol import Attacker
from shieldgraph.defences import METHODS
from shieldgraph.runtime.registry import Entry
from tests.files import query

pytestmark = pytest.mark.usefixtures("quick_attacker")

PACKAGE = Path(shieldgraph.__file__).parent
LAYERS = (
    "runtime options model writers readers attackers evidence learned defences risk store report studies workflow cli"
)
FILES_AND_SQL = {"writers", "readers", "store"}


def imports_of(layer):
    for file in [*(PACKAGE / layer).rglob("*.py"), *PACKAGE.glob(f"{layer}.py")]:
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((file.name, *(prefix + alias.name).split(".")) for alias in node.names)


def test_imports_point_one_way():
    layers = LAYERS.split()
    assert {path.stem for path in PACKAGE.iterdir() if not path.name.startswith(("_", "py."))} == set(layers)
    for at, layer in enumerate(layers):
        allowed = set(layers[: at + 1])
        if layer in ("attackers", "evidence", "learned", "defences", "risk"):
            allowed -= FILES_AND_SQL
        if layer == "defences":
            allowed.remove("learned")
        for file, package, *inner in imports_of(layer):
            assert package != "shieldgraph" or inner[0] in allowed, (layer, file, inner)
            assert package != "sqlite3" or layer == "store" or file == "databases.py", (layer, file)
            assert package != "typer" or layer == "cli", (layer, file)
            assert "simd" not in inner or layer in ("attackers", "evidence"), (layer, file)


def module_imports():
    """Lazy imports count too, but for those with which a registry only names the type of its entries."""
    files = {".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts): file for file in PACKAGE.rglob("*.py")}
    files = {name.removesuffix(".__init__"): file for name, file in files.items()}
    imports = nx.DiGraph()
    for name, file in files.items():
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and not (node.is_lazy and node.module == f"{name}.protocol"):
                wanted = (f"{node.module}.{alias.name}" for alias in node.names)
                imports.add_edges_from((name, each if each in files else node.module) for each in wanted)
    return imports.subgraph(files)


def test_no_imports_run_in_a_circle():
    assert list(nx.simple_cycles(module_imports())) == []


def test_parsers_guess_at_nothing():
    imports = module_imports()
    parsers = [name for name in imports if ".parsers." in name]
    assert len(parsers) > 10
    assert [each for name in parsers for each in nx.descendants(imports, name) if ".guessing" in each] == []


def test_the_attacker_has_evidence_that_no_method_reads():
    imports = module_imports()
    read = {
        other for name in imports if name.startswith("shieldgraph.defences") for other in nx.descendants(imports, name)
    }
    assert "shieldgraph.evidence.ties.sums" in read and "shieldgraph.evidence.circles" not in read
    assert nx.has_path(imports, "shieldgraph.learned.model", "shieldgraph.evidence.circles")


def test_nothing_outside_defences_names_a_method():
    """The studies are exempt, since each repeats the paper on one method."""
    names = "|".join({*METHODS} - {"random"})
    for file in (*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.html")):
        if not {"defences", "studies"} & {*file.parts} and not file.name.startswith("study_"):
            assert not re.findall(rf"[\"'`.]({names})\b", file.read_text("utf-8")), file


@dataclass(frozen=True)
class Lookup(Attacker):
    """The log of each value's share among public users of the same district: never above zero."""

    def prepare(self, view, attribute):
        districts, public = view.public["district"], view.public[attribute]
        counts = np.full((districts.value_count, public.value_count), 0.01)
        np.add.at(counts, (districts.first[public.users], public.values), 1)
        logits = (np.log(counts / counts.sum(axis=1, keepdims=True)) - 500)[districts.first]
        return lambda values, users: (logits if users is None else logits[users])[:, values]


def test_an_attacker_is_one_class_and_one_registry_line(monkeypatch, tmp_path):
    graph = nx.planted_partition_graph(3, 80, 0.08, 0.003, seed=0)
    users = {
        "user": list(graph),
        "city": [f"c{user // 80}" for user in graph],
        "city_public": [user % 2 == 0 for user in graph],
        "district": [f"d{user // 40}" for user in graph],
    }
    project = Project(tmp_path / "a.db")
    project.import_graph(graph, users)
    project.audit("city")  # What this fitted does not fit the attackers to come.
    for name in ("lookup", *(f"lookup{number}" for number in range(5))):
        made = Lookup if name == "lookup" else type(name, (Lookup,), {"__module__": __name__})
        monkeypatch.setitem(globals(), made.__name__, made)
        monkeypatch.setitem(
            ATTACKERS.entries, name, Entry(name, f"{__name__}:{made.__name__}", MEASURED, "Districts", "reads")
        )

    (tmp_path / "edits.csv").write_text("user,friend\n1,3\n")
    run = project.check(tmp_path / "edits.csv", "city", users=range(1, 240, 2))
    assert project.status()["audit"]["city"]["attackers"]["lookup"]["share"] == 1
    assert run["residual"]["city"]["named_share"]["lookup"] == 1
    assert run["protected"] == 0
    for table in ("exposure WHERE visibility = 'private'", "residual"):
        found = query(project.path, f"SELECT named_by FROM {table}")
        assert found and all({"lookup", "lookup4"} <= set(names.split()) for (names,) in found)
    project.report(tmp_path / "report.html")
    assert "<strong>Districts</strong> (<code>lookup</code>) reads." in (tmp_path / "report.html").read_text("utf-8")
