"""Whether a users table has a header, and which of its columns has the ids."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.options import ReadOptions
from shieldgraph.readers.guessing.ambiguity import Ambiguous, settled
from shieldgraph.readers.guessing.header import is_numbered
from shieldgraph.readers.remarks import Remarks, listed, shown
from shieldgraph.readers.table import Block, Layout, Sample, Table, find_column, named_column, plain
from shieldgraph.readers.ties import Ties

_PEOPLE = ("node", "vertex", "member", "person", "account", "profile")
ID_NAMES = ("userid", "user", "uid", *(word + "id" for word in _PEOPLE), "id", *_PEOPLE)
_HANDLES = ("username", "screenname", "handle", "login", "name", "label", "email")
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
_ROW_NUMBER = re.compile(r"|x|n|no|nr|#|idx|index|row(s|id|no|num|number|names?)?|unnamed0|indexlevel0")


def users_layout(options: ReadOptions, edge_ids: pa.Array) -> Layout:
    asked = bool(options.id_column and not options.id_column.isdecimal())
    names = [plain(options.id_column or "")] if asked else ID_NAMES

    def is_user(text: str) -> bool:
        return plain(text) not in names and pc.index(edge_ids, text).as_py() >= 0

    def names_columns(row: Sequence[str]) -> bool:
        # After an id, a word such as "member" is a value.
        titled = sum(map(bool, row)) < 2 or any(cell.isdecimal() for cell in row[:1])
        return find_column(row, names) is not None and not titled and not is_user(row[0])

    def seems_header(above: Sample, row: Sequence[str], below: Sample) -> bool:
        if any(is_user(title[0]) for title in above):
            return False
        if is_numbered(row) and not above:  # Or else the user 0 has the value 1.
            return not (is_user("0") and all(other[0] != "0" and "".join(other[1:2]).isdecimal() for other in below))
        filled = sum(map(bool, row))
        indexed = not (above or row[0]) and filled == len(row) - 1  # pandas writes its index under no name.
        if filled < min(2, max(map(len, below), default=1)) and not indexed:
            return False
        if plain(row[0]) in (*ID_NAMES, *_HANDLES) and not is_user(row[0]):
            return True
        if any(sum(map(bool, title)) >= filled for title in above):
            return False
        recurs = any(cell and cell == other[at] for other in below for at, cell in enumerate(row[: len(other)]))
        shapes = {re.sub(r"\d+", "0", other[0]) for other in below}
        numbers = any(cell.isdecimal() for cell in row[:2])
        return not (recurs or numbers or re.sub(r"\d+", "0", row[0]) in shapes or is_user(row[0]))

    sheets = ("users", "nodes", "vertices", "people", "members", "attributes", "target")
    layout = Layout(names_columns, seems_header, options.users_header, "users-header", sheets, own_delimiter=True)
    return replace(layout, query=options.users_table, query_option="users-table", title="The users table", keyed=True)


def default_header(table: Table, options: ReadOptions, remarks: Remarks) -> list[str]:
    if table.width > (3 if options.users_header is False else 2):
        raise Ambiguous(
            f"{table.name} has {table.width} columns and no header, such as user,city,public, to say what they are",
            {"--users-header": "takes row one for it", "--no-users-header": "reads three as user,value,public"},
        )
    header = ["user", options.attributes[0] if options.attributes else "value", "public"][: table.width]
    if options.id_column == "2":
        header[:2] = header[1::-1]
    remarks.notes.append(f"{table.name}: its columns were taken to be {listed(header)}.")
    return header


def id_column(table: Table, edge_ids: pa.Array, options: ReadOptions, remarks: Remarks) -> int:
    """The column whose first rows hold the most of the edges' ids. Names only choose between those that hold many."""
    if options.id_column:
        return named_column(table, options.id_column, "--id-column")
    header, texts = table.header or (), table.texts
    spelled = {at: cells.unique() for at, cells in texts.items()}
    listed_ids = edge_ids.filter(pc.is_in(edge_ids, pa.concat_arrays([edge_ids[:0], *spelled.values()])))
    joins = {at: pc.is_in(listed_ids, cells).true_count for at, cells in spelled.items()}
    named = [at for name in (*ID_NAMES, *_HANDLES) if (at := find_column(header, [name])) is not None]
    # Ages and codes join a few ids that are small numbers, and a row number joins them all.
    joins = {at: n for at, n in joins.items() if n and (at in named or 3 * n >= min(len(texts[at]), len(edge_ids)))}
    if not joins:
        return next(iter(named), 0)
    best, counters = max(joins.values()), {at for at in joins if _counts_rows(texts[at])}
    keys = {at for at in joins if at in named or len(spelled[at]) == len(texts[at])}
    fitting = [at for at, count in joins.items() if count >= best * (1 / 3 if at in keys else 0.9)]
    row_numbers = {at for at in counters if _ROW_NUMBER.fullmatch(plain(header[at]))}
    if not header[0] and {*named} & {*fitting}:  # What is left of a frame's index, once it is sorted or filtered.
        row_numbers.add(0)
    sure = [at for at in named if at in fitting and (at not in counters or plain(header[at]) != "id")]
    said = [at for at in named[:1] if at in texts and plain(header[at]) in ID_NAMES]
    fitting = [at for at in fitting if at not in row_numbers] or fitting + said
    place = max(sure, key=lambda at: joins[at] * (2 if at == sure[0] else 1)) if sure else fitting[0]
    if not sure and any(not texts[at].equals(texts[place]) for at in fitting):
        candidates = listed(table.titles[at] for at in fitting)
        raise Ambiguous(
            f"{table.name}: each of the columns {candidates} could hold the ids", {"--id-column": "names one"}
        )
    if named != [place]:
        where = f"column {shown(header[place])}" if header[place] else "the index"
        remarks.notes.append(settled(f"{table.name}: the ids are in {where}", {"--id-column": "names another"}))
    return place


