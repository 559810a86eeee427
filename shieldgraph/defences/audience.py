"""Who is advised, and which of their values are to be hidden."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from shieldgraph.attackers import PANEL
from shieldgraph.attackers.attack import Attack
from shieldgraph.audit.auditor import Auditor
from shieldgraph.audit.causes import FRIENDS, risk_from
from shieldgraph.defences.hiding import telltale_values
from shieldgraph.defences.limits import Limits
from shieldgraph.defences.protocol import Request
from shieldgraph.model import (
    NONE,
    EarlierAdvice,
    Edits,
    Ints,
    Labels,
    Mask,
    Plans,
    Secrets,
    Steps,
    holders,
    mask_of,
    with_more,
)


@dataclass(frozen=True, eq=False)
class Audience:
    original: Auditor
    """Of the view as it stands."""
    secrets: Secrets
    asked: Mask
    """Who is advised for their own sake, and not because of others' advice."""
    chosen: bool
    """Whether they were picked, so that nobody else may be taken on."""
    first_steps: Steps
    """Public values to hide and friend lists to unlist, before any friendship is edited."""
    by_profile: Secrets
    """The secrets that their holders' own public values give away."""
    earlier: EarlierAdvice = field(default_factory=EarlierAdvice.none)

    @cached_property
    def auditor(self) -> Auditor:
        """Of the view after `first_steps`."""
        return self.original.after(self.first_steps)

    @cached_property
    def unlisted(self) -> Mask:
        return self.first_steps.unlisted(len(self.asked))

    def visible(self, plans: Plans) -> Plans:
        """Without the edits that unlisting keeps out of sight."""
        return (
            plans.where(~self.unlisted[plans.users] & ~self.unlisted[plans.friends]) if self.unlisted.any() else plans
        )

    def after(self, plans: Plans) -> Attack:
        return self.auditor.before.edited(self.visible(plans).edits)

    def request(self, limits: Limits, seed: int = 0) -> Request:
        """Where the profile was the cause, friendships come into it only if they give the value away too."""
        auditor, secrets = self.auditor, dict(self.secrets)
        for name, own in self.by_profile.items():
            if own:
                # Hiding a profile hardly changes what friends say, so the evidence from before that will do.
                evidence = self.original.evidence(self.original.before, name, own.labelled)
                assessor = auditor.assessors[name]
                safe = risk_from(FRIENDS, assessor.kinds, evidence, own) < assessor.min_risk
                secrets[name] = secrets[name].of(~mask_of(np.flatnonzero(own.labelled)[safe], own.user_count))
        min_risk = min(each.min_risk for each in auditor.assessors.values())
        panel, limits = auditor.before.by(PANEL), replace(limits, taken=self.earlier.done)
        return Request(panel, secrets, limits, seed, auditor.private, self.newly_exposed, min_risk, self.earlier)

    def newly_exposed(self, edits: Edits) -> Secrets:
        after, among = self.auditor.before.edited(edits), self.asked | (not self.chosen)
        others = {name: among & ~each.labelled for name, each in self.secrets.items()}
        return dict(
            after.for_each(others, lambda name: self.original.newly_exposed(after, name, others[name]), "Checking")
        )


def everyone_exposed(auditor: Auditor, include_unknown: bool) -> Audience:
    return _audience(auditor, with_more(auditor.exposed, _exposed_unknown(auditor, include_unknown)), False)


def everyone_private(auditor: Auditor, include_unknown: bool) -> Audience:
    return _audience(auditor, with_more(auditor.private, _exposed_unknown(auditor, include_unknown)), False)


def just_these(auditor: Auditor, users: Ints, include_unknown: bool = False, first: Steps | None = None) -> Audience:
    """Each user's private values; failing those, their public ones, as if hidden; failing those, the inferred ones.

    `first` are the values that they hide, where that has been decided.
    """
    view = auditor.before.view
    chosen = mask_of(users, view.graph.user_count)
    unguarded = chosen & ~holders(auditor.private)
    strangers = chosen if include_unknown else chosen & ~holders(auditor.known)
    own = Steps.hiding(view, {name: np.flatnonzero(unguarded & view.public[name].labelled) for name in auditor.known})
    hidden = auditor.after(own if first is None else first).private
    secrets = {
        name: private.of(chosen) | hidden[name].of(unguarded) | _stand_ins(auditor, name, strangers, False)
        for name, private in auditor.private.items()
    }
    if first is not None:
        return Audience(auditor, secrets, chosen, True, first, {})
    audience = _audience(auditor, secrets, True)
    return replace(audience, first_steps=Steps.joined(own, audience.first_steps))


def with_the_misjudged(audience: Audience) -> Audience:
    """To be left out of the advice tells an attacker that its confident guess is wrong. Take on whom that exposes."""
    auditor, acted = audience.original, audience.earlier.acted(len(audience.asked))
    others = {
        name: auditor.private[name].of(~each.labelled & ~acted) for name, each in audience.secrets.items() if each
    }
    more = auditor.before.for_each(
        others, lambda name: _misjudged(auditor, name, others[name]), "Choosing whom to advise"
    )
    return replace(audience, secrets=with_more(audience.secrets, dict(more)))


def _misjudged(auditor: Auditor, attribute: str, truth: Labels) -> Labels:
    assessor, base = auditor.assessors[attribute], auditor.before.view.public[attribute].shares
    if not (assessor.model and truth):
        return truth.of(np.zeros(truth.user_count, bool))
    users, bars = np.flatnonzero(truth.labelled), base + assessor.min_risk * (1 - base)
    beliefs = assessor.model.beliefs(auditor.evidence(auditor.before, attribute, truth.labelled), users)
    left = 1 - (beliefs.chances * (beliefs.chances >= bars[beliefs.candidates])).sum(axis=1)
    rows = np.searchsorted(users, truth.users)
    exposed = beliefs.of(rows, truth.values, base) >= bars[truth.values] * left[rows]
    return truth.of(mask_of(truth.users[exposed], truth.user_count))


def _audience(auditor: Auditor, secrets: Secrets, chosen: bool) -> Audience:
    by_profile = {
        name: auditor.by_profile(name, each.of(auditor.exposed[name].labelled)) for name, each in secrets.items()
    }
    return Audience(auditor, secrets, holders(secrets), chosen, telltale_values(auditor, by_profile), by_profile)


def _exposed_unknown(auditor: Auditor, wanted: bool) -> Secrets:
    among = np.full(auditor.before.graph.user_count, wanted)
    return {name: _stand_ins(auditor, name, among, True) for name in auditor.known}


def _stand_ins(auditor: Auditor, attribute: str, among: Mask, exposed_only: bool) -> Labels:
    """The inferred values of unknown users."""
    known, codes = auditor.known[attribute], np.full(len(among), NONE, np.int32)
    if (unknown := among & ~known.labelled).any():
        found = auditor.findings(auditor.before, attribute, known, unknown)
        codes[unknown] = np.where(found.exposed | (not exposed_only), found.inferred, NONE)
    return Labels.from_codes(codes, known.value_count)
