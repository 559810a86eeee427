"""A package's figures, from the package and its inspection."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.model import Attribute, Graph, Mask, PublicView
from shieldgraph.risk.assessment import Assessment
from shieldgraph.risk.release.gate import Inspection
from shieldgraph.risk.release.summary import Changes, Protection
from shieldgraph.risk.share import Share, Verdict

_FEWEST_TO_DESCRIBE = 50


@dataclass(frozen=True)
class Leak:
    """What the strongest attacker makes of one attribute. It tells of the private values, and is never published."""

    attacker: str
    named: Share
    baseline: float
    exposed: int
    worst_value: str | None
    above_base: float | None
    """Its share in the worst set of users that can be picked out, less its base."""

    @classmethod
    def from_inspection(cls, attribute: Attribute, inspection: Inspection) -> Leak:
        found, worst = inspection.findings, inspection.worst
        strongest = max(Verdict.each(found.attackers, found.named, found.named), key=lambda each: each.after.share)
        return cls(
            strongest.attacker,
            strongest.after,
            attribute.private.baseline,
            int(found.exposed.sum()),
            attribute.values[worst.value] if worst else None,
            worst.share - worst.base if worst else None,
        )


def changes(original: PublicView, package: PublicView, private: Mask) -> Changes:
    low, high = original.graph.pairs()
    graph = package.graph
    kept, theirs = graph.are_friends(low, high), private[low] | private[high]
    return Changes(
        users=graph.user_count,
        private_users=int(private.sum()),
        friendships=graph.friendship_count,
        made_up=graph.friendship_count - int(kept.sum()),
        made_up_among_public=_count_among(graph, ~private) - int((kept & ~theirs).sum()),
        removed=int((~kept).sum()),
        private_friendships=int(theirs.sum()),
        private_friendships_kept=int(kept[theirs].sum()),
        friendless=int(np.count_nonzero(graph.degrees == 0)),
        taken_out=int(np.count_nonzero((graph.degrees == 0) & (original.graph.degrees > 0))),
        values_withheld=sum(map(len, original.public.values())) - sum(map(len, package.public.values())),
    )


def _count_among(graph: Graph, users: Mask) -> int:
    return graph.without(~users).friendship_count


def protection(attribute: Attribute, inspection: Inspection, audited: Assessment | None) -> Protection:
    users, tenths = int(attribute.private.labelled.sum()), None
    if audited and attribute.name in audited.known and users >= _FEWEST_TO_DESCRIBE:
        tenths = round(10 * int(audited.exposed[attribute.name].labelled.sum()) / users)
    return Protection(
        private_users=users,
        tenths_exposed_before=tenths,
        by_twins=bool(inspection.by_twins[attribute.private.users].all()),
        shown_by_nobody=not attribute.public,
        unknown=int(np.count_nonzero(~attribute.known.labelled)),
    )
