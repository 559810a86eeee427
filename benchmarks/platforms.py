"""Follows and groups, against an attacker that shares no code with shieldgraph's own and reads only its exports.

Example: python -m benchmarks.platforms data blogcatalog twitter
"""

import argparse
import tempfile
from pathlib import Path

import lightgbm
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from benchmarks.answers import query
from benchmarks.package_attack import rows
from shieldgraph import Project
from shieldgraph.cli.printing import table

CASES = {"blogcatalog": ["interest"], "twitter": ["party", "state"]}
SURE = 0.8
FOLDS = 5


def matrix_of(pairs, index, columns=None):
    columns = columns or {name: place for place, name in enumerate(sorted({other for _, other in pairs}))}
    ends = np.array([(index[one], columns[other]) for one, other in pairs], int).reshape(-1, 2)
    return sparse.csr_array((np.ones(len(ends)), ends.T), shape=(len(index), max(len(columns), 1)))


def unit_rows(matrix):
    return sparse.diags_array(1 / np.sqrt(matrix.power(2).sum(axis=1) + 1e-9)) @ matrix


def ridge(matrix, shown):
    taught = shown.any(axis=1)
    own = matrix[taught]
    kernel = LinearOperator((taught.sum(),) * 2, lambda each: own @ (own.T @ each) + each, dtype=float)
    duals = [cg(kernel, column - column.mean(), rtol=0.01)[0] for column in shown[taught].T]
    return matrix @ (own.T @ np.array(duals).T)


def features(follows, groups, shown, advised):
    """By name, a figure for each user and value. A graph of friendships has each tie both ways."""
    mutual = follows * follows.T
    linked = follows + follows.T - mutual
    ties, found = {"linked": linked}, {}
    if (follows != mutual).nnz:
        ties |= {
            "out": follows - mutual,
            "in": (follows - mutual).T.tocsr(),
            "mutual": mutual,
            "followers": follows.T.tocsr(),
        }
    seeming = ridge(unit_rows(linked), shown)
    if groups is not None:
        rare = unit_rows(groups @ sparse.diags_array(np.log(groups.shape[0] / (1 + groups.sum(axis=0)))))
        found |= {"groups": ridge(rare, shown), "friends' groups": ridge(unit_rows(linked @ rare), shown)}
        seeming = seeming + found["groups"]
    seeming = np.where(shown.any(axis=1, keepdims=True), shown, seeming + shown.sum(axis=0) / shown.sum())
    for name, matrix in ties.items():
        friends = matrix.sum(axis=1)[:, None]
        found |= {
            f"{name} votes": matrix @ shown,
            f"{name} share": matrix @ shown / (matrix @ shown.sum(axis=1, keepdims=True) + 1),
            f"{name} seeming": matrix @ seeming / (friends + 1),
            f"{name} unadvised": matrix @ (seeming * ~advised[:, None]) / (friends + 1),
            f"{name} close": matrix * (linked @ linked) @ seeming / (friends + 1),
            f"{name} ridge": ridge(unit_rows(matrix), shown),
            f"{name} count": friends + 0 * shown,
        }
    found |= {f"{name} lead": each - each.max(axis=1, keepdims=True) for name, each in found.items()}
    return found | {"base": shown.sum(axis=0) + 0 * shown}


