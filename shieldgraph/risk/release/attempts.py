"""From the least change to the most, until a package passes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shieldgraph.defences.chance import keyed_random
from shieldgraph.defences.protocol import Request
from shieldgraph.model import Attribute, Labels, Mask, Steps, mask_of
from shieldgraph.risk.release.gate import Inspection
from shieldgraph.risk.release.mirrors import Mirror, mirrors_for
from shieldgraph.risk.release.protection import blanked, blended, taken_out

_WIDENINGS = 3
_CLEARLY = 5  # Standard errors.
_MANY = 0.1  # Of the users. Where a package gives so many away, a column goes before anyone's friendships do.


@dataclass(frozen=True, eq=False)
class Draft:
    """What a package is to be."""

    steps: Steps
    """To the friendships."""
    columns: dict[str, Labels]
    """The values to show, before the rare ones are taken out."""
    mirrors: list[Mirror]


type Inspect = Callable[[Draft], dict[str, Inspection]]
"""It writes a draft, reads it back, and attacks it."""


def first_that_passes(
    request: Request, secrets: Sequence[Attribute], columns: Mapping[str, Labels], take_out: bool, inspect: Inspect
) -> tuple[Draft, dict[str, Inspection]]:
    """Or else the last that was tried.

    Where some show an attribute, their values point to their friends', so all its private users are protected from
    the start. Where nobody does, only those are whom the package turns out to give away.
    """
    count, columns = request.graph.user_count, dict(columns)
    protected = {each.name: each.private.labelled & bool(each.public) for each in secrets}
    draft, widenings = _draft(request, secrets, protected, columns, take_out), 0
    while True:
        found = inspect(draft)
        leaking = {name: _given_away(each, count) for name, each in found.items() if each.leaks}
        if not leaking:
            return draft, found
        worst = max((each for each in secrets if each.name in leaking), key=lambda each: leaking[each.name].sum())
        if leaking[worst.name].mean() > _MANY and (column := _most_telling(draft.columns, worst)):
            del columns[column]
            draft = replace(draft, columns={name: draft.columns[name] for name in columns})
        elif any((each.private.labelled & ~protected[each.name]).any() for each in secrets if each.name in leaking):
            widenings += 1
            protected |= {name: protected[name] | users | (widenings > _WIDENINGS) for name, users in leaking.items()}
            draft = _draft(request, secrets, protected, columns, take_out)
        else:
            return draft, found


def _draft(
    request: Request,
    secrets: Sequence[Attribute],
    protected: Mapping[str, Mask],
    columns: Mapping[str, Labels],
    take_out: bool,
) -> Draft:
    random = keyed_random(request, purpose="cover")
    mirrors = [
        mirror
        for each in secrets
        if protected[each.name].any()
        for mirror in mirrors_for(each, protected[each.name], random)
    ]
    steps = taken_out(mirrors, request.graph) if take_out or not mirrors else blended(mirrors, request)
    showing = ~blanked(mirrors, request.graph.user_count)
    return Draft(steps, {name: labels.for_users(showing) for name, labels in columns.items()}, mirrors)


def _given_away(found: Inspection, user_count: int) -> Mask:
    """With the others who were picked: to protect the holders alone would mark them."""
    return mask_of(np.concatenate([each.users for each in found.leaks]), user_count)


def _most_telling(columns: Mapping[str, Labels], secret: Attribute) -> str | None:
    """The column that says most about the secret, if any says more than chance would."""
    strengths = {name: _dependence(labels, secret.private) for name, labels in columns.items()}
    return max((name for name in strengths if strengths[name] > _CLEARLY), key=strengths.__getitem__, default=None)


def _dependence(shown: Labels, private: Labels) -> float:
    """Pearson's chi-squared, in standard errors above what independence gives."""
    both = shown.labelled & private.labelled
    first, second = shown.first[both], private.first[both]
    pairs, counts = np.unique(first.astype(np.int64) << 32 | second, return_counts=True)
    expected = np.bincount(first)[pairs >> 32] * np.bincount(second)[pairs.astype(np.int32)] / max(len(first), 1)
    freedom = (len(np.unique(first)) - 1) * (len(np.unique(second)) - 1)
    return float(((counts**2 / expected).sum() - len(first) - freedom) / np.sqrt(2 * freedom)) if freedom > 0 else 0
