"""Results out of the store, as tables and files."""

from pathlib import Path

import pyarrow as pa

from shieldgraph.residual.summary import RunSummary
from shieldgraph.runtime.errors import Refusal
from shieldgraph.store import summaries
from shieldgraph.store.tables import read_view
from shieldgraph.workflow.results import Written
from shieldgraph.workflow.session import Session
from shieldgraph.writers.tables import write_table

TABLES = ("exposure", "edits", "residual")


def table(session: Session, name: str, number: int | None) -> pa.Table:
    run = summaries.run(session.db, number)
    if name not in TABLES:
        raise Refusal(f"There is no table {name!r}; choose from {', '.join(TABLES)}.")
    if name == "exposure":
        if not summaries.audits(session.db):
            raise Refusal(f"{session.path} has no audit yet; `shieldgraph audit` makes one.")
        return read_view(session.db, name, None)
    if run is None:
        raise Refusal(f"{session.path} has no advice yet; `shieldgraph recommend` makes some.")
    return read_view(session.db, name, run.run)


def export(session: Session, what: str, file: Path, number: int | None) -> Written:
    run = summaries.run(session.db, number)
    protected = session.protected(file)
    if what == "graph":
        rows = _export_graph(session, run, file, protected)
    else:
        written = table(session, what, number)
        write_table(written, file, protected)
        rows = len(written)
    if what == "exposure":
        return Written(str(file), rows, None, any(each.outdated for each in summaries.audits(session.db).values()))
    return Written(str(file), rows, run.run if run else None, bool(run and run.outdated))


def _export_graph(session: Session, run: RunSummary | None, file: Path, protected: list[Path]) -> int:
    from shieldgraph.store.runs import load_steps
    from shieldgraph.writers.graphs import write_graph

    graph = session.stored.graph
    if run:
        graph = graph.edited(load_steps(session.stored, run.run).plans.edits)
    write_graph(session.stored.ids, graph, file, protected)
    return graph.friendship_count
