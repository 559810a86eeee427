"""What the rows of a package show."""

from collections.abc import Mapping

import numpy as np

from shieldgraph.model import Ints, Labels, PublicView, in_order_of_appearance, offsets, twin_classes

FEWEST = 5
"""People who must show a value, or a combination of values, for it to be published."""


def row_classes(columns: Mapping[str, Labels], user_count: int) -> Ints:
    """A number for each user, shared by those who show exactly the same."""
    # Two different rows have the same sum of tags once in 2^64 pairs.
    random, sums = np.random.default_rng(0), np.zeros(user_count, np.uint64)
    for labels in columns.values():
        tags = random.integers(2**64, size=labels.value_count, dtype=np.uint64)
        np.add.at(sums, labels.users, tags[labels.values])
    return in_order_of_appearance(sums.view(np.int64))


def identical_classes(view: PublicView) -> Ints:
    """A number for each user, shared by those who have the same friends and show the same."""
    count = view.graph.user_count
    friends = twin_classes(view.graph, np.arange(count))
    return in_order_of_appearance(friends.astype(np.int64) << 32 | row_classes(view.public, count))


def is_mostly_rare(shown: Labels) -> bool:
    """Such a column is of names or other marks of a person, and its few common values are no better."""
    return bool(2 * np.count_nonzero(shown.counts[shown.values] < FEWEST) > len(shown))


def without_rare_rows(columns: Mapping[str, Labels], user_count: int) -> dict[str, Labels]:
    """Whoever's row too few others share gives up their rarest value, until enough do or nothing is left."""
    if not columns:
        return {}
    starts = offsets(np.array([each.value_count for each in columns.values()]))
    users = np.concatenate([each.users for each in columns.values()])
    values = np.concatenate([each.values + start for each, start in zip(columns.values(), starts, strict=False)])
    joint = Labels.from_pairs(user_count, int(starts[-1]), users, values)
    joint = joint.among(np.flatnonzero(joint.counts >= FEWEST))
    order = np.lexsort((joint.counts[joint.values], joint.users))
    users, values = joint.users[order], joint.values[order]
    while True:
        classes = row_classes({"": Labels(user_count, joint.value_count, users, values)}, user_count)
        lengths = np.bincount(users, minlength=user_count)
        rare = (np.bincount(classes)[classes] < FEWEST) & (lengths > 0)
        if not rare.any():
            break
        # The longest go first: cut short, they may fill up a shorter row's class.
        rarest = offsets(lengths)[:-1][rare & (lengths == lengths[rare].max())]
        users, values = np.delete(users, rarest), np.delete(values, rarest)
    kept = {}
    for (name, labels), start in zip(columns.items(), starts, strict=False):
        own = (values >= start) & (values < start + labels.value_count)
        kept[name] = Labels.from_pairs(user_count, labels.value_count, users[own], values[own] - start)
    return kept
