"""Make a run: from a method's advice, or from edits made elsewhere."""

from dataclasses import asdict, replace

import numpy as np

from shieldgraph.attackers import ATTACKERS, OPTIONAL
from shieldgraph.attackers.propagation.linlbp import LinLBP
from shieldgraph.defences import METHODS
from shieldgraph.defences.audience import everyone_exposed, just_these
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.protocol import Advice, Request
from shieldgraph.model import NONE, Ints, Steps, holders, twin_classes
from shieldgraph.options import AdviceOptions, LimitFiles, PathLike, RunOptions
from shieldgraph.readers.lists import read_edits, read_users
from shieldgraph.residual.measure import MeasuredRun, Proposal, measure
from shieldgraph.residual.summary import RunSettings, RunSummary
from shieldgraph.runtime.errors import Refusal
from shieldgraph.store import summaries
from shieldgraph.store.runs import save_run
from shieldgraph.workflow.auditing import assessable, auditor_for
from shieldgraph.workflow.limits import read_limits
from shieldgraph.workflow.session import Session, mark


def recommend(session: Session, options: AdviceOptions) -> RunSummary:
    defence = options.method
    if isinstance(defence, str):
        defence = METHODS.create(defence, group_size=options.group_size, layers=options.layers)
    limits, chosen = read_limits(session, options, options.files), _chosen(session, options)
    attributes, skipped = assessable(session, options.attributes, need_hidden=not options.chooses_users)
    auditor = auditor_for(session, attributes, options.seed, store=True)
    if options.chooses_users:
        audience = just_these(auditor, chosen, options.include_unknown)
    else:
        audience = everyone_exposed(auditor, options.include_unknown)
    # With a chosen audience, only their own other attributes are taken on.
    among = holders(audience.secrets) | (not options.chooses_users)
    request = replace(
        audience.request(limits, options.seed),
        newly_exposed=lambda edits: {
            name: each.of(among) for name, each in audience.auditor.newly_exposed(edits).items()
        },
    )
    advice = defence.advise(request)
    if broken := Ledger.open(request.graph, limits).breaches(advice.plans):
        raise Refusal(f"The method {defence.name} broke the limits ({', '.join(broken)}); please report this fault.")
    settings = replace(
        _settings(options, request),
        audience="chosen" if options.chooses_users else "exposed",
        include_unknown=options.include_unknown,
        group_size=getattr(defence, "group_size", None),
        layers=getattr(defence, "layers", None),
    )
    return _save(session, measure(Proposal(defence.name, settings, audience, request, advice, defence, skipped)))


def check(session: Session, file: PathLike, options: RunOptions) -> RunSummary:
    """The advised users are the private users whose edits these are, unless the options say who they are."""
    stored, chosen = session.stored, _chosen(session, options)
    plans, hiding = read_edits(file, stored.ids, stored.graph, options.encoding)
    summaries.add_source_marks(session.db, [mark(file)])
    attributes, skipped = assessable(session, options.attributes, need_hidden=not hiding)
    for name in hiding.keys() - stored.attribute_keys:
        raise Refusal(f"{file} hides the attribute {name!r}, which is not in the database.")
    auditor = auditor_for(session, attributes, options.seed, store=True)
    first = Steps.hiding(auditor.before.view, hiding)
    if not options.chooses_users:
        chosen = np.append(plans.users[holders(auditor.private)[plans.users]], first.users)
    if not len(chosen):
        raise Refusal(f"No user in {file} has a private value to check; say whose to check with --user or --only.")
    audience = just_these(auditor, chosen, first=first)
    request = audience.request(read_limits(session, options, LimitFiles()), options.seed)
    edited, groups = audience.auditor.before.edited(plans.edits).graph, np.full(len(stored.users), NONE)
    members = request.advised[edited.degrees[request.advised] > 0]
    groups[members] = twin_classes(edited, members)
    advice = Advice(plans, audience.secrets, groups)
    return _save(
        session, measure(Proposal("check", _settings(options, request), audience, request, advice, None, skipped))
    )


def _chosen(session: Session, options: RunOptions) -> Ints:
    for name in options.attackers:  # A wrong name is refused before the long work.
        ATTACKERS.create(name)
    users = session.stored.rows_of(options.users)
    if options.only is None:
        return users
    summaries.add_source_marks(session.db, [mark(options.only)])
    return np.append(users, read_users(options.only, session.stored.ids, options.encoding))


def _settings(options: RunOptions, request: Request) -> RunSettings:
    return RunSettings(
        **asdict(options.limits),
        audience="chosen",
        listed_costs=len(request.limits.costs.pairs),
        not_suggested=len(request.limits.not_suggested),
        not_touched=len(request.limits.not_touched),
        attackers=[name for name in dict.fromkeys(options.attackers) if name in ATTACKERS.with_role(OPTIONAL)],
        weight=LinLBP.among(request.panel.attackers).weight,
        seed=options.seed,
    )


def _save(session: Session, measured: MeasuredRun) -> RunSummary:
    audits = {name: each.audit for name, each in summaries.audits(session.db).items() if name in measured.residuals}
    return replace(measured.summary, run=save_run(session.stored, measured, audits.values()), audits=audits)
