"""The header of a groups table, its columns, and whether a cell lists several groups."""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.options import ReadOptions
from shieldgraph.readers.guessing.ambiguity import Ambiguous
from shieldgraph.readers.guessing.edge_header import edge_layout
from shieldgraph.readers.guessing.header import is_numbered
from shieldgraph.readers.guessing.two_modes import group_columns
from shieldgraph.readers.guessing.user_columns import ID_NAMES
from shieldgraph.readers.remarks import listed
from shieldgraph.readers.table import Layout, Sample, Table, find_column, named_column, plain, share_matching


def groups_layout(ids: pa.Array, options: ReadOptions) -> Layout:
    def has_user(row: Sequence[str]) -> bool:
        return bool(pc.is_in(ids, pa.array(row, pa.large_string())).true_count)

    def names_columns(row: Sequence[str]) -> bool:
        return find_column(row, ID_NAMES) is not None and not has_user(row) and sum(map(bool, row)) > 1

    def seems_header(above: Sample, row: Sequence[str], below: Sample) -> bool:
        if is_numbered(row) and not above:
            return not (has_user(["0"]) and all("".join(other[1:2]).isdecimal() for other in below))
        named = bool(group_columns(row)) or edge_layout(options).seems_header(above, row, below)
        return named and not has_user(row)

    sheets = "groups", "memberships", "likes", "members"
    return Layout(
        names_columns,
        seems_header,
        sheets=sheets,
        query=options.groups_table,
        query_option="groups-table",
        ragged=True,
        title="The groups table",
        own_delimiter=True,
    )


def membership_columns(table: Table, ids: pa.Array, asked: str | None) -> tuple[int, list[int]]:
    """The users' column, and those of their groups."""
    header = table.header or ()
    groups = [named_column(table, asked, "--group-column")] if asked else group_columns(header)
    known = {
        at: pc.is_in(cells.unique(), ids).true_count / max(len(cells.unique()), 1)
        for at, cells in table.texts.items()
        if at not in groups
    }
    user = find_column(["" if at in groups else name for at, name in enumerate(header)], ID_NAMES)
    user = max(known, key=lambda at: round(known[at], 1), default=0) if user is None else user
    groups = groups or [at for at in range(table.width) if at != user]
    titles = [plain(table.titles[at]) for at in groups]
    if len(groups) == 1 or (header and len({re.sub(r"\d+$", "", each) for each in titles}) == 1):
        return user, groups
    if header and len({re.sub("(id|name|title)$", "", each) for each in titles}) == 1:  # A group's id beside its name.
        return user, [min(groups, key=lambda at: not plain(table.titles[at]).endswith("id"))]
    choices = listed(table.titles[at] for at in groups)
    raise Ambiguous(
        f"{table.name}: which of the columns {choices} has the groups is not clear", {"--group-column": "names it"}
    )


def group_separator(table: Table, user: int, place: int) -> str | None:
    """What parts several groups in a cell. Where a user has several rows, each is one group, whatever its name."""
    users, cells = table.texts.get(user), table.texts.get(place)
    if cells is not None and pc.match_substring(cells, ":::").true_count:
        return ":::"
    if users is None or cells is None or len(users.unique()) < len(users):
        return None
    plural = table.header and table.header[place].lower().endswith(("s", "list"))
    numbers = share_matching(cells, r"^[\[\d\s,\]]*$") == 1
    possible = [";", r"\|", *[","] * bool(plural or numbers), *[r"\s"] * numbers]  # Names have commas and spaces.
    return next((each for each in possible if share_matching(cells, each) > 0.1), None)
