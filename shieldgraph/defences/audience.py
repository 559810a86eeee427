"""Who is advised, and which of their values are to be hidden."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers import PANEL
from shieldgraph.audit.auditor import Auditor
from shieldgraph.defences.limits import Limits
from shieldgraph.defences.protocol import Request
from shieldgraph.model import NONE, Ints, Labels, Mask, Secrets, Steps, holders, mask_of


@dataclass(frozen=True, eq=False)
class Audience:
    auditor: Auditor
    """Of the view after `first_steps`."""
    secrets: Secrets
    first_steps: Steps
    """Those of public users who ask whether hiding their value would help."""

    def request(self, limits: Limits, seed: int = 0) -> Request:
        return Request(self.auditor.before.by(PANEL), self.secrets, limits, seed, self.auditor.private)


def everyone_exposed(auditor: Auditor, include_unknown: bool) -> Audience:
    among = np.full(auditor.before.graph.user_count, include_unknown)
    secrets = {name: known | _stand_ins(auditor, name, among, True) for name, known in auditor.exposed.items()}
    return Audience(auditor, secrets, Steps.joined())


def just_these(auditor: Auditor, users: Ints, include_unknown: bool = False, first: Steps | None = None) -> Audience:
    """Each user's private values; failing those, their public ones, as if hidden; failing those, the inferred ones."""
    view = auditor.before.view
    chosen = mask_of(users, view.graph.user_count)
    unguarded = chosen & ~holders(auditor.private)
    strangers = chosen if include_unknown else chosen & ~holders(auditor.known)
    if first is None:
        first = Steps.hiding(
            view, {name: np.flatnonzero(unguarded & view.public[name].labelled) for name in auditor.known}
        )
    auditor = auditor.after(first)
    secrets = {
        name: own.of(chosen) | _stand_ins(auditor, name, strangers, False) for name, own in auditor.private.items()
    }
    return Audience(auditor, secrets, first)


def _stand_ins(auditor: Auditor, attribute: str, among: Mask, exposed_only: bool) -> Labels:
    """The inferred values of unknown users."""
    known, codes = auditor.known[attribute], np.full(len(among), NONE, np.int32)
    if (unknown := among & ~known.labelled).any():
        found = auditor.findings(auditor.before, attribute, known, unknown)
        codes[unknown] = np.where(found.exposed | (not exposed_only), found.inferred, NONE)
    return Labels.from_codes(codes, known.value_count)
