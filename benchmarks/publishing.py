"""Print the tables of docs/platforms.md and docs/release.md.

Example: python -m benchmarks.publishing data unlist release
"""

import argparse
import tempfile
from pathlib import Path

from shieldgraph import Project
from shieldgraph.cli.printing import table

UNLIST = [("lastfm", ["country"]), ("amherst", ["year"])]
RELEASE = [("lastfm", ["country"]), ("amherst", ["gender"]), ("amherst", ["gender", "year", "dorm"])]


def imported(data, folder, name, attributes, share, seed):
    project = Project(folder / f"{'-'.join([name, *attributes])}-{share}.db")
    files = data / name / "edges.csv", data / name / "users.csv"
    project.import_graph(*files, attributes=attributes, public_share=share, seed=seed)
    return project


def unlist(data, folder, seed):
    yield ["data", "unlisted", "protected", "named before", "named after", "baseline"]
    for name, attributes in UNLIST:
        run = imported(data, folder, name, attributes, 0.5, seed).recommend(everyone=True, fallback="unlist").record
        (left,) = run.residual.values()
        shares = left.attackers[0].before.share, left.attackers[0].after.share, left.baseline
        yield [f"{name} {attributes[0]}", run.unlisted / run.advised, run.protected / run.advised, *shares]


def release(data, folder, seed):
    yield ["data", "named", "baseline", "kept", "made up", "taken out", "values withheld"]
    for name, attributes in RELEASE:
        project = imported(data, folder, name, attributes, 0.75, seed)
        done = project.release(project.path.with_suffix(""), key=project.path.with_suffix(".csv")).record
        changes = done.changes
        kept = changes.private_friendships_kept / changes.private_friendships
        costs = kept, changes.made_up / changes.friendships, changes.taken_out / changes.private_users
        for attribute, leak in done.attributes.items():
            yield [f"{name} {attribute}", leak.named.share, leak.baseline, *costs, changes.values_withheld]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="+", choices=["unlist", "release"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="A folder for the databases and packages.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.tables:
            header, *rows = globals()[name](arguments.data, arguments.keep or Path(folder), arguments.seed)
            table(header, rows, name)


if __name__ == "__main__":
    main()
