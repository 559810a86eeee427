"""Time each step of the job, through the command line and the API, on synthetic graphs.

    python -m benchmarks.scale lastfm campus 2m weak

Times are given in seconds and in yardsticks: `peers.loop_seconds`, or on a campus `peers.regression_seconds`. The
yardstick is timed before and after, and a run in which the two differ by a quarter is void. Each step runs in a
process of its own, so that its peak memory is its own. Peers are timed if installed: scikit-network, torch-geometric.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

TOWNS = {  # The arguments of `town`.
    "lastfm": (7_624, 27_806, 18, 0.5, 0.5),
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


def steps(user):
    """By name: the command's arguments, and the same as a call."""
    return {
        "import": ("import DB edges.csv --users users.csv", "import_graph('edges.csv', 'users.csv')"),
        "audit": ("audit DB", "audit()"),
        "recommend": ("recommend DB --only only.txt", "recommend(only='only.txt')"),
        "explain": (f"explain DB {user}", f"letter('{user}')"),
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
        "pgd": ("recommend DB --only only.txt --method pgd", "recommend(only='only.txt', method='pgd')"),
    }


def network_of(size):
    from benchmarks.towns import university
    from shieldgraph.model.synthetic import town

    return town(*TOWNS[size]) if size in TOWNS else university(CAMPUSES[size])


def yardstick(size, network=None):
    from benchmarks import peers

    network = network or network_of(size)
    if size == "campus":
        return peers.regression_seconds(network)
    values = min(50, max(1, 100_000_000 // network.graph.friendship_count))
    return min(peers.loop_seconds(network, values) for _ in range(2))


def prepare(size, folder, compare):
    """Write the input files, and time what is timed in memory. Returns the yardstick and a user to explain."""
    from benchmarks import peers
    from benchmarks.towns import write_files
    from shieldgraph.model import holders
    from shieldgraph.model.locality import neighbourly_order

    network = network_of(size)
    write_files(network, folder)
    private = holders({each.name: each.private for each in network.attributes}).nonzero()[0]
    advised = network.ids.take(private[: ADVISED.get(size)]).to_pylist()
    (folder / "only.txt").write_text("\n".join(advised))
    loop, graph = yardstick(size, network), network.graph
    print(f"\n{size}: {graph.user_count:,} users, {graph.friendship_count:,} friendships, {len(advised):,} advised")
    print(f"  the yardstick: {loop:.2f} s")
    if compare and size in TOWNS and size not in ("twitter", "values"):
        ordered = network.reordered(neighbourly_order(network.graph))
        for name, measure in (("one sweep", peers.sweep_seconds), ("one round of plans", peers.planning_seconds)):
            seconds = measure(ordered)
            print(f"  {name}: {seconds:.4f} s, {seconds / loop:.4f} loops")
        print(f"  a sweep as a plain loop: {peers.plain_sweep_ratio(ordered):.1f} times ours")
        results = peers.harmonic_seconds(network, ordered)
        for name, (seconds, agreement) in results.items():
            ratio = seconds / results["shieldgraph"][0]
            print(f"  harmonic, {name}: {seconds:.3f} s, {ratio:.1f} times ours; same guess for {agreement:.2%}")
    sys.stdout.flush()
    return loop, advised[0]


def measured(arguments, folder):
    """Seconds, peak gigabytes and output."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(arguments)} failed.")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9, output


def time_job(through, wanted, folder, loop, user):
    total = 0.0
    for name in wanted:
        command, call = steps(user)[name]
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


def time_start_up(folder):
    commands = {"imports alone": ["-c", "import typer, sqlite_utils"], "--help": ["-m", "shieldgraph", "--help"]}
    commands["status"] = ["-m", "shieldgraph", "status", "town.db"]
    for name, arguments in commands.items():
        print(f"  {name}: {min(measured(arguments, folder)[0] for _ in range(5)):.3f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="+", choices=[*TOWNS, *CAMPUSES])
    parser.add_argument("--through", nargs="+", choices=["cli", "api"], default=["cli", "api"])
    parser.add_argument("--steps", nargs="+", choices=steps(""), default=USUAL)
    parser.add_argument("--compare", action=argparse.BooleanOptionalAction, default=True, help="the kernel and peers")
    parser.add_argument("--keep", type=Path, help="a folder for the files, which otherwise are temporary")
    given, void = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        measured(["-m", "shieldgraph", "demo"], scratch)  # Compiles whatever is not compiled yet.
    for size in given.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            (folder := (given.keep or Path(scratch)) / size).mkdir(parents=True, exist_ok=True)
            loop, user = apart(prepare, size, folder, given.compare)
            for through in given.through:
                (folder / "town.db").unlink(missing_ok=True)
                time_job(through, given.steps, folder, loop, user)
            again = apart(yardstick, size)
            print(f"  the yardstick again: {again:.2f} s", flush=True)
            void += [size] * (max(loop, again) > 1.25 * min(loop, again))
            if size == "lastfm":
                time_start_up(folder)
    if void:
        sys.exit(f"Void, since the yardstick moved by more than a quarter: {', '.join(void)}.")


def apart(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


if __name__ == "__main__":
    main()
