"""Which columns of an edge list hold the friends. The two ends draw on the same people; names only break ties."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.options import ReadOptions
from shieldgraph.readers.guessing.ambiguity import Ambiguous
from shieldgraph.readers.numbering import Numbering
from shieldgraph.readers.remarks import listed
from shieldgraph.readers.table import Table, lengths, named_column, plain, refuse_repeated, share_matching, unlisted
from shieldgraph.readers.ties import two_kinds
from shieldgraph.runtime.errors import Refusal

type Pair = tuple[int, int]
_PERSON = r"(?:user|node|vertex|person|member|account|profile|friend|actor|screen)?(?:id|name)?"
_ROLES = (
    ("source|src", "target|dst|dest|destination|tgt|trg"),
    ("follower", "followee|followed|following|friend|user|leader"),
    ("user|person|member|u?id|node", "friends?|contacts?|neighbou?rs?|follow(s|ing|ed|ee)|knows|connections?"),
    ("sender|requester|initiator|ego", "receiver|recipient|addressee|friend|alters?"),
    ("from", "to"),
    ("start", "end"),
)
_NAMED = [[re.compile(f"{_PERSON}(?:{role}){_PERSON}") for role in pair] for pair in _ROLES]
_NUMBERED = re.compile(rf"({_PERSON}|character|numericid|col|column|uid|[uvnp])([01a])(id|name|)")
_LETTERED = (("u", "v"), ("a", "b"), ("i", "j"), ("x", "y"), ("row", "col"), ("head", "tail"))
_FRIEND = re.compile("friend|alter|nomin|contact|choice")
_RESPONDENT = re.compile("student|pupil|respondent|participant|user|person|member|ego")
_EXTRAS = re.compile(
    r"(edge|row)?(id|index|weight|value|type|label|count|strength|rating|sign)|.*(time|date|since|year|created|stamp).*"
)
DATED = r"^(\d{4}-\d\d-|\d\d?[/.:]\d\d?[/.:]\d|\d\d?:\d\d)"
_FRACTION = r"^-?\d*[.,]\d*[1-9]\d*$"
_MOST_COLUMNS = 64


def named_ends(row: Sequence[str]) -> list[Pair]:
    """The columns with names that nobody has as an id, the likeliest first."""
    names, pairs = [plain(re.sub(r"\(.*\)", "", cell)) for cell in row], []
    for patterns in _NAMED:
        sources, targets = ([at for at, name in enumerate(names) if pattern.fullmatch(name)] for pattern in patterns)
        found = [(source, target) for source in sources for target in targets if names[source] != names[target]]
        # Beside user_id, a plain id numbers the rows. Of source_id and source_name, the shorter is the id.
        pairs += sorted(found, key=lambda pair: (names[pair[0]] == "id", len(names[pair[0]] + names[pair[1]])))
    return pairs


def paired_ends(row: Sequence[str]) -> list[Pair]:
    """The columns with names such as user1 and user2, which could as well be ids."""
    names = [plain(cell) for cell in row]
    firsts = (match for match in map(_NUMBERED.fullmatch, names) if match and match[1])
    pairs = [*((first[0], f"{first[1]}{chr(ord(first[2]) + 1)}{first[3]}") for first in firsts), *_LETTERED]
    return [(names.index(one), names.index(other)) for one, other in pairs if {one, other} <= set(names)]


def ends_by_name(header: Sequence[str]) -> list[Pair]:
    names = [plain(cell) for cell in header]
    pairs, telling = named_ends(header) + paired_ends(header), _telling(names)
    pairs.sort(key=lambda pair: names[pair[0]] in ("from", "start"))  # They may bound a time.
    return pairs + ([(telling[0], telling[1])] if len(telling) == 2 else [])


def _telling(names: Sequence[str]) -> list[int]:
    return [at for at, name in enumerate(names) if name and not _EXTRAS.fullmatch(name)]


def end_columns(table: Table, options: ReadOptions) -> tuple[int, ...]:
    """A user's column, and then one or more of their friends."""
    source, targets = options.source_column, options.target_column or ""
    found = () if source and targets else _find(table)
    ends = [named_column(table, source, "--source-column")] if source else [*found[:1]]
    several = [targets] if targets in table.titles else filter(None, targets.split(","))
    ends += [named_column(table, name.strip(), "--target-column") for name in several] or found[1:]
    if len(set(ends)) < len(ends):
        raise Refusal(f"{table.name}: --source-column and --target-column must name two different columns.")
    refuse_repeated(table, ends)
    kinds = [re.findall(r"_ID\((.*)\)", table.header[at]) for at in ends[:2] if table.header]
    if kinds and all(kinds) and kinds[0] != kinds[1]:
        raise two_kinds(table.name)
    return tuple(ends)


