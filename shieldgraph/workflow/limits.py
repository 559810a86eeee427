"""From what a user asked for to the limits that methods obey."""

from dataclasses import fields
from typing import Any

import numpy as np

from shieldgraph.arrays import Floats, Ints
from shieldgraph.defences.limits import NEVER, Costs, Limits
from shieldgraph.settings import LimitFiles, LimitSettings
from shieldgraph.store import summaries
from shieldgraph.store.runs import load_lists
from shieldgraph.workflow.session import Session, mark


def read_limits(session: Session, settings: LimitSettings, files: LimitFiles, encoding: str) -> Limits:
    from shieldgraph.readers.lists import read_costs, read_users

    stored = session.stored
    pairs, costs = (
        read_costs(files.costs, stored.ids, encoding) if files.costs else (np.empty(0, np.int64), np.empty(0))
    )
    bars = {"not_suggested": files.no_suggest, "not_touched": files.no_touch}
    summaries.add_source_marks(session.db, [mark(file) for file in (files.costs, *bars.values()) if file])
    users = {bar: read_users(file, stored.ids, encoding) for bar, file in bars.items() if file}
    return _limits(settings, pairs, costs, users)


def limits_of_run(session: Session, run: dict[str, Any] | None) -> Limits:
    if run is None:
        return Limits()
    settings = LimitSettings(**{field.name: run["settings"][field.name] for field in fields(LimitSettings)})
    return _limits(settings, *load_lists(session.stored, run["run"]))


def _limits(settings: LimitSettings, pairs: Ints, pair_costs: Floats, bars: dict[str, Any]) -> Limits:
    add = NEVER if settings.remove_only else settings.add_cost
    remove = NEVER if settings.add_only else settings.remove_cost
    costs = Costs(add, remove, pairs, pair_costs)
    return Limits(settings.budget, settings.max_loss, settings.add_from == "friends-of-friends", costs=costs, **bars)
