"""The three cost models (section 5.1)."""

from collections.abc import Callable

import numpy as np

from shieldgraph.defences.limits import Costs
from shieldgraph.studies.evasion import sample
from shieldgraph.studies.sybil.world import World

_COMPROMISED = 100


def _equal(world: World, random: np.random.Generator) -> Costs:
    return Costs()


def _uniform(world: World, random: np.random.Generator) -> Costs:
    return Costs(spread=10, seed=int(random.integers(2**31)))


def _categorical(world: World, random: np.random.Generator) -> Costs:
    """1 for an edit with another Sybil, 10 with a compromised user, and 100 with anyone else."""
    return Costs(user_factors=np.select([world.sybils, sample(world.benign, _COMPROMISED, random)], [1, 10], 100))


COST_MODELS: dict[str, Callable[[World, np.random.Generator], Costs]] = {
    "equal": _equal,
    "uniform": _uniform,
    "categorical": _categorical,
}


def papers_multiplier(cost_model: str) -> float:
    """λ, which has to outweigh the costs."""
    return 10_000.0 if cost_model == "categorical" else 1000.0
