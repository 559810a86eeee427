"""A second opinion on the advice, from an attacker that shares no code with shieldgraph's own.

    python -m benchmarks.second_attacker data
    python -m benchmarks.second_attacker --database town.db --attribute city

It sees the graph after a run's steps, with answers to the requests that are drawn afresh, the public values, and who
was advised. Boosted trees rank the values for each user, cross-validated on the advised.
A private value is only ever a training target, never evidence on a friend.
"""

import argparse
import csv
import random
import sqlite3
import tempfile
from dataclasses import dataclass
from pathlib import Path

import lightgbm
import numpy as np
from scipy import optimize, sparse, special

from benchmarks.advice import CASES, Trial, residual, spread
from benchmarks.advice import named as reported_share
from benchmarks.answers import answered, query
from benchmarks.tables import heading, row
from shieldgraph import Project

ADVICE_CASES = list(CASES)[:4]
HIDDEN_CASE = "LastFM, country 14 hidden by all"
HIDDEN_COUNTRY = "14"
TINY = 1e-9


@dataclass(frozen=True)
class Settings:
    """Round numbers, from a few trials on Facebook location and LastFM country."""

    folds: int = 5
    by_evidence: int = 12  # Candidates that the graph points to.
    by_share: int = 4  # Candidates that are common among the training users, and again those that they hide most.
    contender_size: float = 0.3  # A circle contends if it is this large beside the user's largest.
    steps: int = 20  # Of each propagation.
    trees: int = 300
    learning_rate: float = 0.05
    penalty: float = 30  # On the linear model's weights.
    leaves: int = 12
    feature_share: float = 0.2  # The features overlap heavily, so each tree needs few.


SETTINGS = Settings()


@dataclass(frozen=True)
class PublicView:
    """All that the features may read."""

    adjacency: sparse.csr_array
    shown: np.ndarray  # Users by values, 1 where the user shows the value.
    advised: np.ndarray  # For each user, whether the run advised them.


def load(database, run, attribute):
    """The public view after the run, and apart from it the id, row and value of each advised user with a value."""
    sql = "SELECT user FROM residual WHERE run = ? AND attribute = ? AND advised"
    advised = {user for (user,) in query(database, sql, run, attribute)}
    sql = "SELECT user FROM edits WHERE run = ? AND attribute = ? AND action = 'hide'"
    hiding = {user for (user,) in query(database, sql, run, attribute)}
    known = query(database, "SELECT user, value, public FROM user_values WHERE attribute = ?", attribute)
    ties = answered(database, run).ties

    users = sorted({user for tie in ties for user in tie} | {user for user, _, _ in known})
    index = {user: place for place, user in enumerate(users)}
    columns = {value: place for place, value in enumerate(sorted({value for _, value, _ in known}))}
    ends = np.array([(index[one], index[other]) for one, other in ties], dtype=int).reshape(-1, 2)
    half = sparse.csr_array((np.ones(len(ends)), ends.T), shape=(len(users), len(users)))

    shown = np.zeros((len(users), len(columns)))
    targets = []
    for user, value, public in sorted(known):
        if public and user not in hiding:
            shown[index[user], columns[value]] = 1
        elif user in advised:
            targets.append((user, index[user], columns[value]))
    return PublicView(half + half.T, shown, np.array([user in advised for user in users])), targets


def shares(scores):
    return scores / (scores.sum(axis=1, keepdims=True) + TINY)


def walk_matrix(weights):
    return sparse.diags_array(1 / (weights.sum(axis=1) + TINY)) @ weights


def propagate(matrix, start, damping):
    """Iterate x = start + damping · matrix · x. Damping may differ by user."""
    scores = start
    for _ in range(SETTINGS.steps):
        scores = start + damping * (matrix @ scores)
    return scores


