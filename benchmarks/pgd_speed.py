"""Time `pgd` against the dense equations that the tests keep, on a mirrored graph, and compare their edits.

Example: python -m benchmarks.pgd_speed data/enron/edges.csv
"""

import argparse
import time
import tracemalloc
from pathlib import Path

from shieldgraph.cli.printing import say, table
from shieldgraph.defences.pgd import PGD
from shieldgraph.readers.network import read_network
from shieldgraph.studies.sybil import Setting, Trial
from shieldgraph.studies.sybil.world import World
from tests import dense_pgd


def sparse_attack(brief, method):
    plans = method.advise(brief).plans
    return set(zip(plans.users.tolist(), plans.friends.tolist(), strict=True))


def measure(attack, brief):
    """The edits, CPU seconds and peak megabytes. Tracing slows a run, so another is timed."""
    tracemalloc.start()
    attack(brief, PGD())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    started = time.process_time()
    edits = attack(brief, PGD())
    return edits, time.process_time() - started, peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", type=Path)
    graph, rows = read_network(parser.parse_args().edges).network.graph, []
    for seed in range(3):
        brief = Trial.draw(World.mirrored(graph, seed=seed), Setting(seed=seed)).brief
        sparse_attack(brief, PGD())  # So that loading compiled code is not counted as memory.
        (ours, fast, small), (dense, slow, large) = measure(sparse_attack, brief), measure(dense_pgd.attack, brief)
        rows.append([seed, len(ours), len(ours ^ dense), fast, slow, slow / fast, small, large])
    table(["seed", "steps", "differing", "pgd s", "dense s", "ratio", "pgd MB", "dense MB"], rows)
    say(f"pgd is at least {min(row[5] for row in rows):.0f} times as fast, in CPU time.")


if __name__ == "__main__":
    main()
