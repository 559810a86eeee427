"""Files that only their owner can read, that appear whole or not at all, and that never replace the data."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from shieldgraph.options import PathLike
from shieldgraph.runtime.errors import Refusal

_SQLITE = b"SQLite format 3\0"
_SIDE_FILES = ("-journal", "-wal", "-shm")


@contextmanager
def replacing(path: PathLike, protected: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended without an error."""
    try:
        target = Path(os.path.realpath(path))
        _check(path, target, protected)
        descriptor, draft = tempfile.mkstemp(prefix=".shieldgraph-", suffix=".part", dir=target.parent)
        try:
            with open(descriptor, "wb", closefd=False) as file:
                yield file
            os.fsync(descriptor)
            os.replace(draft, target)
        finally:
            os.close(descriptor)
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror or str(error)
        raise Refusal(f"{path} cannot be written: {cause.lower()}.") from None


def _check(path: PathLike, target: Path, protected: Iterable[Path]) -> None:
    for kept in protected:
        real = os.path.realpath(kept)
        for file in (Path(real + ending) for ending in ("", *_SIDE_FILES)):
            if target == file or (os.path.exists(target) and os.path.exists(file) and target.samefile(file)):
                raise Refusal(
                    f"{path} is the database or one of its inputs, so it is not overwritten; pick another name."
                )
    if os.path.lexists(target) and not target.is_file():
        raise Refusal(f"{path} is {'a folder' if target.is_dir() else 'not a regular file'}; give a file's name.")
    owners = (str(target).removesuffix(ending) for ending in ("", *_SIDE_FILES))
    if any(map(_is_database, owners)):
        raise Refusal(f"{path} is a SQLite database or part of one, so it is not overwritten; pick another name.")


def _is_database(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE
