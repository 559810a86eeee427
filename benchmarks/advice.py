"""The quality of the audit and of the advice on public data sets, as Markdown tables.

    python -m benchmarks.advice data audit minimal limits threats

`data` has a folder for each set, with `edges.csv` and `users.csv`. Half of the known values are public, K is
20 unless a row says otherwise, and the advised users are the private users whom the panel names.
"""

import argparse
import csv
import random
import tempfile
from pathlib import Path

from shieldgraph import Project

SETS = {
    "LastFM country": ("lastfm", "country"),
    "Facebook location": ("facebook", "location"),
    "Cora label": ("cora", "label"),
    "polblogs leaning": ("polblogs", "leaning"),
    "Deezer gender": ("deezer_europe", "gender"),
}


class Trial:
    def __init__(self, data, scratch, seed, name, *attributes):
        self.project, self.scratch, self.seed = Project(scratch / "trial.db"), scratch, seed
        files = data / name / "edges.csv", data / name / "users.csv"
        self.project.import_graph(*files, replace=True, public_share=0.5, attributes=attributes, seed=seed)
        self.audit = self.project.audit()["attributes"]

    def named(self, count=None, attribute=None):
        rows = self.project.table("exposure").to_pylist()
        rows = [row for row in rows if row["visibility"] == "private" and row["named_by"]]
        users = sorted({row["user"] for row in rows if attribute in (None, row["attribute"])})
        return users if count is None else random.Random(self.seed).sample(users, min(count, len(users)))

    def written(self, name, rows):
        with open(self.scratch / name, "w", newline="") as file:
            csv.writer(file).writerows(rows)
        return self.scratch / name


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def spread(figures, form):
    return f"{sum(figures) / len(figures):{form}}" + (
        f" ({min(figures):{form}} to {max(figures):{form}})" * (len(figures) > 1)
    )


def protected(result):
    return result["protected"] / result["advised"]


def audit(trial, seeds):
    heading("Data", "Accuracy", "Baseline", "Calibration error", "Private users exposed")
    for title, (name, attribute) in SETS.items():
        found = [trial(seed, name, attribute).audit[attribute] for seed in seeds]
        accuracy, errors = [each["accuracy"]["share"] for each in found], [each["calibration_error"] for each in found]
        baseline = sum(each["baseline"] for each in found) / len(found)
        exposed = spread([each["exposed_share"] for each in found], ".1%")
        row(title, spread(accuracy, ".3f"), f"{baseline:.3f}", spread(errors, ".3f"), exposed)


def minimal(trial, seeds):
    heading("Data", "Hidden", "Edits each", "Hidden alone, in the sample")
    for title, (name, attribute) in list(SETS.items())[:4]:
        results = [(each := trial(seed, name, attribute)).project.recommend(users=each.named()) for seed in seeds]
        alone = [result["hidden_alone"] for result in results]
        kept, tried = round(sum(each["share"] * each["users"] for each in alone)), sum(each["users"] for each in alone)
        each = spread([result["edits_each"] for result in results], ".2f")
        row(title, spread(list(map(protected, results)), ".1%"), each, f"{kept} of {tried}")


def limits(trial, seeds):
    heading("Case", "Advised", "Hidden", "Edits", "Edits each", "Newly exposed")

    def show(title, result):
        newly = sum(each["statuses"]["newly_exposed"] for each in result["residual"].values())
        row(title, result["advised"], f"{protected(result):.1%}", result["edits"], f"{result['edits_each']:.2f}", newly)

    lastfm = trial(seeds[0], *SETS["LastFM country"])
    project, some = lastfm.project, lastfm.named(200)
    show("LastFM, 200 users", project.recommend(users=some))
    barred = [(step["user"], step["friend"], "never") for step in project.table("edits").to_pylist()]
    costs = lastfm.written("costs.csv", [("user", "friend", "cost"), *barred])
    show("The same, with all those pairs `never`", project.recommend(users=some, costs=costs))
    returned = {frozenset(pair[:2]) for pair in barred} & {
        frozenset((step["user"], step["friend"])) for step in project.table("edits").to_pylist()
    }
    assert not returned
    show("The same, `--add-from friends-of-friends`", project.recommend(users=some, add_from="friends-of-friends"))
    for title, options in (
        ("`--add-from friends-of-friends`", {"add_from": "friends-of-friends"}),
        ("`--add-only`", {"add_only": True}),
        ("`--remove-only`", {"remove_only": True}),
    ):
        show(f"LastFM, all named, {title}", project.recommend(users=lastfm.named(), **options))
    show("LastFM, everyone exposed (the default)", project.recommend())

    facebook = trial(seeds[0], "facebook", "location", "hometown")
    for attributes in (["location"], ["hometown"], ["location", "hometown"]):
        show(f"Facebook {' and '.join(attributes)}, everyone exposed", facebook.project.recommend(attributes))


def threats(trial, seeds):
    heading("Data", "Method", "K", "Protected", "Edits each", "Baseline", "Panel", "Worst attacker", "A quarter refuse")
    cases = [
        ("LastFM country", 1000),
        ("LastFM country", None),
        ("Facebook location", None),
        ("polblogs leaning", None),
    ]
    for title, count in cases:
        each = trial(seeds[0], *SETS[title])
        project, users = each.project, each.named(count)
        for method, budget in (("minimal", 20), ("minimal", 100), ("blend", 20), ("blend", 100)):
            result = project.recommend(users=users, method=method, budget=budget)
            (residual,) = result["residual"].values()
            shares = residual["named_share"]
            refusing = set(random.Random(each.seed).sample(users, len(users) // 4))
            steps = [(step["user"], step["friend"]) for step in project.table("edits").to_pylist()]
            followed = each.written("followed.csv", [("user", "friend"), *(s for s in steps if refusing.isdisjoint(s))])
            (partly,) = project.check(followed, users=sorted(set(users) - refusing), budget=budget)["residual"].values()
            row(
                f"{title}, {len(users):,} users",
                method,
                budget,
                f"{protected(result):.0%}",
                f"{result['edits_each']:.1f}",
                f"{residual['baseline']:.1%}",
                f"{max(shares[name] for name in ('linlbp', 'spreading', 'harmonic', 'vote')):.1%}",
                f"{shares[residual['worst']]:.1%} ({residual['worst']})",
                f"{partly['named_share'][partly['worst']]:.1%}",
            )


def main():
    tables = {table.__name__: table for table in (audit, minimal, limits, threats)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="+", choices=tables)
    parser.add_argument(
        "--seeds", nargs="+", type=int, default=[0, 1, 2, 3, 4], help="limits and threats use the first"
    )
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.tables:
            tables[name](lambda *case: Trial(given.data, Path(scratch), *case), given.seeds)


if __name__ == "__main__":
    main()
