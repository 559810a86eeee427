"""How evening out spreads its edits over rounds. Many small rounds protect a little better, and cost far more."""

from dataclasses import dataclass, replace

import numpy as np

from shieldgraph.attackers.ranking import block_count
from shieldgraph.evidence.ties.kinds import CROWD
from shieldgraph.model import PublicView, Secrets

_TURNS, _FEWEST_ROUNDS = 40, 6
_PATHS, _PATHS_EACH = 8e8, 3000
"""The paths to friends of friends that all rounds together may read, and what else a user costs, in paths."""
_POINTING = 5e6  # Friendships times blocks of values that keeping the pointers up to date may cost in all.
_LATE_SHARE = 5


@dataclass(frozen=True)
class Schedule:
    turns: tuple[int, ...]
    """For each round, the most edits that a user may make in it. The last rounds are the smallest."""
    every: int
    """The rounds between two updates of the pointers."""

    @classmethod
    def for_job(
        cls, view: PublicView, secrets: Secrets, budget: int, rounds: int | None, again: bool = False
    ) -> Schedule:
        """On a second try, most plans are made already, and fewer rounds do as well."""
        graph, turns = view.graph, int(np.clip(2 * budget, _TURNS, 2 * _TURNS))
        paths = sum(
            np.minimum(graph.degrees[graph.friends_of(each.users)], CROWD).sum() + _PATHS_EACH * len(each)
            for each in secrets.values()
        )
        paths += graph.friendship_count * len(secrets)  # For writing out the edited graph.
        rounds = rounds or int(np.clip(_PATHS / (paths + 1), _FEWEST_ROUNDS, _TURNS)) * turns // _TURNS
        rounds = min(rounds, max(rounds // 3, _FEWEST_ROUNDS)) if again else rounds
        pointing = graph.friendship_count * sum(block_count(view, name) for name in secrets)
        sizes = np.linspace(max(2 * turns / rounds - 1, 1), 1, rounds).round().astype(int)
        return cls(tuple(sizes.tolist()), max(1, int(rounds * pointing / _POINTING)))

    @property
    def checks(self) -> int:
        """How often to look for users whom the edits have exposed. Each look runs all the attackers."""
        return 2 if len(self.turns) >= _TURNS // 2 else 1

    def share_left(self, done: int) -> float:
        """Of the turns, after so many rounds."""
        return sum(self.turns[done:]) / sum(self.turns)

    def late(self) -> Schedule:
        """For those who are taken on after the others."""
        return replace(self, turns=self.turns[min(_LATE_SHARE, len(self.turns)) // 2 :: _LATE_SHARE])

    def refreshes(self, done: int) -> bool:
        return done % self.every == self.every // 2 * (self.every > 2)
