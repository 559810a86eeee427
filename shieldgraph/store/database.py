"""Opening a database: one transaction a command, and one clear sentence for whatever goes wrong."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Literal

from sqlite_utils import Database

from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.stopping import stops_held_back
from shieldgraph.store.migrations import APPLICATION_ID, FORMAT, migrate
from shieldgraph.store.summaries import has_graph
from shieldgraph.writers.files import draft_beside

type Access = Literal["read", "write", "create"]
CACHE_KIB = 32_000
_OLDEST_SQLITE = (3, 37)  # For strict tables.
_PATIENCE = 3.0  # Seconds to wait for another program's lock.
_CAUSES = frozendict(
    {
        sqlite3.SQLITE_BUSY: "is locked by another program; try again when that has finished",
        sqlite3.SQLITE_NOTADB: "is not a shieldgraph database",
        sqlite3.SQLITE_CORRUPT: "is damaged; restore it from a copy, or import into a new file",
        sqlite3.SQLITE_FULL: "cannot grow because the disk is full; it is as it was",
        sqlite3.SQLITE_IOERR: "could not be read or written, perhaps because the disk is full; it is as it was",
        sqlite3.SQLITE_READONLY: "or its folder is read-only",
        sqlite3.SQLITE_CANTOPEN: "cannot be opened; check that it is a file, and that you may use it and its folder",
    }
)


@contextmanager
def transaction(path: Path, access: Access) -> Iterator[Database]:
    """All that the block writes is kept, or none of it. A file made for a block that fails is removed."""
    with ExitStack() as on_failure:
        if access == "create" and not path.exists():
            _create_private(path)
            on_failure.callback(_remove_unused, path)
        with _connection(path) as db:
            if access != "read" and _is_ours(db):
                _let_readers_be(db)
            # Writers take their lock first, so that nobody changes the graph under a long computation.
            db.execute("BEGIN" if access == "read" else "BEGIN IMMEDIATE")
            current = _up_to_date(db, path, access)
            with nullcontext() if current is db else current:
                yield current
            db.commit()
            if access == "create":  # Not sooner, or a new graph would be written twice.
                with suppress(sqlite3.OperationalError):  # The next writer tries again, before its work.
                    _let_readers_be(db)
        on_failure.pop_all()


@contextmanager
def erasing(path: Path) -> Iterator[Database]:
    """A transaction after which the file is rewritten from its live rows, so that no deleted one stays in its bytes."""
    with _connection(path) as db:
        db.execute("PRAGMA locking_mode = EXCLUSIVE")  # A reader would keep the old pages alive.
        db.execute("BEGIN EXCLUSIVE")
        yield _up_to_date(db, path, "write")
        with stops_held_back():  # Once the rows are gone, the command could not be given again.
            db.commit()
            _rewrite(db, path)


def _rewrite(db: Database, path: Path) -> None:
    try:
        # A plain VACUUM makes its copy in the system's temporary folder, perhaps outside an encrypted volume.
        with draft_beside(path.resolve()) as draft:
            db.execute("VACUUM INTO ?", [str(draft)])
            # Read-only, or SQLite would put an empty database in place of a draft that has gone.
            with closing(sqlite3.connect(f"{draft.as_uri()}?mode=ro", uri=True)) as copy:
                if not _is_ours(Database(copy, execute_plugins=False)):
                    raise sqlite3.DatabaseError("its copy was tampered with")
                copy.backup(db.conn)
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    except (sqlite3.Error, OSError) as error:
        raise Refusal(f"The rows were deleted, but stale bytes may stay until {path} is vacuumed: {error}.") from None


def _is_ours(db: Database) -> bool:
    owner, version = _stamp(db)
    return owner == APPLICATION_ID and version <= FORMAT


def _stamp(db: Database) -> list[int]:
    return [db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")]


def _let_readers_be(db: Database) -> None:
    """With a write-ahead log, somebody's open cursor cannot keep a finished job from being stored."""
    db.execute("PRAGMA journal_mode = WAL")


def _is_archived(path: Path) -> bool:
    return not (os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK))


@contextmanager
def _connection(path: Path) -> Iterator[Database]:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise Refusal(f"This Python has SQLite {sqlite3.sqlite_version}, and shieldgraph needs 3.37 or later.")
    if not path.exists():
        raise Refusal(f"{path} does not exist; `shieldgraph import` makes a database.")
    # Reading a file that keeps a log needs files beside it, which an archive has no room for.
    sealed = _is_archived(path) and not any(os.path.exists(f"{path.resolve()}-{end}") for end in ("wal", "journal"))
    try:
        address = f"{path.absolute().as_uri()}?{'mode=ro&immutable=1' if sealed else 'mode=rw'}"
        connection = sqlite3.connect(address, timeout=_PATIENCE, isolation_level=None, uri=True)
        with Database(connection, strict=True, execute_plugins=False) as db:  # Closing rolls back.
            db.execute("PRAGMA secure_delete = ON")
            db.execute("PRAGMA temp_store = MEMORY")  # Sorting must not spill private rows into another folder.
            db.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
            yield db
    except sqlite3.Error as error:
        cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
        raise Refusal(f"{path} {cause or f'cannot be used: {error}'}.") from error


def _up_to_date(db: Database, path: Path, access: Access) -> Database:
    owner, version = _stamp(db)
    if owner != APPLICATION_ID:
        if owner or db.execute("SELECT 1 FROM sqlite_schema").fetchone():
            raise Refusal(f"{path} is not a shieldgraph database.")
        if access != "create":
            raise _no_graph(path)
        if path.stat().st_mode & 0o077:  # An empty file that someone made for us.
            path.chmod(0o600)
    elif version > FORMAT:
        raise Refusal(f"{path} is from a newer release of shieldgraph (format {version}); upgrade to open it.")
    if owner != APPLICATION_ID or version < FORMAT:
        if access == "read" and _is_archived(path):
            db.conn.backup((db := Database(memory=True, execute_plugins=False)).conn)  # An archive: migrate a copy.
        migrate(db)
    if access != "create" and not has_graph(db):
        raise _no_graph(path)
    return db


def _no_graph(path: Path) -> Refusal:
    return Refusal(f"{path} holds no graph yet; `shieldgraph import` stores one.")


def _create_private(path: Path) -> None:
    try:
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    except OSError as error:
        raise Refusal(f"{path} cannot be created: {str(error.strerror).lower()}.") from None


def _remove_unused(path: Path) -> None:
    if path.exists() and not path.stat().st_size:
        path.unlink()
