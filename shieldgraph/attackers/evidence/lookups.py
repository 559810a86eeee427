"""What goes with a value among the public users: their other values, their number of friends, their friends' values."""

from collections.abc import Set
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_array, hstack

from shieldgraph.attackers.propagation.adjacency import Adjacency, held_block
from shieldgraph.attackers.propagation.messages import weighted_degrees
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.model import NONE, Floats, Ints, Labels, PublicView, offsets

_BANDS = 24  # For numbers, beside each number on its own.
_PRIORS = 0.1 * 3.0 ** np.arange(9)
_MOST_ODDS = 40


@dataclass(frozen=True)
class Profile(Attacker):
    """The user's own public values of the other attributes, by naive Bayes."""

    zero_is_no_evidence = needs_other_attributes = True

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        others = _groupings(view, view.public.keys() - {attribute})
        return _Lookup.of([_with_the_rest(each) for each in others], view.public[attribute], 1.0)


@dataclass(frozen=True)
class FriendCount(Attacker):
    """The number of friends, in bands that double. Three staggered sets of them are averaged."""

    zero_is_no_evidence = True

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        doublings = np.log2(view.graph.degrees + 0.5) + 1
        bands = [Labels.from_codes((doublings + shift / 3).astype(np.int32), 34) for shift in range(3)]
        return _Lookup.of(bands, view.public[attribute], 1 / 3)


@dataclass(frozen=True)
class FriendsValues(Attacker):
    """The values that friends show, whether or not like goes with like."""

    zero_is_no_evidence = True

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        groups = _matrix(_groupings(view, self._read(view, attribute)), view.graph.user_count)
        adjacency, public = Adjacency.of(view.graph), view.public[attribute]
        friends = np.bincount(view.graph.friends_of(np.flatnonzero(public.labelled)), minlength=public.user_count)
        degrees, sizes = weighted_degrees(view.graph, None), (groups.T @ friends).astype(np.float32)
        return partial(
            _through_friends, adjacency, groups, sizes, degrees, float(degrees[public.labelled].sum()), public
        )

    def _read(self, view: PublicView, attribute: str) -> Set[str]:
        return {attribute}


@dataclass(frozen=True)
class FriendsProfiles(FriendsValues):
    """The values of the other attributes that friends show."""

    needs_other_attributes = True

    def _read(self, view: PublicView, attribute: str) -> Set[str]:
        return view.public.keys() - {attribute}


@dataclass(frozen=True, eq=False)
class _Lookup:
    """Multiplies each value's base rate by how much commoner it is in each of the user's groups."""

    groups: csr_array
    counts: csr_array
    """By group and value."""
    sizes: Floats
    priors: Floats
    """For each group, how many average users are added to it."""
    base: Floats
    trust: float

    @classmethod
    def of(cls, groupings: list[Labels], public: Labels, trust: float) -> _Lookup:
        priors = [_best_prior(grouping, public) for grouping in groupings]
        kept = [grouping for grouping, prior in zip(groupings, priors, strict=True) if prior]
        groups = _matrix(kept, public.user_count)
        counts, sizes = (groups.T @ _matrix([public], public.user_count)).tocsc(), groups.T @ public.labelled
        weights = np.repeat([*filter(None, priors)], [grouping.value_count for grouping in kept])
        return cls(groups, counts, sizes, weights, public.shares, trust)

    def __call__(self, values: Ints, users: Ints | None) -> Floats:
        groups, base = self.groups if users is None else self.groups[users], self.base[values].astype(np.float32)
        if not groups.shape[1]:
            return np.zeros((groups.shape[0], len(values)), np.float32)
        table = _log_ratios(self.counts[:, values].toarray(), self.sizes[:, None], self.priors[:, None], base)
        return _odds(groups @ (self.trust * table), base)


def _through_friends(
    adjacency: Adjacency,
    groups: csr_array,
    sizes: Floats,
    degrees: Floats,
    ends: float,
    public: Labels,
    values: Ints,
    users: Ints | None,
) -> Floats:
    """Friends are far from independent, so together they count as the root of their number.

    `ends` is the number of friends that the public users have in all.
    """
    taught, answers = held_block(public, values)
    counts = groups.T @ adjacency.sent(taught, answers)
    usual = np.einsum("u,uv->v", degrees[taught], answers) / ends + np.float32(1e-9)
    sums = adjacency.received(users, groups @ _log_ratios(counts, sizes[:, None], 2 * float(degrees.mean()), usual))
    sums /= np.sqrt(degrees if users is None else degrees[users])[:, None]
    return _odds(sums[:, : len(values)], public.shares[values].astype(np.float32))


def _log_ratios(counts: Floats | Ints, sizes: Floats | Ints, prior: Floats | float, base: Floats) -> Floats:
    return np.log((counts / base + prior) / (sizes + prior)).astype(np.float32)


def _odds(log_ratios: Floats, base: Floats) -> Floats:
    """In place."""
    np.exp(log_ratios.clip(-_MOST_ODDS, _MOST_ODDS, out=log_ratios), out=log_ratios)
    return np.multiply(log_ratios, base, out=log_ratios)


def _best_prior(grouping: Labels, public: Labels) -> float:
    """The one that best predicts each public user from all the others; 0 if none beats the base rates."""
    groups = grouping.first[public.users]
    groups, values = groups[groups != NONE], public.values[groups != NONE]
    _, pair, alike = np.unique(groups.astype(np.int64) << 32 | values, return_inverse=True, return_counts=True)
    sizes = np.bincount(grouping.of(public.labelled).values, minlength=grouping.value_count)[groups] - 1
    base = np.maximum(public.counts[values] - 1, 0.5) / max(np.count_nonzero(public.labelled) - 1, 1)
    gains = [_log_ratios(alike[pair] - 1, sizes, prior, base).sum(dtype=np.float64) for prior in _PRIORS]
    return float(_PRIORS[np.argmax(gains)]) if max(gains) > 1 else 0.0


def _groupings(view: PublicView, attributes: Set[str]) -> list[Labels]:
    """Ways to group the users by these attributes."""
    groupings = []
    for name in sorted(attributes):
        groupings.append(labels := view.numbers.get(name, view.public[name]))
        if name in view.numbers and len(labels):
            bands = _BANDS * offsets(labels.counts)[labels.values] // len(labels)
            groupings.append(Labels.from_pairs(labels.user_count, _BANDS, labels.users, bands))
    return groupings


def _with_the_rest(labels: Labels) -> Labels:
    """To show nothing can say something too."""
    rest = Labels.from_codes(np.where(labels.labelled, NONE, labels.value_count), labels.value_count + 1)
    return rest | labels


def _matrix(groupings: list[Labels], user_count: int) -> csr_array:
    """By user and group, with the groupings side by side."""
    parts = [
        csr_array((np.ones(len(each), np.float32), each.values, each.indptr), (user_count, each.value_count))
        for each in groupings
    ]
    return hstack([csr_array((user_count, 0), dtype=np.float32), *parts], format="csr")
