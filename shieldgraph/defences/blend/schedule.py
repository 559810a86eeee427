"""What the search weighs as it cools."""

import numpy as np

from shieldgraph.defences.blend.costs import Weights

_MOVES, _FEWEST_SWEEPS, _MOST_SWEEPS = 1_000_000, 20, 1000
_SOONER = 8
_COLD = 0.2
_PROHIBITIVE = 1e3


def sweep_count(advised: int, mirroring: bool) -> int:
    """A group that need only mirror is found sooner than the one that hides most."""
    sweeps = min(_MOVES // max(advised, 1), _MOST_SWEEPS)
    return max(sweeps // _SOONER if mirroring else sweeps, _FEWEST_SWEEPS)


def cooling(progress: float, lead: float, scale: float) -> Weights:
    """Limits start soft, so that groups form freely and then shed whoever fits worst.

    `lead` is the share of the secrets that could be named, less the baseline. Larger groups cost ever more
    edits, so they are worth more the further the attacker is ahead. `scale` is the edits of a long plan.
    """
    return Weights(
        named=scale * float(np.clip(70 * lead, 1.5, 12)),
        left_out=scale * 0.3 * progress,
        overdraft=scale * _between(0.02, 3, progress),
        temperature=_between(0.1 * scale, _COLD, progress),
    )


def closing(scale: float) -> Weights:
    """For the last few users: any seat within the limits is worth its edits, and none beyond them."""
    return Weights(7 * scale, left_out=7 * scale, overdraft=_PROHIBITIVE * scale, temperature=_COLD)


def _between(first: float, last: float, progress: float) -> float:
    return float(first * (last / first) ** progress)
