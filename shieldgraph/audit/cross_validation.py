"""Score the informed attacker by cross-validation, so that it is never marked on a user whom it was taught."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.learned.features import Evidence
from shieldgraph.attackers.learned.ranker import Examples, Ranker
from shieldgraph.model import NONE, Graph, Ints, Labels, Mask, twin_classes

_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Cases:
    """Some holders of one attribute, on one graph."""

    users: Ints
    truth: Labels
    candidates: Ints
    examples: Examples
    named: dict[str, Mask]
    """For each of the other attackers, whom it names."""

    @classmethod
    def of(cls, attack: Attack, attribute: str, truth: Labels, advised: Mask, seed: int) -> "Cases":
        users = np.flatnonzero(truth.labelled)
        evidence = Evidence.of(attack, attribute, advised, users, seed)
        candidates, features = evidence.features(users)
        named = {name: truth.holds(users, guesses) for name, guesses in evidence.guesses(users).items()}
        return cls(users, truth, candidates, Examples(features, truth.holds(users[:, None], candidates)), named)


def informed_names(
    cases: Cases, graph: Graph, groups: Ints | None, practice: Sequence[Examples], random: np.random.Generator
) -> tuple[Mask, str]:
    """Whom the informed attacker names, and a remark on how.

    It is free to use any simpler attack, so the best of them counts where the ranker does worse.
    """
    twins = twin_classes(graph, cases.users)
    folds = deal(twins, None if groups is None else groups[cases.users], random)
    ways, ranked = {}, _ranked(cases.examples, folds, practice, random)
    if ranked is None:
        ways["an upper bound: too few users to train it on"] = _ceiling(cases, twins)
    else:
        ways[f"practised on {sum(map(len, practice)):,} public users" if practice else ""] = ranked
        # Practice misleads where it is unlike the real edits.
        if practice and (unpractised := _ranked(cases.examples, folds, (), random)) is not None:
            ways[""] = unpractised
    ways |= {f"does best by copying {name}": named for name, named in cases.named.items()}
    ways["does best by guessing the commonest value"] = _commonest(cases, folds)
    remark = max(ways, key=lambda way: np.count_nonzero(ways[way]))
    return ways[remark], remark


def deal(twins: Ints, groups: Ints | None, random: np.random.Generator) -> Ints:
    """A fold for each user. Twins and groups stay together: to learn a twin's value is to learn a wrong answer."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    if groups is not None:
        _, first, group = np.unique(groups, return_index=True, return_inverse=True)
        links = csr_array((groups != NONE, (twins, twins[first][group])), (twins.max() + 1,) * 2)
        links.eliminate_zeros()
        twins = connected_components(links, directed=False)[1][twins]
    return random.permutation(twins.max() + 1)[twins] % _FOLDS


def _ranked(examples: Examples, folds: Ints, practice: Sequence[Examples], random: np.random.Generator) -> Mask | None:
    named = np.zeros(len(examples), bool)
    for fold in np.unique(folds):
        tested = folds == fold
        ranker = Ranker.train(Examples.joined(examples.of(~tested), *practice), random)
        if ranker is None:
            return None
        named[tested] = examples.right[tested, ranker.chances(examples.features[tested]).argmax(axis=1)]
    return named


def _commonest(cases: Cases, folds: Ints) -> Mask:
    guesses, folds_of_labels = np.full(len(folds), NONE), folds[np.searchsorted(cases.users, cases.truth.users)]
    for fold in range(_FOLDS):
        if len(taught := cases.truth.values[folds_of_labels != fold]):
            guesses[folds == fold] = np.bincount(taught).argmax()
    return cases.truth.holds(cases.users, guesses)


def _ceiling(cases: Cases, twins: Ints) -> Mask:
    """The most that any ranker could name: it picks the luckiest candidate, but the same one for twins."""
    holders = np.zeros((twins.max() + 1, cases.candidates.shape[1]), int)
    shared = cases.candidates[np.unique(twins, return_index=True)[1][twins]]
    right = cases.truth.holds(cases.users[:, None], shared)
    np.add.at(holders, twins, right)
    return right[np.arange(len(twins)), holders.argmax(axis=1)[twins]]
