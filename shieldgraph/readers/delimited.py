"""Text tables: which delimiter they use, and what their comments hide."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow.compute as pc

from shieldgraph.readers.ends import two_kinds
from shieldgraph.readers.grid import SAMPLE_ROWS, grid_table, named_header
from shieldgraph.readers.remarks import Remarks, counted, shown
from shieldgraph.readers.source import Source, line_ends
from shieldgraph.readers.splitting import Rows, sample, split
from shieldgraph.readers.table import Layout, Sample, Table
from shieldgraph.runtime.errors import Refusal

_SPELLED = frozendict({"tab": "\t", "\\t": "\t", "space": " ", "spaces": " ", "comma": ",", "semicolon": ";"})
_COMMENTS = re.compile(r"(?:[ \t]*([#%][^\r\n]*)?(?:\r\n?|\n))*")
_EXCEL_DELIMITER = re.compile(r'"?sep=([^\w"])"?(?=[\r\n])', re.ASCII)
_SAMPLE_CHARACTERS = 1 << 18


def delimited_table(source: Source, layout: Layout, delimiter: str | None, remarks: Remarks) -> Table:
    texts = source.texts()
    head = next(texts)
    if declared := _EXCEL_DELIMITER.match(head):
        head, delimiter = head[declared.end() :], delimiter or declared[1]
    comments = _COMMENTS.match(head)
    assert comments is not None
    body = head[comments.end() :][:_SAMPLE_CHARACTERS]
    delimiter = _checked(delimiter) if delimiter else None
    if not delimiter or (
        layout.own_delimiter and (delimiter == " " or not _splits(sample(body, delimiter, SAMPLE_ROWS)))
    ):
        delimiter = _find_delimiter(source.name, body, layout)
    if re.match(r"%\s*bip\s", head):  # KONECT's word for it.
        raise two_kinds(source.name)
    commented = next(iter(sample((comments[1] or "").lstrip("#%"), delimiter, 1)), [])
    header_line = line_ends(head[: comments.start(1)]) + 1 if commented and layout.names_columns(commented) else 0
    pieces = split(source.name, chain([head], texts), delimiter)
    rows = _uncommented(source.name, pieces, delimiter, header_line, remarks)
    if delimiter == " ":
        rows = map(_without_tails, rows)
    return grid_table(source.name, "line", rows, layout, remarks, commented)


def _checked(delimiter: str) -> str:
    character = _SPELLED.get(delimiter.lower(), delimiter)
    if len(character) != 1 or not character.isascii() or character in '"\r\n':
        raise Refusal(f"--delimiter takes one ASCII character, tab or space, not {shown(delimiter)}.")
    return character


def _find_delimiter(name: str, text: str, layout: Layout) -> str:
    samples = {delimiter: sample(text, delimiter, SAMPLE_ROWS) for delimiter in "\t;,| "}
    count = max(map(len, samples.values()))
    splitting = [mark for mark in "\t;,|" if 2 * sum(len(row) > 1 for row in samples[mark]) >= max(count, 1)]
    named = [mark for mark, rows in samples.items() if _has_header(rows, layout)]
    if _is_spaced(samples) and set(named) <= {"\t", " "}:
        return " "
    if named and (named != [" "] or not splitting):
        return named[0]
    if not splitting:
        # The first row may be the only sound one, and then the refusal should name the second.
        first = [mark for mark in "\t;,|" if samples[mark] and len(samples[mark][0]) > 1]
        spaced = 2 * sum(len(row) > 1 for row in samples[" "]) >= max(count, 1)
        return " " if spaced and layout.least_width > 1 else [*first, ","][0]
    even = [mark for mark in splitting if len({len(row) for row in samples[mark]}) == 1] or splitting
    if even[0] == ";" and not re.search(r"\D,|,\D", text):  # Every comma is a decimal one.
        return ";"
    if len(even) > 1 and even[0] != "\t":
        raise Refusal(f"{name} could be split at {even[0]!r} or at {even[1]!r}; say which with --delimiter.")
    return even[0]


def _splits(rows: Sample) -> bool:
    """Whether most rows have the same several cells."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return 2 * max(widths.values(), default=0) > len(rows)


def _has_header(rows: Sample, layout: Layout) -> bool:
    place = named_header(rows, layout)
    return place is not None and len(rows[place]) > 1


def _is_spaced(samples: dict[str, list[list[str]]]) -> bool:
    """Whether spaces part the columns even though the rows also hold another delimiter."""
    rows = [row[: row.index("#", 2)] if "#" in row[2:] else row for row in samples[" "]]
    if rows and all(len(row) > 2 and row[2].startswith("{") for row in rows):
        return True
    if len({len(row) for row in rows}) != 1 or len(rows[0]) < 2:
        return False
    numbered = all(row[0].isdecimal() and row[1].isdecimal() for row in rows)
    some_tabbed = Counter(len(row) > 1 for row in samples["\t"])
    return numbered or (len(some_tabbed) == 2 and not any(cell[-1:] in ",;|" for row in rows for cell in row))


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
