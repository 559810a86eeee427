"""How one attribute's evidence is read. An audit fits it, and every later measurement uses it."""

from dataclasses import dataclass, field, replace

import numpy as np

from shieldgraph.attackers.evidence.lookups import Profile
from shieldgraph.attackers.learned.model import Beliefs, Evidence, Learned, Model
from shieldgraph.audit.findings import Findings, or_else
from shieldgraph.audit.share import Share
from shieldgraph.model import NONE, Ints, Labels
from shieldgraph.options import AuditOptions

_FEWEST = 10  # Guesses that it takes to overrule the model.


@dataclass(frozen=True)
class Assessor:
    model: Model | None
    """None where there is too little to learn from. Then being named by any attacker is enough to be exposed."""
    min_risk: float
    kinds: dict[str, Model] = field(default_factory=dict)
    """By cause, a model of that kind of evidence alone."""
    floors: dict[str, float] = field(default_factory=dict)
    """The least chance of a guess, for attackers that proved better on the private users than the model allows."""

    def assess(self, evidence: Evidence, users: Ints, truth: Labels) -> Findings:
        """For users who are not public."""
        if self.model is None:
            return _uncalibrated(evidence, users, truth)
        beliefs = self.beliefs(evidence, users)
        found = Findings.of(evidence.audited.leaders().of(users), beliefs.guesses, truth)
        return found.overruled(Learned().name, beliefs, evidence.public, truth, self.min_risk)

    def beliefs(self, evidence: Evidence, users: Ints) -> Beliefs:
        assert self.model
        beliefs = self.model.beliefs(evidence, users)
        if not self.floors:
            return beliefs
        guesses = evidence.ranking(users).by(list(self.floors)).guesses
        floors = np.array([*self.floors.values()], np.float32) * (guesses != NONE)
        return Beliefs(
            np.hstack([beliefs.candidates, np.where(floors, guesses, beliefs.candidates[:, :1])]),
            np.hstack([beliefs.chances, floors]),
        )

    def checked(self, evidence: Evidence, private: Labels) -> Assessor:
        """With floors for attackers whose guesses the model dismisses, though they are right too often for that.

        The model is learned on public users, and those who hide a value need not be like them.
        """
        if self.model is None:
            return self
        users, base, floors = np.flatnonzero(private.labelled), evidence.public.shares, {}
        beliefs, ranking = self.beliefs(evidence, users), evidence.ranking(users)
        for name, guesses in zip(ranking.attackers, ranking.guesses.T, strict=True):
            bars = base[guesses] + max(self.min_risk, AuditOptions.min_risk) * (1 - base[guesses])
            dismissed = (guesses != NONE) & (beliefs.of(np.arange(len(users)), guesses, base) < bars)
            right = Share.of(private.holds(users, guesses)[dismissed])
            if right.users >= _FEWEST and right.low > bars[dismissed].mean():
                floors[name] = right.share
        return replace(self, floors=floors)


def _uncalibrated(evidence: Evidence, users: Ints, truth: Labels) -> Findings:
    """The first attacker's guess is the inferred value, and `learned` names whom any of its evidence does."""
    audited, further = evidence.audited.of(users), evidence.further.of(users)
    reached, view = (audited.guesses != NONE).any(axis=1), evidence.view
    has_profile = np.any([each.labelled for each in view.public.values()], axis=0)[users]
    # The rest would fall back on the commonest value, and name its holders by luck.
    informed = np.column_stack([has_profile if name == Profile().name else reached for name in further.attackers])
    guesses = np.hstack([audited.guesses, np.where(informed, further.guesses, NONE)])
    inferred = guesses[np.arange(len(users)), (guesses != NONE).argmax(axis=1)]
    named = np.any(or_else(truth, users, inferred).holds(users[:, None], guesses[:, len(audited.attackers) :]), axis=1)
    found = Findings.of(audited, inferred, truth).beside(Learned().name, named)
    return replace(found, exposed=found.exposed | named)
