"""A run, in figures."""

from dataclasses import dataclass, field

from shieldgraph.audit.share import Share, Verdict
from shieldgraph.options import LimitOptions


@dataclass(frozen=True, kw_only=True)
class RunSettings(LimitOptions):
    audience: str
    listed_costs: int
    not_suggested: int
    not_touched: int
    attackers: list[str]
    weight: float | None
    seed: int
    include_unknown: bool = False
    group_size: int | None = None
    layers: int | None = None


@dataclass(frozen=True)
class ResidualSummary:
    """Of one attribute. With nobody advised there are no shares: zero would read as safe."""

    advised: int
    statuses: dict[str, int]
    two_values: bool
    baseline: float | None
    worst: str | None
    named_share: dict[str, float]
    attackers: list[Verdict]
    """The worst comes first."""


@dataclass(frozen=True, kw_only=True)
class RunSummary:
    run: int = 0
    """Its number, once it is stored."""
    method: str
    settings: RunSettings
    advised: int
    protected: int
    taken_on: int
    edits: int
    additions: int
    removals: int
    cost: float
    edits_each: float | None
    hidden_alone: Share | None
    breaches: dict[str, int]
    notes: dict[str, float]
    not_assessed: dict[str, str]
    unchecked: list[str]
    residual: dict[str, ResidualSummary]
    audits: dict[str, int] = field(default_factory=dict)
    """By attribute, the number of the audit that it was made on."""
    outdated: bool = False