def propagation_scores(view):
    """Each user's scores for each value, from the public values alone."""
    adjacency = view.adjacency
    silent = 1 - view.shown.sum(axis=1, keepdims=True)
    walk = walk_matrix(adjacency)
    scale = sparse.diags_array(1 / np.sqrt(adjacency.sum(axis=1) + TINY))
    symmetric = scale @ adjacency @ scale
    # A tie with common friends is seldom made up, and one between advised users often is.
    embedded = walk_matrix((adjacency @ adjacency) * adjacency + 0.1 * adjacency)
    trust = sparse.diags_array(np.where(view.advised, 0.1, 1))
    trusted = walk_matrix(adjacency @ trust)
    spreading = propagate(symmetric, view.shown, 0.8)
    centred = view.shown - (1 - silent) * shares(view.shown.sum(axis=0, keepdims=True))
    return {
        "harmonic": shares(propagate(walk, view.shown, 0.95 * silent)),
        "embedded": shares(propagate(embedded, view.shown, 0.9 * silent)),
        "trusted": shares(propagate(trusted, view.shown, 0.9 * silent)),
        "spreading": shares(spreading),
        "spreading for its size": shares(spreading / np.sqrt(1 + view.shown.sum(axis=0))),
        "two steps": shares(adjacency @ (adjacency @ view.shown)),
        "ridge": ridge(symmetric, centred, 1 - silent),
    }


def ridge(rows, targets, public):
    """Ridge regression of the public values on friend lists. It also finds values that friends do not share."""
    weights = np.zeros_like(targets)
    for _ in range(2 * SETTINGS.steps):
        weights += rows.T @ (public * (targets - rows @ weights)) - 0.1 * weights
    return rows @ weights


def silence_features(view):
    """Who shows nothing. A value that all its holders hide leaves only this trace."""
    walk = walk_matrix(view.adjacency)
    features = {"friends": view.adjacency.sum(axis=1)}
    for name, flag in {"silent": 1 - view.shown.sum(axis=1), "advised": view.advised.astype(float)}.items():
        features[f"{name} friends"] = walk @ flag
        features[f"{name} two steps out"] = walk @ (walk @ flag)
        features[f"{name} smoothed"] = walk @ propagate(walk, flag, 0.85)
    return features


def tie_weights(view, friends, among, overlap, degree):
    """Ways to weigh a user's friendships, by the signs that one is made up."""
    common = among.sum(axis=1)
    # Paths of three from the user to each friend, with nobody on them twice.
    paths = overlap.sum(axis=1)
    advised = view.advised[friends]
    return {
        "all": np.ones(len(friends)),
        "no common friend": common == 0,
        "no path of three": paths == 0,
        "common friends": common,
        "jaccard": common / (len(friends) + degree - common),
        "share of theirs": common / degree,
        "paths of three": paths / degree,
        "few friends": 1 / degree,
        "log degree": np.log1p(degree),
        "advised": advised,
        "not advised": ~advised,
    }


def circle_features(members, among, overlap, degree):
    """How tight each value's circle is. `members` is friends by values: how far each seems to hold each."""
    size = members.sum(axis=0)
    pairs = size**2 - (members**2).sum(axis=0) + 0.1
    inside = among @ members
    ties = (members * inside).sum(axis=0)
    cosine = overlap / np.sqrt(np.outer(degree, degree))
    log_degree = np.log(degree)
    mean_degree = log_degree @ members / (size + TINY)
    return {
        "size": size,
        "density": ties / pairs,
        "ties each": ties / (size + 0.1),
        "ties kept inside": ties / (inside.sum(axis=0) + 0.1),
        "linked members": (members * np.minimum(inside, 1)).sum(axis=0),
        "overlap": (members * (cosine @ members)).sum(axis=0) / pairs,
        "pairs that overlap": (members * ((overlap > 0) @ members)).sum(axis=0) / pairs,
        "overlap with the rest": (members * (cosine @ (1 - members))).sum(axis=0) / (size + 0.1),
        "degree": mean_degree,
        "degree spread": log_degree**2 @ members / (size + TINY) - mean_degree**2,
        "degree against size": mean_degree - np.log1p(size),
    }


def friend_features(view, user, seeming):
    """For one user and every value, what the friends say."""
    friends = view.adjacency[[user]].indices
    lists = view.adjacency[friends]
    degree = lists.sum(axis=1)
    among = lists[:, friends].toarray()
    overlap = (lists @ lists.T).toarray() - 1  # Any two of them have the user in common.
    np.fill_diagonal(overlap, 0)
    shown = view.shown[friends]
    guessed = seeming[friends] - shown

    features = {}
    for name, weights in tie_weights(view, friends, among, overlap, degree).items():
        features[f"tie, shown: {name}"] = weights @ shown / (weights.sum() + TINY)
        features[f"tie, guessed: {name}"] = weights @ guessed / (weights.sum() + TINY)
    for kind, members in {"shown": shown, "seeming": seeming[friends]}.items():
        for name, column in circle_features(members, among, overlap, degree).items():
            features[f"circle, {kind}: {name}"] = column
    return features


