"""Results out of the store, as tables and files."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
lazy import networkx as nx

from shieldgraph.model import PublicView, Steps, mask_of
from shieldgraph.options import LetterOptions
from shieldgraph.risk.residual.summary import RunSummary
from shieldgraph.runtime.errors import Refusal
from shieldgraph.store import summaries
from shieldgraph.store.network import stored_groups
from shieldgraph.store.tables import read_view
from shieldgraph.workflow.letters import advice_table
from shieldgraph.workflow.outputs import Written, WrittenGraph
from shieldgraph.workflow.session import Session
from shieldgraph.writers.tables import write_table
lazy from shieldgraph.store.runs import load_steps
lazy from shieldgraph.store.statistics import standing
lazy from shieldgraph.workflow.auditing import as_audited, assessment_for
lazy from shieldgraph.writers.graphs import as_networkx, write_graph

TABLES = ("exposure", "edits", "requests", "residual", "advice", "changes", "groups")


def table(session: Session, name: str, number: int | None, letters: LetterOptions) -> pa.Table:
    run = summaries.run(session.snapshot, number)
    if name not in TABLES:
        raise Refusal(f"There is no table {name!r}; choose from {', '.join(TABLES)}.")
    if name == "exposure":
        if not summaries.audits(session.snapshot):
            raise Refusal(f"{session.path} has no audit yet; `shieldgraph audit` makes one.")
        return read_view(session.db, "exposure_by_snapshot", "snapshot", session.snapshot.name)
    if name == "changes":
        if not summaries.was_compared(session.snapshot):
            raise Refusal(
                f"{session.snapshot.name} has not been compared with an earlier snapshot; `shieldgraph diff` does."
            )
        return read_view(session.db, name, "new", session.snapshot.name)
    if name == "groups":
        return _visible_groups(session, run)
    if run is None:
        raise _no_run(session)
    return advice_table(session, run, letters) if name == "advice" else read_view(session.db, name, "run", run.run)


def _visible_groups(session: Session, run: RunSummary | None) -> pa.Table:
    """The memberships that still show after the run, in the order of the ids."""
    stored = session.stored
    if (groups := stored.groups) is None:
        raise Refusal(f"{session.path} has no groups; `shieldgraph import --groups FILE` reads them.")
    steps = load_steps(stored, run.run) if run else Steps.joined()
    users, held = groups.without(mask_of(steps.users[steps.hides_groups], len(stored.users))).pairs()
    keys, names = stored_groups(session.db)
    found = pa.table([stored.ids.take(users), names.take(np.searchsorted(keys, held))], ["user", "group"])
    return found.sort_by([("user", "ascending"), ("group", "ascending")])


def _no_run(session: Session) -> Refusal:
    if earlier := summaries.earlier_advice(session.snapshot):
        return Refusal(f"{earlier}, but none on {session.snapshot.name}; `shieldgraph recommend` makes some.")
    return Refusal(f"{session.path} has no advice yet; `shieldgraph recommend` makes some.")


def export(session: Session, what: str, file: Path, number: int | None, letters: LetterOptions) -> Written:
    run = summaries.run(session.snapshot, number)
    protected = [*session.protected(file), *([Path(letters.template)] if letters.template else [])]
    if what == "graph":
        return _export_graph(session, run, file, protected)
    write_table(written := table(session, what, number, letters), file, protected)
    rows = len(written)
    if what in ("exposure", "changes"):
        return Written(
            str(file), rows, None, any(each.outdated for each in summaries.audits(session.snapshot).values())
        )
    return Written(str(file), rows, run.run if run else None, bool(run and run.outdated))


def networkx_graph(session: Session, number: int | None) -> nx.Graph:
    stored, run = session.stored, summaries.run(session.snapshot, number)
    steps = load_steps(stored, run.run) if run else Steps.joined()
    attributes = stored.attributes() if stored.attribute_keys else ()
    view = steps.applied_to(PublicView.from_attributes(stored.graph, attributes, stored.groups))
    graph = as_networkx(stored.ids, view.graph.undirected if run and run.settings.for_release else view.graph)
    ids = stored.ids.to_pylist()
    for each in attributes:
        shown = replace(each, public=view.public[each.name])
        for user in np.flatnonzero(shown.public.labelled).tolist():
            values = shown.shown_by(user)
            graph.nodes[ids[user]][each.name] = values if values[1:] else values[0]
    return graph


def _export_graph(session: Session, run: RunSummary | None, file: Path, protected: list[Path]) -> WrittenGraph:
    steps = load_steps(session.stored, run.run) if run else Steps.joined()
    graph, (private, exposed) = steps.visible(session.stored.graph), _private_and_exposed(session, run, steps)
    graph = graph.undirected if run and run.settings.for_release else graph
    write_graph(session.stored.ids, graph, file, protected)
    number, outdated, advised = (run.run, run.outdated, run.advised) if run else (None, False, 0)
    edits = len(np.unique(steps[steps.aimed_at("friend")].ties))
    rows = len(graph.follows()) if graph.directed else graph.friendship_count
    return WrittenGraph(str(file), rows, number, outdated, advised, edits, private, exposed, graph.directed)


def _private_and_exposed(session: Session, run: RunSummary | None, steps: Steps) -> tuple[int, int]:
    """Users, on any attribute. One that has no standing figures for this graph is audited now."""
    private, exposed = np.zeros((2, session.stored.graph.user_count), bool)
    audits = summaries.audits(session.snapshot, run)
    for each in as_audited(session, run=run) if session.stored.attribute_keys else ():
        private |= each.private.labelled
        measured = each.name in audits and not audits[each.name].outdated
        if measured and (not run or (each.name in run.audits and not run.outdated)):
            exposed |= standing(
                session.stored, each.name, audits[each.name].audit, run.run if run else None
            ).exposed_after
        elif each.public and each.private:
            assessment = assessment_for(session, [each], 0, store=False)
            found = assessment.findings(assessment.after(steps).before, each.name, each.private)
            exposed[found.users[found.exposed]] = True
            exposed |= assessment.exposed[each.name].labelled  # No attacker that knows of the steps has cleared them.
    return int(private.sum()), int(exposed.sum())
