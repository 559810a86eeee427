"""The influence attack as advice."""

from array import array
from dataclasses import dataclass

import numpy as np

from shieldgraph.attackers.ranking import Ranking
from shieldgraph.defences.influence.objective import Signal
from shieldgraph.defences.influence.search import NO_USERS, Search, Strategy
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.protocol import Advice, Defence, Request
from shieldgraph.model import NONE, Ints, Labels, Mask, Plans, among, holders
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.progress import track

LABELS = ("predicted", "known")


@dataclass(frozen=True)
class Influence(Defence):
    """Each advised user in turn leaves friends of their own value and befriends holders of the runner-up."""

    layers: int = Strategy.layers
    iterative: bool = Strategy.iterative
    labels: str = "predicted"
    """`known` labels are the public values; `predicted` adds the first attacker's guess for everyone else."""
    enough: float = 0.5
    """A plan ends at this influence: by default half of what a neighbourhood that all holds the decoy gives."""

    def __post_init__(self) -> None:
        if self.labels not in LABELS:
            raise Refusal(f"--labels must be {' or '.join(LABELS)}, not {self.labels!r}.")

    def advise(self, request: Request) -> Advice:
        graph, strategy = request.graph, Strategy(self.layers, self.iterative, self.enough)
        ledger = Ledger.open(graph, request.limits)
        # Advised users need their room for their own plans, so nobody is sent to befriend them.
        bystanders = ~holders(request.secrets)
        fronts = []
        for name, secrets in request.secrets.items():
            if len(secrets):
                public, ranking = request.panel.view.public[name], request.panel.ranking(name)
                labels = public if self.labels == "known" else _predicted(public, ranking)
                search = Search(graph, Signal.of_labels(labels), strategy, ledger, bystanders)
                fronts.append((search, secrets, _decoys(public, secrets, ranking)))

        record = _Record()
        for user in track(map(int, request.advised), "Following influence", len(request.advised)):
            plan: Ints = NO_USERS
            # Removals that friends have paid for are free, and come on top of the room that is left.
            allowance = int(ledger.edits_left[user] + record.lists(user, graph.friends(user)).sum())
            own_fronts = [front for front in fronts if front[1].labelled[user]]
            for done, (search, secrets, decoys) in enumerate(own_fronts):
                own = secrets.values[secrets.indptr[user] : secrets.indptr[user + 1]]
                fair_share = -((len(plan) - allowance) // (len(own_fronts) - done))
                plan = search.extend(user, own, decoys[user], fair_share, plan, record.lists)
            record.add(user, plan)
        return Advice(record.plans(), request.secrets)


def _predicted(public: Labels, ranking: Ranking) -> Labels:
    guesses = np.where(public.labelled, NONE, ranking.guesses[:, 0])
    return public | Labels.from_codes(guesses, public.value_count)


def _decoys(public: Labels, secrets: Labels, ranking: Ranking) -> Ints:
    """For each user with a secret, the first attacker's best wrong value, else the commonest wrong one, or `NONE`."""
    users = np.flatnonzero(secrets.labelled)
    common = public.by_frequency[: np.diff(secrets.indptr).max() + 1]
    decoys = np.full(secrets.user_count, NONE, np.int32)
    for values in [*ranking.values[users, 0].T, *common]:
        decoys[users] = np.where((decoys[users] == NONE) & ~secrets.holds(users, values), values, decoys[users])
    return decoys


class _Record:
    """The plans so far. Users come in rising order, so the keys of their steps stay sorted."""

    def __init__(self) -> None:
        self._keys, self._friends = array("q"), array("i")

    def add(self, user: int, plan: Ints) -> None:
        self._friends.extend(plan.tolist())
        self._keys.extend(user << 32 | friend for friend in sorted(plan.tolist()))

    def lists(self, user: int, others: Ints) -> Mask:
        """Which of `others` have `user` in their plan."""
        return among(others.astype(np.int64) << 32 | user, np.frombuffer(self._keys, np.int64))

    def plans(self) -> Plans:
        return Plans.from_steps(np.array(self._keys, np.int64) >> 32, np.array(self._friends, np.int32))
