"""The audit where the holders of one value hide it, as a Markdown table: python -m benchmarks.hiding data

`data` has a folder for each set, with `edges.csv` and `users.csv`. Each figure is the mean of the seeds.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.tables import heading, row
from shieldgraph.attackers.attack import Attack
from shieldgraph.model import PublicView
from shieldgraph.options import AuditOptions, ReadOptions
from shieldgraph.readers.network import read_network
from shieldgraph.risk.audit.exposure import audit


class Case(NamedTuple):
    data: str
    attribute: str
    value: str
    holders_hiding: float = 1.0
    others_hiding: float = 0.25

    @property
    def title(self):
        return f"{self.data} {self.attribute} {self.value}"


CASES = [
    Case("lastfm", "country", "14"),
    Case("lastfm", "country", "14", 0.9),
    Case("amherst", "year", "2006"),
    Case("amherst", "gender", "1", 0.8, 0.2),
    Case("twitch_ptbr", "partner", "true"),
    Case("brightkite", "metro", "34.0_-118.2"),
]


def measured(data, case, seed):
    """The share of the value's private holders who are flagged, and the accuracy on all private users."""
    files = data / case.data / "edges.csv", data / case.data / "users.csv"
    network = read_network(*files, ReadOptions(attributes=[case.attribute])).network
    (attribute,) = network.attributes
    holds = attribute.public.first == attribute.values.index(case.value)
    draws = np.random.default_rng(seed).random(len(holds))
    attribute = attribute.hiding(draws < np.where(holds, case.holders_hiding, case.others_hiding))
    attack = Attack(PublicView.from_attributes(network.graph, [attribute]))
    summary = audit(attack, attribute, AuditOptions(seed=seed)).summary
    (own,) = (each for each in summary.by_value if each.value == case.value)
    return own.exposed_share, summary.accuracy.share


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    given = parser.parse_args()
    heading("Value", "Holders who hide it", "Others who do", "Holders flagged", "Accuracy")
    for case in CASES:
        flagged, accuracy = np.mean([measured(given.data, case, seed) for seed in given.seeds], axis=0)
        row(case.title, f"{case.holders_hiding:.0%}", f"{case.others_hiding:.0%}", f"{flagged:.1%}", f"{accuracy:.3f}")


if __name__ == "__main__":
    main()
