"""Wang and Gong's baseline (2019, section 5.5)."""

from dataclasses import dataclass

import numpy as np

from shieldgraph.defences.chance import keyed_random
from shieldgraph.defences.ledger import Ledger
from shieldgraph.defences.nearby import allows_strangers, nearby
from shieldgraph.defences.protocol import Advice, Defence, Request
from shieldgraph.model import NONE, Plans

_DRAWS = 4  # For each edit wanted, since the limits refuse some.


@dataclass(frozen=True)
class Random(Defence):
    """Each advised user flips their friendship with K users drawn at random, as far as the limits allow."""

    def advise(self, request: Request) -> Advice:
        graph, limits, advised = request.graph, request.limits, request.advised
        random, everyone = keyed_random(request), np.arange(graph.user_count)
        drawn = np.full((min(_DRAWS * limits.budget, graph.user_count), len(advised)), NONE, np.int32)
        for column, user in zip(drawn.T, advised, strict=True):
            pool = everyone if allows_strangers(limits) else nearby(graph, limits, user)
            column[: len(pool)] = random.choice(pool, min(len(column), len(pool)), replace=False)
        # Users take turns, so that the last are not left with only full ones to pick.
        turns, columns = np.nonzero(drawn != NONE)
        users, friends = advised[columns], drawn[turns, columns]
        admitted = Ledger.open(graph, limits).admits(users, friends)
        return Advice(Plans.from_steps(users[admitted], friends[admitted]), request.secrets)
