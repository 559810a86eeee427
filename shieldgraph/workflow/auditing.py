"""Audit the stored graph, and hand the audit to whatever builds on it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from shieldgraph.attackers import ATTACKERS, EVIDENCE, MEASURED, PANEL
from shieldgraph.attackers.attack import Attack, attackers_with
from shieldgraph.attackers.propagation.linlbp import LinLBP
from shieldgraph.attackers.ranking import bytes_a_user
from shieldgraph.model import Attribute, PublicView
from shieldgraph.options import AuditOptions
from shieldgraph.risk.assessment import Assessment, Audited, Revision
from shieldgraph.risk.audit import exposure
from shieldgraph.risk.audit.ranges import as_assessed
from shieldgraph.risk.audit.summary import Audits
from shieldgraph.risk.model import RiskModel
from shieldgraph.risk.residual.followers import knowing
from shieldgraph.risk.residual.summary import RunSummary
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.scratch import require_room
from shieldgraph.store import summaries
from shieldgraph.store.audits import load_private, save_audit
from shieldgraph.workflow.session import Session

_BYTES_A_USER = 120  # In arrays with one figure for each user, which are never mapped.


def audit(session: Session, names: Sequence[str], options: AuditOptions, advice_follows: bool = False) -> Audits:
    """Each attribute's rankings are let go once it is audited, unless `advice_follows`."""
    session.stored.attributes([*options.ordered, *options.categorical])  # Refuses a name that is not there.
    attributes, skipped = assessable(session, names, need_hidden=True, options=options)
    attack, with_earlier = _attack(session, attributes, options, rankings=1), knowing_earlier(session)
    covered = {each.name: each for each in attributes}

    def audit_one(name: str) -> exposure.Exposure:
        return exposure.audit(attack if advice_follows else replace(attack), covered[name], options, with_earlier)

    found = {}
    for name, exposed in attack.for_each(covered, audit_one, "Auditing"):
        found[name] = save_audit(session.stored, covered[name], exposed)
        if advice_follows:
            session.models[name] = exposed.model
        del exposed  # Or its rankings would be held through the next attribute's audit.
    if advice_follows:
        session.attacks[_key(attack.view, options)] = attack
    left_out = () if names else summaries.imported(session.snapshot).left_out
    skipped |= {name: f"{name} was left out at import, as nearly everyone has their own" for name in left_out}
    return Audits(found, skipped, options)


def as_audited(
    session: Session, names: Sequence[str] = (), options: AuditOptions | None = None, run: RunSummary | None = None
) -> list[Attribute]:
    """With numbers in ranges or not: as these `options` have it, or else each attribute's audit."""
    settings = {name: each.settings for name, each in summaries.audits(session.snapshot, run).items()}
    return [
        as_assessed(each, session.stored.graph, options or settings.get(each.name, AuditOptions()))
        for each in session.stored.attributes(names)
    ]


def assessable(
    session: Session,
    names: Sequence[str],
    need_hidden: bool,
    options: AuditOptions | None = None,
    run: RunSummary | None = None,
) -> tuple[tuple[Attribute, ...], dict[str, str]]:
    """The attributes to cover, and why any were left out. Refuses, where a result would read as safe."""
    attributes = as_audited(session, names, options, run)
    obstacles = {each.name: exposure.obstacle(each) for each in attributes if need_hidden or not len(each.public)}
    skipped = {name: obstacle for name, obstacle in obstacles.items() if obstacle}
    if skipped and (names or len(skipped) == len(attributes)):
        raise Refusal(f"Cannot assess {session.path}: {next(iter(skipped.values()))}.")
    covered = tuple(each for each in attributes if each.name not in skipped)
    # Whoever is found exposed on these is still flagged and advised.
    return covered, skipped | {each.name: exposure.too_fine(each.name) for each in covered if each.too_fine}


def with_private_users(
    session: Session, names: Sequence[str], options: AuditOptions | None = None
) -> tuple[tuple[Attribute, ...], dict[str, str]]:
    """As `assessable`, for jobs that measure private users alone."""
    attributes, skipped = assessable(session, names, need_hidden=True, options=options)
    unmeasured = {each.name: f"no {each.name} is private" for each in attributes if not each.private}
    if len(unmeasured) == len(attributes):
        remedy = "flag the private users in a `public` column, or import with --public-share"
        raise Refusal(f"Cannot assess {session.path}: {next(iter(unmeasured.values()))}; {remedy}.")
    return tuple(each for each in attributes if each.private), skipped | unmeasured


