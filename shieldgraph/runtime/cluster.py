"""`Workers` on a Dask cluster.

What many tasks share travels as a worker plugin: Dask gives that to each worker once, keeps it there, and
gives it again to a worker that restarts. An edited graph travels as its edits.
"""

import asyncio
import functools
import io
import itertools
import pickle
import threading
import time
import uuid
import warnings
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import numpy as np
from distributed import Client, Future, KilledWorker, SchedulerPlugin, WorkerPlugin, get_worker

from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.workers import Shareable, in_order

_CONNECT_SECONDS = 5
_IDLE_SECONDS = 60  # How long a job waits with no worker at all.
_LARGE_BYTES = 1 << 20
_FIELD_BYTES = 1 << 30  # One msgpack field holds less than 4 GiB.
_unpacking = threading.RLock()


@contextmanager
def cluster(scheduler: Client | str) -> Iterator[Cluster]:
    """Workers behind a client, which stays open, or behind a scheduler's address."""
    with ExitStack() as stack:
        client = stack.enter_context(_connect(scheduler)) if isinstance(scheduler, str) else scheduler
        workers = Cluster(client)
        stack.callback(workers.clear)
        yield workers


def _connect(address: str) -> Client:
    try:
        with warnings.catch_warnings(action="ignore"):  # About versions, which are checked below.
            return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise Refusal(f"The Dask scheduler at {address} cannot be reached: {str(error).rstrip('.')}.") from None


@functools.cache
def release() -> str:
    """The code and libraries that every machine must share."""
    checksum = 0
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        checksum = zlib.crc32(file.read_bytes().replace(b"\r\n", b"\n"), checksum)
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "distributed"))
    return f"shieldgraph {version('shieldgraph')}+{checksum:08x} ({libraries})"


class Cluster:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._address = client.scheduler.address if client.scheduler else "its address"
        self._prefix = f"shieldgraph-{uuid.uuid4().hex}"
        self._numbers = itertools.count()
        self._parcels: dict[str, list[str]] = {}  # With those that hold the rest of each.
        self._sent: dict[int, tuple[weakref.ref[Any], str, str | None]] = {}
        with self._plain_errors():
            self._check_workers()
            client.register_plugin(_Sweeper(client.id, self._prefix), name=self._prefix)

    def map[Shared, Piece, Output](
        self, work: Callable[[Shared, Piece], Output], shared: Shared, pieces: Iterable[Piece]
    ) -> Iterator[Output]:
        with self._plain_errors():
            self._drop_unused()
            name = self._send((work, shared))

            def submit(piece: Piece) -> Future:
                with warnings.catch_warnings(action="ignore"):  # That a shard is large.
                    return self._client.submit(_run, name, pickle.dumps(piece, protocol=5), pure=False)

            window = 2 * max(sum(self._client.nthreads().values()), 1)
            for future in in_order(submit, pieces, window):
                yield self._result(future)
            self._drop(name)

    def clear(self) -> None:
        """Leave nothing of this job on the cluster."""
        with suppress(Exception):  # The job's own error, if the cluster is gone, says more.
            if self._client.status == "running":
                for name in list(self._parcels):
                    self._drop(name)
                self._client.unregister_scheduler_plugin(self._prefix)

    def _check_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=2 * _CONNECT_SECONDS)
        except TimeoutError:
            raise Refusal(
                f"The Dask scheduler at {self._address} has no workers; start one with `dask worker`."
            ) from None
        for worker, theirs in self._client.run(release, on_error="return").items():
            if not isinstance(theirs, OSError):  # It has just gone.
                _require_same(worker, theirs if isinstance(theirs, str) else "no usable shieldgraph", release())

    def _result(self, future: Future) -> Any:
        busy = time.monotonic()
        while time.monotonic() - busy < _IDLE_SECONDS:
            with suppress(TimeoutError):
                return future.result(timeout=_CONNECT_SECONDS)
            if self._client.nthreads():
                busy = time.monotonic()
        raise Refusal(f"The Dask scheduler at {self._address} has lost all its workers; nothing was changed.")

    def _send(self, value: Any) -> str:
        packed = self._pack(value)
        first, *rest = (packed[at : at + _FIELD_BYTES] for at in range(0, len(packed), _FIELD_BYTES))
        return self._deliver(first, [self._deliver(part, []) for part in rest])

    def _deliver(self, packed: bytes, rest: list[str]) -> str:
        name, parcel = f"{self._prefix}-{next(self._numbers)}", _Parcel(packed, rest, release())
        self._parcels[name] = rest
        try:
            self._client.register_plugin(parcel, name=name)
        except OSError:  # A worker died meanwhile, which cuts the delivery to the others short.
            time.sleep(1)
            self._client.register_plugin(parcel, name=name)
        return name

    def _drop(self, name: str) -> None:
        for part in self._parcels.pop(name, ()):
            self._drop(part)
        with suppress(OSError, KeyError, ValueError):  # A worker that is dying or starting does not have it.
            self._client.unregister_worker_plugin(name)

    def _drop_unused(self) -> None:
        for key, (reference, name, part) in list(self._sent.items()):
            if reference() is None:
                del self._sent[key]
                if part is None:
                    self._drop(name)

    def _pack(self, value: Any) -> bytes:
        """Pickle `value`, with graphs and large frozen arrays as references to parcels of their own."""

        class Packer(pickle.Pickler):
            def persistent_id(_, part: Any) -> tuple[str, str | None] | None:
                return None if part is value else self._reference(part)

        Packer(packed := io.BytesIO(), protocol=5).dump(value)
        return packed.getvalue()

    def _reference(self, value: Any) -> tuple[str, str | None] | None:
        known = self._sent.get(id(value))
        if known and known[0]() is value and known[1] in self._parcels:
            return known[1:]
        if isinstance(value, Shareable):
            name = self._send(value)
            for part in value.parts:
                self._sent.setdefault(id(getattr(value, part)), (weakref.ref(getattr(value, part)), name, part))
        elif isinstance(value, np.ndarray) and value.nbytes > _LARGE_BYTES and not value.flags.writeable:
            name = self._send(value)
        else:
            return None
        self._drop_unused()
        self._sent[id(value)] = weakref.ref(value), name, None
        return name, None

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker:
            raise Refusal(
                "Dask workers keep dying on this job, perhaps for lack of memory; nothing was changed."
            ) from None
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise Refusal(f"The Dask scheduler at {self._address} was lost; nothing was changed.") from None


