"""Store a graph: as the only one, or as a snapshot after the others."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from shieldgraph.model import NONE, Network
from shieldgraph.model.locality import neighbourly_order
from shieldgraph.readers.network import Imported, counts_of
from shieldgraph.readers.numbering import places
from shieldgraph.readers.summary import ImportSummary
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.progress import stage
from shieldgraph.store import summaries
from shieldgraph.store.earlier import has_advice
from shieldgraph.store.erasure import drop, set_aside
from shieldgraph.store.network import StoredNetwork
from shieldgraph.store.snapshots import save_first, save_next
from shieldgraph.store.summaries import FIRST_NAME
from shieldgraph.workflow.session import Session, mark

_LONGEST_NAME = 200


def import_graph(session: Session, read: Callable[[], Imported], name: str | None, replacing: bool) -> ImportSummary:
    follows = _follows(session, name, replacing)
    replaced = set_aside(summaries.snapshot(session.db)) if follows and replacing else None
    if replaced and not has_advice(replaced):
        if follows := len(summaries.snapshots(session.db)) > 1:
            drop(replaced)
        replaced = None
    summary = store(session, read(), name, follows)
    if replaced:  # Only now, so that the advice which it has kept passes on.
        drop(replaced)
    return summary


def _follows(session: Session, name: str | None, replacing: bool) -> bool:
    """Whether the graph is to follow earlier snapshots. With a name, only the snapshot of that name is replaced."""
    known = summaries.snapshots(session.db)
    if name is not None and not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise Refusal(f"--snapshot needs a name of 1 to {_LONGEST_NAME} characters that can be printed.")
    if known and name is None and not replacing:
        remedy = "--snapshot NAME adds another, and --replace drops it, with its results"
        raise Refusal(f"{session.path} already holds a graph; {remedy}.")
    if not known or name is None:
        return False
    if name in [each.name for each in known[:-1]] or (name == known[-1].name and not replacing):
        remedy = "--replace overwrites it" if name == known[-1].name else "pick another name"
        raise Refusal(f"{session.path} already has a snapshot {name}; {remedy}.")
    if replacing and name != known[-1].name:
        raise Refusal(
            f"There is no snapshot {name} to replace. Without --replace it is added; without --snapshot, all go."
        )
    return True


def store(session: Session, imported: Imported, name: str | None = None, follows: bool = False) -> ImportSummary:
    with stage("Putting friends near each other"):
        network = imported.network.reordered(neighbourly_order(imported.network.graph))
    summary, marks = imported.summary, [mark(source) for source in imported.sources]
    if not follows:
        save_first(session.db, network, summary, name or FIRST_NAME, marks)
        return summary
    before = StoredNetwork(summaries.snapshot(session.db))
    rows = places(network.ids, before.ids)
    if (rows == NONE).all():
        raise Refusal(
            f"No user is also in {before.snapshot.name}; a snapshot must use the same ids as the earlier ones."
        )
    drawn = summary.settings and summary.settings.public_share is not None
    if drawn and summary.settings == summaries.imported(before.snapshot).settings and before.attribute_keys:
        network = _drawn_as_before(network, before, rows)
        summary = replace(summary, attributes=counts_of(network.attributes))
    save_next(before, network, summary, name or FIRST_NAME)
    summaries.add_source_marks(session.db, marks)
    return summary


def _drawn_as_before(network: Network, before: StoredNetwork, rows: np.ndarray) -> Network:
    """One more user would shuffle the whole draw of `--public-share`, and so turn half of the private users public."""
    earlier, attributes = {each.name: each for each in before.attributes()}, []
    for each in network.attributes:
        if old := earlier.get(each.name):
            public = np.where(
                (rows != NONE) & old.known.labelled[rows], old.public.labelled[rows], each.public.labelled
            )
            each = replace(each, public=each.known.of(public), private=each.known.of(~public))
        attributes.append(each)
    return replace(network, attributes=tuple(attributes))
