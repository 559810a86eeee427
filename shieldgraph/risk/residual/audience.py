"""Who is advised, and which of their values are to be hidden."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from shieldgraph.attackers import PANEL
from shieldgraph.attackers.attack import Attack
from shieldgraph.defences.limits import Limits
from shieldgraph.defences.protocol import Request
from shieldgraph.evidence.gathering import FRIENDS, GROUPS, HIDING, PROFILE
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
from shieldgraph.risk.assessment import Assessment
from shieldgraph.risk.causes import CAUSES
from shieldgraph.risk.residual.telltales import telltale_groups, telltale_values


@dataclass(frozen=True, eq=False)
class Audience:
    original: Assessment
    """Of the view as it stands."""
    secrets: Secrets
    asked: Mask
    """Who is advised for their own sake, and not because of others' advice."""
    chosen: bool
    """Whether they were picked, so that nobody else may be taken on."""
    first_steps: Steps
    """Public values to hide and friend lists to unlist, before any friendship is edited."""
    causes: Mapping[str, Ints]
    """By attribute, each exposed user's place in `CAUSES`, where that is to decide their remedy."""
    earlier: EarlierAdvice = field(default_factory=EarlierAdvice.none)

    @cached_property
    def assessment(self) -> Assessment:
        """Of the view after `first_steps`."""
        return self.original.after(self.first_steps)

    @cached_property
    def unlisted(self) -> Mask:
        return self.first_steps.unlisted(len(self.asked))

    @cached_property
    def hiding_to_protect(self) -> Mask:
        """Who is to hide a public value for the sake of a private one, and not to try out hiding it."""
        return mask_of(self.first_steps.users[self._protective_hides], len(self.asked))

    def without_hiding(self, users: Mask) -> Audience:
        """Where these users no longer hide a public value to protect a private one."""
        dropped = self._protective_hides & users[self.first_steps.users]
        return replace(self, first_steps=self.first_steps[~dropped]) if dropped.any() else self

    @property
    def _protective_hides(self) -> Mask:
        """Those that may be withdrawn. Groups that are the cause stay hidden: nothing could help without that."""
        steps, by_groups = self.first_steps, _by_groups(self.causes, len(self.asked))
        kept = steps.hides_groups & by_groups[steps.users]
        return steps.aimed_at("attribute") & holders(self.original.private)[steps.users] & ~kept

    def visible(self, plans: Plans) -> Plans:
        """Without the edits that unlisting keeps out of sight."""
        return (
            plans.where(~self.unlisted[plans.users] & ~self.unlisted[plans.friends]) if self.unlisted.any() else plans
        )

    def after(self, plans: Plans) -> Attack:
        return self.assessment.before.edited(self.visible(plans).edits)

    def request(self, limits: Limits, seed: int = 0) -> Request:
        assessment = self.assessment
        return Request(
            panel=assessment.before.by(PANEL),
            secrets={name: each.for_users(~self._beyond_friendships(name)) for name, each in self.secrets.items()},
            limits=replace(limits, taken=self.earlier.done),
            seed=seed,
            private=assessment.private,
            newly_exposed=self.newly_exposed,
            min_risk=min(each.scale.min_risk for each in assessment.models.values()),
            earlier=self.earlier,
            suspected={name: suspected(self.original, name) for name in self.secrets},
            shown_now=self.original.before.view.public if len(self.first_steps) else {},
        )

    def _beyond_friendships(self, attribute: str) -> Mask:
        """Whom hiding itself exposes; and whom their profile or groups do, unless their friends do too."""
        secret = self.secrets[attribute]
        causes = self.causes.get(attribute, np.full(secret.user_count, NONE))
        by_profile = secret.for_users(np.isin(causes, [CAUSES.index(PROFILE), CAUSES.index(GROUPS)]))
        # Hiding a profile hardly changes what friends say, so the evidence from before that will do.
        by_friends_too = self.original.exposed_by(FRIENDS, self.original.before, attribute, by_profile)
        return (causes == CAUSES.index(HIDING)) | by_profile.labelled & ~by_friends_too

    def newly_exposed(self, edits: Edits) -> Secrets:
        after, among = self.assessment.before.edited(edits), self.asked | (not self.chosen)
        others = {name: among & ~each.labelled for name, each in self.secrets.items()}
        return dict(
            after.for_each(others, lambda name: self.original.newly_exposed(after, name, others[name]), "Checking")
        )


def everyone_exposed(assessment: Assessment, include_unknown: bool) -> Audience:
    return _audience(assessment, with_more(assessment.exposed, _exposed_unknown(assessment, include_unknown)), False)


def everyone_private(assessment: Assessment, include_unknown: bool) -> Audience:
    return _audience(assessment, with_more(assessment.private, _exposed_unknown(assessment, include_unknown)), False)


