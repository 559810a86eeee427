"""What parts the cells of a text table."""

import re
from collections import Counter

from shieldgraph.readers.guessing.ambiguity import Ambiguous
from shieldgraph.readers.guessing.header import SAMPLE_ROWS, named_header
from shieldgraph.readers.parsers.delimited import DelimitedText
from shieldgraph.readers.parsers.splitting import sample
from shieldgraph.readers.remarks import shown
from shieldgraph.readers.table import Layout, Sample
from shieldgraph.runtime.errors import Refusal

_SPELLED = frozendict({"tab": "\t", "\\t": "\t", "space": " ", "spaces": " ", "comma": ",", "semicolon": ";"})


def delimiter_of(text: DelimitedText, layout: Layout, asked: str | None) -> str:
    given = asked or text.declared_delimiter
    delimiter = _checked(given) if given else None
    if not delimiter or (
        layout.own_delimiter and (delimiter == " " or not _splits(sample(text.start, delimiter, SAMPLE_ROWS)))
    ):
        return _find_delimiter(text.name, text.start, layout)
    return delimiter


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
        raise Ambiguous(f"{name} could be split at {even[0]!r} or at {even[1]!r}", {"--delimiter": "says which"})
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
