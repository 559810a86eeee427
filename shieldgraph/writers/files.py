"""Files that only their owner can read, that appear whole or not at all, and that never replace the data."""

import os
import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from shieldgraph.options import PathLike
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.stopping import removed_on_stop

_SQLITE = b"SQLite format 3\0"
_STREAMS = frozendict({"-": "/dev/fd/1", "/dev/stdout": "/dev/fd/1", "/dev/stderr": "/dev/fd/2"})
_SIDE_FILES = ("-journal", "-wal", "-shm")


def stream_of(path: PathLike) -> int | None:
    """The open descriptor that a name such as - or /dev/stdout stands for."""
    name = _STREAMS.get(os.fspath(path), os.fspath(path))
    return int(match[1]) if (match := re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,9})", name)) else None


@contextmanager
def replacing(path: PathLike, protected: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block has ended without an error. A stream is just written to."""
    try:
        if (descriptor := stream_of(path)) is not None:
            with suppress(BrokenPipeError), open(descriptor, "wb", closefd=False) as file:
                yield file
            return
        target = Path(os.path.realpath(path))
        _check(path, target, protected)
        with draft_beside(target) as draft:
            with open(draft, "wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, target)  # Windows cannot rename a file that is open.
    except OSError as error:
        cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror or str(error)
        raise Refusal(f"{path} cannot be written: {cause.lower()}.") from None


@contextmanager
def draft_beside(target: Path) -> Iterator[Path]:
    """An empty, owner-only file that is gone after the block, even if the program is told to stop meanwhile."""
    draft = target.with_name(f".shieldgraph-{secrets.token_hex(8)}.part")
    with removed_on_stop(draft):
        draft.touch(0o600, exist_ok=False)
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def drafts_for(folder: Path, names: Iterable[str], protected: Sequence[Path]) -> Iterator[dict[str, Path]]:
    """By name, files that take their places in `folder` once the block has ended without an error."""
    try:
        with ExitStack() as stack:
            drafts = {}
            nearest = next(each for each in (folder.resolve(), *folder.resolve().parents) if each.exists())
            for name in names:
                _check(folder / name, (folder / name).resolve(), protected)
                drafts[name] = stack.enter_context(draft_beside(nearest / name))
            yield drafts
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for name, draft in drafts.items():
                os.replace(draft, folder / name)
    except OSError as error:
        raise Refusal(f"{folder} cannot be written: {str(error.strerror or error).lower()}.") from None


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
