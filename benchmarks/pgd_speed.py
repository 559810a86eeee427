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
from shieldgraph.studies.options import SybilOptions
from shieldgraph.studies.sybil import SybilTrial
from shieldgraph.studies.sybil.graphs import SybilGraph
from tests import dense_pgd


def sparse_attack(request, method):
    plans = method.advise(request).plans
    return set(zip(plans.users.tolist(), plans.friends.tolist(), strict=True))


def measure(attack, request):
    """The edits, CPU seconds and peak megabytes. Tracing slows a run, so another is timed."""
    tracemalloc.start()
    attack(request, PGD())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    started = time.process_time()
    edits = attack(request, PGD())
    return edits, time.process_time() - started, peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edges", type=Path)
    graph, rows = read_network(parser.parse_args().edges).network.graph, []
    for seed in range(3):
        request = SybilTrial.draw(SybilGraph.mirrored(graph, seed=seed), SybilOptions(seed=seed)).request
        sparse_attack(request, PGD())  # So that loading compiled code is not counted as memory.
        (ours, fast, small), (dense, slow, large) = measure(sparse_attack, request), measure(dense_pgd.attack, request)
        rows.append([seed, len(ours), len(ours ^ dense), fast, slow, slow / fast, small, large])
    table(["seed", "steps", "differing", "pgd s", "dense s", "ratio", "pgd MB", "dense MB"], rows)
    say(f"pgd is at least {min(row[5] for row in rows):.0f} times as fast, in CPU time.")


if __name__ == "__main__":
    main()