def stranger_features(view, user, degree, seeming):
    """What is said by those who look like friends and are not, since a removed friend keeps the common ones."""
    friends = view.adjacency[[user]].indices
    lists = view.adjacency[friends]
    common = lists.sum(axis=0)
    resource = (1 / degree[friends]) @ lists
    is_stranger = common > 0
    is_stranger[[user, *friends]] = False
    strangers = np.flatnonzero(is_stranger)
    cosine = common[strangers] / np.sqrt(degree[strangers] * len(friends))
    likeness = {
        "cosine squared": cosine**2,
        "cosine to the fourth": cosine**4,
        "resource allocation": resource[strangers] ** 2,
    }
    features = {}
    shown = view.shown[strangers]
    guessed = seeming[strangers] - shown
    for name, weights in likeness.items():
        features[f"stranger, shown: {name}"] = weights @ shown / (weights @ shown.sum(axis=1) + TINY)
        features[f"stranger, guessed: {name}"] = weights @ guessed / (weights @ guessed.sum(axis=1) + TINY)
    return features


def pair_features(view, users):
    """Named arrays of users by values."""
    scores = propagation_scores(view)
    # Squaring sharpens the guesses, so that a friend counts mainly in one circle.
    seeming = shares((scores["embedded"] + scores["trusted"]) ** 2)
    features = {f"score: {name}": each[users] for name, each in scores.items()}
    shape = len(users), view.shown.shape[1]
    degree = view.adjacency.sum(axis=1)
    for place, user in enumerate(users):
        local = friend_features(view, user, seeming) | stranger_features(view, user, degree, seeming)
        for name, column in local.items():
            if name not in features:
                features[name] = np.zeros(shape, dtype=np.float32)
            features[name][place] = column

    # Trees see one pair at a time, so they must be told how it stands against the user's other large circles.
    size = features["circle, seeming: size"]
    contender = size >= SETTINGS.contender_size * size.max(axis=1, keepdims=True)
    for name, each in list(features.items()):
        best = np.where(contender, each, -np.inf).max(axis=1, keepdims=True)
        features[f"{name}, against the contenders"] = each - best
    for name in [*(f"score: {name}" for name in scores), "circle, shown: size", "circle, seeming: size"]:
        features[f"{name}, the best"] = np.broadcast_to(features[name].max(axis=1, keepdims=True), shape)
    for name, column in silence_features(view).items():
        features[f"user: {name}"] = np.broadcast_to(column[users, None], shape)
    return features


def assign_folds(adjacency, users):
    """Users with the same friends share a fold, or one would be the other's answer key."""
    groups = {}
    # Those with no friends are not twins, and may be too many for one fold.
    keys = [frozenset(adjacency[[user]].indices) or user for user in users]
    group = [groups.setdefault(key, len(groups)) for key in keys]
    return np.random.default_rng(0).permutation(len(groups))[group] % SETTINGS.folds


def shortlist(evidence, public_counts, training_counts):
    """Each user's candidates, as columns of the value matrix."""
    # A value that only the scored fold holds is not known to the attacker.
    known = np.flatnonzero(public_counts + training_counts)
    common = np.argsort(-training_counts[known], kind="stable")
    most_hidden = np.argsort(-training_counts[known] / (1 + public_counts[known]), kind="stable")
    priority = evidence[:, known]
    priority[:, common[: SETTINGS.by_share]] = np.inf
    priority[:, most_hidden[: SETTINGS.by_share]] = np.inf
    length = SETTINGS.by_evidence + 2 * SETTINGS.by_share
    return known[np.argsort(-priority, axis=1, kind="stable")[:, :length]]


