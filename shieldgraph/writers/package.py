"""The files of a published graph."""

import hashlib
import hmac
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model import NONE, Graph, Labels, PublicView

EDGES, USERS, DATASHEET, MANIFEST = FILES = "edges.csv", "users.csv", "datasheet.html", "manifest.json"
_LETTERS = 16  # 75 bits, so that no two of a billion users share one.


def pseudonyms(secret: bytes, graph: Graph) -> pa.Array:
    """Another `graph` gets unrelated ones: what two releases have in common is the truth."""
    key = hmac.new(secret, graph.keys().astype("<i8").data, "sha256").digest()
    draws = np.frombuffer(hashlib.shake_256(key).digest(_LETTERS * graph.user_count), np.uint8)
    return pa.array((draws % 26 + ord("a")).view(f"S{_LETTERS}")).cast(pa.large_string())


def users_table(names: pa.Array, view: PublicView, texts: Mapping[str, Sequence[str]]) -> pa.Table:
    """In the order of the `names`. A user with several values has a row for each."""
    order = pc.sort_indices(names).to_numpy()
    rows = np.max([np.ones(len(order), int), *(np.diff(each.indptr) for each in view.public.values())], axis=0)[order]
    users = order.repeat(rows)
    places = np.arange(len(users)) - (rows.cumsum() - rows).repeat(rows)

    def column(labels: Labels, values: Sequence[str]) -> pa.Array:
        at = labels.indptr[users] + places
        held = at < labels.indptr[users + 1]
        codes = np.append(labels.values, NONE)[np.where(held, at, NONE)]
        return pa.array(values, pa.large_string()).take(pa.array(codes, mask=~held))

    columns = [column(labels, texts[name]) for name, labels in view.public.items()]
    return pa.table([names.take(users), *columns], ["user", *view.public])