def with_ids(table: Table, ties: Ties, edge_ids: pa.Array, remarks: Remarks) -> Table:
    """A frame with no column of ids is joined by its rows' numbers only where those are the ids."""
    if not table.header or is_numbered(table.header) or _has_id_column(table, edge_ids):
        return table
    blocks = [*table.blocks]
    count, table = sum(len(block.lines) for block in blocks), replace(table, blocks=iter(blocks))
    numbers = pa.array(np.arange(count)).cast(pa.large_string())
    by_index = table.numbered_by == "index" and not pc.is_in(ties.ids, numbers).false_count
    if not (by_index or (table.numbered_by == "order" and ties.header is None and ties.ids.equals(numbers))):
        in_order = {"by_position=True": "says that its rows are the nodes in order"} if ties.header is None else {}
        raise Ambiguous(f"{table.name} has no column or index with the ids", {"id_column": "names one", **in_order})
    remarks.notes.append(f"{table.name} has no column of ids, so its rows' numbers from 0 were taken for them.")
    return table.with_row_numbers("user")


def _has_id_column(table: Table, edge_ids: pa.Array) -> bool:
    """By its name, or as it holds many of the edges' ids. Ages and codes do too, but repeat in a row for each user."""

    def holds_ids(cells: pa.Array) -> bool:
        spelled = cells.unique()
        joins = pc.is_in(edge_ids, spelled).true_count
        if 2 * len(spelled) > len(cells):
            return 2 * joins > min(len(spelled), len(edge_ids))
        return len(cells) != len(edge_ids) and 2 * joins > max(len(spelled), min(len(edge_ids), len(cells) / 10))

    header = table.header or ()
    return not header[0] or find_column(header, ID_NAMES) is not None or any(map(holds_ids, table.texts.values()))


def without_total(block: Block, place: int, edge_ids: pa.Array, remarks: Remarks) -> Block:
    """A spreadsheet's last row may sum up the others."""
    last = block.column(place)[-1:].to_pylist()
    if (
        not (last and isinstance(last[0], str) and _TOTAL.fullmatch(last[0]))
        or pc.index(edge_ids, last[0]).as_py() >= 0
    ):
        return block
    remarks.warnings.append(f"{block.where} {block.lines[-1]}: left out {shown(last[0])}, as a total and no user.")
    return block.only(block.lines != block.lines[-1])


def _counts_rows(cells: pa.Array) -> bool:
    first = cells[:100].to_pylist()
    return any(first == [str(number) for number in range(start, start + len(first))] for start in (0, 1))
