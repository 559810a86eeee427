"""DeepWalk (Perozzi, Al-Rfou and Skiena 2014)."""

from dataclasses import dataclass

from shieldgraph.attackers.baselines.skip_gram import SkipGram


@dataclass(frozen=True)
class DeepWalk(SkipGram):
    """Skip-gram on uniform walks, trained by negative sampling."""
