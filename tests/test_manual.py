"""What the README, the tutorials and the notebook say to do, done."""

import ast
import json
import re
import shlex
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

from shieldgraph import Result
from shieldgraph.risk.residual.statuses import STATUSES

pytestmark = pytest.mark.usefixtures("quick_attacker")

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
EXACT = ("import", "me")  # The others' figures depend on the CPU, and on the shortcuts that the tests take.


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def wording(text):
    return re.sub(r"[\d.,%()\s-]+|Alderwick|Brammouth|Caldstead|Dunhaven|Elmfield", "", text)


@pytest.mark.parametrize(
    "page", [PAGES[0], *(each for each in PAGES if "tutorials" in each.parts)], ids=lambda page: page.stem
)
def test_the_commands_run_and_say_what_is_shown(cli, clone, page):
    ran, printed = [], ""
    for language, text in blocks(page):
        if language == "sh":
            commands = [shlex.split(line, comments=True) for line in text.splitlines()]
            for _, target in (each for each in commands if each[0] == "make"):  # Other tests run the demo.
                assert f"\n{target}:" in (ROOT / "Makefile").read_text()
            ran = [words[1:] for words in commands if words[0] != "make"]
            assert all(words[0].endswith(("shieldgraph", "make")) for words in commands)
            printed = "".join(cli(*words).out for words in ran)
        elif language == "text":
            for line in (each.removesuffix("...").strip() for each in text.splitlines()):
                if all(words[0] in EXACT for words in ran):
                    assert line in printed
                else:
                    assert wording(line) in wording(printed)
    assert ran


def test_the_python_example_runs(clone, capsys):
    exec(dict(blocks(ROOT / "docs" / "python.md"))["python"], {})
    assert "<Audits: city: " in capsys.readouterr().out


def test_the_notebook_runs(clone, monkeypatch):
    monkeypatch.chdir(clone / "examples")
    monkeypatch.setattr("tempfile.tempdir", str(clone))
    matplotlib.use("agg")
    names, shown = {}, []
    for cell in json.loads(Path("whole_job.ipynb").read_text("utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            *statements, last = ast.parse("".join(cell["source"])).body
            is_shown = isinstance(last, ast.Expr)
            exec(compile(ast.Module([*statements, *[last] * (not is_shown)], []), "cell", "exec"), names)
            shown += [eval(ast.unparse(last), names)] if is_shown else []
    pyplot.close("all")
    pages = [each._repr_html_() for each in shown if isinstance(each, Result)]
    assert len(pages) == 4 and pages[-1].count("<svg") == 2
    assert names["graph"].number_of_edges() == 2100 + names["advice"].additions - names["advice"].removals


def test_every_link_leads_somewhere_and_every_status_is_explained():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
                assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                    page,
                    anchor,
                )
    glossary = (ROOT / "docs" / "glossary.md").read_text("utf-8")
    assert all(f"| `{status}` |" in glossary for status in STATUSES)


def test_datasette_hides_the_inner_tables_and_offers_the_queries(advised):
    settings = json.loads((ROOT / "db" / "datasette.json").read_text())["databases"]["shieldgraph"]
    with closing(sqlite3.connect(advised)) as db:
        kinds = dict(db.execute("SELECT name, type FROM sqlite_schema WHERE type IN ('table', 'view')"))
        assert settings["tables"].keys() == kinds.keys()
        for name, about in settings["tables"].items():
            assert about.get("hidden", False) == (kinds[name] == "table" and name != "runs") != ("description" in about)
            assert about.get("columns", {}).keys() <= {
                each[0] for each in db.execute(f"SELECT * FROM {name}").description
            }
        [(user,)] = db.execute("SELECT min(user) FROM edits")
        assert settings["queries"].keys() == {file.stem for file in ROOT.glob("db/queries/*.sql")}
        for name, query in settings["queries"].items():
            assert query["sql"] in (ROOT / "db" / "queries" / f"{name}.sql").read_text()
            assert db.execute(query["sql"], {"user": user}).fetchall()
