"""Whether a graph can follow the stored snapshots. A careless export would make every comparison meaningless."""

from collections.abc import Iterator, Sequence

import numpy as np

from shieldgraph.model import NONE, Attribute, Graph, Ints, Network, end_counts, pair_keys
from shieldgraph.options import SnapshotOptions
from shieldgraph.readers.numbering import places
from shieldgraph.readers.remarks import shown
from shieldgraph.readers.summary import ImportSummary
from shieldgraph.runtime.errors import Refusal
from shieldgraph.store import summaries
from shieldgraph.store.network import StoredNetwork
from shieldgraph.store.summaries import Snapshot

_FEWEST_USERS = 20  # A share of fewer says nothing.
_FEWEST_FRIENDS = 3  # With fewer, one may well lose them all.
_FRIENDS_KEPT = 0.2  # Beyond chance. Advice takes at most half, and a month far fewer.
_MOST_STRANGERS = 0.1  # Of the users, those who keep fewer than that.
_MOST_REVEALED = 0.9  # Of the private users, those who may turn public at once.
_MOST_REVEALED_BY_ANOTHER_FLAG = 0.2


def check_flags(known: Sequence[Snapshot], network: Network, summary: ImportSummary, options: SnapshotOptions) -> None:
    """Values that were private must not turn public because a flag column was lost."""
    for name in options.now_public:
        if name.casefold() not in map(str.casefold, summary.attributes):
            raise Refusal(f"--now-public {shown(name)} is not among the attributes of this import.")
    for attribute in network.attributes:
        if attribute.name.casefold() in map(str.casefold, options.now_public):
            continue
        for name in _earlier_names(known, network, attribute):
            if before := summaries.last_private(known, name):
                _check_flag(StoredNetwork(before), name, network, attribute, summary)


def check_names(known: Sequence[Snapshot], network: Network) -> None:
    """A column of names must not turn into evidence, or be published, because an option was forgotten."""
    columns = {name.casefold() for each in known if (name := summaries.imported(each).name_column)}
    for name in (each.name for each in network.attributes if each.name.casefold() in columns):
        raise Refusal(
            f"{shown(name)} held people's names in an earlier snapshot; pass --name-column {shown(name)} again."
        )


def lost_evidence(before: Snapshot, summary: ImportSummary) -> Iterator[str]:
    """Exposure would seem to fall, though only an option was forgotten."""
    earlier = summaries.imported(before)
    if earlier.memberships and not summary.memberships:
        yield f"{before.name} had groups, and this snapshot has none; if they are still shown, pass --groups again."
    if earlier.directed and not summary.directed:
        yield f"{before.name} was a follow graph, and this snapshot is not; if it should be, pass --directed."


def check_ids(before: StoredNetwork, network: Network, options: SnapshotOptions) -> None:
    """An id must mean the same person as before, which their friends show."""
    rows = places(network.ids, before.ids)
    name = before.snapshot.name
    if (rows == NONE).all():
        raise Refusal(f"No user is also in {name}; a snapshot must use the same ids as the earlier ones.")
    strangers, compared = _strangers(before.graph, network.graph, rows)
    if not options.same_ids and compared >= _FEWEST_USERS and strangers > _MOST_STRANGERS * compared:
        raise Refusal(
            f"{strangers:,} of {compared:,} users have hardly any of the friends that their id had in {name}, "
            "so the ids seem to have been given out afresh; export with lasting ids, or insist with --same-ids."
        )


def _strangers(old: Graph, new: Graph, rows: Ints) -> tuple[int, int]:
    """How many users share hardly a friend with their namesake in `old`, and how many could be compared."""
    stayed = np.zeros(old.user_count, bool)
    stayed[rows[rows != NONE]] = True
    old_pairs = old.without(~stayed).keys()
    low, high = (rows[end] for end in new.without(rows == NONE).pairs())
    new_pairs = pair_keys(low, high)
    kept_pairs = np.intersect1d(old_pairs, new_pairs, assume_unique=True)
    then, now, kept = (end_counts(pairs, old.user_count) for pairs in (old_pairs, new_pairs, kept_pairs))
    fewer = np.minimum(then, now)
    by_chance = np.maximum(then, now) / stayed.sum()
    compared = fewer >= _FEWEST_FRIENDS
    strangers = compared & (kept < fewer * (by_chance + _FRIENDS_KEPT * (1 - by_chance)))
    return int(strangers.sum()), int(compared.sum())


def _earlier_names(known: Sequence[Snapshot], network: Network, attribute: Attribute) -> list[str]:
    """Its own name or, if that is new, those of the attributes that have gone: its column may have been renamed."""
    names = {name.casefold(): name for each in known for name in summaries.imported(each).attributes}
    if attribute.name.casefold() in names:
        return [names[attribute.name.casefold()]]
    present = {each.name.casefold() for each in network.attributes}
    return [name for folded, name in names.items() if folded not in present]


def _check_flag(
    before: StoredNetwork, name: str, network: Network, attribute: Attribute, summary: ImportSummary
) -> None:
    (old,) = before.attributes([name])
    renamed = name.casefold() != attribute.name.casefold()
    if renamed and 2 * len({*old.values} & {*attribute.values}) <= len(attribute.values):
        return
    rows = places(network.ids, before.ids)
    revealed = attribute.public.labelled[(rows != NONE) & old.private.labelled[rows] & attribute.known.labelled]
    flag = summary.flags[attribute.name]
    same_flag = summaries.imported(before.snapshot).flags.get(name, flag) == flag
    if flag is None:
        cause = "it has no flag column now, so every value would be public"
    elif len(revealed) >= _FEWEST_USERS and revealed.mean() > (
        _MOST_REVEALED if same_flag else _MOST_REVEALED_BY_ANOTHER_FLAG
    ):
        cause = f"by {shown(flag)}, {revealed.sum():,} of those values would now be public"
    else:
        return
    raise Refusal(
        f"{old.private.labelled.sum():,} users kept their {shown(name)} private in {before.snapshot.name}, "
        f"but {cause}; say who shows it as you did then, or insist with --now-public {shown(attribute.name)}."
    )