class _Contents:
    """Whom the first rows of each column could stand for, and how many of those it shares with each other column."""

    def __init__(self, table: Table) -> None:
        self.cells = {at: unlisted(cells) for at, cells in enumerate(table.sample[:_MOST_COLUMNS]) if cells is not None}
        self.measures = {at for at, cells in self.cells.items() if share_matching(cells, f"{DATED}|{_FRACTION}") > 0.2}
        numbering, self.rest = Numbering(), sorted(self.cells.keys() - self.measures)
        codes = {at: numbering.add(self.cells[at].filter(lengths(self.cells[at]) > 0)) for at in self.rest}
        held = {at: np.bincount(each, minlength=len(numbering.texts)) > 0 for at, each in codes.items()}
        self.sizes = {at: np.count_nonzero(each) for at, each in held.items()}
        self.keys = {at for at in self.rest if self.sizes[at] == len(self.cells[at]) > 1}
        self.counters = {at for at in self.keys if not pc.ascii_is_decimal(self.cells[at]).false_count}
        self.shared = {
            (one, other): np.count_nonzero(held[one] & held[other])
            for one, other in combinations([at for at in self.rest if self.sizes[at] > 1], 2)
            if not self.echoes(one, other)
        }

    def echoes(self, one: int, other: int) -> bool:
        first, second = self.cells[one], self.cells[other]
        return len(first) == len(second) and pc.equal(first, second).true_count > 0.9 * len(first)

    def common(self, one: int, other: int) -> int:
        return int(self.shared.get((min(one, other), max(one, other)), 0))

    def overlap(self, one: int, other: int) -> float:
        common = self.common(one, other)
        return common and common / (self.sizes[one] + self.sizes[other] - common)

    def likely(self, whole: bool) -> list[Pair]:
        """The pair that shares the most people, and its rivals. In part of a sorted file, even the ends share few."""
        pairs = sorted(filter(self.shared.get, self.shared), key=lambda pair: -self.shared[pair])
        best = next((pair for pair in pairs if not self.counters & {*pair}), None)
        if best is None or (self.overlap(*best) < 0.25 and (whole or self.shared[best] < 100)):
            return [(self.rest[0], self.rest[1])] if len(self.rest) == 2 else []
        people = self.shared[best] / self.overlap(*best)
        # In a tree, one end never repeats either.
        row_numbers = {at for at in self.counters if self.sizes[at] > 1.25 * people and _rises(self.cells[at])}
        return [pair for pair in pairs if 2 * self.shared[pair] > self.shared[best] and not row_numbers & {*pair}]


def _rises(numbers: pa.Array) -> bool:
    return bool((np.diff(numbers.cast(pa.float64()).to_numpy()) > 0).all())


def _find(table: Table) -> tuple[int, ...]:
    header, named = table.header or (), ends_by_name(table.header or ())
    if table.width == 2:
        return next(iter(named), (0, 1))
    names, contents = [plain(cell) for cell in header], _Contents(table)
    if several := _numbered_friends(table, names, contents):
        return several
    likely, telling = contents.likely(table.sampled_whole), _telling(names)
    row_ids = {at for at in contents.keys if names and names[at] == "id" and len(telling) > 1}
    for one, other in (pair for pair in named if not (contents.measures | row_ids) & {*pair}):
        # Where each row is one person's, it may name more friends than one.
        further = telling if one in contents.keys else contents.keys if _FRIEND.match(names[one]) else ()
        rivals = [(one, at) for at in further if at != other and contents.overlap(one, at) > 0.6]
        if len(likely) == 1 and {*likely[0]} <= {*telling} and contents.overlap(one, other) < 0.1:
            rivals += likely * (contents.common(*likely[0]) > 10 * contents.common(one, other) + 4)
        likely = [(one, other), *rivals]
        break
    if len(likely) != 1:
        raise _unclear(table, sorted({at for pair in likely for at in pair}) or range(table.width))
    return likely[0]


def _unclear(table: Table, places: Sequence[int]) -> Refusal:
    candidates = listed(table.titles[at] for at in places)
    return Ambiguous(
        f"{table.name}: which of the columns {candidates} hold the friends is not clear (an adjacency matrix cannot "
        "be read)",
        {"--source-column": "names one end", "--target-column": "the other, or several as in 2,3,4"},
    )


def _numbered_friends(table: Table, names: Sequence[str], contents: _Contents) -> tuple[int, ...]:
    """A survey's columns: the respondent, and then friend1, friend2 and so on."""
    stems = [re.sub(r"\d+", "#", name) for name in names]
    for stem in dict.fromkeys(stem for stem in stems[:_MOST_COLUMNS] if "#" in stem):
        friends, said = [at for at, other in enumerate(stems) if other == stem], _FRIEND.search(stem)
        if not said and named_ends(names):
            continue
        owners = {at: contents.overlap(at, friends[0]) for at in contents.rest if at not in friends}
        owners = {at: share for at, share in owners.items() if share > (0 if said else 0.3)}
        people = [at for at in owners if at not in contents.counters or _RESPONDENT.search(names[at])]
        owners = {at: owners[at] for at in people if 2 * owners[at] > max(owners.values())} or owners
        gaps = any(share_matching(contents.cells[at], "^(|NA)$") for at in friends if at in contents.cells)
        if len(friends) > 1 and len(owners) == 1 and (friends[2:] or gaps or (said and contents.keys & {*people})):
            return *owners, *friends
        if said and friends[2:]:
            raise _unclear(table, [*owners, *friends])
    return ()
