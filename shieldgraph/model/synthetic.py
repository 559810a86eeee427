"""A seeded, made-up social network for the demo and the benchmarks."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shieldgraph.model.arrays import Ints, among, distinct, offsets
from shieldgraph.model.attributes import Attribute, Labels
from shieldgraph.model.graph import Graph, pair_keys
from shieldgraph.model.network import Network

_STEMS = ("Alder", "Bram", "Cald", "Dun", "Elm", "Fern", "Gled", "Hol", "Ister", "Juni", "Kest", "Lor")
_ENDINGS = ("wick", "mouth", "stead", "haven", "field", "bury", "mere")
_CIRCLE = 12  # Users in a circle, such as a family or a team; circles give mutual friends.
_IN_CIRCLE, _IN_CITY = 0.35, 0.5  # The other friendships go anywhere.
_MOVED = 0.06  # Users whose friends are in the city that they left.
_BATCH = 1 << 22


def town(
    users: int = 3000,
    friendships: int = 12000,
    cities: int = 8,
    public: float = 0.45,
    private: float = 0.45,
    seed: int = 0,
    local: float = 1.0,
) -> Network:
    """Cities of unequal size, heavy-tailed degrees and mutual friends, with ids that give nothing away.

    `public` and `private` are the shares of users with such a city; the rest are unknown. Rows are in id order.
    With `local` below 1, fewer friendships stay within a circle or a city.
    """
    random = np.random.default_rng(seed)
    sizes = np.arange(1, cities + 1) ** -0.6
    circles_city = np.sort(random.choice(cities, users, p=sizes / sizes.sum())).astype(np.int32)
    numbers = random.permutation(users).astype(np.int32)
    graph = _befriend(circles_city, numbers, friendships, local, random)

    city = np.empty(users, np.int32)
    city[numbers] = np.where(random.random(users) < _MOVED, random.permutation(circles_city), circles_city)
    names = np.array([_city_name(index) for index in range(cities)])
    known = Labels.from_codes(np.argsort(np.argsort(names))[city], cities)
    draw = random.random(users)
    shown, hidden = draw < public, (draw >= public) & (draw < public + private)
    attribute = Attribute("city", tuple(sorted(names.tolist())), known.for_users(shown), known.for_users(hidden))

    digits = pc.utf8_lpad(pa.array(np.arange(users)).cast(pa.string()), len(str(users - 1)), "0")
    return Network(pc.binary_join_element_wise("u", digits, "").cast(pa.large_string()), graph, (attribute,))


def _city_name(index: int) -> str:
    name = _STEMS[index % len(_STEMS)] + _ENDINGS[index % len(_ENDINGS)]
    lap = index // (len(_STEMS) * len(_ENDINGS))
    return f"{name} {lap + 1}" if lap else name


def _befriend(city: Ints, numbers: Ints, friendships: int, local: float, random: np.random.Generator) -> Graph:
    """Chung and Lu's model within circles, within cities and overall; `city` is sorted."""
    users = len(city)
    if friendships > users * (users - 1) // 4:
        raise ValueError(f"{users} users cannot have {friendships} friendships and look like a real network.")
    # A user stands in `stubs` as often as they are sociable, so a uniform draw from a range is a weighted one.
    sociability = np.minimum(2 * (1 + random.pareto(1.7, users)), 4 * users**0.5).astype(np.int64)
    stubs, starts = np.repeat(np.arange(users, dtype=np.int32), sociability), offsets(sociability)
    city_starts = starts[offsets(np.bincount(city))]

    def draw(count: int) -> Ints:
        kind = random.random(count) / local
        in_circle, in_city = kind < _IN_CIRCLE, kind < _IN_CIRCLE + _IN_CITY
        first = np.where(in_circle, random.integers(users, size=count), stubs[random.integers(len(stubs), size=count)])
        circle = first - first % _CIRCLE
        low = np.select([in_circle, in_city], [starts[circle], city_starts[city[first]]], 0)
        ends = [starts[np.minimum(circle + _CIRCLE, users)], city_starts[city[first] + 1]]
        second = stubs[random.integers(low, np.select([in_circle, in_city], ends, len(stubs)))]
        return pair_keys(numbers[first], numbers[second])[first != second]

    keys: Ints = np.empty(0, np.int64)
    while missing := friendships - len(keys):
        batches = [draw(min(_BATCH, missing - done)) for done in range(0, missing, _BATCH)]
        fresh = distinct(np.concatenate(batches))
        del batches
        fresh = fresh[~among(fresh, keys)]
        keys = np.insert(keys, np.searchsorted(keys, fresh), fresh) if len(keys) else fresh
    return Graph.from_keys(users, keys)
