"""Audit the stored graph, and set the scene for whatever builds on an audit."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from shieldgraph.attackers import PANEL
from shieldgraph.attackers.lanes import LANES
from shieldgraph.attackers.linlbp import LinLBP
from shieldgraph.attackers.ranking import DEPTH
from shieldgraph.attackers.scene import Scene
from shieldgraph.attributes import Attribute
from shieldgraph.audit import exposure
from shieldgraph.audit.findings import Assessor
from shieldgraph.audit.residual import Watch
from shieldgraph.errors import Refusal
from shieldgraph.memory import require_memory
from shieldgraph.settings import AuditSettings
from shieldgraph.store import summaries
from shieldgraph.store.audits import load_audit, save_audit
from shieldgraph.workers import default_threads
from shieldgraph.workflow.session import Session


def audit(session: Session, names: Sequence[str], settings: AuditSettings) -> dict[str, Any]:
    attributes, skipped = assessable(session, names, need_hidden=True)
    scene = _scene(session, attributes, settings, observations=0)
    found = {each.name: _audit(session, scene, each, settings, store=True).summary for each in attributes}
    return {"attributes": found, "not_assessed": skipped, "settings": asdict(settings)}


def assessable(
    session: Session, names: Sequence[str], need_hidden: bool
) -> tuple[tuple[Attribute, ...], dict[str, str]]:
    """The attributes to cover, and why any were left out. Refuses, where a result would read as safe."""
    attributes = session.stored.attributes(names)
    obstacles = {each.name: exposure.obstacle(each) for each in attributes if need_hidden or not len(each.public)}
    skipped = {name: obstacle for name, obstacle in obstacles.items() if obstacle}
    if skipped and (names or len(skipped) == len(attributes)):
        raise Refusal(f"Cannot assess {session.path}: {next(iter(skipped.values()))}.")
    return tuple(each for each in attributes if each.name not in skipped), skipped


def watch_over(session: Session, attributes: tuple[Attribute, ...], seed: int, store: bool) -> Watch:
    """Under each attribute's latest audit. One that is missing or outdated is made now, and kept if `store`."""
    audits = [load_audit(session.stored, each.name) or (AuditSettings(seed=seed), None) for each in attributes]
    if len({settings.weight for settings, _ in audits}) > 1:
        raise Refusal("These attributes were audited with different --weight; audit them together first.")
    scene = _scene(session, attributes, audits[0][0], observations=2 * len(attributes))
    assessors: list[Assessor] = []
    for attribute, (settings, assessor) in zip(attributes, audits, strict=True):
        if assessor is None and exposure.obstacle(attribute):  # Nobody is hidden yet, but a public user asks.
            assessor = exposure.fit(scene, attribute, settings.min_risk, settings.seed)[0]
        assessors.append(assessor or _audit(session, scene, attribute, settings, store).assessor)
    return Watch(scene, assessors)


def _audit(
    session: Session, scene: Scene, attribute: Attribute, settings: AuditSettings, store: bool
) -> exposure.Exposure:
    found = exposure.audit(scene, attribute, settings.min_risk, settings.seed)
    if store:
        save_audit(session.stored, attribute, settings, found)
    return found


def _scene(session: Session, attributes: tuple[Attribute, ...], settings: AuditSettings, observations: int) -> Scene:
    size = summaries.imported(session.db) or {}
    depth = min(DEPTH, max(len(each.values) for each in attributes))
    rankings = max(observations, 1) * len(PANEL) * (8 * depth + 8)
    blocks = (2 * min(default_threads(), len(PANEL)) + 1) * 4 * LANES
    require_memory(size["users"] * (rankings + blocks) + size["friendships"] * 16, "Running the attackers")
    panel = tuple(replace(each, weight=settings.weight) if isinstance(each, LinLBP) else each for each in PANEL)
    return Scene(session.stored.graph, attributes, panel, session.workers)
