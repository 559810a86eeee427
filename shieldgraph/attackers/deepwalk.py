"""DeepWalk (Perozzi, Al-Rfou and Skiena 2014)."""

from dataclasses import dataclass

from shieldgraph.attackers.embedding import Embedding


@dataclass(frozen=True)
class DeepWalk(Embedding):
    """Skip-gram on uniform walks, trained by negative sampling."""

    name: str = "deepwalk"
