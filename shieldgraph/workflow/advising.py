"""Make a run: from a method's advice, or from edits made elsewhere."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from shieldgraph.arrays import Ints
from shieldgraph.attackers.scene import Observation, Scene
from shieldgraph.audit.residual import look_alikes
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.protocol import Advice, Brief, Defence, Secrets, holders
from shieldgraph.errors import Refusal
from shieldgraph.readers.lists import read_edits, read_users
from shieldgraph.settings import Audience, LimitFiles, LimitSettings, PathLike
from shieldgraph.store import summaries
from shieldgraph.workflow.audience import everyone_exposed, just_these
from shieldgraph.workflow.auditing import assessable, watch_over
from shieldgraph.workflow.limits import read_limits
from shieldgraph.workflow.measuring import Measurement, further_attackers
from shieldgraph.workflow.session import Session, mark


def recommend(
    session: Session,
    names: Sequence[str],
    audience: Audience,
    defence: Defence,
    settings: LimitSettings,
    files: LimitFiles,
    attackers: Sequence[str],
    encoding: str,
    seed: int,
) -> dict[str, Any]:
    further, limits = further_attackers(attackers, seed), read_limits(session, settings, files, encoding)
    chosen = _chosen(session, audience, encoding)
    attributes, skipped = assessable(session, names, need_hidden=not audience.chosen)
    watch = watch_over(session, attributes, seed, store=True)
    if audience.chosen:
        clients = just_these(watch, chosen, audience.include_unknown)
    else:
        clients = everyone_exposed(watch, audience.include_unknown)
    watch, advised = clients.watch, holders(clients.secrets)

    def newly_exposed(seen: Observation) -> Secrets:
        """With a chosen audience, only their own other attributes are taken on."""
        return tuple(each.of(advised) if audience.chosen else each for each in watch.newly_exposed(seen))

    def rehearse(scene: Scene, secrets: Secrets) -> Advice:
        return defence.advise(Brief(scene, secrets, limits, seed))

    advice = defence.advise(Brief(watch.scene, clients.secrets, limits, seed, newly_exposed))
    if broken := Ledger.open(watch.scene.graph, limits).breaches(advice.plans):
        raise Refusal(f"The method {defence.name} broke the limits ({', '.join(broken)}); please report this fault.")
    record = {
        "audience": "chosen" if audience.chosen else "exposed",
        "include_unknown": audience.include_unknown,
        **{name: getattr(defence, name, None) for name in ("group_size", "layers")},
        **asdict(settings),
    }
    return Measurement(clients, advice, limits, further, rehearse, seed).store(session, defence.name, record, skipped)


def check(
    session: Session,
    file: PathLike,
    names: Sequence[str],
    audience: Audience,
    settings: LimitSettings,
    attackers: Sequence[str],
    encoding: str,
    seed: int,
) -> dict[str, Any]:
    """The advised users are the private users whose edits these are, unless the audience says who they are."""
    stored, further = session.stored, further_attackers(attackers, seed)
    plans, hiding = read_edits(file, stored.ids, stored.graph, encoding)
    summaries.add_source_marks(session.db, [mark(file)])
    chosen = _chosen(session, audience, encoding)
    attributes, skipped = assessable(session, names, need_hidden=not hiding)
    for name in hiding.keys() - stored.attribute_keys:
        raise Refusal(f"{file} hides the attribute {name!r}, which is not in the database.")
    hiders = {each.name: hiding.get(each.name, chosen[:0]) for each in attributes}
    if not audience.chosen:
        private = holders(tuple(each.private for each in attributes))
        chosen = np.concatenate([plans.users[private[plans.users]], *hiders.values()])
    if not len(chosen):
        raise Refusal(f"No user in {file} has a private value to check; say whose to check with --user or --only.")
    clients = just_these(watch_over(session, attributes, seed, store=True), chosen, hiders=hiders)
    groups = look_alikes(clients.watch.scene.after(plans.edits).graph, holders(clients.secrets))
    limits = read_limits(session, settings, LimitFiles(), encoding)
    record = {"audience": "chosen", **asdict(settings)}
    measurement = Measurement(clients, Advice(plans, clients.secrets, groups), limits, further, None, seed)
    return measurement.store(session, "check", record, skipped)


def _chosen(session: Session, audience: Audience, encoding: str) -> Ints:
    users = session.stored.rows_of(audience.users)
    if audience.only is None:
        return users
    summaries.add_source_marks(session.db, [mark(audience.only)])
    return np.append(users, read_users(audience.only, session.stored.ids, encoding))
