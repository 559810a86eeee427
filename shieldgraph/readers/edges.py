"""The ties in the rows of an edge list."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import pyarrow as pa

from shieldgraph.model import Ints
from shieldgraph.options import ReadOptions
from shieldgraph.readers.guessing.ends import end_columns
from shieldgraph.readers.guessing.friend_lists import FriendLists
from shieldgraph.readers.guessing.picking import Picker
from shieldgraph.readers.guessing.two_modes import refuse_named_groups
from shieldgraph.readers.numbering import Numbering
from shieldgraph.readers.remarks import Remarks, listed
from shieldgraph.readers.table import Table
from shieldgraph.readers.ties import Ties
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.memory import require_memory

_BLOCKS_AHEAD = 4
_TIES_BETWEEN_CHECKS = 1 << 22
_SAMPLE_CELLS = 1 << 21


def read_ties(table: Table, options: ReadOptions, remarks: Remarks) -> Ties:
    if table.width < 2:
        raise Refusal(f"{table.name} has {'only one column' if table.width else 'no rows'}.")
    table = table.sampled(_SAMPLE_CELLS if table.width > 2 else 1)
    if not (options.source_column and options.target_column):
        refuse_named_groups(table)
    source, *targets = end_columns(table, options)
    picker, lists = Picker(table, [source, *targets], options.where), FriendLists(table, source, targets)
    if table.width > 2 or lists.found:
        names = listed(table.titles[at] for at in (source, *targets))
        remarks.notes.append(f"{table.name}: the ids are in columns {names}{', several a row' * lists.found}.")
    table, numbering = replace(table, sample=()), Numbering()

    def numbered(users: pa.Array, rows: Ints | slice, friends: pa.Array) -> tuple[Ints, Ints]:
        return numbering.add(users)[rows], numbering.add(friends)

    ends: list[Future[tuple[Ints, Ints]]] = []
    count = checked = 0
    # One thread numbers a block, in turn, while this one reads the next.
    with ThreadPoolExecutor(1) as numberer:
        for block in table.blocks:
            block = block if (kept := picker.kept(block)).all() else block.only(kept)
            users = block.required(source, "source endpoint")
            rows, friends = (
                lists.in_block(block) if lists.found else (slice(None), block.required(targets[0], "target endpoint"))
            )
            ends.append(numberer.submit(numbered, users, rows, friends))
            if len(ends) > _BLOCKS_AHEAD:
                ends[-_BLOCKS_AHEAD].result()
            count += len(friends)
            if count > checked + _TIES_BETWEEN_CHECKS:
                require_memory(count * 10, f"Reading {table.name}")
                checked = count
    picker.report(remarks)
    return Ties(table.name, numbering.texts, [block.result() for block in ends], header=table.header is not None)