def attack(project, attribute, folder, users, advised=False):
    """For these private users, after the latest run if any: the chance of their own value, and whether it is first."""
    index = {user: place for place, (user,) in enumerate(query(project.path, "SELECT id FROM users"))}
    project.export("graph", folder / "graph.csv")
    follows, imported = (
        matrix_of([[*each.values()] for each in rows(folder / "graph.csv")], index, index),
        project.status(),
    )
    follows = follows if imported["directed"] else follows + follows.T
    memberships = imported["memberships"] and project.table("groups").to_pydict()
    groups = matrix_of([*zip(*memberships.values(), strict=True)], index) if memberships else None
    held = query(project.path, "SELECT user, value, public FROM user_values WHERE attribute = ?", attribute)
    values = {value: place for place, value in enumerate(sorted({value for _, value, _ in held}))}
    shown, truth = (
        matrix_of([(user, value) for user, value, public in held if public == wanted], index, values).toarray()
        for wanted in (1, 0)
    )
    chosen = np.array([index[user] for user in users])
    found = features(follows, groups, shown, np.isin(np.arange(len(index)), chosen) & advised)
    pairs, truth = np.stack([each[chosen] for each in found.values()], axis=2), truth[chosen]
    folds, chances = np.random.default_rng(0).permutation(len(chosen)) % FOLDS, np.zeros(truth.shape)
    options = {"objective": "binary", "learning_rate": 0.06, "num_leaves": 12, "feature_fraction": 0.3, "verbose": -1}
    options |= {"lambda_l2": 10, "max_bin": 63, "num_threads": 1}
    for fold in range(FOLDS):
        examples = lightgbm.Dataset(np.vstack(pairs[folds != fold]), truth[folds != fold].ravel())
        trees = lightgbm.train(options, examples, 120)
        chances[folds == fold] = trees.predict(np.vstack(pairs[folds == fold])).reshape(-1, len(values))
    chances /= chances.sum(axis=1, keepdims=True)
    return (chances * truth).sum(axis=1), truth[np.arange(len(chosen)), chances.argmax(axis=1)] > 0


def audit_figures(project, attribute, folder):
    """The accuracy, and the share of those who are not exposed whom the other attacker surely names."""
    accuracy = project.audit([attribute])["attributes"][attribute]["accuracy"]["share"]
    found = query(
        project.path, "SELECT user, exposed FROM exposure WHERE attribute = ? AND visibility = 'private'", attribute
    )
    chances, named = attack(project, attribute, folder, [user for user, _ in found])
    return accuracy, named.mean(), (chances >= SURE)[[not exposed for _, exposed in found]].mean()


def advice_figures(project, run, attribute, folder):
    """Of the advised: named as reported and by the other attacker, hidden, and of those named and the baseline."""
    sql = """SELECT user, status = 'hidden', value FROM residual JOIN user_values USING (user, attribute)
        WHERE attribute = ? AND run = ? AND advised"""
    users, hidden, values = map(np.array, zip(*query(project.path, sql, attribute, run["run"]), strict=True))
    _, named = attack(project, attribute, folder, users, advised=True)
    residual, hidden = run["residual"][attribute], hidden == 1
    baseline = np.unique(values, return_counts=True)[1].max() / len(values)
    return residual["attackers"][0]["after"]["share"], named.mean(), hidden.mean(), named[hidden].mean(), baseline


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--audit-only", action="store_true")
    given = parser.parse_args()
    for name in given.cases:
        with tempfile.TemporaryDirectory() as path:
            folder, files = Path(path), (given.data / name / "edges.csv", given.data / name / "users.csv")
            options, groups = {"public_share": 0.5, "seed": given.seed}, given.data / name / "memberships.csv"
            plain, project = Project(folder / "plain.db"), Project(folder / "whole.db")
            plain.import_graph(*files, directed=False, **options)
            project.import_graph(*files, groups=groups if groups.exists() else None, **options)
            without = plain.audit()["attributes"]
            lines = [
                [each, without[each]["accuracy"]["share"], *audit_figures(project, each, folder)]
                for each in CASES[name]
            ]
            table(
                ["attribute", "friendships alone", "accuracy", "other attacker", "unexposed, surely named"], lines, name
            )
            if not given.audit_only:
                run = project.recommend(seed=given.seed)
                lines = [[each, *advice_figures(project, run, each, folder)] for each in CASES[name]]
                table(["attribute", "named after", "other attacker", "hidden", "of those, named", "baseline"], lines)


if __name__ == "__main__":
    main()
