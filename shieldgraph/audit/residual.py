"""What is left after the edits, found by running the attackers on the edited graph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shieldgraph.arrays import NONE, Ints, Mask
from shieldgraph.attackers.protocol import Attacker
from shieldgraph.attackers.ranking import rank
from shieldgraph.attackers.scene import Observation, Scene
from shieldgraph.attributes import Labels
from shieldgraph.audit.findings import Assessor, Findings
from shieldgraph.audit.share import Share, Verdict
from shieldgraph.defences.protocol import Advice, Secrets
from shieldgraph.graph import Graph

STATUSES = ("hidden", "blended", "guess_changed", "still_named", "out_of_reach", "newly_exposed")
HIDDEN, BLENDED, GUESS_CHANGED, STILL_NAMED, OUT_OF_REACH, NEWLY_EXPOSED = range(len(STATUSES))


@dataclass(frozen=True, eq=False)
class Residual:
    """For one attribute: the advised users, and those whom other people's edits exposed."""

    before: Findings
    after: Findings
    status: Ints
    verdicts: list[Verdict]
    """The panel's, among the advised users."""


@dataclass(frozen=True, eq=False)
class Watch:
    """Follows the exposure of a scene's private users as the graph changes."""

    scene: Scene
    assessors: Sequence[Assessor]

    @cached_property
    def exposed_before(self) -> Secrets:
        return self._exposed(self.scene.before, [attribute.private for attribute in self.scene.attributes])

    def newly_exposed(self, seen: Observation) -> Secrets:
        pairs = zip(self.scene.attributes, self.exposed_before, strict=True)
        return self._exposed(seen, [attribute.private.of(~exposed.labelled) for attribute, exposed in pairs])

    def look(self, seen: Observation, attribute: int, truth: Labels, chosen: Mask) -> Findings:
        ranking = seen.rankings[attribute].of(np.flatnonzero(chosen))
        return self.assessors[attribute].assess(
            ranking, self.scene.attributes[attribute].public, truth, seen.graph.degrees
        )

    def residuals(self, advice: Advice) -> list[Residual]:
        scene, seen = self.scene, self.scene.after(advice.plans.edits)
        planned = advice.plans.lengths(scene.graph.user_count) > 0
        residuals = []
        for at, (secret, bystanders) in enumerate(zip(advice.secrets, self.newly_exposed(seen), strict=True)):
            known, truth = scene.attributes[at].private.labelled, secret | bystanders
            before, after = (self.look(each, at, truth, truth.labelled) for each in (scene.before, seen))
            # Whoever is hidden only by other people's edits has no plan to rely on.
            safe = seen.concealed(at, secret) & (planned | scene.before.concealed(at, secret))
            alike = np.zeros_like(safe) if advice.groups is None else twins(seen.graph, advice.groups, secret)
            status = np.select(
                [~secret.labelled, alike & known, safe & known, safe | alike, planned],
                [NEWLY_EXPOSED, BLENDED, HIDDEN, GUESS_CHANGED, STILL_NAMED],
                OUT_OF_REACH,
            )
            advised = secret.labelled[before.users]
            verdicts = _verdicts(scene.panel, before.named[advised], after.named[advised])
            residuals.append(Residual(before, after, status[before.users], verdicts))
        return residuals

    def _exposed(self, seen: Observation, truths: Sequence[Labels]) -> Secrets:
        exposed = []
        for at, truth in enumerate(truths):
            flagged = np.zeros(truth.user_count, bool)
            flagged[truth.labelled] = self.look(seen, at, truth, truth.labelled).exposed
            exposed.append(truth.of(flagged))
        return tuple(exposed)


def verdicts_of(attackers: Sequence[Attacker], scene: Scene, at: int, advice: Advice) -> list[Verdict]:
    """Run further attackers on the advised users of one attribute, before and after."""
    secret, public = advice.secrets[at], scene.attributes[at].public
    if not (attackers and len(secret)):
        return []
    before, after = (
        rank(attackers, graph, public, np.flatnonzero(secret.labelled), workers=scene.workers).named(secret)
        for graph in (scene.graph, scene.after(advice.plans.edits).graph)
    )
    return _verdicts(attackers, before, after)


def _verdicts(attackers: Sequence[Attacker], before: Mask, after: Mask) -> list[Verdict]:
    return [Verdict(each.name, Share.of(before[:, at]), Share.of(after[:, at])) for at, each in enumerate(attackers)]


def look_alikes(graph: Graph, among: Mask) -> Ints:
    """Group numbers, equal for those `among` who seem to have the same friends; `twins` confirms it."""
    tags = np.random.default_rng(0).integers(2**63, size=graph.user_count, dtype=np.uint64)
    users = np.flatnonzero(among & (graph.degrees > 0))
    groups = np.full(graph.user_count, NONE)
    groups[users] = np.unique(graph.to_scipy(np.uint8)[users] @ tags, return_inverse=True)[1]
    return groups


def twins(graph: Graph, groups: Ints, secret: Labels) -> Mask:
    """Who is in a group whose members all have exactly the same friends, and has enough cover there.

    Only members with a secret of their own are cover, and at most half of those, rounded up, may share a value.
    """
    members = np.flatnonzero(groups != NONE)
    _, first, group = np.unique(groups[members], return_index=True, return_inverse=True)
    rows = graph.to_scipy(np.int8)
    differs = np.diff((rows[members] != rows[members[first][group]]).indptr) > 0
    alike = np.zeros(graph.user_count, bool)
    alike[members] = np.bincount(group, differs)[group] == 0

    held = secret.of(groups != NONE)
    holders_group = group[np.searchsorted(members, held.users)]
    crowd = np.bincount(group, held.labelled[members])[holders_group]
    _, pair, counts = np.unique(holders_group << 32 | held.values, return_inverse=True, return_counts=True)
    alike[held.users[counts[pair] > np.minimum((crowd + 1) // 2, crowd - 1)]] = False
    return alike
