"""The format's history, in sql/. A released migration never changes; db/schema.sql shows where they all lead."""

from functools import cache, partial
from importlib.resources import files

from sqlite_utils import Database, Migrations

APPLICATION_ID = int.from_bytes(b"ShGr")
FORMAT = 4
_migrations = Migrations("shieldgraph")


def _run(db: Database, script: str) -> None:
    for statement in files(__package__).joinpath("sql", f"{script}.sql").read_text("utf-8").split(";\n"):
        db.execute(statement)  # `executescript` would commit.


for _number in range(1, FORMAT + 1):
    _migrations(name=f"format_{_number}")(partial(_run, script=f"format_{_number}"))  # type: ignore[type-var]


def migrate(db: Database) -> None:
    """Views are set aside meanwhile, or SQLite would rewrite people's own, or stop at one that is broken."""
    query = (
        "SELECT tbl_name, sql FROM sqlite_schema WHERE tbl_name IN (SELECT name FROM sqlite_schema WHERE type = 'view')"
    )
    views = db.execute(query).fetchall()
    for view in db.views:
        view.drop()
    _migrations.apply(db)
    _run(db, "views")
    ours = db.view_names()
    for name, sql in views:
        if name not in ours:
            db.execute(sql)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT}")


@cache
def our_tables() -> list[str]:
    """Those that the migrations make; people may keep tables of their own beside them."""
    with Database(memory=True, execute_plugins=False) as db:
        migrate(db)
        return [name for name in db.table_names() if name != _migrations.migrations_table]
