"""A publisher's job: write a package that gives no private value away, and open it as its recipient would."""

import tempfile
from pathlib import Path

import networkx as nx

import shieldgraph

here = Path(__file__).parent
with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    project = shieldgraph.Project(folder / "example.db")
    project.import_graph(here / "edges.csv", here / "users.csv")

    released = project.release(folder / "package", key=folder / "key.csv")
    city, changes = released["attributes"]["city"], released["changes"]
    print(f"The best attacker names {city['named']['share']:.0%}; a blind guess names {city['baseline']:.0%}.")
    print(f"{changes['made_up']} of {changes['friendships']} friendships are made up.")
    print(f"Someone with half of the true friendships recognises {released['recognised']['share']:.0%} of the users.")

    print(nx.parse_edgelist((folder / "package" / "edges.csv").read_text().splitlines()[1:], delimiter=","))
