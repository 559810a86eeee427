"""glibc hands each large array back to the system once freed. Fresh pages then cost up to a tenth of a large job."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def keep_freed_memory() -> None:
    """For reuse. This sets the whole process, so it is for the command line and not for the API."""
    if _GLIBC:
        for setting, value in ((_M_TRIM_THRESHOLD, -1), (_M_MMAP_MAX, 0), (_M_ARENA_MAX, 1)):
            _GLIBC.mallopt(setting, value)


def return_freed_memory() -> None:
    if _GLIBC:
        _GLIBC.malloc_trim(0)
