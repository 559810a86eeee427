import random
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pytest
from typer.main import get_command

from shieldgraph.cli import app
from tests.conftest import fewest_folds
from tests.files import Dense, dump, query, rows

ROOT = Path(__file__).parents[1]
EXPORTS = ("exposure.csv", "edits.csv", "residual.csv", "report.html")


def commands(group=None, path=()):
    for name, command in (group or get_command(app)).commands.items():
        yield (*path, name), command
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))


def plan_pairs(database, run):
    return query(database, "SELECT user, friend FROM edits WHERE run = ? AND friend IS NOT NULL", run)


def with_status(database, run, status):
    return {user for (user,) in query(database, "SELECT user FROM residual WHERE run = ? AND status = ?", run, status)}


def test_every_command_has_an_example_and_every_option_is_documented(cli):
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    for path, command in commands():
        assert "Example" in cli(*path, "--help").out
        assert f"shieldgraph {' '.join(path)}" in manual
        if path[0] != "study":
            assert [
                name for each in command.params for name in each.opts if name[0] == "-" and name not in manual
            ] == []


def test_help_and_status_import_nothing_heavy(advised):
    code = "import sys, atexit; atexit.register(lambda: print(*sys.modules)); from shieldgraph.cli import main; main()"
    code = f"import sys; sys.modules['pandas'] = None; {code}"  # sqlite-utils imports it wherever it is installed.
    for arguments in (["--help"], ["status", advised]):
        loaded = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True)
        assert not {"numba", "scipy", "pyarrow", "sklearn", "matplotlib"} & set(loaded.stdout.split())


def test_demo_can_be_repeated_but_replaces_nothing_else(cli, tmp_path, advised, monkeypatch):
    monkeypatch.setattr("shieldgraph.defences.camouflage.schedule._TURNS", 6)
    fewest_folds(monkeypatch)
    out = tmp_path / "demo"
    shown = cli("demo", out).out
    first = [(out / name).read_bytes() for name in EXPORTS]
    assert "synthetic" in shown
    assert "the strongest attacker names" in shown
    assert cli("demo", out, "--json").json["recommend"]["run"] == 1
    assert [(out / name).read_bytes() for name in EXPORTS] == first
    assert {file.stat().st_mode & 0o777 for file in out.iterdir()} == {0o600}
    advised.replace(out / "shieldgraph.db")
    assert "not a demo's" in cli("demo", out, status=1).err


@pytest.mark.parametrize("method", ["camouflage", "minimal", "blend"])
def test_row_order_and_threads_change_no_exported_file(cli, town_files, tmp_path, monkeypatch, method):
    results = []
    for seed in (1, 3):
        monkeypatch.setenv("SHIELDGRAPH_THREADS", str(seed))
        for file in town_files:
            header, *lines = file.read_text().splitlines()
            random.Random(seed).shuffle(lines)
            if file.name == "edges.csv":
                lines[::seed] = [",".join(line.split(",")[::-1]) for line in lines[::seed]]
            (tmp_path / file.name).write_text("\n".join([header, *lines]))
        job = "run", tmp_path / "edges.csv", "--users", tmp_path / "users.csv", "--out", tmp_path / "out"
        if results:
            assert "--replace" in cli(*job, status=1).err
        cli(*job, "--replace", "--method", method)
        results.append([(tmp_path / "out" / name).read_bytes() for name in EXPORTS])
    assert results[0] == results[1]


def test_exports_agree_with_an_independent_panel(cli, advised, tmp_path):
    for what in ("edits", "residual", "graph"):
        cli("export", advised, what, tmp_path / f"{what}.csv")
    edits, residual, dense = rows(tmp_path / "edits.csv"), rows(tmp_path / "residual.csv"), Dense(advised, "city")
    fooling = {row["user"] for row in residual if row["status"] == "fools_panel"}
    assert len(fooling) > 0.7 * len(residual)
    assert fooling <= dense.concealed([(row["user"], row["friend"]) for row in edits])

    graph = nx.Graph(query(advised, "SELECT * FROM friendships"))
    assert all(graph.has_edge(row["user"], row["friend"]) == (row["action"] == "remove") for row in edits)
    expected = {frozenset(pair) for pair in graph.edges} ^ {frozenset((row["user"], row["friend"])) for row in edits}
    assert {frozenset(row.values()) for row in rows(tmp_path / "graph.csv")} == expected

    status = cli("status", advised, "--json").json
    shares = status["residual"]["city"]["named_share"]
    assert (status["users"], status["friendships"]) == (400, 1500)
    assert shares.keys() == {"linlbp", "spreading", "harmonic", "vote", "learned", "mutual", "embedding", "informed"}
    assert shares["harmonic"] == sum("harmonic" in row["named_by"] for row in residual) / len(residual)
    assert list(shares.values()) == sorted(shares.values(), reverse=True)


