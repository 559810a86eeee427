"""Attacks on a written package that share no code with shieldgraph's own. They read its files and its key."""

import csv
from collections import Counter, defaultdict
from dataclasses import dataclass

import lightgbm
import numpy as np
from scipy import sparse

from benchmarks.answers import query
from benchmarks.second_attacker import PublicView, assign_folds, pair_features


def rows(file):
    with open(file, newline="", encoding="utf-8") as lines:
        return [*csv.DictReader(lines)]


def adjacency_of(pairs, index):
    ends = np.array([(index[one], index[other]) for one, other in pairs], int).reshape(-1, 2)
    half = sparse.csr_array((np.ones(len(ends)), ends.T), shape=(len(index), len(index)))
    return half + half.T


@dataclass(frozen=True)
class Package:
    """With users in the order of the key, in the package and in the original alike."""

    database: object
    index: dict  # By id.
    adjacency: sparse.csr_array
    cells: list  # For each user, the set of (column, value) that they show.

    @classmethod
    def read(cls, database, folder, key):
        pairs = rows(key)
        by_name = {row["pseudonym"]: place for place, row in enumerate(pairs)}
        cells = [set() for _ in pairs]
        for row in rows(folder / "users.csv"):
            cells[by_name[row.pop("user")]] |= {cell for cell in row.items() if cell[1]}
        edges = (row.values() for row in rows(folder / "edges.csv"))
        return cls(
            database, {row["user"]: place for place, row in enumerate(pairs)}, adjacency_of(edges, by_name), cells
        )

    def values(self, attribute):
        """By row: everyone's true value, and the private users'."""
        found = query(self.database, "SELECT user, value, public FROM user_values WHERE attribute = ?", attribute)
        known = {self.index[user]: value for user, value, _ in found}
        return known, {self.index[user]: value for user, value, public in found if not public}


def above_base(package, attribute, score, blanks=False, fewest=50):
    """By value: among as many users as hold it privately, in the order of `score`, its share less its base.

    The users are the private ones, or all the `blanks` whose value is known. Equal scores share the last places.
    """
    known, private = package.values(attribute)
    pool = {user: value for user, value in known.items() if attribute not in dict(package.cells[user])}
    pool = pool if blanks else private
    users, truth = np.array([*pool]), np.array([*pool.values()])
    base, found = Counter(known.values()), {}
    for value, scores in score(package, attribute, users, truth).items():
        if (size := sum(each == value for each in private.values())) >= fewest:
            last = np.sort(scores)[-size]
            holders = truth == value
            hits = holders[scores > last].sum() + holders[scores == last].mean() * (size - (scores > last).sum())
            found[value] = hits / size - base[value] / len(known)
    return found


def by_oracle(package, _, users, truth):
    """The most that any attacker could know: the share of each value among those who look exactly the same."""
    classes = defaultdict(list)
    for place, user in enumerate(users):
        classes[frozenset(package.adjacency[[user]].indices), frozenset(package.cells[user])].append(place)
    scores = {value: np.zeros(len(users)) for value in set(truth)}
    for members in classes.values():
        for value, count in Counter(truth[members]).items():
            scores[value][members] = count / len(members)
    return scores


def by_trees(package, attribute, users, truth):
    """Boosted trees over pairs of a user and a value, cross-validated with twins in one fold."""
    values = sorted({*truth, *(value for cells in package.cells for column, value in cells if column == attribute)})
    shown = np.array([[(attribute, value) in cells for value in values] for cells in package.cells], float)
    features = pair_features(PublicView(package.adjacency, shown, ~shown.any(axis=1)), users)
    which = np.broadcast_to(np.arange(len(values)), (len(users), len(values)))
    pairs = np.stack([which, *features.values()], axis=2, dtype=np.float32)
    correct, folds = truth[:, None] == np.array(values), assign_folds(package.adjacency, users)
    scores = np.zeros(correct.shape)
    options = {"objective": "binary", "learning_rate": 0.05, "num_leaves": 12, "feature_fraction": 0.3, "verbose": -1}
    for fold in np.unique(folds):
        examples = lightgbm.Dataset(np.vstack(pairs[folds != fold]), correct[folds != fold].ravel())
        trees = lightgbm.train(options, examples, 150)
        scores[folds == fold] = trees.predict(np.vstack(pairs[folds == fold])).reshape(-1, len(values))
    return dict(zip(values, scores.T, strict=True))


def found_by_witnesses(package, seed=0, known=50, rounds=25):
    """The share of all users whom the plain matcher finds, from half of the friendships and the best-connected users.

    A pair with two witnesses or more, that is the clear best from both sides for its numbers of friends, is matched.
    """
    ties = query(package.database, "SELECT source, target FROM friendships")
    draws = np.random.default_rng(seed).random(len(ties))
    half = adjacency_of([tie for tie, draw in zip(ties, draws, strict=True) if draw < 0.5], package.index)
    seeds = np.argsort(-adjacency_of(ties, package.index).sum(axis=1), kind="stable")[:known]
    users = partners = seeds
    sizes = np.sqrt(np.outer(half.sum(axis=1), package.adjacency.sum(axis=1))).clip(1)
    for _ in range(rounds):
        witnesses = (half[:, users] @ package.adjacency[partners]).toarray()
        witnesses[seeds] = witnesses[:, seeds] = 0
        scores = (witnesses >= 2) * witnesses / sizes
        best = (scores == scores.max(axis=1, keepdims=True)), (scores == scores.max(axis=0))
        clear = best[0] & best[1] & (best[0].sum(axis=1, keepdims=True) == 1) & (best[1].sum(axis=0) == 1)
        users, partners = (np.append(seeds, each) for each in np.nonzero(clear & (witnesses >= 2)))
    return np.count_nonzero(users == partners) / len(package.index)
