"""Time each step of the job, through the command line and the API, on synthetic graphs.

    python -m benchmarks.scale lastfm campus 2m weak

Times are given in seconds and in yardsticks: `peers.loop_seconds`, or on a campus `peers.regression_seconds`. The
yardstick is timed before and after, and a run in which the two differ by a quarter is void. Each step runs in a
process of its own, so that its peak memory is its own. Peers are timed if installed: scikit-network, torch-geometric.
"""

import argparse
import multiprocessing
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import psutil

TOWNS = {  # The arguments of `town`.
    "lastfm": (7_624, 27_806, 18, 0.5, 0.5),
    "200k": (200_000, 1_100_000, 50, 0.0325, 0.0175),
    "tenth": (570_000, 3_100_000, 50, 0.0325, 0.0175),
    "values": (570_000, 3_100_000, 1000, 0.0325, 0.0175),
    "2m": (2_000_000, 11_000_000, 50, 0.0325, 0.0175),
    "weak": (2_000_000, 11_000_000, 50, 0.0325, 0.0175, 0, 0.6),
    "google": (5_700_000, 31_000_000, 50, 0.0325, 0.0175),
    "twitter": (21_000_000, 265_000_000, 2, 0.0325, 0.0175),
}
CAMPUSES = {"campus": (), "schools-17": (17,), "schools-4000": (4000,)}
ADVISED = {"twitter": 1000}  # Elsewhere, every private user.
JOB = ("import", "audit", "recommend")
USUAL = (*JOB, "explain", "export", "report")
EVERY = (
    *USUAL,
    "details",
    "letters",
    "edits",
    "check",
    "simulate",
    "release",
    "pgd",
    "snapshot",
    "diff",
    "drop",
    "forget",
)
STEPS = {"lastfm": EVERY, "200k": EVERY, "schools-17": JOB[:2], "schools-4000": JOB[:2], "twitter": JOB}
THROUGH_API = ("lastfm", "campus", "200k", "2m")
COMPARED = ("lastfm", "2m")


def steps(user, size=None):
    """By name: the command's arguments, and the same as a call. On a campus, the advice is the default one."""
    flag, keyword = ("", "") if size in CAMPUSES else ("--only only.txt", "only='only.txt'")
    return {
        "import": ("import DB edges.csv --users users.csv", "import_graph('edges.csv', 'users.csv')"),
        "audit": ("audit DB", "audit()"),
        "recommend": (f"recommend DB {flag}", f"recommend({keyword})"),
        "explain": (f"explain DB {user}", f"letter('{user}')"),
        "details": (f"explain DB {user} --details", f"explain('{user}')"),
        "edits": ("export DB edits edits.csv", "export('edits', 'edits.csv')"),
        "check": ("check DB edits.csv", "check('edits.csv')"),
        "export": ("export DB exposure exposure.csv", "export('exposure', 'exposure.csv')"),
        "report": ("report DB report.html", "report('report.html')"),
        "letters": ("export DB advice advice.csv", "export('advice', 'advice.csv')"),
        "simulate": ("simulate DB", "simulate()"),
        "release": ("release DB package --replace", "release('package', replace=True)"),
        "snapshot": (
            "import DB edges.csv --users users.csv --snapshot next",
            "import_graph('edges.csv', 'users.csv', snapshot='next')",
        ),
        "diff": ("diff DB", "diff()"),
        "drop": ("drop DB next", "drop('next')"),
        "forget": (f"forget DB {user}", f"forget(['{user}'])"),
        "pgd": ("recommend DB --only only.txt --method pgd", "recommend(only='only.txt', method='pgd')"),
    }


def network_of(size):
    from benchmarks.towns import university
    from shieldgraph.model.synthetic import town

    return town(*TOWNS[size]) if size in TOWNS else university(CAMPUSES[size])


