"""Give users of different values exactly the same friends, so that no attacker can tell them apart."""

from dataclasses import dataclass

from shieldgraph.defences.blend.search import Search
from shieldgraph.defences.protocol import Advice, Brief
from shieldgraph.errors import Refusal


@dataclass(frozen=True)
class Blend:
    group_size: int | None = None
    """The size of every group; without it, each is as large as its values and the limits make worthwhile."""
    name: str = "blend"

    def __post_init__(self) -> None:
        if self.group_size is not None and self.group_size < 2:
            raise Refusal(f"--group-size must be at least 2, not {self.group_size}.")

    def advise(self, brief: Brief) -> Advice:
        search = Search(brief, self.group_size)
        search.anneal(search.advised)
        plans, groups = search.result()
        return Advice(plans, brief.secrets, groups)
