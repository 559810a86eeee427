"""What the steps of one transaction share."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from shieldgraph.model.locality import neighbourly_order
from shieldgraph.options import PathLike
from shieldgraph.readers.network import Imported
from shieldgraph.readers.summary import ImportSummary
from shieldgraph.runtime.extras import require
from shieldgraph.runtime.progress import stage
from shieldgraph.runtime.workers import Threads, Workers
from shieldgraph.store import summaries
from shieldgraph.store.network import StoredNetwork, save_network


@dataclass
class Session:
    path: Path
    db: Database
    workers: Workers
    stored: StoredNetwork = field(init=False)

    def __post_init__(self) -> None:
        self.stored = StoredNetwork(self.db)

    def store(self, imported: Imported) -> ImportSummary:
        with stage("Putting friends near each other"):
            network = imported.network.reordered(neighbourly_order(imported.network.graph))
        save_network(self.db, network, imported.summary, [mark(source) for source in imported.sources])
        self.stored = StoredNetwork(self.db)
        return imported.summary

    def protected(self, file: Path) -> list[Path]:
        """What writing to `file` must not replace: the database, and `file` itself if it was an input."""
        inputs = {mark(file), _digest(os.path.realpath(file))} & {*summaries.source_marks(self.db)}
        return [self.path, file] if inputs else [self.path]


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
    from shieldgraph.runtime.cluster import cluster

    with cluster(client) as workers:
        yield workers
