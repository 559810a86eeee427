"""What was imported, in figures."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class AttributeCounts:
    values: int
    public: int
    private: int
    unknown: int


@dataclass(frozen=True)
class ImportSettings:
    public_share: float | None
    seed: int
    mutual_only: bool
    draw_each: bool = True
    """Earlier releases did, and did not say so."""
    directed: bool | None = None


@dataclass(frozen=True)
class ImportSummary:
    users: int
    friendships: int
    """On a follow graph, the linked pairs."""
    attributes: dict[str, AttributeCounts]
    duplicates: int = 0
    self_loops: int = 0
    one_way_dropped: int = 0
    only_in_edges: int = 0
    only_in_users: int = 0
    header: bool | None = None
    users_header: bool | None = None
    settings: ImportSettings | None = None
    synthetic: bool = False
    flags: dict[str, str | None] = field(default_factory=dict)
    """By attribute, what says who shows it: a column, `--public-share`, or nothing."""
    asked: list[str] = field(default_factory=list)
    """The columns that were named with `--attribute`."""
    left_out: list[str] = field(default_factory=list)
    """Columns too fine to keep, of which some values may be private. Names and the like are not listed."""
    name_column: str | None = None
    directed: bool = False
    follows: int = 0
    groups: int = 0
    memberships: int = 0
    notes: list[str] = field(default_factory=list)
    """What was assumed. Like `warnings`, they may quote ids, and are never stored."""
    warnings: list[str] = field(default_factory=list)
