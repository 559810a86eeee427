"""Binary classifiers as attackers: each value in turn against the rest (Wang and Gong 2019, section 6.2)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from shieldgraph.attackers.propagation.messages import asked_part
from shieldgraph.attackers.protocol import Scorer
from shieldgraph.model import NONE, Floats, Graph, Ints, Labels, Mask

type Classifier = Callable[[Floats], Floats]
"""From each user's entry in `signs` to a belief, which is positive for a likely holder."""


def signs(public: Labels, value: int) -> Floats:
    """+1 for the public holders of a value, −1 for the other public users and 0 for the rest."""
    signed = np.where(public.labelled, -1.0, 0.0)
    signed[public.users[public.values == value]] = 1
    return signed


def reached(graph: Graph, public: Labels) -> Mask:
    """Who has a path to a public user. A trained model scores the others too, but from noise."""
    _, components = connected_components(graph.to_scipy(), directed=False)
    return np.isin(components, components[public.users])


def one_against_rest(classifier: Classifier, public: Labels) -> Scorer:
    """A score is the belief less that in a value which nobody holds, so that zero is no evidence."""
    return _OneAgainstRest(classifier, public, classifier(signs(public, NONE)))


@dataclass(frozen=True)
class _OneAgainstRest:
    classifier: Classifier
    public: Labels
    floor: Floats

    def __call__(self, values: Ints, users: Ints | None) -> Floats:
        columns = [self.classifier(signs(self.public, value)) - self.floor for value in values]
        return asked_part(np.stack(columns, axis=1), values, users)
