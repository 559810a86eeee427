"""What the steps of one transaction share."""

import hashlib
import os
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from shieldgraph.model import EarlierAdvice
from shieldgraph.options import PathLike, is_path
from shieldgraph.runtime.extras import require
from shieldgraph.runtime.workers import Threads, Workers
from shieldgraph.store import summaries
from shieldgraph.store.network import StoredNetwork
from shieldgraph.store.summaries import Snapshot
lazy from shieldgraph.attackers.attack import Attack
lazy from shieldgraph.risk.model import RiskModel
lazy from shieldgraph.runtime.cluster import cluster
lazy from shieldgraph.store.earlier import load_earlier


@dataclass
class Session:
    path: Path
    db: Database
    workers: Workers
    chosen: Snapshot | None = None
    """None until there is a graph."""

    @property
    def snapshot(self) -> Snapshot:
        assert self.chosen
        return self.chosen

    @cached_property
    def stored(self) -> StoredNetwork:
        return StoredNetwork(self.snapshot)

    @cached_property
    def earlier(self) -> EarlierAdvice:
        return load_earlier(self.stored)

    @cached_property
    def attacks(self) -> dict[Hashable, Attack]:
        """An audit's, left for the advice that follows it."""
        return {}

    @cached_property
    def models(self) -> dict[str, RiskModel]:
        """The same, by attribute."""
        return {}

    def at(self, snapshot: Snapshot) -> Session:
        return self if snapshot == self.chosen else replace(self, chosen=snapshot)

    def protected(self, file: Path) -> list[Path]:
        """What writing to `file` must not replace: the database, and `file` itself if it was an input."""
        inputs = {mark(file), _digest(os.path.realpath(file))} & {*summaries.source_marks(self.db)}
        return [self.path, file] if inputs else [self.path]


def marks(*inputs: object) -> list[str]:
    """Of those that are files, and not frames."""
    return [mark(each) for each in inputs if is_path(each)]


def mark(file: PathLike) -> str:
    """Recognises a path without keeping it, since a path may name a person."""
    path = Path(os.path.realpath(file))
    other = path.parent / path.name.swapcase()
    ignores_case = other != path and path.exists() and other.exists() and path.samefile(other)
    return _digest(str(path).casefold() if ignores_case else str(path))


def _digest(path: str) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:32]


@contextmanager
def workers_for(client: Any) -> Iterator[Workers]:
    """This machine's cores, or the cluster behind a Dask client or a scheduler's address."""
    if client is None:
        yield Threads()
        return
    require("distributed", "distributed")
    with cluster(client) as workers:
        yield workers
