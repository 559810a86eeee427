"""Measure advice with every attacker, and store it with its residual."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from shieldgraph.attackers import ATTACKERS, PANEL
from shieldgraph.attackers.linlbp import LinLBP
from shieldgraph.attackers.protocol import Attacker
from shieldgraph.attackers.scene import Scene
from shieldgraph.attributes import Attribute, Labels
from shieldgraph.audit.alone import alone_share
from shieldgraph.audit.judges import judge
from shieldgraph.audit.residual import BLENDED, GUESS_CHANGED, HIDDEN, NEWLY_EXPOSED, STATUSES, Residual, verdicts_of
from shieldgraph.audit.share import Verdict
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.limits import Limits
from shieldgraph.defences.protocol import Advice, Secrets, holders
from shieldgraph.store import runs, summaries
from shieldgraph.workflow.audience import Clients
from shieldgraph.workflow.session import Session

_ALWAYS = {*(attacker.name for attacker in PANEL), "mutual", "embedding", "informed"}


def further_attackers(names: Sequence[str], seed: int) -> list[Attacker]:
    return [ATTACKERS.create(name, optional={"seed": seed}) for name in dict.fromkeys(names) if name not in _ALWAYS]


@dataclass(frozen=True, eq=False)
class Measurement:
    clients: Clients
    advice: Advice
    limits: Limits
    further: Sequence[Attacker]
    rehearse: Callable[[Scene, Secrets], Advice] | None
    seed: int

    def store(self, session: Session, method: str, settings: dict[str, Any], skipped: dict[str, str]) -> dict[str, Any]:
        scene, advice, plans = self.clients.watch.scene, self.advice, self.advice.plans
        residuals = self.clients.watch.residuals(advice)
        ledger = Ledger.open(scene.graph, self.limits)
        summary = {
            "settings": settings | self._counted_settings(),
            **self._totals(residuals, ledger),
            "not_assessed": skipped,
            "unchecked": sorted(
                session.stored.attribute_keys.keys() - skipped - {each.name for each in scene.attributes}
            ),
            "residual": {},
        }
        judged = judge(scene, advice, self.rehearse, self.seed)
        for at, (attribute, secret) in enumerate(zip(scene.attributes, advice.secrets, strict=True)):
            verdicts = [*residuals[at].verdicts, *judged[at], *verdicts_of(self.further, scene, at, advice)]
            summary["residual"][attribute.name] = _describe(attribute, secret, residuals[at], verdicts)

        run = runs.start_run(session.stored, method, summary, self.limits)
        runs.save_plans(session.stored, run, plans, ledger.prices(plans.users, plans.friends), self.clients.hiders)
        for attribute, residual in zip(scene.attributes, residuals, strict=True):
            runs.save_residual(session.stored, run, attribute.name, residual, plans)
        return summaries.run(session.db, run) or {}

    def _counted_settings(self) -> dict[str, Any]:
        return {
            "listed_costs": len(self.limits.costs.pairs),
            "not_suggested": len(self.limits.not_suggested),
            "not_touched": len(self.limits.not_touched),
            "attackers": [attacker.name for attacker in self.further],
            "weight": next(each.weight for each in self.clients.watch.scene.panel if isinstance(each, LinLBP)),
            "seed": self.seed,
        }

    def _totals(self, residuals: Sequence[Residual], ledger: Ledger) -> dict[str, Any]:
        scene, advice, edits = self.clients.watch.scene, self.advice, self.advice.plans.edits
        advised = holders(advice.secrets)
        protected, hidden = advised.copy(), advised.copy()
        for each in residuals:
            protected[each.before.users[~np.isin(each.status, [HIDDEN, BLENDED, GUESS_CHANGED])]] = False
            hidden[each.before.users[each.status != HIDDEN]] = False
        removals = int(scene.graph.are_friends(*edits.pairs()).sum())
        costs = np.full(len(edits), np.inf)  # A pair may be allowed in one direction only.
        for ends in (edits.pairs(), edits.pairs()[::-1]):
            costs = np.minimum(costs, ledger.prices(*ends))
        alone = alone_share(scene, advice, hidden, self.seed)
        return {
            "advised": int(advised.sum()),
            "protected": int(protected.sum()),
            "taken_on": int((advised & ~holders(self.clients.secrets)).sum()),
            "edits": len(edits),
            "additions": len(edits) - removals,
            "removals": removals,
            "cost": float(costs[np.isfinite(costs)].sum()),
            "edits_each": len(edits) / int(protected.sum()) if protected.any() else None,
            "hidden_alone": asdict(alone) if alone.users else None,
            "breaches": ledger.breaches(advice.plans),
            "notes": dict(advice.notes),
        }


def _describe(attribute: Attribute, secret: Labels, residual: Residual, verdicts: list[Verdict]) -> dict[str, Any]:
    """The worst attacker comes first. With nobody advised there are no shares: zero would read as safe."""
    advised = int(np.count_nonzero(residual.status != NEWLY_EXPOSED))
    ranked = sorted(verdicts, key=lambda verdict: -verdict.after.share) if advised else []
    return {
        "advised": advised,
        "statuses": dict(zip(STATUSES, np.bincount(residual.status, minlength=len(STATUSES)).tolist(), strict=True)),
        "two_values": len(attribute.public.by_frequency) == 2,
        "baseline": secret.baseline if advised else None,
        "worst": ranked[0].attacker if ranked else None,
        "named_share": {verdict.attacker: verdict.after.share for verdict in ranked},
        "attackers": [asdict(verdict) for verdict in ranked],
    }
