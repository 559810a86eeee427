"""The three cost models (section 5.1)."""

from collections.abc import Callable

import numpy as np

from shieldgraph.defences.limits import Costs
from shieldgraph.model import sample
from shieldgraph.studies.sybil.graphs import SybilGraph

_COMPROMISED = 100


def _categorical(network: SybilGraph, random: np.random.Generator) -> Costs:
    """1 for an edit with another Sybil, 10 with a compromised user, and 100 with anyone else."""
    return Costs(user_factors=np.select([network.sybils, sample(network.benign, _COMPROMISED, random)], [1, 10], 100))


COST_MODELS: frozendict[str, Callable[[SybilGraph, np.random.Generator], Costs]] = frozendict(
    {
        "equal": lambda *_: Costs(),
        "uniform": lambda _, random: Costs(spread=10, seed=int(random.integers(2**31))),
        "categorical": _categorical,
    }
)


def papers_multiplier(cost_model: str) -> float:
    """λ, which has to outweigh the costs."""
    return 10_000.0 if cost_model == "categorical" else 1000.0
