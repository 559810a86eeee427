"""How hot loops are compiled: once per installation, and free of the interpreter lock.

Compiled functions fill arrays that their callers made; they can neither allocate nor return one. That
spares reference counting, which would cost more than the work of our small inner calls.
"""

import contextlib
import functools
import inspect
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core import event

from shieldgraph.runtime.progress import compiling_listeners

_OPTIONS = frozendict({"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True})

wide = cast(Callable[[Any], int], np.int64)
"""An integer as 64 bits. A function is compiled again for each width, and each constant, that it is called with."""


class _Announcer(event.Listener):
    """Numba raises its event only for what it does not find in its cache, and under its own lock."""

    def on_start(self, _: Any) -> None:
        while compiling_listeners:
            compiling_listeners.pop()()

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    # Numba's cache notices a change to a function's own file, but not to the files of those it calls.
    function.__qualname__ += f"_{_fingerprint(Path(inspect.getfile(function))):x}"
    dispatcher = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile on each run.
        dispatcher.enable_caching()
    return dispatcher


def inner(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a function that only compiled code may call. With no way in from Python, it compiles much sooner."""
    return numba.njit(**_OPTIONS, no_cpython_wrapper=True)(function)


@functools.cache
def _fingerprint(file: Path) -> int:
    """A checksum of a source file and, if it has compiled code, of the modules of ours that it imports."""
    source = file.read_bytes()
    checksum = zlib.crc32(source)
    if re.search(rb"^@(compiled|inner)", source, re.MULTILINE):
        for name in re.findall(rb"^(?:lazy )?from shieldgraph\.(\S+) import", source, re.MULTILINE):
            path = Path(__file__).parents[1].joinpath(*name.decode().split("."))
            modules = sorted(path.glob("*.py")) if name == b"model" else path.parent.glob(f"{path.name}.py")
            for module in modules:
                checksum = zlib.crc32(_fingerprint(module).to_bytes(4), checksum)
    return checksum
