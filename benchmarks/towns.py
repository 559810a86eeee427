"""Synthetic networks as files, for the benchmarks and the tests."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from shieldgraph.model import NONE, Attribute, Graph, Labels, Network

_BATCH = 1 << 22


def write_files(network: Network, folder: Path) -> tuple[Path, Path]:
    """The network as `edges.csv` and `users.csv`, as someone would bring it, with one value a user."""
    edges, users, ids = folder / "edges.csv", folder / "users.csv", network.ids
    plain = csv.WriteOptions(include_header=False, quoting_style="none")
    first, second = network.graph.pairs()
    order = np.random.default_rng(0).permutation(min(len(first), _BATCH))
    schema = pa.schema({"source": ids.type, "target": ids.type})
    with edges.open("wb") as file, csv.CSVWriter(file, schema, write_options=plain) as writer:
        file.write(b"source,target\n")
        stride = -(-len(first) // _BATCH)
        for start in range(stride):  # Every batch is a shuffled sample of the whole.
            rows = order * stride + start
            rows = rows[rows < len(first)]
            writer.write(pa.table({"source": ids.take(first[rows]), "target": ids.take(second[rows])}))
    columns = {"user": ids}
    for attribute in network.attributes:
        codes = attribute.known.first
        columns[attribute.name] = pa.array(attribute.values).take(pa.array(codes, mask=codes == NONE))
        columns[f"{attribute.name}_public"] = pa.array(attribute.public.labelled)
    with users.open("wb") as file:
        file.write(",".join(columns).encode() + b"\n")
        csv.write_csv(pa.table(columns), file, plain)
    return edges, users


def campus(users=1500, friends=50, seed=0):
    """Dense, with half of each attribute public. Friends share a year and a dorm, but a gender only by chance.

    Each user prefers friends of one gender, whatever their own, so it shows in friends of friends (monophily).
    """
    random = np.random.default_rng(seed)
    year, gender = np.sort(random.integers(4, size=users)), random.integers(2, size=users)
    dorm, taste = np.arange(users) // 50, random.beta(7, 7, users)
    sociability = random.lognormal(0, 0.6, users)
    first = random.choice(users, 2 * users * friends, p=sociability / sociability.sum())
    reach = random.choice([25, users // 6, users], len(first), p=[0.15, 0.6, 0.25])
    second = (first + random.integers(-reach, reach + 1)) % users
    liking = [np.where(gender[other], taste[one], 1 - taste[one]) for one, other in ((first, second), (second, first))]
    kept = random.random(len(first)) < liking[0] * liking[1]
    columns = {"dorm": dorm, "gender": gender, "year": year}
    return network_of(first[kept], second[kept], columns, random)


def university(schools=()):
    """19,000 users and about 800,000 friendships. With `schools`, the attributes are high schools of so many values."""
    network, random = campus(19_000, 84), np.random.default_rng(1)
    users, gender = np.arange(19_000), network.attributes[1].known.first

    def mostly(codes, count, share):
        return np.where(random.random(len(users)) < share, codes % count, random.integers(count, size=len(users)))

    columns = {"dorm": mostly(users // 50, 133, 0.6), "gender": gender, "major": mostly(users // 183, 104, 0.3)}
    columns["year"] = mostly(users // 3200 * 7, 44, 0.95)
    return network_of(
        *network.graph.pairs(),
        {f"school{count}": mostly(users // 4, count, 0.3) for count in schools} or columns,
        random,
    )


def platform(users=900, values=4, seed=0):
    """Columns of follows, users and groups. Both follows and groups go with a user's interest; half show theirs."""
    random = np.random.default_rng(seed)
    interest, ids = random.integers(values, size=users), np.array([f"u{user:04}" for user in range(users)])
    fame = random.lognormal(0, 0.8, users)

    def mostly_alike(owners, kinds, weights, share):
        drawn = random.choice(len(kinds), (len(owners), 40), p=weights / weights.sum())
        alike = (kinds[drawn] == interest[owners, None]) | (random.random((len(owners), 1)) > share)
        return drawn[np.arange(len(owners)), alike.argmax(axis=1)]

    followers = random.integers(users, size=4 * users)
    followees = mostly_alike(followers, interest, fame, 0.6)
    back = random.random(len(followers)) < 0.2
    follows = sorted(
        {
            (one, other)
            for one, other in zip([*followers, *followees[back]], [*followees, *followers[back]], strict=True)
            if one != other
        }
    )
    members, topics = random.integers(users, size=5 * users), np.arange(15 * values) % values
    joined = sorted({*zip(members, mostly_alike(members, topics, np.ones(len(topics)), 0.7), strict=True)})
    return (
        {"source": [ids[one] for one, _ in follows], "target": [ids[other] for _, other in follows]},
        {"user": [*ids], "interest": [f"topic{each}" for each in interest], "public": [*(random.random(users) < 0.5)]},
        {"user": [ids[user] for user, _ in joined], "group": [f"club{group:02}" for _, group in joined]},
    )


def write_platform(folder, **options):
    """As `follows.csv`, `users.csv` and `groups.csv`."""
    files = [folder / f"{name}.csv" for name in ("follows", "users", "groups")]
    for file, columns in zip(files, platform(**options), strict=True):
        lines = [columns, *zip(*columns.values(), strict=True)]
        file.write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    return files


def network_of(first, second, columns, random):
    """From pairs of friends and, by attribute, everyone's code. A random half of each is public."""
    attributes = []
    for name, codes in columns.items():
        values = tuple(f"{name}{code:05}" for code in range(codes.max() + 1))
        known, shown = Labels.from_codes(codes, len(values)), random.random(len(codes)) < 0.5
        attributes.append(Attribute(name, values, known.for_users(shown), known.for_users(~shown)))
    ids = pa.array([f"u{user:08}" for user in range(len(codes))], pa.large_string())
    return Network(ids, Graph.from_pairs(len(codes), first, second), tuple(attributes))