def test_check_repeats_a_run_and_shows_half_followed_advice_failing(cli, advised, tmp_path):
    cli("export", advised, "edits", file := tmp_path / "edits.csv")
    assert cli("check", advised, file, "--json").json["breaches"] == {}
    first, again = (with_status(advised, run, "fools_panel") for run in (1, 2))
    assert len(first & again) > 0.85 * len(first | again)
    assert "inputs" in cli("export", advised, "edits", file, "--run", 1, status=1).err

    first_steps = [f"{row['user']},{row['friend']}" for row in rows(file) if row["step"] == "1"]
    file.write_text("\n".join(["user,friend", *first_steps]))
    assert "break the limits" in cli("check", advised, file, "--budget", 1).out
    safe = Dense(advised, "city").concealed(plan_pairs(advised, 3))
    assert with_status(advised, 3, "fools_panel") <= safe
    assert len(with_status(advised, 3, "still_named") - safe) > 50
    assert cli("status", advised, "--run", 1, "--json").json["method"] == "minimal"


def test_barred_pairs_and_users_do_not_return(cli, advised, tmp_path):
    pairs = plan_pairs(advised, 1)
    unsuggested, untouched = ({friend for _, friend in part} for part in (pairs[:20], pairs[-20:]))
    (tmp_path / "costs").write_text("user,friend,cost\n" + "".join(f"{b},{a},never\n" for a, b in pairs))
    (tmp_path / "suggest").write_text("\n".join(unsuggested))
    (tmp_path / "touch").write_text("\n".join(untouched))
    files = "--costs", tmp_path / "costs", "--no-suggest", tmp_path / "suggest", "--no-touch", tmp_path / "touch"
    result = cli("recommend", advised, *files, "--add-cost", 2, "--json").json
    again = plan_pairs(advised, 2)
    assert result["additions"] and result["removals"]  # Or the bars would have nothing to stop.
    assert result["cost"] == 2 * result["additions"] + result["removals"]
    assert not set(map(frozenset, again)) & set(map(frozenset, pairs))
    assert not untouched & {end for pair in again for end in pair}
    assert not unsuggested & {
        row[0] for row in query(advised, "SELECT friend FROM edits WHERE run = 2 AND action = 'add'")
    }
    user = again[0][0]
    afresh = cli("explain", advised, user, "--budget", 30, "--json").json["plan"]
    assert not {frozenset((user, step["friend"])) for step in afresh} & set(map(frozenset, pairs))


def test_an_unknown_user_is_advised_only_on_request_and_never_called_hidden(cli, advised):
    kinds = """SELECT DISTINCT visibility, status FROM residual JOIN exposure USING (user, attribute) WHERE run = ?"""
    cli("recommend", advised, "--include-unknown")
    assert {visibility for visibility, _ in query(advised, kinds, 1)} == {"private"}
    statuses = {status for visibility, status in query(advised, kinds, 2) if visibility == "unknown"}
    assert statuses - {"out_of_reach", "still_named"} == {"guess_changed"}


def test_a_public_user_is_told_to_hide_their_value_first(cli, advised, tmp_path):
    ((user,),) = query(advised, "SELECT min(user) FROM user_values WHERE public")
    before = query(advised, "SELECT * FROM user_values")
    explained = cli("explain", advised, user, "--json").json
    assert explained["attributes"]["city"]["visibility"] == "public"
    cli("recommend", advised, "--user", user, "--method", "minimal")
    steps = query(advised, "SELECT step, action, friend FROM edits WHERE run = 2 ORDER BY step")
    assert steps[0] == (1, "hide", None)
    assert steps == [(step["step"], step["action"], step["friend"]) for step in explained["plan"]]
    dense = Dense(advised, "city")
    dense.public[dense.row[user]] = 0
    assert user in dense.concealed(plan_pairs(advised, 2)) - dense.concealed([])
    cli("export", advised, "edits", tmp_path / "edits.csv")
    cli("check", advised, tmp_path / "edits.csv")
    assert with_status(advised, 2, "fools_panel") == with_status(advised, 3, "fools_panel") == {user}
    assert query(advised, "SELECT * FROM user_values") == before


