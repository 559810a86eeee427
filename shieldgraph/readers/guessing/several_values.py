"""Whether a cell holds several values, as "Oslo ::: Lima" does and "Paris, Texas" does not."""

import json
import re

import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.readers.guessing.ambiguity import settled
from shieldgraph.readers.guessing.missing import means_nothing
from shieldgraph.readers.guessing.values import folded
from shieldgraph.readers.remarks import Remarks, shown

_ALWAYS = ":::"
_ITEM = r"""'[^']*'|"(?:[^"\\]|\\.)*"|-?\d+"""
_LIST = rf"^(\[(\s*({_ITEM})\s*,?)*\]|\((\s*({_ITEM})\s*,)+\s*({_ITEM})?\)|\{{[^{{}}:]*\}})$"
_JSON_TEXT = r'"([^"\\\x00-\x1f]|\\["\\/nt]|\\u(?!0000)[0-9a-fA-F]{4})*"'
_TWO_NUMBERS = r"^[\[(]-?\d+, ?-?\d+[\])]$"  # If all are so, they are bands or places.
_WHOLE = frozendict({"--value-separator none": "keeps cells whole"})
_MARKS = (";", "|", "\n", ",", "/")
_IN_NAMES = (",", "/")
_SAMPLE = 5000


def several_values(spellings: pa.Array, column: str, asked: str | None, remarks: Remarks) -> pa.Array | None:
    """The values in each of a column's distinct cells, or None if each cell is one."""
    if asked is not None:
        return None if asked.lower() in ("", "none") else _parts(spellings, re.escape(asked))
    spellings_with = {mark: spellings.filter(pc.match_substring(spellings, mark)) for mark in (_ALWAYS, *_MARKS)}
    lists = spellings.filter(pc.match_substring_regex(spellings, _LIST))
    if 2 * len(lists) >= len(spellings_with[","]) and pc.match_substring_regex(lists, _TWO_NUMBERS).false_count:
        remarks.notes.append(settled(f"{column}: {shown(pc.max(lists).as_py())} was read as a list of values", _WHOLE))
        return pa.array([_listed(text) for text in spellings.to_pylist()], pa.large_list(pa.large_string()))
    for mark, cells in spellings_with.items():
        cells = cells.filter(~means_nothing(cells)) if len(cells) else cells
        if not len(cells) or (mark == ";" and pc.match_substring_regex(cells, r"&#?\w+;").true_count):
            continue
        example = f"{column}: {shown(pc.min(cells).as_py())} was read as"
        known = 1 if mark == _ALWAYS else _share_known(cells, mark, spellings)
        if known >= (1 if mark in _IN_NAMES else 0.5):
            remarks.notes.append(settled(f"{example} several values", _WHOLE))
            return _parts(spellings, re.escape(mark))
        if known >= 0.5:
            remarks.warnings.append(settled(f"{example} one value", {f"--value-separator {mark}": "parts it"}))
    return None


def _share_known(cells: pa.Array, mark: str, spellings: pa.Array) -> float:
    """Of these cells, those whose parts are all values: they stand alone, or come both first and later."""
    rows = _parts(folded(cells.sort()[:: 1 + len(cells) // _SAMPLE]), re.escape(mark)).to_pylist()
    parts = {part for row in rows for part in row}
    are_codes = mark == "," and max(map(len, rows)) > 2 and max(map(len, parts)) < 3
    if mark in _IN_NAMES and not are_codes and all(re.fullmatch(r"\W*\d[\d\W]*", part) for part in parts):
        return 0  # Decimals, or dates.
    alone = folded(spellings)
    known = {"", *alone.filter(pc.is_in(alone, pa.array(parts, pa.large_string()))).to_pylist()}
    known |= {row[0] for row in rows} & {part for row in rows for part in row[1:] if part != row[0]}
    return sum(map(known.issuperset, rows)) / len(rows)


def _parts(cells: pa.Array, mark: str) -> pa.Array:
    whole = pc.if_else(means_nothing(cells), pa.scalar("", pa.large_string()), cells)  # N/A is not N and A.
    return pc.split_pattern_regex(whole, rf"\s*{mark}\s*")


def _listed(text: str) -> list[str]:
    """As Python, JSON and PostgreSQL write a list."""
    if not re.match(_LIST, text):
        return [text]
    items = re.findall(rf"{_ITEM}(?=\s*(?:,|$))|[^,\s][^,]*", text[1:-1])
    return [
        (
            json.loads(each).encode(errors="replace").decode() if re.fullmatch(_JSON_TEXT, each) else each.strip("'\"")
        ).strip()
        for each in items
    ]
