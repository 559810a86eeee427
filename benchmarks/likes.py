"""Time the import and the audit of a synthetic town, with its users' likes and without.

Example: python -m benchmarks.likes 2m
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.scale import TOWNS, apart, measured, network_of
from benchmarks.towns import write_files

LIKES_EACH, LOCAL = 10, 0.3


def prepare(size, folder):
    """There is a page for every two users. A few are popular, and some of a user's are of their own city."""
    network, random = network_of(size), np.random.default_rng(0)
    write_files(network, folder)
    city, count, cities = network.attributes[0].known.first, len(network.ids), len(network.attributes[0].values)
    users = random.integers(count, size=LIKES_EACH * count)
    pages = (count // 2 * random.random(len(users)) ** 3).astype(int)
    local = (city[users] >= 0) & (random.random(len(users)) < LOCAL)
    pages[local] += city[users[local]] - pages[local] % cities
    csv.write_csv(pa.table({"user": network.ids.take(users), "page": pages}), folder / "likes.csv")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", choices=TOWNS)
    parser.add_argument("--keep", type=Path, help="A folder for the files, which otherwise are temporary.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        apart(prepare, given.size, folder := given.keep or Path(scratch))
        for name, more in (("without", []), ("with", ["--groups", "likes.csv"])):
            for command in (
                ["import", f"{name}.db", "edges.csv", "--users", "users.csv", *more],
                ["audit", f"{name}.db"],
            ):
                seconds, peak, output = measured(["-m", "shieldgraph", *command, "--json"], folder)
                found = json.loads(output)
                accuracy = found["attributes"]["city"].get("accuracy")
                figure = f"accuracy {accuracy['share']:.3f}" if accuracy else f"{found['memberships']:,} memberships"
                print(f"{command[0]} {name} likes: {seconds:.1f} s, {peak:.2f} GB, {figure}", flush=True)


if __name__ == "__main__":
    main()