def test_explain_matches_the_audit_and_the_run_and_ranks_no_hidden_friend(cli, advised):
    public = {user for (user,) in query(advised, "SELECT user FROM user_values WHERE public")}
    for user in sorted(with_status(advised, 1, "fools_panel"))[:4]:
        result = cli("explain", advised, user, "--json").json
        facts = result["attributes"]["city"]
        audited = query(advised, "SELECT inferred, confidence, risk FROM exposure WHERE user = ?", user)
        assert audited == [(facts["inferred"], facts["confidence"], facts["risk"])]
        assert [step["friend"] for step in result["plan"]] == [b for a, b in plan_pairs(advised, 1) if a == user]
        last = result["plan"][-1]["after"]["city"]
        assert query(advised, "SELECT risk_after, named_by FROM residual WHERE user = ?", user) == [
            (last["risk"], " ".join(last["named_by"]))
        ]
        assert all(step["after"]["city"]["risk"] >= last["risk"] for step in result["plan"])
        assert {each["friend"] for each in facts["public_friends"]} <= public
        shares = [*facts["public_friends"], facts["further_public_friends"], facts["other_friends"]]
        assert sum(each["share"] for each in shares) == pytest.approx(1, abs=1e-4)
        assert "Ald" not in str(result["plan"])
        assert "Status for city: fools_panel" in cli("explain", advised, user, "--details").out


def test_explain_names_the_budget_that_would_do(cli, advised):
    ((user,),) = query(advised, "SELECT user FROM residual ORDER BY edits DESC LIMIT 1")
    cli("recommend", advised, "--user", user, "--budget", 2, "--method", "minimal")
    obstacle = cli("explain", advised, user, "--json").json["obstacle"]
    assert obstacle["cause"] == "budget"
    cli("recommend", advised, "--user", user, "--budget", obstacle["budget"], "--method", "minimal")
    assert user in Dense(advised, "city").concealed(plan_pairs(advised, 3))


@pytest.mark.parametrize("method", ["blend", "pgd", "influence", "random"])
def test_every_method_gets_the_same_verification(cli, advised, method):
    result = cli("recommend", advised, "--method", method, "--attacker", "rw", "--json").json
    assert {"informed", "rw", "vote"} <= result["residual"]["city"]["named_share"].keys()
    assert result["edits"] > 0
    assert with_status(advised, 2, "fools_panel") <= Dense(advised, "city").concealed(plan_pairs(advised, 2))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["recommend", "--user", "nobody"], "no user 'nobody'"),
        (["recommend", "--method", "magic"], "choose from camouflage"),
        (["recommend", "--everyone", "--user", "u001"], "cannot be combined"),
        (["audit", "--ordered", "city"], "not numbers"),
        (["recommend", "--group-size", "3"], "takes no --group-size"),
        (["recommend", "--add-only", "--remove-only"], "both ruled out"),
        (["recommend", "--budget", "-1"], "--budget"),
        (["recommend", "--add-cost", "nan"], "--add-cost"),
        (["recommend", "--only", "missing.txt"], "missing.txt"),
        (["audit", "--attribute", "age"], "choose from city"),
        (["audit", "--seed", "-1"], "--seed"),
        (["status", "--run", "9"], "no run 9"),
        (["forget", "u001", "nobody"], "no user 'nobody'"),
    ],
)
def test_a_refusal_is_one_sentence_and_changes_nothing(cli, advised, arguments, cause):
    before = dump(advised)
    refused = cli(arguments[0], advised, *arguments[1:], status=1)
    assert cause in refused.err
    assert (refused.out, refused.err.count("\n")) == ("", 1)
    assert dump(advised) == before


def test_markup_and_control_characters_print_as_text(cli, tmp_path):
    user = "[bold]a\x1b[2J"
    (tmp_path / "edges.csv").write_text(f"source,target\n{user},b\nb,c\nc,d\n")
    (tmp_path / "users.csv").write_text(f"user,city,public\n{user},[/x]\x07,no\nb,[/x]\x07,yes\nd,y,yes\n")
    cli("import", tmp_path / "a.db", tmp_path / "edges.csv", "--users", tmp_path / "users.csv")
    shown = cli("explain", tmp_path / "a.db", user, "--details").out
    assert "[bold]a\\x1b[2J" in shown
    assert "[/x]\\x07" in shown
    assert "\x1b" not in shown


def test_the_example_script_runs(tmp_path):
    examples = ROOT / "examples"
    script = subprocess.run([sys.executable, examples / "advise.py"], cwd=tmp_path, capture_output=True, text=True)
    assert script.returncode == 0, script.stderr
    assert "informed" in script.stdout