def assessment_for(
    session: Session, attributes: Sequence[Attribute], seed: int, store: bool, run: RunSummary | None = None
) -> Assessment:
    """Under each attribute's latest audit, or the run's. A missing or stale one is made now, and kept if `store`."""
    audits = summaries.audits(session.snapshot, run)
    settings = [audits[each.name].settings if each.name in audits else AuditOptions(seed=seed) for each in attributes]
    if len({options.weight for options in settings}) > 1:
        raise Refusal("These attributes were audited with different --weight; audit them together first.")
    attack = _attack(session, attributes, settings[0], rankings=2 * len(attributes))
    return assessment_on(attack, session, attributes, seed, store, run)


def assessment_on(
    attack: Attack,
    session: Session,
    attributes: Sequence[Attribute],
    seed: int,
    store: bool = False,
    run: RunSummary | None = None,
) -> Assessment:
    audits = summaries.audits(session.snapshot, run)
    models, audited, stored_ones = {}, {}, []
    followers: dict[str, Revision] = {}
    for attribute in attributes:
        name, earlier_audit = attribute.name, audits.get(attribute.name)
        options = earlier_audit.settings if earlier_audit else AuditOptions(seed=seed)
        kept = session.models.pop(name, None)
        if kept and kept.attack is attack and kept.options == options:
            models[name] = kept
        else:
            models[name] = RiskModel(attack, name, attribute.private, options)
        if earlier_audit and not earlier_audit.outdated:
            stored_ones.append(name)
            if LinLBP.among(attack.attackers).weight == options.weight:
                audited[name] = load_private(session.stored, attribute, earlier_audit)
        elif not exposure.obstacle(attribute):  # With one, nobody is hidden yet, but a public user asks.
            found = exposure.audit(attack, attribute, options, knowing_earlier(session))
            private = attribute.private.labelled
            models[name] = found.model
            audited[name] = Audited(found.findings[private], found.causes[private])
            followers.update(found.followers)
            if store:
                save_audit(session.stored, attribute, found)
    assessment = Assessment(attack, {each.name: each.known for each in attributes}, models, followers, audited)
    return knowing(assessment, session.earlier, stored_ones)


def audit_missing(session: Session, attributes: Sequence[Attribute], like: Session) -> None:
    """Make the audits that are missing or stale, with the settings of another snapshot's where it has them."""
    own, model = summaries.audits(session.snapshot), summaries.audits(like.snapshot)
    for name in (each.name for each in attributes):
        if name not in own or own[name].outdated:
            known = own.get(name) or model.get(name)
            options = known.settings if known else AuditOptions()
            present = [*map(str.casefold, session.stored.attribute_keys)]
            lists = {
                key: [each for each in getattr(options, key) if each.casefold() in present]
                for key in ("ordered", "categorical")
            }
            audit(session, [name], replace(options, **lists))  # type: ignore[arg-type]


def knowing_earlier(session: Session) -> Callable[[Assessment], Assessment]:
    earlier = session.earlier  # Read now, since only this thread may use the database.
    return lambda assessment: knowing(assessment, earlier)


def _attack(session: Session, attributes: Sequence[Attribute], options: AuditOptions, rankings: int) -> Attack:
    graph, covered = session.stored.graph, {each.name: each for each in attributes}
    shown = [covered.get(each.name) or as_assessed(each, graph, options) for each in session.stored.attributes()]
    view = PublicView.from_attributes(graph, shown, session.stored.groups)
    return session.attacks.pop(_key(view, options), None) or attack_on(session, view, options, rankings)


def _key(view: PublicView, options: AuditOptions) -> Hashable:
    """What can differ between two attacks on one snapshot."""
    return options.weight, options.seed, *(each.values.tobytes() for each in view.public.values())


def attack_on(session: Session, view: PublicView, options: AuditOptions, rankings: int) -> Attack:
    graph, attackers = view.graph, attackers_with(PANEL, MEASURED, weight=options.weight, seed=options.seed)
    attack = Attack(view, attackers, session.workers)
    each_user = bytes_a_user(len(attackers) + len(ATTACKERS.with_role(EVIDENCE)) // 2, attack.depth, rankings)
    groups = 16 * len(view.groups.indices) + 256 * view.groups.column_count if view.groups else 0
    mappable = graph.user_count * each_user + graph.friendship_count * 16
    require_room(graph.user_count * _BYTES_A_USER + groups, mappable, "Running the attackers")
    return attack
