"""The result views as Arrow tables, in the order of users' ids: keys would tell who is near whom."""

import pyarrow as pa
from sqlite_utils import Database

from shieldgraph.runtime.progress import track

_KINDS = frozendict({"TEXT": pa.large_string(), "INTEGER": pa.int64(), "REAL": pa.float64()})
_FLAGS = ("exposed", "outdated")
_ORDERS = frozendict({"edits": ("user", "step"), "requests": ("user", "list", "position")})


def read_view(db: Database, view: str, column: str, wanted: int | str) -> pa.Table:
    """The rows that have this in that column, without it."""
    schema = pa.schema((each.name, _KINDS[each.type]) for each in db.view(view).columns if each.name != column)
    cursor = db.execute(f"SELECT {', '.join(schema.names)} FROM {view} WHERE {column} = ?", [wanted])
    batches = [
        pa.RecordBatch.from_struct_array(pa.array(rows, pa.struct(schema)))
        for rows in track(iter(lambda: cursor.fetchmany(50_000), []), f"Reading the {view}")
    ]
    order = [(name, "ascending") for name in _ORDERS.get(view, ("user", "attribute"))]
    table = pa.Table.from_batches(batches, schema).sort_by(order)
    return table.cast(pa.schema(field.with_type(pa.bool_()) if field.name in _FLAGS else field for field in schema))
