"""How hot loops are compiled: once per installation, and free of the interpreter lock."""

import contextlib
import functools
import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that fills arrays which its caller made; it can neither allocate nor return one.

    That rule spares reference counting, which would cost more than the work of our small inner calls.
    """
    # Numba's cache notices a change to a function's own file, but not to the files of those it calls.
    function.__qualname__ += f"_{_fingerprint(Path(inspect.getfile(function))):x}"
    dispatcher = numba.njit(nogil=True, error_model="numpy", _nrt=False)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile on each run.
        dispatcher.enable_caching()
    return dispatcher


@functools.cache
def _fingerprint(file: Path) -> int:
    """A checksum of a source file and of every module of ours with compiled code that it imports."""
    source = file.read_text(encoding="utf-8")
    checksum = zlib.crc32(source.encode())
    for line in source.splitlines():
        if line.startswith("from shieldgraph."):
            module = Path(__file__).parents[1].joinpath(*line.split()[1].split(".")).with_suffix(".py")
            if module.is_file() and any(mark in module.read_bytes() for mark in (b"\n@compiled", b"\n@intrinsic")):
                checksum ^= _fingerprint(module)
    return checksum
