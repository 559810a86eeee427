"""From what a user asked for to the limits that methods obey."""

from dataclasses import replace
from datetime import date

import numpy as np

from shieldgraph.defences import DEFAULT
from shieldgraph.defences.acceptance import CERTAIN, USUAL, Acceptance
from shieldgraph.defences.bands import bands
from shieldgraph.defences.limits import NEVER, Costs, Limits
from shieldgraph.defences.options import RequestOptions
from shieldgraph.defences.protocol import Defence
from shieldgraph.model import Floats, Ints
from shieldgraph.options import FOLLOW_STEPS, LimitFiles, LimitOptions, RunOptions
from shieldgraph.readers.lists import read_costs, read_users
from shieldgraph.risk.residual.summary import RunSummary
from shieldgraph.runtime.errors import Refusal
from shieldgraph.store import summaries
from shieldgraph.store.people import load_minors
from shieldgraph.store.runs import load_limit_files
from shieldgraph.workflow.session import Session, marks


def read_limits(session: Session, options: RunOptions, files: LimitFiles) -> Limits:
    ids = session.stored.ids if any(each is not None for each in vars(files).values()) else None
    nobody = np.empty(0, np.int64)
    pairs, costs = read_costs(files.costs, ids, options.encoding) if files.costs is not None else (nobody, np.empty(0))
    bars = [
        read_users(file, ids, options.encoding) if file is not None else nobody
        for file in (files.no_suggest, files.no_touch)
    ]
    summaries.add_source_marks(session.db, marks(*vars(files).values()))
    own = (getattr(options.limits, f"{step}_cost") for step in FOLLOW_STEPS)
    if (options.limits.rule_out or any(own)) and not session.stored.graph.directed:
        raise Refusal(
            f"--rule-out and the costs of {', '.join(FOLLOW_STEPS)} are for a follow graph, which this is not."
        )
    return _limits(options.limits, pairs, costs, bars)


def with_requests(limits: Limits, session: Session, options: RequestOptions, defence: Defence) -> Limits:
    """With whom a person may be told to ask, how many, and how likely those are to accept."""
    directed = session.stored.graph.directed
    if directed and not defence.sees_direction:
        raise Refusal(
            f"{defence.name} does not plan against an attacker who sees who follows whom, and who would see through "
            f"its edits; use {DEFAULT}, or import the graph with --undirected if direction is not shown."
        )
    usual, most = (CERTAIN, None) if defence.needs_every_edit or directed else (USUAL, options.max_requests)
    acceptance = usual if options.acceptance is None else Acceptance.from_option(options.acceptance)
    if directed and not acceptance.certain:
        raise Refusal(f"A follow needs nobody's consent, so --acceptance must be 1 here, not {acceptance}.")
    if defence.needs_every_edit and not acceptance.certain:
        raise Refusal(f"{defence.name} holds only if every edit is made, so --acceptance must be 1, not {acceptance}.")
    return replace(with_bands(limits, session, options.within), acceptance=acceptance, max_requests=most)


def with_bands(limits: Limits, session: Session, within: str | None = None) -> Limits:
    stored = session.stored
    attributes, column = (
        stored.attributes() if stored.attribute_keys else (),
        None if within is None else stored.attributes([within])[0],
    )
    return replace(limits, bands=bands(attributes, column, load_minors(session.db, stored.users), date.today()))


def limits_of_run(session: Session, run: RunSummary | None, defence: Defence) -> Limits:
    """For a further plan by this method. A run in which nobody could decline says nothing of those who can."""
    if run is None:
        return with_requests(Limits(), session, RequestOptions(), defence)
    settings, options = run.settings, RequestOptions(within=run.settings.within)
    if settings.max_requests is not None:
        options = replace(options, acceptance=str(settings.acceptance), max_requests=settings.max_requests)
    return with_requests(_limits(settings, *load_limit_files(session.stored, run.run)), session, options, defence)


def _limits(options: LimitOptions, pairs: Ints, pair_costs: Floats, bars: list[Ints]) -> Limits:
    def cost(step: str, usual: float, barred: bool) -> float:
        barred |= step in (each.replace("-", "_") for each in options.rule_out)
        return NEVER if barred else getattr(options, f"{step}_cost") or usual

    add = cost("follow", options.add_cost, options.remove_only)
    remove, follower = (cost(step, options.remove_cost, options.add_only) for step in FOLLOW_STEPS[1:])
    costs, nearby = (
        Costs(add, remove, pairs, pair_costs, remove_follower=follower),
        options.add_from == "friends-of-friends",
    )
    return Limits(options.budget, options.max_loss, nearby, not_suggested=bars[0], not_touched=bars[1], costs=costs)
