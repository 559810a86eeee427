"""Large arrays are mapped from files, so that a graph larger than memory is slow and not refused.

The files have no name and are the owner's alone, so nothing is left of them however the program ends. The system
writes them to the disk only if it needs the memory, or once they are old.
"""

import math
import mmap
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any

lazy import numpy as np
lazy from numpy.typing import DTypeLike, NDArray

lazy from shieldgraph.runtime.memory import available_memory, require_memory

_LARGE = 1 << 23  # Bytes.
_ROOM = 8  # A working array stays in memory while so many of its size would fit.
_folder: ContextVar[Path | None] = ContextVar("scratch folder", default=None)


@contextmanager
def scratch_in(folder: Path) -> Iterator[None]:
    """Only where disk space can be reserved: to write to a mapped page that finds none would end the program."""
    token = _folder.set(folder if hasattr(os, "posix_fallocate") and os.access(folder, os.W_OK) else None)
    try:
        yield
    finally:
        _folder.reset(token)


def same_scratch() -> Callable[[], object]:
    """For a new thread to call first."""
    return partial(_folder.set, _folder.get())


def mapped_zeros(shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """For what is written once and then read. It is in memory if it is small, or if the folder has no room."""
    size, folder = _bytes(shape, dtype), _folder.get()
    if folder and size >= _LARGE:
        with suppress(OSError), tempfile.TemporaryFile(dir=folder) as file:
            os.posix_fallocate(file.fileno(), 0, size)
            pages = mmap.mmap(file.fileno(), size, trackfd=False)
            with suppress(OSError, AttributeError):
                pages.madvise(mmap.MADV_HUGEPAGE)
            return np.frombuffer(pages, dtype).reshape(shape)
    return np.zeros(shape, dtype)


def working_zeros(shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """For what is written over and over, and would keep the disk busy. It is mapped only once memory is short."""
    size = _bytes(shape, dtype)
    return (mapped_zeros if size >= _LARGE and _ROOM * size > available_memory() else np.zeros)(shape, dtype)


def require_room(in_memory: float, mappable: float, job: str) -> None:
    """Refuse unless there is memory for the first so many bytes, and memory or disk for the others."""
    folder = _folder.get()
    require_memory(in_memory + (0 if folder and shutil.disk_usage(folder).free > mappable else mappable), job)


def _bytes(shape: int | tuple[int, ...], dtype: DTypeLike) -> int:
    return int(math.prod(shape) if isinstance(shape, tuple) else shape) * np.dtype(dtype).itemsize
