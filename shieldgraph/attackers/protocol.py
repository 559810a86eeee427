"""What every attacker is."""

from typing import Protocol

from shieldgraph.arrays import Floats, Ints
from shieldgraph.attributes import Labels
from shieldgraph.graph import Graph


class Scorer(Protocol):
    def __call__(self, values: Ints, users: Ints | None) -> Floats:
        """Scores with a row for each of the sorted `users` (or for everyone) and a column for each of `values`.

        At most `LANES` values are asked for at once, so memory does not grow with their number. Higher means
        likelier, and zero or less means no evidence. Calls may run at once, or in another process.
        """
        ...


class Attacker(Protocol):
    """Frozen settings for a way to infer values. It is given the graph and the public values, nothing else."""

    @property
    def name(self) -> str: ...

    def prepare(self, graph: Graph, public: Labels) -> Scorer:
        """Do the work that all values share, such as training."""
        ...