def just_these(
    assessment: Assessment, users: Ints, include_unknown: bool = False, first: Steps | None = None
) -> Audience:
    """Each user's private values; failing those, their public ones, as if hidden; failing those, the inferred ones.

    `first` are the values that they hide, where that has been decided.
    """
    view = assessment.before.view
    chosen = mask_of(users, view.graph.user_count)
    unguarded = chosen & ~holders(assessment.private)
    strangers = chosen if include_unknown else chosen & ~holders(assessment.known)
    own = Steps.hiding(
        view, {name: np.flatnonzero(unguarded & view.public[name].labelled) for name in assessment.known}
    )
    hidden = assessment.after(own if first is None else first).private
    secrets = {
        name: private.for_users(chosen)
        | hidden[name].for_users(unguarded)
        | _stand_ins(assessment, name, strangers, False)
        for name, private in assessment.private.items()
    }
    if first is not None:
        return Audience(assessment, secrets, chosen, True, first, {})
    audience = _audience(assessment, secrets, True)
    return replace(audience, first_steps=Steps.joined(own, audience.first_steps))


def with_the_misjudged(audience: Audience) -> Audience:
    """To be left out of the advice tells an attacker that its confident guess is wrong. Take on whom that exposes."""
    assessment, acted = audience.original, audience.earlier.acted(len(audience.asked))
    others = {
        name: assessment.private[name].for_users(~each.labelled & ~acted)
        for name, each in audience.secrets.items()
        if each
    }
    more = assessment.before.for_each(
        others, lambda name: _misjudged(assessment, name, others[name]), "Choosing whom to advise"
    )
    return replace(audience, secrets=with_more(audience.secrets, dict(more)))


def _misjudged(assessment: Assessment, attribute: str, truth: Labels) -> Labels:
    risk_model = assessment.models[attribute]
    if not (truth and risk_model.model):
        return truth.for_users(np.zeros(truth.user_count, bool))
    users, scale = np.flatnonzero(truth.labelled), risk_model.scale
    chances = risk_model.model.predict(assessment.evidence(assessment.before, attribute, truth.labelled), users)
    ruled_out = chances.listed >= scale.exposing_chances[chances.candidates]
    left = 1 - (chances.listed * ruled_out).sum(axis=1)
    rows = np.searchsorted(users, truth.users)
    # A large majority is never exposed, but its suspects are the only cover that the minority has.
    bars = np.minimum(scale.exposing_chances, (1 + scale.base) / 2)
    exposed = ruled_out.any(axis=1)[rows] & (chances.of_values(rows, truth.values) >= bars[truth.values] * left[rows])
    return truth.for_users(mask_of(truth.users[exposed], truth.user_count))


def suspected(assessment: Assessment, attribute: str) -> Labels:
    """The attacker's guesses, where it takes someone who shows nothing to hold a value that its holders hide."""
    model = assessment.models[attribute]
    codes = np.full(model.public.user_count, NONE, np.int32)
    if len(model.secret_values):
        found = assessment.findings(assessment.before, attribute, model.private, ~model.public.labelled)
        codes[found.users] = np.where(np.isin(found.inferred, model.secret_values), found.inferred, NONE)
    return Labels.from_codes(codes, model.public.value_count)


def _audience(assessment: Assessment, secrets: Secrets, chosen: bool) -> Audience:
    exposed = {name: each.for_users(assessment.exposed[name].labelled) for name, each in secrets.items()}
    causes = {name: assessment.causes(name, each) for name, each in exposed.items()}
    by_profile = {name: each.for_users(causes[name] == CAUSES.index(PROFILE)) for name, each in exposed.items()}
    asked = holders(secrets)
    hiding = (
        telltale_values(assessment, by_profile),
        telltale_groups(assessment, secrets, _by_groups(causes, len(asked))),
    )
    return Audience(assessment, secrets, asked, chosen, Steps.joined(*hiding), causes)


def _by_groups(causes: Mapping[str, Ints], user_count: int) -> Mask:
    return np.any([np.zeros(user_count, bool), *(each == CAUSES.index(GROUPS) for each in causes.values())], axis=0)


def _exposed_unknown(assessment: Assessment, wanted: bool) -> Secrets:
    among = np.full(assessment.before.graph.user_count, wanted)
    return {name: _stand_ins(assessment, name, among, True) for name in assessment.known}


def _stand_ins(assessment: Assessment, attribute: str, among: Mask, exposed_only: bool) -> Labels:
    """The inferred values of unknown users."""
    known, codes = assessment.known[attribute], np.full(len(among), NONE, np.int32)
    if (unknown := among & ~known.labelled).any():
        found = assessment.findings(assessment.before, attribute, known, unknown)
        codes[unknown] = np.where(found.exposed | (not exposed_only), found.inferred, NONE)
    return Labels.from_codes(codes, known.value_count)
