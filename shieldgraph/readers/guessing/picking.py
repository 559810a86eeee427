"""Which rows of an edge list are friendships, and which are requests, blocks or pairs of no weight."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import Mask
from shieldgraph.readers.guessing.ambiguity import Ambiguous, settled
from shieldgraph.readers.guessing.ends import DATED
from shieldgraph.readers.remarks import Remarks, counted, listed, shown
from shieldgraph.readers.table import Block, Table, is_among, named_column, plain, share_matching
from shieldgraph.runtime.errors import Refusal

_WEIGHT = re.compile(r"(edge|tie)?(weight|value|strength|sign|rating|count)|freq(uency)?|tie|connected")
_STATUS = re.compile(
    r"(friend|friendship|relation|relationship|request|connection|edge)?(status|state)(id|code)?"
    r"|(is|are)?(accepted|confirmed|approved|active|pending|blocked|deleted|removed|friends?|friendship)(at|on|date)?"
)
_YES = {"accepted", "confirmed", "approved", "active", "friend", "friends", "connected", "mutual"}
_NO = {"pending", "requested", "invited", "blocked", "declined", "rejected", "denied", "ignored", "cancelled"}
_NO |= {"canceled", "removed", "deleted", "unfriended", "enemy", "foe"}
_NO_WEIGHT = r"(?i)^((-[\d.,]+|0+([.,]0*)?)(e.\d+)?|false|no)$"
_NUMBER = r"^-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_FEW = 12


class Picker:
    """`--where` rules on the columns that it names. Of the others, weights and statuses are read, or else refused."""

    def __init__(self, table: Table, ends: Collection[int], where: Collection[str]) -> None:
        self.name, self.titles = table.name, table.titles
        self.rules, self.left_out = [_rule(table, text) for text in where], dict[int, int]()
        ruled = {*ends, *(place for place, _, _ in self.rules)}
        free = {at: cells for at, cells in table.texts.items() if at not in ruled}
        self.weights = [at for at in free if _WEIGHT.fullmatch(plain(self.titles[at]))]
        self.statuses = {at for at in free if _STATUS.fullmatch(plain(self.titles[at]))}
        kinds = {at: pc.count_distinct(cells).as_py() for at, cells in free.items()}
        for at, cells in free.items():
            if not table.header and kinds[at] < len(cells) and 0.1 < share_matching(cells, _NO_WEIGHT) < 1:
                self.statuses.add(at)
        self.words = {at: set[str]() for at in free if at in self.statuses or kinds[at] <= _FEW}

    def kept(self, block: Block) -> Mask:
        kept = np.ones(len(block.lines), bool)
        for place, relation, wanted in self.rules:
            cells = pc.utf8_lower(block.text(place, "--where"))
            if relation == ">":
                numbers = pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, "nan").cast(pa.float64())
                kept &= numbers.to_numpy() > float(wanted)
            else:
                kept &= is_among(cells, [word.strip() for word in wanted.lower().split(",")]) == (relation == "=")
        for place in sorted({*self.weights, *self.words}):
            cells = pc.utf8_lower(block.text(place, "status")).dictionary_encode()
            words, codes = cells.dictionary, cells.indices.to_numpy()
            if place in self.weights:
                unwanted = np.asarray(pc.match_substring_regex(words, _NO_WEIGHT))[codes] & kept
            else:
                self._understand(place, words.take(np.unique(codes[kept])))
                unwanted = is_among(words, _NO)[codes] & kept
            self.left_out[place] = self.left_out.get(place, 0) + int(unwanted.sum())
            kept &= ~unwanted
        return kept

    def _understand(self, place: int, words: pa.Array) -> None:
        seen, title = self.words[place], self.titles[place]
        seen |= {*pc.replace_substring_regex(words, rf"({DATED}|^\d{{8}}).*", "a date").unique()[:_FEW].to_pylist()}
        if (place in self.statuses or seen & _NO) and len(seen) > 1 and seen - _YES - _NO:
            raise Ambiguous(
                f"{self.name}: the column {shown(title)} holds {listed(sorted(seen))}, so some rows may not be "
                "friendships",
                {f"--where {shown(title + '=VALUE,VALUE')}": "picks those that are, as do != and >"},
            )

    def report(self, remarks: Remarks) -> None:
        for place, count in self.left_out.items():
            if count:
                rows, title = counted(count, "row"), shown(self.titles[place])
                guess = f"left out {rows} that the column {title} marks as no friendship"
                remarks.warnings.append(settled(f"{self.name}: {guess}", {"--where": "picks the rows instead"}))


def _rule(table: Table, text: str) -> tuple[int, str, str]:
    match = re.fullmatch(r"(.+?)\s*(!=|=|>)\s*(.*)", text)
    if not match or (match[2] == ">" and not re.match(_NUMBER, match[3])):
        raise Refusal(f"--where takes COLUMN=A,B or COLUMN!=A,B or COLUMN>NUMBER, not {shown(text)}.")
    return named_column(table, match[1], "--where"), match[2], match[3]
