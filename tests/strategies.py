"""Small random graphs and attributes for property tests."""

import numpy as np
from hypothesis import strategies as st

from shieldgraph.attackers import PANEL
from shieldgraph.attackers.attack import Attack, attackers_with
from shieldgraph.defences.protocol import Request
from shieldgraph.model import Attribute, Graph, Labels, PublicView


def random_case(seed, users=30, values=3, degree=4.0, attributes=1, several=0.1):
    """A graph whose friends mostly share the first attribute; some users are unknown, some hold two values."""
    random = np.random.default_rng(seed)
    codes = random.integers(values, size=users)
    first, second = random.integers(users, size=(2, int(users * degree)))
    keep = (codes[first] == codes[second]) | (random.random(len(first)) < 0.25)
    made = []
    for index in range(attributes):
        extra = np.flatnonzero(random.random(users) < several)
        holders = np.concatenate([np.arange(users), extra])
        known = Labels.from_pairs(users, values, holders, np.append(codes, random.integers(values, size=len(extra))))
        visibility = random.choice(3, users, p=[0.5, 0.4, 0.1])
        visibility[:2] = 0, 1
        names = tuple(f"v{value:02}" for value in range(values))
        made.append(Attribute(f"a{index}", names, known.for_users(visibility == 0), known.for_users(visibility == 1)))
        codes = np.where(random.random(users) < 0.5, codes, random.integers(values, size=users))
    return Graph.from_pairs(users, first[keep], second[keep]), tuple(made)


def cases(max_users=40, max_values=20, max_attributes=1):
    return st.builds(
        random_case,
        seed=st.integers(0, 2**32),
        users=st.integers(2, max_users),
        values=st.integers(1, 4) | st.integers(1, max_values),
        degree=st.floats(0, 8),
        attributes=st.integers(1, max_attributes),
    )


def shown(graph, public):
    """A view with one attribute, and its name."""
    return PublicView(graph, {"a": public}), "a"


def request_for(graph, attributes, secrets=None, *settings, attackers=None, **more):
    """`secrets` go by position, and default to all the private values."""
    panel = Attack(PublicView.from_attributes(graph, attributes), attackers or attackers_with(PANEL))
    private = {each.name: each.private for each in attributes}
    secrets = dict(zip(private, secrets, strict=True)) if secrets else private
    return Request(panel, secrets, *settings, private=private, **more)
