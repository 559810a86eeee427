"""Edge lists: which two columns hold the ids, and the ties between them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import pyarrow as pa

from shieldgraph.arrays import Ints
from shieldgraph.errors import Refusal
from shieldgraph.memory import require_memory
from shieldgraph.readers.numbering import Numbering
from shieldgraph.readers.options import ReadOptions
from shieldgraph.readers.remarks import Remarks, listed
from shieldgraph.readers.table import Layout, Table, named_column, plain, refuse_repeated

_PERSON = r"(?:user|node|vertex|person|member|account|profile|friend|actor|screen)?(?:id|name)?"
_ROLES = (
    ("source|src", "target|dst|dest|destination|tgt|trg"),
    ("from", "to"),
    ("follower", "followee|followed|following|friend|user|leader"),
    (
        "user|person|member|id|uid|node",
        "friend|contact|neighbou?r|follows|following|followed|followee|knows|connection",
    ),
    ("sender", "receiver|recipient"),
    ("requester", "addressee"),
    ("ego", "alter"),
    ("start", "end"),
)
_NAMED_PAIRS = [[re.compile(f"{_PERSON}(?:{role}){_PERSON}") for role in pair] for pair in _ROLES]
_NUMBERED = re.compile(r"(?:user|node|vertex|person|member|account|profile|friend|actor|numeric|id|uid|name|v)(?:id)?")
_LETTERED = (("u", "v"), ("a", "b"), ("i", "j"), ("x", "y"), ("row", "col"), ("head", "tail"))
_BYTES_A_TIE = 24


@dataclass(frozen=True)
class Ties:
    """Friendships as a file gives them, with repeats and self loops."""

    name: str
    ids: pa.LargeStringArray
    """Distinct, in any order."""
    ends: list[tuple[Ints, Ints]]
    """Blocks of sources and targets, as places in `ids`."""
    directed: bool = True
    """False if the format says that each tie stands for both directions."""
    header: bool | None = None
    nodes: Table | None = None
    """What a graph file says about each of `ids`, in their order."""


def edge_layout(options: ReadOptions) -> Layout:
    asked = {plain(name) for name in (options.source_column, options.target_column) if name and not name.isdecimal()}

    def names_columns(row: Sequence[str]) -> bool:
        return asked <= set(map(plain, row)) if asked else _named_ends(row) is not None

    sheets = ("edges", "edgelist", "links", "friendships", "friends", "ties", "connections")
    return Layout(names_columns, _seems_header, options.header, "header", sheets, optional_from=None if asked else 2)


def _named_ends(row: Sequence[str]) -> tuple[int, int] | None:
    """The columns with names that nobody has as an id."""
    names = [plain(cell) for cell in row]
    for patterns in _NAMED_PAIRS:
        sources, targets = ([at for at, name in enumerate(names) if pattern.fullmatch(name)] for pattern in patterns)
        # Of source, source_id and source_name, the shortest is the id.
        pairs = [(source, target) for source in sources for target in targets if names[source] != names[target]]
        if pairs:
            return min(pairs, key=lambda pair: len(names[pair[0]]) + len(names[pair[1]]))
    return None


def _paired_ends(row: Sequence[str]) -> tuple[int, int] | None:
    """The columns with names such as user1 and user2, which could as well be ids."""
    short = {plain(cell): place for place, cell in enumerate(row[:64])}
    for first, second in permutations(short, 2):
        differ = [(one, other) for one, other in zip(first, second, strict=False) if one != other]
        numbered = len(first) == len(second) and differ in ([("1", "2")], [("0", "1")], [("a", "b")])
        stems = (first[:at] + first[at + 1 :] for at in range(len(first)) if first[at] != second[at : at + 1])
        if (first, second) in _LETTERED or (numbered and _NUMBERED.fullmatch(next(stems))):
            return short[first], short[second]
    return None


def _seems_header(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    ends = _paired_ends(row)
    places = ends or (0, 1)
    if len(row) < 2:
        return False
    names = [row[place] for place in places]
    ids = {other[place] for other in below for place in places if place < len(other) and other[place]}
    if not names[0] and len(row) > 2 and below:  # pandas writes its index under no name.
        return all(other[0].isdecimal() for other in below)
    if not ids or ids & set(names):
        return bool(ends) and not ids and len(names[0]) > 2 and not names[0].lower().startswith("user")
    if ends:
        return not {_shape(name) for name in names} & set(map(_shape, ids))
    if all(re.fullmatch(r"[-+\d.E]+", text) for text in ids):
        return all(name[:1].isalpha() for name in names)
    return len(ids) > 4 and all(re.search(r"[\d@]", text) for text in ids) and not re.search(r"[\d@]", "".join(names))


def _shape(text: str) -> str:
    """The same for user1 and user27, and for a and c."""
    return re.sub(r"\d+|(?<![^\W\d_])[^\W\d_](?![^\W\d_])", lambda part: "0" if part[0].isdecimal() else "a", text)


def end_columns(table: Table, options: ReadOptions) -> tuple[int, int]:
    header = table.header or ()
    found = _named_ends(header) or _paired_ends(header)
    named = [place for place, cell in enumerate(header) if cell]
    if not found and (len(named) == 2 or not header):
        found = (named[0], named[1]) if header else (0, 1)
    source, target = (
        named_column(table, name, option) if name else found[end] if found else None
        for end, (name, option) in enumerate(
            [(options.source_column, "--source-column"), (options.target_column, "--target-column")]
        )
    )
    if source is None or target is None:
        raise Refusal(
            f"{table.name} has the columns {listed(header)}, and which two hold the friends is not clear; "
            "name them with --source-column and --target-column."
        )
    if source == target:
        raise Refusal(f"{table.name}: --source-column and --target-column must name two different columns.")
    refuse_repeated(table, (source, target))
    return source, target


def read_ties(table: Table, options: ReadOptions, remarks: Remarks) -> Ties:
    if not table.width:
        raise Refusal(f"{table.name} has no rows.")
    source, target = end_columns(table, options)
    if table.width > 2:
        names = [table.header[place] if table.header else f"{place + 1}" for place in (source, target)]
        remarks.notes.append(f"{table.name}: the ids are in columns {listed(names)}, and the others were ignored.")
    numbering = Numbering()
    count = checked = 0
    for block in table.blocks:
        numbering.add(block.required(source, "source endpoint"))
        numbering.add(block.required(target, "target endpoint"))
        count += len(block.lines)
        if count > checked + (1 << 22):
            require_memory(count * (_BYTES_A_TIE - 8), f"Reading {table.name}")
            checked = count
    ids, numbers = numbering.finish()
    return Ties(table.name, ids, list(zip(numbers[::2], numbers[1::2], strict=True)), header=table.header is not None)
