"""The attacker on one attribute, trained on the view as it stands. It can then read that view or a changed one."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.evidence.gathering import FRIENDS, GROUPS, HIDING, KINDS, PROFILE, Evidence
from shieldgraph.learned.examples import MOST_EXAMPLES, Examples, withheld_examples, withhold
from shieldgraph.learned.folds import Lots
from shieldgraph.learned.model import FEWEST_FOLDS, MIN_EXAMPLES, AttackModel
from shieldgraph.model import NONE, Floats, Ints, Labels, Mask, among, in_parts, mask_of
from shieldgraph.options import AuditOptions
from shieldgraph.risk.findings import LEARNED, Findings, or_else
from shieldgraph.risk.scale import RiskScale

_EXAMPLES_A_KIND = 4500  # One kind of evidence has few weights to fit.
_AT_ONCE = 1 << 18  # Users whose chances of every candidate are held.
_CLEARLY = 3  # Standard errors.


@dataclass(frozen=True, eq=False)
class RiskModel:
    """Each part is worked out when it is first needed."""

    attack: Attack
    attribute: str
    private: Labels
    options: AuditOptions
    _evidence: WeakKeyDictionary[Attack, Evidence] = field(default_factory=WeakKeyDictionary, init=False)
    _by_kind: dict[str, AttackModel | None] = field(default_factory=dict, init=False)

    @property
    def public(self) -> Labels:
        return self.attack.view.public[self.attribute]

    @cached_property
    def scale(self) -> RiskScale:
        return RiskScale((self.public | self.private).shares, self.options.min_risk)

    @cached_property
    def model(self) -> AttackModel | None:
        """None where there is too little to learn from."""
        if max(self.public.labelled.sum(), self.private.labelled.sum()) < MIN_EXAMPLES:
            return None
        return AttackModel.fit(self._examples(MOST_EXAMPLES, KINDS), self._lots)

    @cached_property
    def withheld(self) -> list[Evidence]:
        return withhold(self.attack, self.attribute, int(self.private.labelled.sum()), self.options.seed)

    @property
    def kinds(self) -> list[str]:
        """The kinds of evidence that there are."""
        lacking = {PROFILE: len(self.attack.view.public) == 1, GROUPS: self.attack.view.groups is None}
        return [kind for kind in KINDS if not lacking.get(kind)]

    @cached_property
    def secret_values(self) -> Ints:
        return secret_values(self.public, self.private)

    def evidence(self, attack: Attack, chosen: Mask) -> Evidence:
        """On the private users too, and kept as long as the attack is, since most questions are about them."""
        kept = self._evidence.get(attack)
        if kept is None or not among(np.flatnonzero(chosen), kept.users).all():
            kept = Evidence.gather(attack, self.attribute, np.flatnonzero(chosen | self.private.labelled))
            self._evidence[attack] = kept
        return kept

    def findings(self, evidence: Evidence, users: Ints, truth: Labels) -> Findings:
        """For users who are not public."""
        if self.model is None:
            return self._uncalibrated(evidence, users, truth)
        return Findings.joined(*(self._found(self.model, evidence, part, truth) for part in in_parts(users, _AT_ONCE)))

    def model_of(self, kind: str) -> AttackModel | None:
        """The same attacker, with one kind of evidence alone. Each still knows which values people hide."""
        if kind not in self._by_kind:
            examples = self._examples(_EXAMPLES_A_KIND, (kind,)) if self.model and kind in self.kinds else None
            self._by_kind[kind] = AttackModel.fit(examples, self._lots, (kind,), FEWEST_FOLDS) if examples else None
        return self._by_kind[kind]

    def risks_from(self, kind: str, evidence: Evidence, truth: Labels) -> Floats:
        """For each holder of `truth`, their risk from one kind of evidence alone."""
        users = np.flatnonzero(truth.labelled)
        if len(users) and (model := self.model_of(kind)) and model.beats_blind_guess:
            return np.concatenate([self._risks(model, evidence, part, truth) for part in in_parts(users, _AT_ONCE)])
        if self.model is None and kind == HIDING:
            return truth.among(self.secret_values).labelled[users].astype(float)
        if self.model is None and kind in (FRIENDS, PROFILE):  # To be named is all the risk there is.
            ranking = evidence.panel.for_users(users) if kind == FRIENDS else evidence.ranking(users, (kind,))
            return ranking.named(truth).any(axis=1).astype(float)
        if self.model is None and kind == GROUPS:
            return truth.holds(users[:, None], _guesses_by_groups(evidence, users)).any(axis=1).astype(float)
        return np.zeros(len(users))

    @cached_property
    def _lots(self) -> Lots:
        return Lots.draw(self.attack.graph, ~self.public.labelled, np.random.default_rng([self.options.seed, 6]))

    def _examples(self, most: int, kinds: tuple[str, ...]) -> Examples:
        evidence = self.evidence(self.attack, self.private.labelled)
        private = Examples.sampled(evidence, self.private, most, self.options.seed, kinds)
        return Examples.joined([private, *withheld_examples(self.withheld, self.public, kinds)])

    def _found(self, model: AttackModel, evidence: Evidence, users: Ints, truth: Labels) -> Findings:
        chances = model.predict(evidence, users)
        by_panel = Findings.from_ranking(evidence.panel.leaders().for_users(users), chances.guesses, truth)
        return by_panel.with_chances(LEARNED, chances, self.scale, truth)

    def _risks(self, model: AttackModel, evidence: Evidence, users: Ints, truth: Labels) -> Floats:
        return self.scale.risks(
            model.predict(evidence, users), users, truth.for_users(mask_of(users, truth.user_count))
        )

    def _uncalibrated(self, evidence: Evidence, users: Ints, truth: Labels) -> Findings:
        """Nothing can tell a sure guess from a lucky one, so to be named by any evidence is to be exposed.

        The first attacker's guess is the inferred value. A value that its holders plainly hide exposes them too.
        """
        panel = evidence.panel.for_users(users)
        reached = (panel.guesses != NONE).any(axis=1, keepdims=True)
        shows_any = np.any([each.labelled[users] for each in evidence.view.public.values()], axis=0)[:, None]
        # Without evidence of its own kind an attacker falls back on the commonest value, and names its holders by luck.
        by_friends = np.where(reached, evidence.ranking(users, {*KINDS} - {PROFILE, GROUPS}).guesses, NONE)
        by_profile = np.where(shows_any, evidence.ranking(users, (PROFILE,)).guesses, NONE)
        guesses = np.hstack([by_friends, by_profile, _guesses_by_groups(evidence, users)])
        inferred = guesses[np.arange(len(users)), (guesses != NONE).argmax(axis=1)]
        further = guesses[:, len(panel.attackers) :]
        named = or_else(truth, users, inferred).holds(users[:, None], further).any(axis=1)
        found = Findings.from_ranking(panel, inferred, truth).beside(LEARNED, named)
        return replace(found, exposed=found.exposed | named | truth.among(self.secret_values).labelled[users])


def _guesses_by_groups(evidence: Evidence, users: Ints) -> Ints:
    groups, guesses = evidence.view.groups, evidence.ranking(users, (GROUPS,)).guesses
    return np.where(groups.degrees[users, None] > 0, guesses, NONE) if groups else guesses


def secret_values(public: Labels, private: Labels) -> Ints:
    """Those that their holders hide: clearly, at least twice as common among private users as among public ones."""
    known = public.counts + private.counts
    hiding = len(private) / max(known.sum(), 1)
    clear = private.counts - known * hiding > _CLEARLY * np.sqrt(known * hiding * (1 - hiding))
    return np.flatnonzero(clear & (private.shares > 2 * public.shares))
