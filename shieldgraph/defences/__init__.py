"""Ways to choose friendship edits that hide users' values."""

from shieldgraph.defences.protocol import Defence
from shieldgraph.registry import Registry

METHODS: Registry[Defence] = Registry(
    "method",
    minimal="shieldgraph.defences.minimal:Minimal",
    blend="shieldgraph.defences.blend:Blend",
    pgd="shieldgraph.defences.pgd:PGD",
    random="shieldgraph.defences.random:Random",
    influence="shieldgraph.defences.influence.method:Influence",
)