def fit_ranker(pairs, correct):
    """Boosted trees under a softmax over each user's candidates. `pairs` is users by candidates by features."""

    def softmax_loss(scores, _):
        scores = scores.reshape(correct.shape)
        chances = shares(np.exp(scores - scores.max(axis=1, keepdims=True)))
        return (chances - correct).ravel(), (chances * (1 - chances)).ravel()

    options = {
        "objective": softmax_loss,
        "learning_rate": SETTINGS.learning_rate,
        "num_leaves": SETTINGS.leaves,
        "feature_fraction": SETTINGS.feature_share,
        "lambda_l2": 5,
        "max_bin": 63,
        "feature_pre_filter": False,
        "force_col_wise": True,
        "num_threads": 1,
        "verbose": -1,
    }
    return lightgbm.train(options, lightgbm.Dataset(np.vstack(pairs), correct.ravel()), SETTINGS.trees)


def fit_linear(pairs, correct):
    """The weights of a conditional logit. It adds up many weak signs, which trees do badly on few users."""
    flat = pairs.reshape(-1, pairs.shape[2])

    def loss(weights):
        scores = (flat @ weights.astype(np.float32)).reshape(correct.shape)
        log_chances = special.log_softmax(scores.astype(float), axis=1)
        errors = (np.exp(log_chances) - correct).astype(np.float32)
        value = SETTINGS.penalty * weights @ weights / 2 - log_chances[correct].sum()
        return value, SETTINGS.penalty * weights + errors.ravel() @ flat

    return optimize.minimize(loss, np.zeros(flat.shape[1]), jac=True, method="L-BFGS-B", options={"maxiter": 100}).x


def standardise(pairs, training):
    """Each feature and its signed root, on one scale, for the linear model."""
    both = np.concatenate([pairs, np.sign(pairs) * np.sqrt(np.abs(pairs))], axis=2)
    both -= both.mean(axis=1, keepdims=True)
    return both / (both[training].std(axis=(0, 1)) + 1e-4)


def cross_validate(features, public_counts, truth, folds):
    """Each user's guessed value, by a ranker that knows no private value from their fold."""
    evidence = features["score: spreading for its size"] + features["score: embedded"]
    guesses = np.full(len(truth), -1)
    for fold in np.unique(folds):
        training = folds != fold
        training_counts = np.bincount(truth[training], minlength=len(public_counts))
        candidates = shortlist(evidence, public_counts, training_counts)
        correct = candidates == truth[:, None]
        columns = [np.take_along_axis(each, candidates, axis=1) for each in features.values()]
        columns.append(public_counts[candidates])
        columns.append(training_counts[candidates])
        columns.append((training_counts / (1 + public_counts))[candidates])
        pairs = np.stack(columns, axis=2, dtype=np.float32)

        teachable = training & correct.any(axis=1)
        ranker = fit_ranker(pairs[teachable], correct[teachable])
        scores = ranker.predict(np.vstack(pairs[~training]), num_threads=1)
        scores = scores.reshape(-1, candidates.shape[1])
        # With two values the signs are many and weak. With more, the linear model only blurs the trees.
        if candidates.shape[1] == 2:
            scaled = standardise(pairs, training)
            scores += scaled[~training] @ fit_linear(scaled[teachable], correct[teachable])
        best = scores.argmax(axis=1)
        guesses[~training] = candidates[~training, best]
    return guesses


def named(database, run, attribute):
    """For each advised user with a private value, whether this attacker names it after the run's steps."""
    view, targets = load(database, run, attribute)
    if len(targets) < 10 * SETTINGS.folds:
        raise ValueError(
            f"Run {run} advised {len(targets)} users with a private {attribute!r}, too few to learn from. "
            f"Check the run and the attribute, or advise {10 * SETTINGS.folds} users or more."
        )
    ids, users, truth = map(np.array, zip(*targets, strict=True))
    folds = assign_folds(view.adjacency, users)
    guesses = cross_validate(pair_features(view, users), view.shown.sum(axis=0), truth, folds)
    return dict(zip(ids.tolist(), (guesses == truth).tolist(), strict=True))


def latest_run(database):
    return query(database, "SELECT max(run) FROM residual")[0][0]


def guessed_by_product(database, run, attribute):
    """For each advised user, whether the run's own last guess is right."""
    sql = """
        SELECT user, guess_after IS value FROM residual JOIN user_values USING (user, attribute)
        WHERE run = ? AND attribute = ? AND advised
    """
    return dict(query(database, sql, run, attribute))


def share(hits, users):
    return np.mean([hits[user] for user in users])


