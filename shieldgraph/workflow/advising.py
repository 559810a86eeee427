"""Make a run: from a method's advice, or from edits made elsewhere."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from shieldgraph.attackers import ATTACKERS, EVIDENCE, OPTIONAL
from shieldgraph.attackers.propagation.linlbp import LinLBP
from shieldgraph.defences import METHODS, STAND_IN
from shieldgraph.defences.acceptance import CERTAIN, Acceptance
from shieldgraph.defences.options import AdviceOptions
from shieldgraph.defences.protocol import Advice, Defence, Request
from shieldgraph.learned.trees import load_lightgbm
from shieldgraph.model import (
    NONE,
    Attribute,
    EarlierAdvice,
    Ints,
    Mask,
    Plans,
    Steps,
    among,
    holders,
    mask_of,
    pair_keys,
    twin_classes,
)
from shieldgraph.model.earlier import NEARLY_ALL
from shieldgraph.model.memberships import GROUPS
from shieldgraph.options import LimitFiles, RunOptions, Tabular, is_path
from shieldgraph.readers.lists import read_edits, read_users
from shieldgraph.risk.residual.audience import everyone_exposed, everyone_private, just_these, with_the_misjudged
from shieldgraph.risk.residual.evaluation import Evaluation
from shieldgraph.risk.residual.fallback import with_fallback, with_first
from shieldgraph.risk.residual.followers import knowing
from shieldgraph.risk.residual.measure import measure
from shieldgraph.risk.residual.refining import refined_advice
from shieldgraph.risk.residual.summary import RunSettings, RunSummary
from shieldgraph.runtime.errors import Refusal
from shieldgraph.store import summaries
from shieldgraph.store.requests import load_lists
from shieldgraph.store.runs import load_steps, save_run
from shieldgraph.workflow.auditing import as_audited, assessable, assessment_for, assessment_on
from shieldgraph.workflow.limits import read_limits, with_bands, with_requests
from shieldgraph.workflow.session import Session, marks


def recommend(session: Session, options: AdviceOptions) -> RunSummary:
    defence = options.method
    load_lightgbm()  # Refused now if it cannot be loaded, and not after the long work.
    if isinstance(defence, str):
        defence = METHODS.create(defence, **asdict(options.settings))
    limits = with_requests(read_limits(session, options, options.files), session, options.requests, defence)
    chosen = _chosen(session, options)
    attributes, skipped = assessable(session, options.attributes, need_hidden=not options.chooses_users)
    assessment = assessment_for(session, attributes, options.seed, store=True)
    if options.chooses_users:
        kind, audience = "chosen", just_these(assessment, chosen, options.include_unknown)
    elif options.everyone:
        kind, audience = "everyone", everyone_private(assessment, options.include_unknown)
    else:
        kind, audience = "exposed", everyone_exposed(assessment, options.include_unknown)
    audience = replace(audience, earlier=session.earlier)
    if kind == "exposed" and defence.never_backfires:
        audience = with_the_misjudged(audience)
    request = audience.request(limits, options.seed)
    own_settings: dict[str, Any] = {name: getattr(defence, name, None) for name in asdict(options.settings)}
    settings = replace(
        run_settings(options, request),
        audience=kind,
        include_unknown=options.include_unknown,
        fallback=options.fallback,
        within=options.requests.within,
        **own_settings,
    )
    evaluation = refined_advice(audience, request, defence)
    return store_run(
        session, attributes, skipped, with_fallback(evaluation) if options.fallback else evaluation, settings
    )


def check(session: Session, file: Tabular, options: RunOptions) -> RunSummary:
    """The advised users are the private users whose edits these are, unless the options say who they are."""
    stored, chosen = session.stored, _chosen(session, options)
    called = file if is_path(file) else "the table of edits"
    plans, hiding, unlisting, done, turning = read_edits(
        file, stored.ids, stored.graph, options.encoding, stored.absent_ids
    )
    hiding_groups = mask_of(hiding.pop(GROUPS, unlisting[:0]) if stored.groups else unlisting[:0], len(stored.users))
    unseen = mask_of(unlisting, len(stored.users)) & (stored.graph.degrees == 0)  # They have unlisted already.
    plans, unlisting = plans.where(~unseen[plans.friends]), unlisting[~unseen[unlisting]]
    done = Steps.joined(done, Steps.unlisting(unseen))
    summaries.add_source_marks(session.db, marks(file))
    attributes, skipped = assessable(session, options.attributes, need_hidden=not hiding)
    for name in hiding.keys() - stored.attribute_keys:
        raise Refusal(f"{called} hides the attribute {name!r}, which is not in the database.")
    assessment = assessment_for(session, attributes, options.seed, store=True)
    earlier = session.earlier
    defence, acceptance, unfamiliar = _origin(session, Plans.joined([done.plans, plans]))
    actors = np.concatenate([plans.users, unlisting, done.users, turning.users, np.flatnonzero(hiding_groups)])
    plans = earlier.still_needed(plans)
    if len(done):
        whole = Steps.joined(done, Steps.editing(stored.graph, plans).by_pair())
        method = None if unfamiliar.all() else defence.name
        earlier = replace(earlier.beside(EarlierAdvice(whole, np.isin(whole.keys, done.keys))), method=method)
        assessment = knowing(assessment, earlier)
    first = Steps.hiding(assessment.before.view, hiding)
    if not options.chooses_users:
        chosen = np.append(actors[holders(assessment.private)[actors]], first.users)
    first = Steps.joined(first, Steps.hiding_groups(hiding_groups), turning)
    if not len(chosen):
        raise Refusal(f"No user in {called} has a private value to check; say whose to check with --user or --only.")
    audience = replace(just_these(assessment, chosen, first=first), earlier=earlier)
    request = audience.request(with_bands(read_limits(session, options, LimitFiles()), session), options.seed)
    # The edits are measured as they are given, but the attacker practises on what that run's requests would bring.
    practised = replace(request, limits=replace(request.limits, acceptance=acceptance))
    evaluation = Evaluation(audience, practised, Advice(plans, audience.secrets), defence, unfamiliar)
    if len(unlisting):
        evaluation = with_first(evaluation, Steps.unlisting(mask_of(unlisting, len(stored.users))))
    edited, groups = evaluation.after.graph, np.full(len(stored.users), NONE)
    members = request.advised[edited.degrees[request.advised] > 0]
    groups[members] = twin_classes(edited, members)
    evaluation = replace(evaluation, advice=replace(evaluation.advice, groups=groups))
    return store_run(session, attributes, skipped, evaluation, run_settings(options, request))


class _Origin(NamedTuple):
    defence: Defence
    acceptance: Acceptance
    unfamiliar: Mask
    """Whose edits are not a plan as that method made it."""


def _origin(session: Session, plans: Plans) -> _Origin:
    """The latest run that these edits mostly come from. A list is followed whichever of its people they name."""
    stored, count = session.stored, len(session.stored.users)
    runs = {run: each for each in summaries.snapshots(session.db) for run in summaries.methods(each)}
    for number in sorted(runs, reverse=True):
        run = summaries.run(runs[number], number)
        if run and run.method in METHODS:
            made, lists = load_steps(stored, number).plans, load_lists(stored, number)
            keys = pair_keys(plans.users, plans.friends)
            listed = among(keys, lists.requests.edits.keys)
            known = listed | among(keys, made.edits.keys)
            if known.sum() > len(plans) / 2:
                named = made.where(~among(pair_keys(made.users, made.friends), lists.requests.edits.keys))
                unlike = named.lengths(count) != plans.where(~listed).lengths(count)
                needed, won = np.bincount(lists.users, lists.needed, count), plans.where(listed).lengths(count)
                unlike |= (won < NEARLY_ALL * needed) | (won > needed) | mask_of(plans.users[~known], count)
                return _Origin(METHODS.create(run.method), run.settings.acceptance, unlike)
    return _Origin(METHODS.create(STAND_IN), CERTAIN, np.ones(count, bool))


def _chosen(session: Session, options: RunOptions) -> Ints:
    for name in options.attackers:  # A wrong name is refused before the long work.
        ATTACKERS.create(name)
    users = session.stored.rows_of(options.users)
    if options.only is None:
        return users
    summaries.add_source_marks(session.db, marks(options.only))
    return np.append(users, read_users(options.only, session.stored.ids, options.encoding))


def run_settings(options: RunOptions, request: Request) -> RunSettings:
    return RunSettings(
        **asdict(options.limits),
        audience="chosen",
        listed_costs=len(request.limits.costs.pairs),
        not_suggested=len(request.limits.not_suggested),
        not_touched=len(request.limits.not_touched),
        attackers=[
            name for name in dict.fromkeys(options.attackers) if name in ATTACKERS.with_role(EVIDENCE, OPTIONAL)
        ],
        weight=LinLBP.among(request.panel.attackers).weight,
        seed=options.seed,
        acceptance=request.limits.acceptance,
        max_requests=request.limits.max_requests,
    )


def store_run(
    session: Session,
    attributes: Sequence[Attribute],
    skipped: dict[str, str],
    evaluation: Evaluation,
    settings: RunSettings,
) -> RunSummary:
    assessment = evaluation.audience.original
    others = [
        each for each in as_audited(session) if each.name not in assessment.known and each.public and each.private
    ]
    harmed = assessment_on(assessment.before, session, others, settings.seed) if others else None
    texts = {each.name: each.values for each in (*attributes, *others)}
    measured = measure(evaluation, settings, harmed, skipped, texts)
    audits = {name: each.audit for name, each in summaries.audits(session.snapshot).items() if name in assessment.known}
    return save_run(session.stored, measured, [*attributes, *others], audits)