def yardstick(size):
    from benchmarks import peers

    network = network_of(size)
    os.sync()  # Files that are still being written would slow it.
    if size == "campus":
        return peers.regression_seconds(network)
    values = min(50, max(1, 25_000_000 // network.graph.friendship_count))
    return min(peers.loop_seconds(network, values) for _ in range(10))  # The quickest, which flatters us least.


def prepare(size, folder):
    """Write the input files."""
    from benchmarks.towns import write_files
    from shieldgraph.model import holders

    network = network_of(size)
    write_files(network, folder)
    private = holders({each.name: each.private for each in network.attributes}).nonzero()[0]
    advised = network.ids.take(private[: ADVISED.get(size)]).to_pylist()
    (folder / "only.txt").write_text("\n".join(advised))
    graph = network.graph
    print(f"\n{size}: {graph.user_count:,} users, {graph.friendship_count:,} friendships, {len(advised):,} advised")


def compare(size, loop):
    """Time the kernel in memory, beside its peers."""
    from benchmarks import peers
    from shieldgraph.model.locality import neighbourly_order

    network = network_of(size)
    ordered = network.reordered(neighbourly_order(network.graph))
    for name, measure in (("one sweep", peers.sweep_seconds), ("one round of plans", peers.planning_seconds)):
        seconds = measure(ordered)
        print(f"  {name}: {seconds:.4f} s, {seconds / loop:.4f} loops")
    print(f"  a sweep as a plain loop: {peers.plain_sweep_ratio(ordered):.1f} times ours")
    results = peers.harmonic_seconds(network, ordered)
    for name, (seconds, agreement) in results.items():
        ratio = seconds / results["shieldgraph"][0]
        print(f"  harmonic, {name}: {seconds:.3f} s, {ratio:.1f} times ours; same guess for {agreement:.2%}")


def measured(arguments, folder, **environment):
    """Seconds, peak gigabytes and output."""
    start = time.perf_counter()
    command, environment = [sys.executable, *arguments], os.environ | environment
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)
    with ThreadPoolExecutor(1) as watcher:
        peak = watcher.submit(peak_memory, process)
        output = process.communicate()[0]
        seconds = time.perf_counter() - start
    if process.returncode:
        sys.exit(f"{' '.join(arguments)} failed.")
    return seconds, peak.result() / 1e9, output


def peak_memory(process):
    """Of what is not mapped from a file, where the system tells that apart."""
    peak = 0
    with suppress(psutil.NoSuchProcess):
        watched = psutil.Process(process.pid)
        while process.returncode is None:
            memory = watched.memory_info()
            peak = max(peak, memory.rss - getattr(memory, "shared", 0))
            time.sleep(0.02)
    return peak


def advised_user(folder):
    with closing(sqlite3.connect(folder / "town.db")) as db:
        return db.execute("SELECT user FROM edits LIMIT 1").fetchone()[0]


def time_job(through, size, wanted, folder, loop):
    total = 0.0
    for name in wanted:
        command, call = steps(name in ("explain", "details", "forget") and advised_user(folder), size)[name]
        if through == "cli":
            seconds, peak, _ = measured(["-m", "shieldgraph", *command.replace("DB", "town.db").split()], folder)
        else:
            call = f"shieldgraph.Project('town.db').{call}"
            code = f"import time, shieldgraph; start = time.time(); {call}; print(time.time() - start)"
            _, peak, output = measured(["-c", code], folder)
            seconds = float(output)
        total += seconds * (name in JOB)
        print(f"  {through} {name:<10}{seconds:8.1f} s {seconds / loop:7.2f} times {peak:6.2f} GB", flush=True)
    print(f"  {through} {'job':<10}{total:8.1f} s {total / loop:7.2f} times", flush=True)


def warm_up(size, folder):
    from benchmarks.towns import write_files
    from shieldgraph import Project

    project = Project(folder / f"{size}.db")
    project.import_graph(*write_files(network_of(size), folder))
    project.audit()
    for method in ("camouflage", "pgd", "blend") if size == "lastfm" else ():
        project.recommend(method=method)


def time_start_up(folder):
    with tempfile.TemporaryDirectory() as cache:
        for name in ("the very first demo", "the next"):
            print(f"  {name}: {measured(['-m', 'shieldgraph', 'demo'], folder, NUMBA_CACHE_DIR=cache)[0]:.1f} s")
    whole = ["-m", "shieldgraph", "run", "edges.csv", "--users", "users.csv", "--out", "results", "--replace"]
    print(f"  run: {measured(whole, folder)[0]:.1f} s")
    commands = {"imports alone": ["-c", "import typer, sqlite_utils"], "--help": ["-m", "shieldgraph", "--help"]}
    commands["status"] = ["-m", "shieldgraph", "status", "town.db"]
    (folder / "friends.csv").write_text("friend,city\n" + "".join(f"f{at},City {at % 7}\n" for at in range(500)))
    commands["me"] = ["-m", "shieldgraph", "me", "friends.csv", "--value", "City 1"]
    for name, arguments in commands.items():
        print(f"  {name}: {min(measured(arguments, folder)[0] for _ in range(5)):.3f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="+", choices=[*TOWNS, *CAMPUSES])
    parser.add_argument("--through", nargs="+", choices=["cli", "api"], help="default: both, but at some sizes cli")
    parser.add_argument("--steps", nargs="+", choices=steps(""), help="default: all on small graphs, fewer on large")
    parser.add_argument("--compare", action=argparse.BooleanOptionalAction, default=True, help="the kernel and peers")
    parser.add_argument("--keep", type=Path, help="a folder for the files, which otherwise are temporary")
    given, void = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        for size in ("lastfm", "schools-4000"):  # Compiles whatever is not compiled yet.
            apart(warm_up, size, Path(scratch))
    for size in given.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            (folder := (given.keep or Path(scratch)) / size).mkdir(parents=True, exist_ok=True)
            apart(prepare, size, folder)
            loop = apart(yardstick, size)
            print(f"  the yardstick: {loop:.2f} s", flush=True)
            for through in given.through or ["cli", "api"][: 1 + (size in THROUGH_API)]:
                (folder / "town.db").unlink(missing_ok=True)
                time_job(through, size, given.steps or STEPS.get(size, USUAL), folder, loop)
            again = apart(yardstick, size)
            print(f"  the yardstick again: {again:.2f} s", flush=True)
            void += [size] * (max(loop, again) > 1.25 * min(loop, again))
            if given.compare and size in COMPARED:
                apart(compare, size, loop)
            if size == "lastfm":
                time_start_up(folder)
    if void:
        sys.exit(f"Void, since the yardstick moved by more than a quarter: {', '.join(void)}.")


def apart(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


if __name__ == "__main__":
    main()