def advice_case(data, scratch, seed, title, acceptance):
    """By the row's title: how many were advised, the reported share, and this attacker's."""
    name, attribute, count = CASES[title]
    result = Trial(data, scratch, seed, name, attribute, count).recommend(acceptance=acceptance)
    database = scratch / "trial.db"
    hits = named(database, latest_run(database), attribute)
    hidden = [user for (user,) in query(database, "SELECT user FROM residual WHERE status = 'hidden'")]
    guessed = guessed_by_product(database, latest_run(database), attribute)
    return {
        title: (len(hits), reported_share(residual(result)), share(hits, hits)),
        f"{title}: those called `hidden`": (len(hidden), share(guessed, hidden), share(hits, hidden)),
    }


def hidden_case(data, scratch, seed, everyone, acceptance):
    """As `advice_case`, when all the holders of one country hide it, and a random quarter of everyone else."""
    with open(data / "lastfm" / "users.csv", newline="") as lines:
        countries = {each["user"]: each["country"] for each in csv.DictReader(lines)}
    holders = {user for user, country in countries.items() if country == HIDDEN_COUNTRY}
    others = sorted(countries.keys() - holders)
    private = holders | set(random.Random(seed).sample(others, len(others) // 4))
    columns = {
        "user": list(countries),
        "country": list(countries.values()),
        "public": [user not in private for user in countries],
    }
    database = scratch / "hidden.db"
    project = Project(database)
    project.import_graph(data / "lastfm" / "edges.csv", columns, replace=True)
    project.audit()
    result = project.recommend(everyone=everyone, acceptance=acceptance)

    run = latest_run(database)
    hits = named(database, run, "country")
    figures = {HIDDEN_CASE: (len(hits), reported_share(residual(result)), share(hits, hits))}
    if advised := holders & hits.keys():
        reported = share(guessed_by_product(database, run, "country"), advised)
        figures[f"{HIDDEN_CASE}: its holders"] = len(advised), reported, share(hits, advised)
    return figures


def print_cases(data, titles, seeds, everyone, acceptance):
    heading("Advised", "Users", "Reported", "Second attacker")
    for title in titles:
        rows = {}
        for seed in seeds:
            with tempfile.TemporaryDirectory() as scratch:
                if title == HIDDEN_CASE:
                    figures = hidden_case(data, Path(scratch), seed, everyone, acceptance)
                else:
                    figures = advice_case(data, Path(scratch), seed, title, acceptance)
            for name, each in figures.items():
                rows.setdefault(name, []).append(each)
        for name, each in rows.items():
            users, reported, second = zip(*each, strict=True)
            row(name, f"{np.mean(users):,.0f}", spread(reported, ".2f"), spread(second, ".2f"))
        if title == HIDDEN_CASE and len(rows) == 1:
            row(f"{title}: its holders", 0, "none advised", "none advised")


def print_database(database, run, attribute):
    hits = named(database, run, attribute)
    reported = share(guessed_by_product(database, run, attribute), hits)
    heading("Advised", "Users", "`guess_after` is right", "Second attacker")
    row(f"{attribute}, run {run}", f"{len(hits):,}", f"{reported:.2f}", f"{share(hits, hits):.2f}")


def main():
    titles = [*ADVICE_CASES, HIDDEN_CASE]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("data", type=Path, nargs="?")
    source.add_argument("--database", type=Path, help="attack a run on this database's latest snapshot")
    parser.add_argument("--cases", nargs="+", choices=titles, default=titles, metavar="CASE", help="; ".join(titles))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--everyone", action="store_true", help="where a country is hidden, advise every private user")
    parser.add_argument("--acceptance", help="as for recommend")
    parser.add_argument("--attribute", help="needed with --database")
    parser.add_argument("--run", type=int, help="the latest by default")
    given = parser.parse_args()
    if given.data:
        print_cases(given.data, given.cases, given.seeds, given.everyone, given.acceptance)
    elif not given.attribute:
        parser.error("--database needs --attribute")
    else:
        try:
            run = latest_run(given.database) if given.run is None else given.run
            print_database(given.database, run, given.attribute)
        except (ValueError, sqlite3.Error) as error:
            parser.error(f"{given.database}: {error}")


if __name__ == "__main__":
    main()
