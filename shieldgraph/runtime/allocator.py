"""glibc hands each large array back to the system once freed. Fresh pages then cost up to a tenth of a large job."""

import ctypes
import os
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_KEPT = 32 << 20  # Bytes. The gaps that larger arrays leave would add half to a job's peak.


def keep_freed_memory() -> None:
    """For reuse. This sets the whole process, so it is for the command line and not for the API."""
    if _GLIBC:
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Or it keeps a pool of its own besides.
        for setting, value in ((_M_TRIM_THRESHOLD, -1), (_M_MMAP_THRESHOLD, _KEPT), (_M_ARENA_MAX, 1)):
            _GLIBC.mallopt(setting, value)


def return_freed_memory() -> None:
    if _GLIBC:
        _GLIBC.malloc_trim(0)
