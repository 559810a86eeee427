"""The nearest point with every entry from 0 to 1 and a sum of at most K (Wang and Gong 2019, Eq. 19)."""

from shieldgraph.model import Floats
from shieldgraph.runtime.compiled import compiled

_PRECISION, _MOST_STEPS = 1e-11, 200


def project(point: Floats, budget: int) -> Floats:
    return (point - level(point, budget)).clip(0, 1)


@compiled
def level(point: Floats, budget: int) -> float:
    """What the projection takes off every entry.

    The sum falls with the level, in straight pieces. So Newton's step is exact once it starts on the right piece,
    and where it would leave the interval that is known to hold the answer, that is halved.
    """
    low = high = guess = 0.0
    for height in point:
        high = max(high, height)
    for _ in range(_MOST_STEPS):
        excess, filling = -float(budget), 0
        for height in point:
            excess += min(max(height - guess, 0.0), 1.0)
            filling += (guess < height) & (height <= guess + 1)
        if abs(excess) <= _PRECISION or (excess < 0 and guess == 0):
            break
        low, high = (guess, high) if excess > 0 else (low, guess)
        step = guess + excess / max(filling, 1)
        if step == guess:
            break
        guess = step if filling and low < step < high else (low + high) / 2
    return guess
