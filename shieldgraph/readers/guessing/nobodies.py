"""Ids that stand for nobody, such as [deleted]. As one person, such an id would link many strangers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import Mask
from shieldgraph.options import ReadOptions
from shieldgraph.readers.guessing.ambiguity import settled
from shieldgraph.readers.guessing.missing import means_nothing
from shieldgraph.readers.remarks import Remarks, counted, listed, shown
from shieldgraph.readers.table import is_among
from shieldgraph.readers.ties import Ties

_GONE = "deleted|removed|deactivated|suspended|banned|closed|former|anonymi[sz]ed|redacted|unavailable|unknown|missing"
_WHO = "user|account|member|profile"
_SURELY = rf"(?i)^([\[(<]({_GONE})[\])>]|[\[(<]?(({_GONE})[ _-]?({_WHO})|({_WHO})[ _-]?({_GONE}))[\])>]?)$"
_UNLESS_LISTED = (
    rf"(?i)^(\W*({_GONE}|anonymous|ghost|none|nobody)\W*|(facebook|instagram|linkedin) ({_WHO})|-1|-9+|[0-]{{36}})$"
)
_SUSPECT = r"^\D*$|^-|^0{8}-"  # Few ids are so, and the rest need no closer look.
_FEWEST_TIES = 5


def without_nobodies(ties: Ties, users: pa.Array | None, options: ReadOptions, remarks: Remarks) -> Ties:
    """`users` are the ids that have attributes. One of them is somebody, unless it could be nobody's name."""
    gone = is_among(ties.ids, options.missing_ids) if options.missing_ids else _seem_nobody(ties.ids, users)
    if not gone.any():
        return ties
    count = sum(int(np.count_nonzero(gone[sources] | gone[targets])) for sources, targets in ties.ends)
    done = f"{ties.name}: left out {counted(count, 'tie')} of {listed(sorted(ties.ids.filter(gone).to_pylist()))}"
    if options.missing_ids:
        remarks.notes.append(f"{done}.")
    else:
        remedies = {"--missing-id ''": "takes every id for a person"}
        remarks.warnings.append(settled(f"{done}, which looks like a missing id", remedies))
    return ties.without(gone)


def _seem_nobody(ids: pa.Array, users: pa.Array | None) -> Mask:
    gone = np.array(pc.match_substring_regex(ids, _SUSPECT))
    words = ids.filter(gone)
    found = np.array(pc.match_substring_regex(words, _SURELY))
    perhaps = means_nothing(words) | np.asarray(pc.match_substring_regex(words, _UNLESS_LISTED))
    perhaps &= ~is_among(words, ["Na", "Nan"])  # Those are names.
    if users is not None and perhaps.any():
        found |= perhaps & ~np.asarray(pc.is_in(words, users.filter(pc.is_in(users, words.filter(perhaps)))))
    gone[gone] = found
    return gone


def check_strangers(ties: Ties, known: Mask, remarks: Remarks) -> None:
    """However it is spelled: a busy id that the users file lacks, though it has nearly everyone."""
    strangers = np.flatnonzero(~known[: len(ties.ids)])
    if not 0 < len(strangers) <= min(3, len(ties.ids) // 10):
        return
    usual = 2 * sum(len(sources) for sources, _ in ties.ends) / len(ties.ids)
    for user in strangers.tolist():
        if (count := ties.mentions(user)) >= max(_FEWEST_TIES, 1.5 * usual):
            name = shown(ties.ids[user].as_py())
            doubt = f"{ties.name}: {name} has {count:,} ties but is not among the users, so it may be a missing id"
            remarks.warnings.append(settled(doubt, {"--missing-id": "leaves it out"}))
