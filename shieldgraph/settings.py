"""What a user can ask of an audit and of advice. The command line's options have the same names."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from shieldgraph.errors import Refusal

PathLike = str | os.PathLike[str]
ADD_FROM = ("anyone", "friends-of-friends")


@dataclass(frozen=True)
class AuditSettings:
    min_risk: float = 0.2
    weight: float | None = None
    """LinLBP's w, for the authors' clamped variant."""
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.min_risk <= 1:
            raise Refusal(f"--min-risk must be from 0 to 1, not {self.min_risk}.")
        if self.weight is not None and not 0 < self.weight <= 0.5:
            raise Refusal(f"--weight must be above 0 and at most 0.5, not {self.weight}.")
        check_seed(self.seed)


@dataclass(frozen=True)
class LimitSettings:
    budget: int = 20
    max_loss: float = 0.5
    add_cost: float = 1.0
    remove_cost: float = 1.0
    add_only: bool = False
    remove_only: bool = False
    add_from: str = "anyone"

    def __post_init__(self) -> None:
        if self.add_from not in ADD_FROM:
            raise Refusal(f"--add-from must be {' or '.join(ADD_FROM)}, not {self.add_from!r}.")
        for name, cost in (("add", self.add_cost), ("remove", self.remove_cost)):
            if not 1e-6 <= cost <= 1e9:
                raise Refusal(f"--{name}-cost must be a positive number from 0.000001 to 1,000,000,000, not {cost}.")


@dataclass(frozen=True)
class LimitFiles:
    costs: PathLike | None = None
    no_suggest: PathLike | None = None
    no_touch: PathLike | None = None


@dataclass(frozen=True)
class Audience:
    """Whom to advise: by default, every exposed private user."""

    users: Sequence[str] = ()
    only: PathLike | None = None
    include_unknown: bool = False

    @property
    def chosen(self) -> bool:
        return bool(self.users) or self.only is not None


def listed(names: Iterable[object] | None) -> tuple[str, ...]:
    """One name on its own is a list of one, not of its letters."""
    return (names,) if isinstance(names, str) else tuple(map(str, () if names is None else names))


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**32:
        raise Refusal(f"--seed must be from 0 to {2**32 - 1}, not {seed}.")
