"""The audit on one Dask worker and on two, with one thread each, on loopback.

python -m benchmarks.cluster
"""

import argparse
import tempfile
import time
from pathlib import Path

from distributed import Client, LocalCluster

from benchmarks.towns import write_files
from shieldgraph import Project
from shieldgraph.model.synthetic import town


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=100_000)
    parser.add_argument("--values", type=int, default=1000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch) / "small.db", Path(scratch) / "large.db"
        Project(small).import_graph(*write_files(town(), Path(scratch)))
        network = town(given.users, int(5.5 * given.users), given.values, public=0.0325, private=0.0175)
        Project(large).import_graph(*write_files(network, Path(scratch)))
        seconds = []
        for count in (1, 2):
            workers = LocalCluster(
                n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, memory_limit=0
            )
            with workers, Client(workers) as client:
                Project(small, client).audit()  # Loads the compiled code.
                start = time.perf_counter()
                Project(large, client).audit()
                seconds.append(time.perf_counter() - start)
            print(f"{count} worker(s): {seconds[-1]:.1f} s", flush=True)
    print(f"Two are {seconds[0] / seconds[1]:.2f} times as fast as one.")


if __name__ == "__main__":
    main()
