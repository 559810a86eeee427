"""The result views as Arrow tables, in the order of users' ids: keys would tell who is near whom."""

import pyarrow as pa
from sqlite_utils import Database

from shieldgraph.runtime.progress import track

_KINDS = {"TEXT": pa.large_string(), "INTEGER": pa.int64(), "REAL": pa.float64()}
_FLAGS = ("exposed", "outdated")
_ORDERS = {"exposure": ("user", "attribute"), "edits": ("user", "step"), "residual": ("user", "attribute")}


def read_view(db: Database, view: str, run: int | None) -> pa.Table:
    columns = [column for column in db.view(view).columns if column.name != "run"]
    schema = pa.schema((column.name, _KINDS[column.type]) for column in columns)
    query = f"SELECT {', '.join(schema.names)} FROM {view}"
    cursor = db.execute(query) if run is None else db.execute(f"{query} WHERE run = ?", [run])
    batches = [
        pa.RecordBatch.from_struct_array(pa.array(rows, pa.struct(schema)))
        for rows in track(iter(lambda: cursor.fetchmany(50_000), []), f"Reading the {view}")
    ]
    table = pa.Table.from_batches(batches, schema).sort_by([(name, "ascending") for name in _ORDERS[view]])
    return table.cast(pa.schema(field.with_type(pa.bool_()) if field.name in _FLAGS else field for field in schema))
