"""Two files that number the same people differently, as from 0 and from 1. Each would get their neighbour's values."""

import re
from collections.abc import Callable, Sequence
from statistics import mode
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import NONE, Ints, Mask
from shieldgraph.readers.guessing.ambiguity import Ambiguous
from shieldgraph.readers.table import lengths
from shieldgraph.runtime.errors import Refusal

_FEWEST_IDS = 8
_MOST_TIES, _MOST_COLUMNS = 100_000, 8


class _Numbered(NamedTuple):
    """Ids such as 12, or u012."""

    prefix: str
    numbers: Ints
    fits: Mask
    """A few ids may be of another kind, such as admin. Their number is the least of the others."""

    @classmethod
    def from_ids(cls, ids: pa.Array) -> _Numbered | None:
        prefix = mode([re.sub(r"^-\d+$|\d+$", "", text) for text in ids[:20].to_pylist()] or [""])
        digits = pc.utf8_slice_codeunits(ids, len(prefix)) if prefix else ids
        plain = pc.ascii_is_decimal(pc.ascii_ltrim(digits, "-") if not prefix else digits)
        fits = np.asarray(pc.and_(plain, pc.starts_with(ids, prefix))) & (lengths(digits) < 19)
        fits &= ~np.asarray(pc.starts_with(digits, "--"))
        if not len(ids) or fits.mean() < 0.9:
            return None
        fitting = digits.filter(fits).cast("int64").to_numpy()
        numbers = np.full(len(ids), fitting.min())
        numbers[fits] = fitting
        return cls(prefix, numbers, fits)


def shifted(name: str, ids: pa.Array, offset: int | None, option: str) -> pa.Array:
    if not offset:
        return ids
    if not (numbered := _Numbered.from_ids(ids)) or abs(offset) > 10**18:
        raise Refusal(f"{name}: {option} needs ids that are whole numbers.")
    digits = pa.array(numbered.numbers + offset).cast(pa.large_string())
    if pc.match_substring_regex(ids, r"^\D*0\d").true_count:
        width = pc.min(pc.utf8_length(ids.filter(numbered.fits))).as_py() - len(numbered.prefix)
        digits = pc.utf8_lpad(digits, width, "0")
    return pc.if_else(numbered.fits, pc.utf8_replace_slice(digits, 0, 0, numbered.prefix), ids)


def check_offset(
    name: str, option: str, graph_ids: pa.Array, ends: Ints, ids: pa.Array, values: Sequence[Ints]
) -> None:
    """By how the two sets of ids line up, and by the offset at which friends' values go together.

    `ends` has two rows of places in `graph_ids`, for some of the ties. Each of `values` has a code beside `ids`.
    """
    ours, theirs = _Numbered.from_ids(graph_ids), _Numbered.from_ids(ids)
    if not (ours and theirs and ours.prefix == theirs.prefix):
        return
    likeness, offset = _likeness(ends, ours.numbers, theirs.numbers, values[:_MOST_COLUMNS]), _offset(ours, theirs)
    if offset and (likeness(0) < 4 or likeness(0) < 1.2 * likeness(offset)):
        raise _ambiguous(name, offset, option)
    for offset in (-1, 1):
        if likeness(offset) > max(8, 2 * likeness(0)):
            raise _ambiguous(name, offset, option, ", since only then do friends' values go together")


def some_ties(ends: Sequence[tuple[Ints, Ints]]) -> Ints:
    step = 1 + sum(len(sources) for sources, _ in ends) // _MOST_TIES
    return np.concatenate([np.stack([each[::step] for each in block]) for block in ends], axis=1)


def _ambiguous(name: str, offset: int, option: str, why: str = "") -> Ambiguous:
    return Ambiguous(
        f"{name}: its ids seem to be {abs(offset):,} {'lower' if offset > 0 else 'higher'} than the graph's{why}",
        {f"{option} {offset}": "lines them up", f"{option} 0": "takes them as they are"},
    )


def _offset(graph: _Numbered, table: _Numbered) -> int:
    """What to add to theirs, if both then start alike and more of them match; or else 0."""
    ours, theirs = graph.numbers[graph.fits], table.numbers[table.fits]
    offset = int(ours.min() - theirs.min())
    if not offset or min(len(ours), count := len(theirs := np.unique(theirs))) < _FEWEST_IDS:
        return 0
    before, after = (np.count_nonzero(np.isin(ours, theirs + each)) for each in (0, offset))
    if abs(offset) > 1:
        return offset * (after == len(ours) == count)
    return offset * bool(after > before and (after == min(len(ours), count) or ours.max() - theirs.max() == offset))


def _likeness(ends: Ints, ours: Ints, theirs: Ints, columns: Sequence[Ints]) -> Callable[[int], float]:
    """By offset: how many standard errors from chance friends share a value, on the most telling column."""
    low, high = min(ours.min(), theirs.min()) - 1, max(ours.max(), theirs.max()) + 1
    if high - low > 4 * max(len(ours), len(theirs)):  # Among sparse ids, an offset would leave few to match.
        return lambda _: 0
    rows = np.full(high - low + 1, NONE, np.int32)
    rows[theirs - low] = np.arange(len(theirs))
    ends = ours[ends] - low

    def likeness(offset: int) -> float:
        pairs = rows[np.clip(ends - offset, 0, len(rows) - 1)]
        pairs = pairs[:, (pairs != NONE).all(axis=0) & (pairs[0] != pairs[1])]
        return max((_from_chance(each[pairs]) for each in columns if pairs.size), default=0)

    return likeness


def _from_chance(values: Ints) -> float:
    shares = np.bincount(values.ravel()) / values.size
    chance, count = shares @ shares, values.shape[1]
    return float(
        abs(np.count_nonzero(values[0] == values[1]) - count * chance) / (count * chance * (1 - chance) + 1) ** 0.5
    )
