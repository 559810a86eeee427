"""From a network in memory to the store."""

from typing import Any

from shieldgraph.locality import neighbourly_order
from shieldgraph.progress import stage
from shieldgraph.readers.network import Imported
from shieldgraph.store.network import StoredNetwork, save_network
from shieldgraph.workflow.session import Session, mark


def store(session: Session, imported: Imported) -> dict[str, Any]:
    with stage("Putting friends near each other"):
        network = imported.network.reordered(neighbourly_order(imported.network.graph))
    save_network(session.db, network, imported.summary, [mark(source) for source in imported.sources])
    session.stored = StoredNetwork(session.db)
    return {**imported.summary, "notes": list(imported.notes), "warnings": list(imported.warnings)}
