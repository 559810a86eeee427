"""Store a graph: as the only one, or as a snapshot after the others."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from shieldgraph.model import NONE, Network
from shieldgraph.model.locality import neighbourly_order
from shieldgraph.options import SnapshotOptions
from shieldgraph.readers.network import Imported, counts_of
from shieldgraph.readers.numbering import places
from shieldgraph.readers.summary import ImportSummary
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.progress import stage
from shieldgraph.store import summaries
from shieldgraph.store.erasure import replace_latest
from shieldgraph.store.network import StoredNetwork
from shieldgraph.store.snapshots import save_first, save_next
from shieldgraph.store.summaries import FIRST_NAME
from shieldgraph.workflow.continuity import check_flags, check_ids, check_names, lost_evidence
from shieldgraph.workflow.session import Session, mark

_LONGEST_NAME = 200


def import_graph(
    session: Session, read: Callable[[], Imported], name: str | None, replacing: bool, options: SnapshotOptions
) -> ImportSummary:
    if not _follows(session, name, replacing):
        return store_first(session, read(), name or FIRST_NAME)
    known, imported = summaries.snapshots(session.db), read()
    network, summary = _in_order(imported.network), imported.summary
    latest = StoredNetwork(known[-1])
    if not replacing:
        check_ids(latest, network, options)
    elif len(known) > 1:
        check_ids(StoredNetwork(known[-2]), network, options)
    elif summaries.has_advice(known[-1]) and (places(network.ids, latest.ids) != NONE).any():
        check_ids(latest, network, options)  # The advice went out under those ids.
    if _drawn_alike(summary, summaries.imported(known[-1])) and latest.attribute_keys:
        network = _drawn_as_before(network, latest)
        summary = replace(summary, attributes=counts_of(network.attributes))
    check_flags(known, network, summary, options)
    check_names(known, network)
    summary = replace(summary, warnings=[*summary.warnings, *lost_evidence(known[-1], summary)])
    if replacing:
        replace_latest(latest, network, summary)
    else:
        save_next(latest, network, summary, name or FIRST_NAME)
    summaries.add_source_marks(session.db, [mark(source) for source in imported.sources])
    return summary


def store_first(session: Session, imported: Imported, name: str = FIRST_NAME) -> ImportSummary:
    """In place of all that the database holds."""
    marks = [mark(source) for source in imported.sources]
    save_first(session.db, _in_order(imported.network), imported.summary, name, marks)
    return imported.summary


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


def _in_order(network: Network) -> Network:
    with stage("Putting friends near each other"):
        return network.reordered(neighbourly_order(network.graph))


def _drawn_alike(new: ImportSummary, old: ImportSummary) -> bool:
    if not (new.settings and old.settings and new.settings.public_share is not None):
        return False
    return replace(new.settings, draw_each=old.settings.draw_each, directed=old.settings.directed) == old.settings


def _drawn_as_before(network: Network, before: StoredNetwork) -> Network:
    """One more user would shuffle the whole draw of `--public-share`, and so turn half of the private users public."""
    rows = places(network.ids, before.ids)
    earlier, attributes = {each.name: each for each in before.attributes()}, []
    for each in network.attributes:
        if old := earlier.get(each.name):
            public = np.where(
                (rows != NONE) & old.known.labelled[rows], old.public.labelled[rows], each.public.labelled
            )
            each = replace(each, public=each.known.for_users(public), private=each.known.for_users(~public))
        attributes.append(each)
    return replace(network, attributes=tuple(attributes))
