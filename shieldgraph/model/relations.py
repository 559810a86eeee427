"""What everybody knows about how two attributes go together: a city tells its country, a hometown is often the city.

The operator's data stands in for that knowledge, private values included. It is the only way in which a user's own
private value can reach the attacker's chances for them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from shieldgraph.model.arrays import NONE, Ints
from shieldgraph.model.attributes import Attribute

_SAMPLE = 50_000  # Users on whom a relation is looked for.
_FEWEST = 10  # Users who must bear it out.
_PLAINLY = 0.9  # From 0 by chance to 1: how often users who share a source value must share the target's.
_MANY_TIMES = 2  # How much more often than by chance two values must be the same.


@dataclass(frozen=True, eq=False)
class Relation:
    source: str
    target: str
    table: Ints
    """For each value of `source`, and `NONE` last: the value of `target` that goes with it, or `NONE`."""
    certain: bool
    """Whether the source determines the target. Otherwise the target often repeats it."""


def relations_among(attributes: Sequence[Attribute]) -> Iterator[Relation]:
    held = {each.name: each.known.first for each in attributes} if len(attributes) > 1 else {}
    for source, target in permutations(attributes, 2):
        both = (held[source.name] != NONE) & (held[target.name] != NONE)
        sources = held[source.name][both]
        targets = held[target.name][both]
        some = slice(None, None, 1 + len(sources) // _SAMPLE)
        if _determines(sources[some], targets[some]):
            yield Relation(source.name, target.name, _commonest(sources, targets, len(source.values)), certain=True)
        elif _repeats((namesakes := _namesakes(source, target))[sources[some]], targets[some]):
            yield Relation(source.name, target.name, namesakes, certain=False)


def _determines(sources: Ints, targets: Ints) -> bool:
    """Each user is compared with the next who has the same source value."""
    order = np.argsort(sources, kind="stable")
    neighbours = sources[order][1:] == sources[order][:-1]
    agreeing = (targets[order][1:] == targets[order][:-1])[neighbours]
    by_chance = np.square(np.bincount(targets) / max(len(targets), 1)).sum()
    could_differ = len(agreeing) * (1 - by_chance)
    return bool(could_differ >= _FEWEST and np.count_nonzero(~agreeing) <= (1 - _PLAINLY) * could_differ)


def _commonest(sources: Ints, targets: Ints, source_count: int) -> Ints:
    pairs, counts = np.unique(sources.astype(np.int64) << 32 | targets, return_counts=True)
    pairs = pairs[np.argsort(-counts, kind="stable")]
    listed, first = np.unique(pairs >> 32, return_index=True)
    table = np.full(source_count + 1, NONE, np.int32)
    table[listed] = pairs[first].astype(np.int32)
    return table


def _namesakes(source: Attribute, target: Attribute) -> Ints:
    codes = {text.casefold(): code for code, text in enumerate(target.values)}
    return np.array([*(codes.get(text.casefold(), NONE) for text in source.values), NONE], np.int32)


def _repeats(namesakes: Ints, targets: Ints) -> bool:
    same = np.count_nonzero(namesakes == targets)
    if same < _FEWEST:
        return False
    by_chance = np.bincount(targets, minlength=namesakes.max() + 1)[namesakes[namesakes != NONE]].sum() / len(targets)
    return bool(same > _MANY_TIMES * by_chance)
