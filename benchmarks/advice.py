"""The quality of the advice on public data sets, as Markdown tables.

    python -m benchmarks.advice data camouflage methods limits defaults minimal

`data` has a folder for each set, with `edges.csv` and `users.csv`. Half of the known values are public, and K is
20 unless a row says otherwise. "Named" is the share of the advised whom the strongest attacker names.
"""

import argparse
import csv
import random
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.audit import SETS
from benchmarks.tables import heading, row
from shieldgraph import Project
from shieldgraph.attackers import ATTACKERS, PANEL

CASES = {  # The data, the attribute, and how many of those whom the panel names are advised; 0 for every private user.
    "LastFM country, 1,000 users": ("lastfm", "country", 1000),
    "LastFM country": ("lastfm", "country", None),
    "Amherst gender, everyone": ("amherst", "gender", 0),
    "Facebook location": ("facebook", "location", None),
    "Cora label": ("cora", "label", None),
    "polblogs leaning": ("polblogs", "leaning", None),
}


class Trial:
    def __init__(self, data, scratch, seed, name, attributes, count=None):
        self.project, self.scratch, self.random = Project(scratch / "trial.db"), scratch, random.Random(seed)
        files = data / name / "edges.csv", data / name / "users.csv"
        self.project.import_graph(
            *files, replace=True, public_share=0.5, draw_each=True, attributes=attributes, seed=seed
        )
        self.project.audit()
        private = [each for each in self.rows("exposure") if each["visibility"] == "private"]
        panel = set(ATTACKERS.with_role(PANEL))
        users = sorted({each["user"] for each in private if count == 0 or panel & {*(each["named_by"] or "").split()}})
        self.users = self.random.sample(users, count) if count else users

    def rows(self, table):
        return self.project.table(table).to_pylist()

    def recommend(self, **options):
        return self.project.recommend(users=self.users, **options)

    def half_follow(self):
        """The latest run again, for a random half of its users, when the others ignore their plans."""
        following, file = set(self.random.sample(self.users, len(self.users) // 2)), self.scratch / "followed.csv"
        steps = [(each["user"], each["friend"]) for each in self.rows("edits") if each["user"] in following]
        with open(file, "w", newline="") as lines:
            csv.writer(lines).writerows([("user", "friend"), *steps])
        return self.project.check(file, users=sorted(following), budget=1000)


def spread(figures, form):
    mean = f"{np.mean(figures):{form}}"
    return f"{mean} ({min(figures):{form}} to {max(figures):{form}})" if len(figures) > 1 else mean


def residual(result):
    (only,) = result["residual"].values()
    return only


def named(left, side="after"):
    return left["attackers"][0][side]["share"]


def each_one(result, key="edits"):
    return result[key] / max(result["advised"], 1)


def camouflage(trial, seeds):
    named_at = "Named after", "Requests each", "Edits each", "`hidden`", "Named at `--acceptance 1`", "Edits each"
    heading("Advised", "Baseline", "Named before", *named_at)
    for title, case in CASES.items():
        results, certain = [], []
        for seed in seeds:
            results.append((each := trial(seed, *case)).recommend())
            certain.append(each.recommend(acceptance=1))
        left = [*map(residual, results)]
        row(
            title,
            f"{np.mean([each['baseline'] for each in left]):.2f}",
            f"{np.mean([named(each, 'before') for each in left]):.2f}",
            spread([*map(named, left)], ".2f"),
            f"{np.mean([each_one(result, 'requests') for result in results]):.0f}",
            f"{np.mean([*map(each_one, results)]):.1f}",
            f"{np.mean([each_one(result, 'protected') for result in results]):.0%}",
            spread([named(residual(result)) for result in certain], ".2f"),
            f"{np.mean([*map(each_one, certain)]):.1f}",
        )


def methods(trial, seeds):
    heading("Advised", "Method", "Protected", "Edits each", "Named by the panel", "Named", "Named if half ignore it")
    for title, case in list(CASES.items())[1:4]:
        each = trial(seeds[0], *case)
        for method in ("camouflage", "minimal", "blend"):
            left = residual(result := each.recommend(method=method, acceptance=1))
            panel = max(left["named_share"][name] for name in ATTACKERS.with_role(PANEL))
            shares = (f"{share:.2f}" for share in (panel, named(left), named(residual(each.half_follow()))))
            row(title, f"`{method}`", f"{each_one(result, 'protected'):.0%}", f"{each_one(result):.1f}", *shares)


def limits(trial, seeds):
    titles = list(CASES)[0:3:2]
    cases = {
        "The defaults": {},
        "`--budget 10`": {"budget": 10},
        "`--budget 40`": {"budget": 40},
        "`--max-requests 30`": {"max_requests": 30},
        "`--add-only`": {"add_only": True},
        "`--remove-only`": {"remove_only": True},
        "`--add-from friends-of-friends`": {"add_from": "friends-of-friends"},
    }
    columns = []
    for title in titles:
        each = trial(seeds[0], *CASES[title])
        results = (each.recommend(**options) for options in cases.values())
        columns.append([f"{named(residual(result)):.2f} at {each_one(result):.1f}" for result in results])
    heading("Named, at edits each", *titles)
    for cells in zip(cases, *columns, strict=True):
        row(*cells)


def defaults(trial, seeds):
    heading("Data", "Advised", "Edits each", "Named before and after (baseline)")
    for name, attributes in SETS.items():
        result = trial(seeds[0], name, attributes).project.recommend()
        shares = (
            f"{attribute} {named(left, 'before'):.2f} → {named(left):.2f} ({left['baseline']:.2f})"
            for attribute, left in result["residual"].items()
            if left["advised"]
        )
        row(name, f"{result['advised']:,}", f"{each_one(result):.1f}", "; ".join(shares))


def minimal(trial, seeds):
    heading("Advised", "With a plan that fools the panel", "Edits for each of those", "Named")
    for title in ("LastFM country", "Facebook location", "Cora label", "polblogs leaning"):
        figures = []
        for seed in seeds:
            result = (each := trial(seed, *CASES[title])).recommend(method="minimal", acceptance=1)
            planned = len({step["user"] for step in each.rows("edits")})
            figures.append((planned / result["advised"], result["edits"] / planned, named(residual(result))))
        row(title, *map(spread, zip(*figures, strict=True), (".1%", ".2f", ".2f"), strict=True))


def main():
    tables = {table.__name__: table for table in (camouflage, methods, limits, defaults, minimal)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="+", choices=tables)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2], help="some tables use only the first")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.tables:
            tables[name](lambda *case: Trial(given.data, Path(scratch), *case), given.seeds)


if __name__ == "__main__":
    main()
