"""Print the tables of docs/platforms.md and docs/release.md.

Example: python -m benchmarks.publishing data unlist release
"""

import argparse
import random
import tempfile
from pathlib import Path

from benchmarks.package_attack import Package, above_base, by_oracle, by_trees, found_by_witnesses, rows
from shieldgraph import Project
from shieldgraph.cli.printing import table

UNLIST = [("lastfm", ["country"]), ("amherst", ["year"])]
RELEASE = [  # The last is a value that all its holders hide.
    ("lastfm", ["country"], None),
    ("lastfm", ["country"], "14"),
    ("amherst", ["gender"], None),
    ("amherst", ["gender", "year", "dorm"], None),
    ("twitch_ptbr", ["partner"], None),
    ("facebook", ["location"], None),
]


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


def with_hidden_value(data, folder, name, attribute, value, seed):
    users, draws = rows(data / name / "users.csv"), random.Random(seed)
    columns = {key: [user[key] for user in users] for key in ("user", attribute)}
    columns["public"] = [each != value and draws.random() < 0.75 for each in columns[attribute]]
    project = Project(folder / f"{name}-{attribute}-{value}.db")
    project.import_graph(data / name / "edges.csv", columns)
    return project


def release(data, folder, seed):
    yield ["data", "above base: oracle", "trees", "kept", "made up", "recognised", "by the plain matcher"]
    for name, attributes, hidden in RELEASE:
        if hidden:
            project = with_hidden_value(data, folder, name, *attributes, hidden, seed)
        else:
            project = imported(data, folder, name, attributes, 0.75, seed)
        files = project.path.with_suffix(""), project.path.with_suffix(".csv")
        done, package = project.release(files[0], key=files[1]).record, Package.read(project.path, *files)
        changes = done.changes
        yield [
            " ".join([name, *attributes, *([f"({hidden} hidden)"] if hidden else [])]),
            *(worst(package, attributes, attacker) for attacker in (by_oracle, by_trees)),
            changes.private_friendships_kept / changes.private_friendships,
            changes.made_up / changes.friendships,
            done.recognised.share,
            found_by_witnesses(package, seed),
        ]


def worst(package, attributes, attacker):
    return max(figure for each in attributes for figure in above_base(package, each, attacker).values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="+", choices=["unlist", "release"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="A folder for the databases and packages.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.tables:
            header, *lines = globals()[name](arguments.data, arguments.keep or Path(folder), arguments.seed)
            table(header, lines, name)


if __name__ == "__main__":
    main()
