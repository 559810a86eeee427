"""Signs that the ids are not the people whom the user had in mind."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import NONE, Ints, Mask, mask_of
from shieldgraph.readers.guessing.ambiguity import Ambiguous, settled
from shieldgraph.readers.guessing.values import folded
from shieldgraph.readers.numbering import Numbering, places
from shieldgraph.readers.remarks import Remarks, listed, shown
from shieldgraph.readers.ties import Ties

_FEWEST_USERS = 6
_ROW_ONE = frozendict({"--header": "skips it", "--no-header": "keeps it"})
_ODD_IDS = frozendict(
    {
        r"\d([.,]\d+)?e\+\d\d+": "is in scientific notation, as when a spreadsheet rounds long ids, "
        "so different people may have merged",
        r"nan|null|n/a|<na>|\\n|undefined|#[a-z/0]+[!?]|#n/a": "may stand for a missing id, but was read as one person",
        r"(grand |sub)?total:?|source|target|user(_?id)?": "may be a total or a repeated header, "
        "but was read as a person",
        r"\d+([,;| ]+\d+)+|\d+:|\[.*,.*\]": "may be a list of friends or a formatted number, "
        "but was read as one person",
        r".*[\r\n].*": "has a line break in it, so a stray quote may have joined several rows",
    }
)


def check_ids(name: str, ids: pa.Array, remarks: Remarks) -> None:
    odd = ids.filter(pc.match_substring_regex(ids, f"(?is)^({'|'.join(_ODD_IDS)})$"))
    for pattern, concern in _ODD_IDS.items():
        if len(found := odd.filter(pc.match_substring_regex(odd, f"(?is)^({pattern})$"))):
            others = f" (like {len(found) - 1:,} more)" if len(found) > 1 else ""
            remarks.warnings.append(f"{name}: the id {shown(pc.min(found).as_py())}{others} {concern}.")
    words = ids.filter(pc.invert(pc.ascii_is_decimal(ids)))
    if 0 < len(words) <= min(2, len(ids) // 10) and not len(odd):
        remarks.warnings.append(f"{name}: every id is a number but for {listed(sorted(words.to_pylist()))}.")
    if twins := _twins(ids, words):
        remarks.warnings.append(
            f"{name}: ids are exact text, so {shown(twins[0])} and {shown(twins[1])} are two people."
        )


def _twins(ids: pa.Array, words: pa.Array) -> list[str]:
    """Ids that differ only as 7 and 7.0 do, or in letter case or Unicode form. `words` are those not all digits."""
    dotted = words.filter(pc.match_substring_regex(words, r"\.0*$"))
    if len(dotted):
        bare = pc.replace_substring_regex(dotted, r"\.0*$", "")
        if twin := pc.min(dotted.filter(places(bare, ids) != NONE)).as_py():
            return [twin.rpartition(".")[0], twin]
    keys = folded(words)
    if keys.equals(words):
        return []
    groups = Numbering().add(keys)
    shared = keys.filter(np.bincount(groups)[groups] > 1)
    return sorted(words.filter(pc.equal(keys, pc.min(shared))).to_pylist())


def without_numbered_header(ties: Ties, listed: pa.Array | None, remarks: Remarks) -> Ties:
    """pandas heads nameless columns 0 and 1. That is a header if nobody else is 0, here or in the `listed` users."""
    first = [int(end[0]) for end in ties.ends[0] if len(end)] if ties.ends else []
    if [ties.ids[user].as_py() for user in first] != ["0", "1"] or ties.mentions(first[0]) > 1:
        return ties
    too_few = len(ties.ids) <= _FEWEST_USERS and not pc.ascii_is_decimal(ties.ids).false_count
    if too_few if listed is None else pc.index(listed, "0").as_py() >= 0:
        return ties
    guess = f"{ties.name}: row one, 0 and 1, was read as the header, since nobody else is 0"
    remarks.warnings.append(settled(guess, {"--no-header": "keeps it"}))
    strangers = [user for user in first if ties.mentions(user) == 1]
    return replace(ties.without(mask_of(np.array(strangers), len(ties.ids))), header=True)


def check_first_row(ties: Ties, known: Mask, remarks: Remarks) -> None:
    """A header or a line of counts reads as two people. `known` marks those who are in the users file."""
    rows = sum(len(sources) for sources, _ in ties.ends) - 1
    if rows < 2 or not len(ties.ends[0][0]):
        return
    first = [int(end[0]) for end in ties.ends[0]]
    names = [ties.ids[user].as_py() for user in first]
    cells = f"{shown(names[0])} and {shown(names[1])}"
    if all(name.isdecimal() and len(name) < 19 for name in names):
        users, friendships = sorted(map(int, names)) if rows > len(ties.ids) else map(int, names)
        if rows > 4 and rows in (friendships, 2 * friendships) and len(ties.ids) - 2 <= users <= 2 * len(ties.ids):
            raise Ambiguous(f"{ties.name}, line 1: {cells} seem to count the users and the friendships", _ROW_ONE)
    elif not (known[first].any() or any(name.isdecimal() for name in names)):
        mentions = sum(map(ties.mentions, first))
        doubt = f"{ties.name}: {cells} in row one appear nowhere else, so it may be a header"
        if mentions == 2 and rows > max(8, 0.8 * len(ties.ids)) and not re.search(r"[\d@]", cells):
            raise Ambiguous(doubt, _ROW_ONE)
        remarks.warnings += [settled(doubt, _ROW_ONE)] if mentions == 2 else []


def check_join(ties: Ties, name: str, ids: pa.Array, found: Ints, remarks: Remarks) -> None:
    """`found` has the place in `ties.ids` of each of the users file's `ids`."""
    joined = np.zeros(len(ties.ids), bool)
    joined[found[found != NONE]] = True
    strangers, unlisted = ids.filter(found == NONE).unique(), ties.ids.filter(~joined)
    if not len(strangers) or not len(unlisted):
        return
    if not joined.any():
        raise Ambiguous(
            f"No id in {name} (such as {shown(pc.min(strangers).as_py())}) appears in {ties.name} "
            f"(such as {shown(pc.min(unlisted).as_py())}), so they are written unalike, or in another column",
            {"--id-column": "names it"},
        )
    alike = places(_loosely(strangers), keys := _loosely(unlisted)) != NONE
    if alike.any():
        stranger = pa.array([pc.min(strangers.filter(alike))])
        other = pc.min(unlisted.filter(pc.equal(keys, _loosely(stranger)[0])))
        remarks.warnings.append(
            f"Ids are exact text, so {shown(stranger[0].as_py())} in {name} and {shown(other.as_py())} in {ties.name} "
            f"are two people; {np.count_nonzero(alike):,} of the ids in {name} differ in such a way."
        )
    elif np.count_nonzero(joined) < min(len(strangers), len(unlisted)):
        remarks.warnings.append(
            f"Only {np.count_nonzero(joined):,} of the ids in {name} appear in {ties.name}, and {len(strangers):,} "
            f"do not, such as {shown(pc.min(strangers).as_py())}; nothing can be inferred for a user without friends."
        )


def _loosely(ids: pa.Array) -> pa.Array:
    """Without the differences that spreadsheets and data frames bring in."""
    return pc.replace_substring_regex(folded(ids), r"^[@0]+|\.0+$", "")
