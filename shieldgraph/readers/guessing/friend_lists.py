"""Several friends in a row: as a list in a cell, or as further columns."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import Ints
from shieldgraph.readers.guessing.missing import PLACEHOLDERS
from shieldgraph.readers.table import Block, Table, is_among, share_matching, unlisted

_BRACKETS = r"^(c?\(|\[|\{)(.*)[)\]}]$"
_SEPARATORS = (r":::|[,;|\n]", r"\s")


class FriendLists:
    """How a table's rows list friends, going by the first of them."""

    def __init__(self, table: Table, source: int, targets: Sequence[int]) -> None:
        users, cells = table.sample[source], table.sample[targets[0]]
        self.targets, self.separator, self.blanks = targets, None, list[str]()
        self.found = len(targets) > 1 or (cells is not None and cells.type != pa.large_string())
        if users is not None and cells is not None and not self.found:
            plural = not table.header or table.header[targets[0]].lower().endswith(("s", "list"))
            self.separator = next((way for way in _SEPARATORS if _separates(way, unlisted(users), cells, plural)), None)
            self.found = bool(self.separator)
        # What stands for nobody, unless it is somebody's id.
        blanks = pa.array(["", "none", "0", *PLACEHOLDERS], pa.large_string())
        if self.found and users is not None:
            self.blanks = blanks.filter(pc.invert(pc.is_in(blanks, pc.ascii_lower(unlisted(users))))).to_pylist()

    def in_block(self, block: Block) -> tuple[Ints, pa.Array]:
        """Each friend's row, and their id."""
        rows, friends = [], []
        for place in self.targets:
            block.refuse_rounded(place, "friend")
            cells = _parts(block.text(place, "friend"), self.separator) if self.separator else block.column(place)
            texts = pc.utf8_trim(unlisted(cells), " \t\r'\"") if self.separator else unlisted(cells)
            places = np.arange(len(cells)) if cells.type == texts.type else cells.value_parent_indices().to_numpy()
            named = ~is_among(pc.ascii_lower(texts), ["", *self.blanks])
            rows.append(places[named])
            friends.append(texts.filter(named))
        return np.concatenate(rows), pa.concat_arrays(friends)


def _parts(cells: pa.Array, separator: str) -> pa.Array:
    return pc.split_pattern_regex(pc.replace_substring_regex(cells, f"(?s){_BRACKETS}", r"\2"), separator)


def _separates(separator: str, users: pa.Array, cells: pa.Array, plural: bool) -> bool:
    """Whether it parts friends, and is not part of an id such as "Lee, Ann" or "1,024"."""
    several = cells.filter(pc.match_substring_regex(cells, f"{separator}|{_BRACKETS}"))
    if not len(several) or share_matching(users, separator) > 0.02 or share_matching(several, r"^\d+(,\d{3})+$") == 1:
        return False
    parts = pc.utf8_trim(_parts(several, separator).flatten(), " \t\r'\"").unique()
    known, usual = pc.is_in(parts, users).true_count, 2 * len(several) >= len(cells)
    if known > 1 and (usual or 2 * known > len(parts)):
        return True
    return plural and usual and (separator != r"\s" or share_matching(parts, r"\d") == 1)
