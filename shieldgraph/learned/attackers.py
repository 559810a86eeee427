"""The model as an `Attacker`, to use beside the published ones. Audits and runs fit it through `shieldgraph.risk`."""

from dataclasses import dataclass, field

import numpy as np

from shieldgraph.attackers.attack import Attack
from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.evidence.gathering import Evidence
from shieldgraph.learned.examples import Examples, withheld_examples, withhold
from shieldgraph.learned.folds import Lots
from shieldgraph.learned.model import MIN_EXAMPLES, AttackModel
from shieldgraph.model import Labels, Mask, PublicView
from shieldgraph.runtime.errors import Refusal


@dataclass(frozen=True, eq=False)
class Learned(Attacker):
    """It learns from public users treated as hidden, and from any private values that it is given."""

    training: Labels | None = None
    seed: int = field(default=0, kw_only=True)
    zero_is_no_evidence = True

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        attack, public = Attack(view), view.public[attribute]
        training = public.for_users(~public.labelled) if self.training is None else self.training
        evidence, examples = self._gather(attack, attribute, training)
        lots = Lots.draw(view.graph, ~public.labelled, np.random.default_rng(self.seed))
        if not (model := AttackModel.fit(examples, lots)):
            raise Refusal(f"The attacker {self.name} needs the values of at least {MIN_EXAMPLES} users to train on.")
        return model.predict(evidence, evidence.users).scores

    def _gather(self, attack: Attack, attribute: str, training: Labels) -> tuple[Evidence, Examples]:
        evidence = Evidence.gather(attack, attribute, None)
        withheld = withhold(attack, attribute, int(training.labelled.sum()), self.seed)
        public = withheld_examples(withheld, evidence.public)
        return evidence, Examples.joined([Examples.from_evidence(evidence, training), *public])


@dataclass(frozen=True, eq=False)
class Informed(Learned):
    """The same after advice, where `training` has the true values of some advised users."""

    advised: Mask | None = None
    """Everyone who was advised, if it knows that."""

    def _gather(self, attack: Attack, attribute: str, training: Labels) -> tuple[Evidence, Examples]:
        advised = training.labelled if self.advised is None else self.advised
        evidence = Evidence.gather(attack, attribute, None).knowing(attack, advised)
        return evidence, Examples.from_evidence(evidence, training)
