"""Edge lists: which two columns hold the ids, and the ties between them."""

import re
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import Ints
from shieldgraph.options import ReadOptions
from shieldgraph.readers.numbering import Numbering
from shieldgraph.readers.remarks import Remarks, listed
from shieldgraph.readers.table import Block, Layout, Sample, Table, named_column, plain, refuse_repeated
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.memory import require_memory

_PERSON = r"(?:user|node|vertex|person|member|account|profile|friend|actor|screen)?(?:id|name)?"
_ROLES = (
    ("source|src", "target|dst|dest|destination|tgt|trg"),
    ("from", "to"),
    ("follower", "followee|followed|following|friend|user|leader"),
    (
        "user|person|member|id|uid|node",
        "friends?|contact|neighbou?r|follows|following|followed|followee|knows|connection",
    ),
    ("sender", "receiver|recipient"),
    ("requester", "addressee"),
    ("ego", "alter"),
    ("start", "end"),
)
_NAMED_PAIRS = [[re.compile(f"{_PERSON}(?:{role}){_PERSON}") for role in pair] for pair in _ROLES]
_NUMBERED = re.compile(
    r"((?:user|node|vertex|person|member|account|profile|friend|actor|character|numeric|col|column|u?id|name|[uvnp])"
    r"(?:id|name)?)([01a])((?:id|name)?)"
)
_BLOCKS_AHEAD = 4
_TIES_BETWEEN_CHECKS = 1 << 22
_NEXT = {"0": "1", "1": "2", "a": "b"}
_EXTRAS = re.compile(
    r"(edge)?(id|index|weight|value|type|label|count|strength|rating|sign)|.*(time|date|since|year|created|stamp).*"
)
_LETTERED = (("u", "v"), ("a", "b"), ("i", "j"), ("x", "y"), ("row", "col"), ("head", "tail"))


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
    nodes: dict[Any, list[Any]] = field(default_factory=dict)
    """What a graph file says about its nodes: columns in the order of `ids`."""
    namings: dict[str, pa.Array] = field(default_factory=dict)
    """The node attributes that could serve as `ids`, starting with the one that does."""
    workbook: bool = False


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
        pairs = [(source, target) for source in sources for target in targets if names[source] != names[target]]
        if pairs:
            # Beside user_id, a plain id numbers the rows. Of source_id and source_name, the shorter is the id.
            return min(pairs, key=lambda pair: (names[pair[0]] == "id", len(names[pair[0]]) + len(names[pair[1]])))
    return None


def _paired_ends(row: Sequence[str]) -> tuple[int, int] | None:
    """The columns with names such as user1 and user2, which could as well be ids."""
    names = [plain(cell) for cell in row]
    pairs = [*_LETTERED]
    for match in filter(None, map(_NUMBERED.fullmatch, names)):
        pairs.append((match[0], f"{match[1]}{_NEXT[match[2]]}{match[3]}"))
    return next(((names.index(one), names.index(other)) for one, other in pairs if {one, other} <= set(names)), None)


def _seems_header(above: Sample, row: Sequence[str], below: Sample) -> bool:
    if len(row) < 2:
        return False
    ends = _paired_ends(row)
    places = ends or (0, 1)
    names = [row[place] for place in places]
    ids = {other[place] for other in below for place in places if place < len(other) and other[place]}
    if not (above or row[0]) and len(row) > 2 and all(row[1:]) and below:  # pandas writes its index under no name.
        return all(other[0].isdecimal() for other in below)
    if not ids or ids & set(names):
        return not below and bool(ends) and len(names[0]) > 5
    if ends:
        return not set(map(_shape, names)) & set(map(_shape, ids))
    if all(re.fullmatch(r"[-+\d.E]+", text) for text in ids):
        return all(name[:1].isalpha() for name in names) and (not above or len(below) > 4)
    marked = [bool(re.search(r"[\d@]", text)) for text in (*names, *ids)]
    return not above and len(ids) > 4 and all(names) and not any(marked[:2]) and all(marked[2:])


def _shape(text: str) -> str:
    """The same for user1 and user27, and for a and c."""
    return re.sub(r"\d+|(?<![^\W\d_])[^\W\d_](?![^\W\d_])", lambda part: "0" if part[0].isdecimal() else "a", text)


def end_columns(table: Table, options: ReadOptions) -> tuple[int, int]:
    header = table.header or ()
    found = _named_ends(header) or _paired_ends(header)
    named = [place for place, cell in enumerate(header) if cell]
    if len(named) > 2:
        named = [place for place in named if not _EXTRAS.fullmatch(plain(header[place]))]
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
        names = (
            listed([table.header[source], table.header[target]]) if table.header else f"{source + 1} and {target + 1}"
        )
        remarks.notes.append(f"{table.name}: the ids are in columns {names}, and the others were ignored.")
    numbering = Numbering()
    ends: list[Future[tuple[Ints, Ints]]] = []
    count = checked = 0
    # One thread numbers a block, in turn, while this one reads the next.
    with ThreadPoolExecutor(1) as numberer:
        for block in table.blocks:
            if not (count or table.header or options.source_column or options.target_column) and table.width > 2:
                _refuse_other_shapes(table, block)
            sources, targets = block.required(source, "source endpoint"), block.required(target, "target endpoint")
            ends.append(
                numberer.submit(lambda one, other: (numbering.add(one), numbering.add(other)), sources, targets)
            )
            if len(ends) > _BLOCKS_AHEAD:
                ends[-_BLOCKS_AHEAD].result()
            count += len(block.lines)
            if count > checked + _TIES_BETWEEN_CHECKS:
                require_memory(count * 10, f"Reading {table.name}")
                checked = count
    return Ties(table.name, numbering.texts, [block.result() for block in ends], header=table.header is not None)


def _refuse_other_shapes(table: Table, block: Block) -> None:
    """With no header, further columns are ignored only if they could not be the graph itself."""
    ids, third = pa.concat_arrays([block.column(0), block.column(1)]), block.column(2)
    words = third.filter(pc.match_substring_regex(third, r"\pL"))
    advice = "give one friendship a row, or number the two columns with --source-column and --target-column"
    # Names with spaces, adjacency lists and `alice knows bob`.
    if 2 * pc.is_in(words, ids).true_count > len(words) > 0:
        raise Refusal(f"{table.name} has ids in more than two columns; quote any that hold the delimiter and {advice}.")
    if len(third) > 2 and pc.match_substring_regex(ids, r"^[01](\.0*(e\+00)?)?$").false_count == 0:
        raise Refusal(f"{table.name} looks like an adjacency matrix; {advice}.")
