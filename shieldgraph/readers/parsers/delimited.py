"""Text tables: their rows, less the comments."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow.compute as pc

from shieldgraph.readers.parsers.source import Source, line_ends
from shieldgraph.readers.parsers.splitting import Rows, sample, split
from shieldgraph.readers.remarks import Remarks, counted
from shieldgraph.readers.ties import two_kinds

_COMMENTS = re.compile(r"(?:[ \t]*([#%][^\r\n]*)?(?:\r\n?|\n))*")
_EXCEL_DELIMITER = re.compile(r'"?sep=([^\w"])"?(?=[\r\n])', re.ASCII)
_SAMPLE_CHARACTERS = 1 << 18


class DelimitedText:
    """Its start can be looked at before the rows are read."""

    def __init__(self, source: Source) -> None:
        self.name, self._texts = source.name, source.texts()
        head = next(self._texts)
        declared = _EXCEL_DELIMITER.match(head)
        self.declared_delimiter = declared[1] if declared else None
        self._head = head[declared.end() :] if declared else head
        if re.match(r"%\s*bip\s", self._head):  # KONECT's word for it.
            raise two_kinds(source.name)
        comments = _COMMENTS.match(self._head)
        assert comments is not None
        self._comments, self.start = comments, self._head[comments.end() :][:_SAMPLE_CHARACTERS]

    def last_comment(self, delimiter: str) -> list[str]:
        """The one just above the rows, split into cells."""
        return next(iter(sample((self._comments[1] or "").lstrip("#%"), delimiter, 1)), [])

    def every_row(self, delimiter: str) -> Iterator[Rows]:
        return (rows for rows, _ in split(self.name, chain([self._head], self._texts), delimiter, comments=False))

    def rows(self, delimiter: str, remarks: Remarks, header_in_comment: bool) -> Iterator[Rows]:
        header_line = line_ends(self._head[: self._comments.start(1)]) + 1 if header_in_comment else 0
        pieces = split(self.name, chain([self._head], self._texts), delimiter)
        rows = _uncommented(self.name, pieces, delimiter, header_line, remarks)
        return map(_without_tails, rows) if delimiter == " " else rows


def _without_tails(rows: Rows) -> Rows:
    """Cut off what follows the ids in networkx's `1 2 {'weight': 3}`, and remarks such as `1 2 # met in May`."""
    if not len(rows) or rows.widths.max() <= 2:
        return rows
    marks = pc.or_(pc.starts_with(rows.cells, "{"), pc.equal(rows.cells, "#"))
    tails = np.append(np.flatnonzero(marks), len(rows.cells) + 2)
    return replace(rows, widths=np.minimum(rows.widths, tails[np.searchsorted(tails, rows.starts + 2)] - rows.starts))


def _uncommented(
    name: str, pieces: Iterator[tuple[Rows, Rows]], delimiter: str, header_line: int, remarks: Remarks
) -> Iterator[Rows]:
    """The rows alone, with a warning if comments could be rows whose first id starts with # or %."""
    mark = r"[ \t]" if delimiter == " " else f"\\x{ord(delimiter):02x}"
    suspects, first = 0, 0
    for rows, comments in pieces:
        if len(comments):
            rowlike = pc.match_substring_regex(comments.column(0), rf"^[#%][^\s#%]\S*{mark}\s*\S+$")
            lines = comments.lines[np.asarray(rowlike) & (comments.lines != header_line)]
            suspects, first = suspects + len(lines), first or int(lines[:1].sum())
        yield rows
    if suspects:
        remarks.warnings.append(
            f"{name}: skipped {counted(suspects, 'comment')} that could be data, first on line {first}; "
            "quote an id that starts with # or %."
        )
