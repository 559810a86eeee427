"""What a user shows of their other attributes."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers.protocol import Attacker, Scorer
from shieldgraph.evidence.lookups import Lookup, groupings_of
from shieldgraph.model import NONE, Labels, PublicView


@dataclass(frozen=True)
class Profile(Attacker):
    """The user's own public values of the other attributes, by naive Bayes."""

    zero_is_no_evidence = True
    reads = "profile"

    def can_read(self, view: PublicView) -> bool:
        return len(view.public) > 1

    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        others = groupings_of(view, view.public.keys() - {attribute})
        return Lookup.from_groupings([_with_the_rest(each) for each in others], view.public[attribute], 1.0)


def _with_the_rest(labels: Labels) -> Labels:
    """To show nothing can say something too."""
    rest = Labels.from_codes(np.where(labels.labelled, NONE, labels.value_count), labels.value_count + 1)
    return rest | labels
