"""One column of a whole table, with each distinct text held once."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import Ints, ranges
from shieldgraph.readers import limits
from shieldgraph.readers.numbering import Numbering
from shieldgraph.readers.table import TOO_LONG, Block, lengths


@dataclass(frozen=True)
class Column:
    name: str
    spellings: pa.LargeStringArray
    codes: Ints
    rows: Ints | slice
    """The row of each code; they differ only where cells hold lists."""

    def one_each(self, count: int) -> Ints:
        """For each of so many rows, one of its codes, or a code of its own for having none."""
        if isinstance(self.rows, slice):
            return self.codes
        codes = np.full(count, len(self.spellings), np.int32)
        codes[self.rows] = self.codes
        return codes

    def respelled(self, texts: pa.Array) -> Column:
        """With each spelling as the text beside it."""
        numbering = Numbering()
        codes = numbering.add(texts)[self.codes]
        return replace(self, spellings=numbering.texts, codes=codes)

    def parted(self, lists: pa.Array) -> Column:
        """With each spelling as the list of texts beside it."""
        sizes = pc.list_value_length(lists).to_numpy().astype(np.int64)
        rows = np.arange(len(self.codes)) if isinstance(self.rows, slice) else self.rows
        places = ranges((sizes.cumsum() - sizes)[self.codes], sizes[self.codes])
        return replace(self, codes=places, rows=rows.repeat(sizes[self.codes])).respelled(lists.flatten())


class ColumnReader:
    """Gathers one column, block by block."""

    def __init__(self, name: str) -> None:
        self.name, self.numbering = name, Numbering()
        self.codes: list[Ints] = []
        self.rows: list[Ints | range] = []

    def add(self, block: Block, cells: pa.Array, start: int) -> None:
        if pa.types.is_large_list(cells.type):
            rows, cells = cells.value_parent_indices().to_numpy(), cells.flatten()
            block = replace(block, lines=block.lines[rows])
            self.rows.append(rows + start)
        else:
            self.rows.append(range(start, start + len(cells)))
        block.refuse(lengths(cells) > limits.FIELD_BYTES, f"a field is {TOO_LONG}")
        self.codes.append(self.numbering.add(cells))

    def column(self) -> Column:
        listless = all(isinstance(rows, range) for rows in self.rows)
        rows = slice(None) if listless else np.hstack(self.rows)
        return Column(self.name, self.numbering.texts, np.concatenate(self.codes), rows)
