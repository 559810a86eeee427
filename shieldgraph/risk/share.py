"""A measured share, which never travels without its interval."""

from collections.abc import Sequence
from dataclasses import dataclass

lazy from shieldgraph.model import Floats, Mask

_Z = 1.959964


@dataclass(frozen=True)
class Share:
    share: float
    low: float
    high: float
    """With `low`, Wilson's 95% interval."""
    users: int

    @classmethod
    def from_hits(cls, hits: Mask | Floats) -> Share:
        """A hit may be a fraction: the share of some draws."""
        return cls.from_counts(round(float(hits.sum())), len(hits))

    @classmethod
    def from_counts(cls, hits: int, users: int, errors: float = _Z) -> Share:
        """`errors` makes the interval another than the 95% one."""
        if not users:
            return cls(0.0, 0.0, 1.0, 0)
        share, pull = hits / users, errors**2 / users
        centre = (share + pull / 2) / (1 + pull)
        radius = (pull * share * (1 - share) + pull**2 / 4) ** 0.5 / (1 + pull)
        return cls(share, min(max(centre - radius, 0.0), share), max(min(centre + radius, 1.0), share), users)


@dataclass(frozen=True)
class Verdict:
    """The share of the advised users that one attacker names."""

    attacker: str
    before: Share
    after: Share
    remark: str = ""
    """Anything that a reader needs in order to weigh the figure, in a few words."""

    @classmethod
    def each(cls, attackers: Sequence[str], before: Mask, after: Mask | Floats) -> list[Verdict]:
        """From whom they name, by user and attacker."""
        return list(map(cls, attackers, map(Share.from_hits, before.T), map(Share.from_hits, after.T), strict=True))
