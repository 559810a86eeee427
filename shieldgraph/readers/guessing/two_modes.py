"""A table of users and their groups looks like an edge list. Read as one, it would make each group a person."""

import re
from collections.abc import Sequence

import numpy as np

from shieldgraph.model import Ints, Mask
from shieldgraph.readers.guessing.ambiguity import Ambiguous
from shieldgraph.readers.guessing.ends import named_ends, paired_ends
from shieldgraph.readers.guessing.user_columns import ID_NAMES
from shieldgraph.readers.remarks import shown
from shieldgraph.readers.table import Table, find_column, plain

_THING = re.compile(
    r"(liked)?(group|page|like|item|tag|club|communit(y|ie)|forum|channel|event|topic|interest|keyword|hashtag|team"
    r"|subreddit|artist|movie|film|book|product|membership)s?(id|name|title|key)?s?\d*"
)
_EITHER = frozendict(
    {
        "--groups": "takes memberships or likes, beside the friendships",
        "--source-column with --target-column": "insists that both are people",
    }
)
_FEWEST_EACH = 3


def group_columns(header: Sequence[str]) -> list[int]:
    """Those that are named for things that people join or like."""
    return [at for at, name in enumerate(header) if _THING.fullmatch(plain(name))]


def refuse_named_groups(table: Table) -> None:
    header = table.header or ()
    people = [name for name in header if find_column([name], ID_NAMES) is not None and plain(name) != "id"]
    if len(people) == 1 and group_columns(header) and not (named_ends(header) or paired_ends(header)):
        others = [at for at, name in enumerate(header) if name not in people and at not in group_columns(header)]
        if not any(_shares_people(table, header.index(people[0]), at) for at in others):
            name = shown(header[group_columns(header)[0]])
            raise Ambiguous(f"{table.name} pairs users with {name}, and not with each other", _EITHER)


def _shares_people(table: Table, one: int, other: int) -> bool:
    first, second = ({*table.texts[at][:5000].to_pylist()} if at in table.texts else set() for at in (one, other))
    return 2 * len(first & second) > len(first)


def refuse_two_sides(name: str, ends: Sequence[tuple[Ints, Ints]], listed: Mask) -> None:
    """Where no id is in both columns, and the users file has `listed` people from one of them alone."""
    sources, targets = np.zeros((2, len(listed)), bool)
    for first, second in ends:
        sources[first] = targets[second] = True
        if sources[second].any() or targets[first].any():
            return
    if min(sources.sum(), targets.sum()) >= _FEWEST_EACH and listed[sources].any() != listed[targets].any():
        raise Ambiguous(
            f"{name}: no id is in both columns, and only one has the users, so the other seems to hold groups", _EITHER
        )
