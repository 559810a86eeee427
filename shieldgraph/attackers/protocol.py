"""What every attacker is."""

from abc import ABC, abstractmethod
from typing import ClassVar, Protocol

from shieldgraph.attackers import ATTACKERS
from shieldgraph.model import Floats, Ints, PublicView


class Scorer(Protocol):
    def __call__(self, values: Ints, users: Ints | None) -> Floats:
        """Scores with a row for each of the sorted `users` (or for everyone) and a column for each of `values`.

        Higher means likelier. A few values are asked for at a time, so memory does not grow with their number.
        Calls may run at once, or in another process.
        """
        ...


class Attacker(ABC):
    """A frozen dataclass of settings for a way to infer values. It is given the public view, and nothing else."""

    zero_is_no_evidence: ClassVar[bool] = False
    """If so, scores are amounts of evidence. Otherwise they are any numbers, and read as logits."""
    reads: ClassVar[str] = "friends"
    """Its kind of evidence, which is the cause of an exposure that it brings about."""

    @property
    def name(self) -> str:
        return ATTACKERS.name_of(self)

    @property
    def pools(self) -> bool:
        """Whether rare values may share a column: it iterates, and a column's score is the sum of its values'."""
        return False

    def can_read(self, view: PublicView) -> bool:
        """Whether the view has its kind of evidence at all."""
        return True

    def rough(self) -> Attacker:
        """The same, solved to within a hundredth or two, where that is much quicker."""
        return self

    @abstractmethod
    def prepare(self, view: PublicView, attribute: str) -> Scorer:
        """Do the work that all values share, such as training."""