class _Parcel(WorkerPlugin):
    def __init__(self, packed: bytes, rest: list[str], sender: str) -> None:
        self.packed, self.rest, self.sender = packed, rest, sender

    @functools.cached_property
    def value(self) -> Any:
        """Unpacked by the first task that needs it, when every parcel that it refers to has arrived."""
        _require_same(get_worker().address, release(), self.sender)  # It may have joined since the first check.
        parts = [self, *map(_parcel, self.rest)]
        value = _unpack(b"".join(part.packed for part in parts))
        for part in parts:
            part.packed = b""
        return value


class _Sweeper(SchedulerPlugin):
    """Takes a job's parcels off the cluster if its coordinator is killed."""

    def __init__(self, client: str, prefix: str) -> None:
        self.client, self.prefix = client, prefix

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self.client:
            names = [name for name in scheduler.worker_plugins if name.startswith(self.prefix)]
            self.removals = [asyncio.create_task(scheduler.unregister_worker_plugin(None, name)) for name in names]


def _run(name: str, piece: bytes) -> Any:
    work, shared = _opened(name)
    return work(shared, pickle.loads(piece))


def _parcel(name: str) -> _Parcel:
    return cast(_Parcel, get_worker().plugins[name])


def _opened(name: str) -> Any:
    with _unpacking:  # Or each thread of a worker would unpack a copy of its own.
        return _parcel(name).value


def _unpack(packed: bytes) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, reference: tuple[str, str | None]) -> Any:
            value = _opened(reference[0])
            return getattr(value, reference[1]) if reference[1] else value

    return Unpacker(io.BytesIO(packed)).load()


def _require_same(worker: str, theirs: str, ours: str) -> None:
    if theirs != ours:
        raise Refusal(
            f"The Dask worker {worker} has another version, {theirs}, where this is {ours}; install the same."
        )
