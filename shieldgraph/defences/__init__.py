"""Ways to choose friendship edits that hide users' values."""

from shieldgraph.runtime.registry import Entry, Registry
lazy from shieldgraph.defences.protocol import Defence

PEOPLE, PUBLISHERS, RESEARCH = "for people who act on their own", "for whoever can apply all the edits", "for research"

METHODS: Registry[Defence] = Registry(
    "method",
    __name__,
    Entry(
        "camouflage",
        ".camouflage:Camouflage",
        PEOPLE,
        "Camouflage",
        "seeks edits that mislead even an informed attacker",
    ),
    Entry("minimal", ".minimal:Minimal", PEOPLE, "Minimal", "seeks the cheapest edits that mislead the standard four"),
    Entry("blend", ".blend:Blend", PUBLISHERS, "Blend", "gives users of different values exactly the same friends"),
    Entry("pgd", ".pgd:PGD", RESEARCH, "Gradient descent", "is Wang and Gong’s attack on belief passing"),
    Entry("random", ".random:Random", RESEARCH, "Random", "edits friendships at random"),
    Entry("influence", ".influence.method:Influence", RESEARCH, "Influence", "is an attack on graph neural networks"),
)

DEFAULT = "camouflage"
FOR_RELEASE = "blend"
STAND_IN = "minimal"
"""What the attacker practises on where it is not known how some edits were made."""
