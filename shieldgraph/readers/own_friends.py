"""One person's own friend list: each friend, and the value that they show."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from shieldgraph.model import NONE
from shieldgraph.options import FriendListOptions, PathLike, ReadOptions
from shieldgraph.readers import values
from shieldgraph.readers.formats import opened_table
from shieldgraph.readers.remarks import Remarks, listed, shown
from shieldgraph.readers.table import Layout, Sample, Table, find_column, named_column, plain
from shieldgraph.readers.user_columns import ID_NAMES
from shieldgraph.runtime.errors import Refusal

_FRIEND_NAMES = ("friend", "friends", "friendid", "friendname", "name", "fullname", "username", "contact", *ID_NAMES)
_VALUE_NAMES = ("value", "city", "town", "place", "location", "country", "hometown", "region", "shows")
MOST_FRIENDS = 100_000


@dataclass(frozen=True)
class OwnFriends:
    shown: dict[str, list[str]]
    """By friend."""
    value: str
    """The person's own, spelled as their friends spell it."""
    remarks: Remarks


def read_own_friends(path: PathLike, value: str, options: FriendListOptions) -> OwnFriends:
    remarks = Remarks()
    rows: list[tuple[str, str]] = []
    layout = Layout(
        partial(_names_columns, options.column or ""),
        _seems_header,
        options.header,
        "header",
        ("friends",),
        optional_from=1,
    )
    with opened_table(path, layout, ReadOptions(encoding=options.encoding), remarks) as table:
        friend, column = _columns(table, options.column)
        for block in table.blocks:
            rows += zip(
                block.required(friend, "friend").to_pylist(), block.text(column, "value").to_pylist(), strict=True
            )
            if len(rows) > MOST_FRIENDS:
                raise Refusal(f"{table.name} has more than the limit of {MOST_FRIENDS:,} rows for one friend list.")
    if not rows:
        raise Refusal(f"{table.name} lists no friends.")
    cells = pa.array([*(text for _, text in rows), value.strip()], pa.large_string()).dictionary_encode()
    places = cells.indices.to_numpy()
    texts, codes = values.merged(cells.dictionary, np.bincount(places), table.name, remarks)
    *theirs, own = codes[places].tolist()
    if own == NONE:
        raise Refusal(f"--value must be your own value, such as your city, not {shown(value)}.")
    # Doubts are settled toward warning: by counting each of two namesakes, and "Oslo, Norway" as Oslo.
    longer = re.compile(rf"{re.escape(texts[own])}(\.0*|\s*[,(].*)", re.IGNORECASE)
    alike = {code for code, text in enumerate(texts) if longer.fullmatch(text) or texts[own].partition(",")[0] == text}
    for code in sorted(alike - {own}):
        remarks.warnings.append(f"{table.name}: {shown(texts[code])} was counted as {shown(texts[own])}.")
    found: dict[str, list[str]] = {}
    repeats: Counter[tuple[str, int]] = Counter()
    for (name, _), code in zip(rows, (own if code in alike else code for code in theirs), strict=True):
        repeats[name, code] += 1
        friend_values = found.setdefault(name if (nth := repeats[name, code]) == 1 else f"{name} ({nth})", [])
        friend_values += [] if code == NONE else [texts[code]]
    for name, _ in [row for row, count in repeats.items() if count > 1][:1]:
        remarks.warnings.append(
            f"{table.name}: repeated rows, such as {shown(name)}, were counted as different friends."
        )
    return OwnFriends(found, texts[own], remarks)


def _names_columns(asked: str, row: Sequence[str]) -> bool:
    titles = (*_VALUE_NAMES, *[plain(asked)] * (not asked.isdecimal() and bool(asked)))
    return find_column(row, _FRIEND_NAMES) is not None or find_column(row[1:], titles) is not None


def _seems_header(_: Sample, row: Sequence[str], below: Sample) -> bool:
    return bool(below) and not row[0].isdecimal() and all(other[0].isdecimal() for other in below)


def _columns(table: Table, asked: str | None) -> tuple[int, int]:
    friend = find_column(table.header or (), _FRIEND_NAMES) or 0
    others = [at for at in range(table.width) if at != friend and (not table.header or table.header[at])]
    if asked:
        return friend, named_column(table, asked, "--column")
    if not others:
        raise Refusal(f"{table.name} needs two columns: each friend, and the value that they show.")
    if len(others) > 1:
        candidates = listed(table.titles[at] for at in others)
        raise Refusal(f"{table.name}: each of the columns {candidates} could hold the values; name one with --column.")
    return friend, others[0]
