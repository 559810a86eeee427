"""A job that cannot fit in memory says so before it starts."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import psutil

from shieldgraph.runtime.allocator import return_freed_memory
from shieldgraph.runtime.errors import Refusal

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def require_memory(bytes_needed: float, job: str) -> None:
    """Refuse unless that many more bytes can be had. `job` opens the sentence, as in "Reading edges.csv"."""
    if bytes_needed > available_memory():
        return_freed_memory()  # What is kept for reuse counts as used.
    free = available_memory()
    if bytes_needed > free:
        raise Refusal(f"{job} needs about {_size(bytes_needed)} of memory, and only {_size(free)} is free.")


def available_memory() -> int:
    """The least that the machine, a container's limit and `ulimit -v` leave to this process."""
    return max(0, min([psutil.virtual_memory().available, *_cgroup_room(), *_address_room()]))


def _address_room() -> Iterator[int]:
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        limit = process.rlimit(psutil.RLIMIT_AS)[0]
        if limit != psutil.RLIM_INFINITY:
            yield limit - process.memory_info().vms


def _cgroup_room() -> Iterator[int]:
    """The room under each limit from this process's control group up to the root, in cgroup v2 or v1."""
    for entry in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else []:
        _, controllers, path = entry.split(":", 2)
        if controllers not in ("", "memory"):
            continue
        files = ("memory.limit_in_bytes", "memory.usage_in_bytes") if controllers else ("memory.max", "memory.current")
        group = Path(path.lstrip("/"))
        for folder in (_CGROUPS / controllers / level for level in (group, *group.parents)):
            with contextlib.suppress(OSError, ValueError):  # No such level, or its limit is "max".
                limit, used = (int((folder / file).read_text()) for file in files)
                stats = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
                # Cached files count as used, but are given up on demand.
                prefix = "total_" if controllers else ""
                yield limit - used + sum(int(stats.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"
