"""Chance that cannot be replayed from the seed and the public view."""

import hashlib

import numpy as np

from shieldgraph.defences.protocol import Request
from shieldgraph.model import Ints, Secrets
from shieldgraph.runtime.compiled import inner, wide


def keyed_random(request: Request, *more: Secrets, purpose: str = "") -> np.random.Generator:
    """It is keyed by the seed, the unedited graph, the request's secrets, any `more`, and the `purpose`."""
    graph, key = request.graph, hashlib.sha256(f"{request.seed}{purpose}".encode())
    labels = [each for secrets in (request.secrets, *more) for each in secrets.values()]
    for first, second in ((graph.degrees, graph.indices), *((each.users, each.values) for each in labels)):
        key.update(np.ascontiguousarray(first, "<i4").data)
        key.update(np.ascontiguousarray(second, "<i4").data)
    return np.random.default_rng(int.from_bytes(key.digest()))


def dice_from(random: np.random.Generator) -> Ints:
    """The state of a generator for compiled code."""
    return random.integers(2**64, size=1, dtype=np.uint64)


@inner
def roll(dice: Ints) -> float:
    """Uniform between 0 and 1, from Knuth's MMIX generator."""
    dice[0] = dice[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (float(dice[0] >> np.uint64(12)) + 0.5) / 2.0**52


@inner
def walk(indptr: Ints, indices: Ints, dice: Ints, user: int, steps: int) -> int:
    for _ in range(steps):
        if indptr[user + 1] > indptr[user]:
            user = wide(indices[indptr[user] + int(roll(dice) * (indptr[user + 1] - indptr[user]))])
    return user
