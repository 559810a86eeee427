"""Does a package let anyone pick out a set of private users in which some value is too common?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.learned.chances import Chances
from shieldgraph.model import Attribute, Floats, Graph, Ints, Labels, Mask, mask_of, pair_ends
from shieldgraph.model.locality import communities
from shieldgraph.options import AuditOptions
from shieldgraph.risk.assessment import Assessment
from shieldgraph.risk.findings import Findings
from shieldgraph.risk.informed import InformedModel
from shieldgraph.risk.model import RiskModel
from shieldgraph.risk.release.mirrors import MARK, Mirror, ceilings_of
from shieldgraph.risk.release.rows import identical_classes
from shieldgraph.risk.scale import RiskScale
from shieldgraph.risk.share import Share

_FEWEST_HOLDERS = 10  # With fewer, a share says little, and each holder is judged by the attacker's chance instead.
_SMALLEST_SET = 5
_FEWEST_COMMUNITIES, _SMALLEST_COMMUNITY = 10, 30
_ERRORS_FOR_ALL, _ERRORS_FOR_FEWER = 1.0, 3.0
"""The standard errors by which a set must be above its ceiling. Of the many smaller sets, one would be by luck."""


@dataclass(frozen=True, eq=False)
class PickedSet:
    """Some users whom a package lets one pick out for a value."""

    value: int
    users: Ints
    holders: int
    base: float

    @property
    def share(self) -> float:
        return self.holders / len(self.users)


@dataclass(frozen=True, eq=False)
class Inspection:
    """Of one attribute in one package."""

    findings: Findings
    """On the private users. Whoever is hidden among identical others has the risk that their class allows at most."""
    by_twins: Mask
    """For each user of the graph."""
    worst: PickedSet | None
    """The class that strays most, if all are hidden in one. Otherwise the attacker's best set of a value's own size."""
    leaks: list[PickedSet]
    """It passes if there is none."""


def inspect(attack: Attack, attribute: Attribute, mirrors: Sequence[Mirror], changed: Mask, seed: int) -> Inspection:
    """By an attacker that starts afresh on this view, knows who was `changed`, and learns from the other blanks."""
    name, private, base = attribute.name, attribute.private, attribute.known.shares
    blanks = attribute.known.for_users(private.labelled | mirrors[0].labels.labelled) if mirrors else private
    classes, ceilings = identical_classes(attack.view), ceilings_of(attribute)
    by_twins = Mirror(name, blanks, ceilings).covered(classes) & private.labelled
    for each in mirrors[1:]:
        by_twins &= each.covered(classes) | ~each.labels.labelled

    assessment = Assessment.from_models(attack, RiskModel(attack, name, blanks, AuditOptions(seed=seed)))
    informed = InformedModel.fit(assessment, attack, name, changed, blanks, seed=seed + 1)
    found = informed.findings(attack, blanks, np.zeros_like(changed))
    scale, chances = RiskScale(base, MARK), informed.chances(blanks)
    if chances:  # The package lacks some public values, which count toward each base all the same.
        risk = scale.risks(chances, found.users, blanks)
        found = replace(found, risk=risk, exposed=scale.exposes(risk))
    shares = _shares_in_class(blanks, classes)
    bounds = scale.risks_of(shares, found.users, blanks)
    hidden = by_twins[found.users]
    found = replace(found, risk=np.where(hidden, bounds, found.risk), exposed=found.exposed & ~hidden)

    own = found[private.labelled[found.users]]
    if by_twins[private.users].all():
        label = np.where(private.labelled[blanks.users], shares - base[blanks.values], -np.inf).argmax()
        value, users = int(blanks.values[label]), found.users[classes[found.users] == classes[blanks.users[label]]]
        return Inspection(own, by_twins, PickedSet(value, users, round(shares[label] * len(users)), base[value]), [])
    sets = [*_picked(chances, blanks, base, np.random.default_rng([seed, 8]))] if chances else []
    worst = max((each[0] for each in sets), key=lambda each: each.share - each.base, default=None)
    leaks = [*_leaks(sets, found, blanks, base, ceilings)]
    if not attribute.public:  # No friend shows a value, so the attacker has nothing to tell communities apart by.
        leaks += _telling_communities(attack.graph, blanks, base, ceilings)
    return Inspection(own, by_twins, worst, leaks)


def _shares_in_class(labels: Labels, classes: Ints) -> Floats:
    """Beside the labels."""
    own = classes[labels.users].astype(np.int64)
    _, pair, counts = np.unique(own << 32 | labels.values, return_inverse=True, return_counts=True)
    return counts[pair] / np.bincount(classes[labels.labelled])[own]


def _picked(chances: Chances, blanks: Labels, base: Floats, random: np.random.Generator) -> Iterator[list[PickedSet]]:
    """For each value that has enough holders: as many users as hold it, then half as many, and so on."""
    users = np.flatnonzero(blanks.labelled)
    rows = random.permutation(len(users))  # Equal chances go by lot.
    for value in np.flatnonzero(blanks.counts >= _FEWEST_HOLDERS).tolist():
        size, order = (
            int(blanks.counts[value]),
            np.argsort(-chances.of_values(rows, np.full(len(rows), value)), kind="stable"),
        )
        picked = users[rows[order[:size]]]
        holders = blanks.holds(picked, np.array(value)).cumsum()
        sizes = [each for each in size >> np.arange(size.bit_length()) if each >= _SMALLEST_SET]
        yield [PickedSet(value, picked[:each], int(holders[each - 1]), float(base[value])) for each in sizes]


def _telling_communities(graph: Graph, blanks: Labels, base: Floats, ceilings: Floats) -> Iterator[PickedSet]:
    """Anyone can find a community, and to know one member's value is then to guess the others'."""
    numbers = communities(graph, max(graph.user_count // _FEWEST_COMMUNITIES, _SMALLEST_COMMUNITY))
    sizes, own = np.bincount(numbers[blanks.labelled]), numbers[blanks.users].astype(np.int64)
    pairs, counts = np.unique(own << 32 | blanks.values, return_counts=True)
    number, value = pair_ends(pairs)
    for at in np.flatnonzero((sizes[number] >= _SMALLEST_COMMUNITY) & (counts >= ceilings[value] * sizes[number])):
        if Share.from_counts(int(counts[at]), int(sizes[number[at]]), _ERRORS_FOR_FEWER).low >= ceilings[value[at]]:
            users = np.flatnonzero((numbers == number[at]) & blanks.labelled)
            yield PickedSet(int(value[at]), users, int(counts[at]), float(base[value[at]]))


def _leaks(
    sets: Sequence[Sequence[PickedSet]], found: Findings, blanks: Labels, base: Floats, ceilings: Floats
) -> Iterator[PickedSet]:
    for value in np.flatnonzero(blanks.shares >= ceilings).tolist():  # The blank cells themselves.
        yield PickedSet(value, found.users, int(blanks.counts[value]), float(base[value]))
    for of_value in sets:
        for place, each in enumerate(of_value):
            errors = _ERRORS_FOR_FEWER if place else _ERRORS_FOR_ALL
            if Share.from_counts(each.holders, len(each.users), errors).low >= ceilings[each.value]:
                yield each
                break
    unmeasured = np.setdiff1d(blanks.by_frequency, [each[0].value for each in sets])
    exposed = blanks.among(unmeasured).for_users(mask_of(found.users[found.exposed], blanks.user_count))
    for value in exposed.by_frequency.tolist():
        users = exposed.users[exposed.values == value]
        yield PickedSet(value, users, len(users), float(base[value]))
