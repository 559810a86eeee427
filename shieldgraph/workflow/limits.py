"""From what a user asked for to the limits that methods obey."""

import numpy as np

from shieldgraph.defences.limits import NEVER, Costs, Limits
from shieldgraph.model import Floats, Ints
from shieldgraph.options import LimitFiles, LimitOptions, RunOptions
from shieldgraph.readers.lists import read_costs, read_users
from shieldgraph.risk.residual.summary import RunSummary
from shieldgraph.store import summaries
from shieldgraph.store.runs import load_lists
from shieldgraph.workflow.session import Session, mark


def read_limits(session: Session, options: RunOptions, files: LimitFiles) -> Limits:
    ids, nobody = session.stored.ids if any(vars(files).values()) else None, np.empty(0, np.int64)
    pairs, costs = read_costs(files.costs, ids, options.encoding) if files.costs else (nobody, np.empty(0))
    bars = [read_users(file, ids, options.encoding) if file else nobody for file in (files.no_suggest, files.no_touch)]
    summaries.add_source_marks(session.db, [mark(file) for file in vars(files).values() if file])
    return _limits(options.limits, pairs, costs, bars)


def limits_of_run(session: Session, run: RunSummary | None) -> Limits:
    return _limits(run.settings, *load_lists(session.stored, run.run)) if run else Limits()


def _limits(options: LimitOptions, pairs: Ints, pair_costs: Floats, bars: list[Ints]) -> Limits:
    add = NEVER if options.remove_only else options.add_cost
    remove = NEVER if options.add_only else options.remove_cost
    costs, nearby = Costs(add, remove, pairs, pair_costs), options.add_from == "friends-of-friends"
    return Limits(options.budget, options.max_loss, nearby, not_suggested=bars[0], not_touched=bars[1], costs=costs)
