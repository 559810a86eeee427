"""A run, in figures."""

from dataclasses import dataclass, field

from shieldgraph.defences.acceptance import CERTAIN, Acceptance
from shieldgraph.defences.options import MethodSettings
from shieldgraph.options import LimitOptions
from shieldgraph.risk.by_value import ValueExposure
from shieldgraph.risk.release.summary import ReleaseSummary
from shieldgraph.risk.share import Share, Verdict
from shieldgraph.risk.threshold import is_exposed


@dataclass(frozen=True, kw_only=True)
class RunSettings(LimitOptions, MethodSettings):
    audience: str
    listed_costs: int
    not_suggested: int
    not_touched: int
    attackers: list[str]
    weight: float | None
    seed: int
    include_unknown: bool = False
    fallback: str | None = None
    for_release: bool = False
    acceptance: Acceptance = CERTAIN
    max_requests: int | None = None
    within: str | None = None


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
    by_value: list[ValueExposure] = field(default_factory=list)
    """Of the advised users whose value is known, after the steps. The most exposed comes first."""


@dataclass(frozen=True)
class Outlook:
    """An estimate of what another budget would buy and cost."""

    budget: int
    edits: int
    named_share: dict[str, float]
    """By attribute, for the strongest attacker."""
    max_requests: int | None = None
    """Where people may decline: more new friends take more requests."""

    @property
    def options(self) -> str:
        return f"--budget {self.budget}" + (f" --max-requests {self.max_requests}" if self.max_requests else "")


@dataclass(frozen=True)
class Remedies:
    """Of the advised users who were `exposed`, how many each remedy leaves exposed on nothing."""

    exposed: int
    steps: int
    """The run's own, as measured."""
    larger_budget: int | None
    unlisting: int
    """Both are estimates, of how many more."""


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
    with_plan: int = 0
    """The users who have friends to drop or to ask."""
    requests: int = 0
    """How many are sent in all, on average."""
    requests_each: float | None = None
    friends_lost_each: float | None = None
    """Both for each user `with_plan`."""
    hides: int = 0
    hiding_groups: int = 0
    """The users who are to hide theirs."""
    directed: bool = False
    """If so, `additions` and `removals` are follows made and ended."""
    already_taken: int = 0
    """The advised users' steps, from earlier advice, that the graph has shown."""
    unlisted: int = 0
    unlisting_would_help: int = 0
    cost: float
    edits_each: float | None
    hidden_alone: Share | None
    larger_budget: Outlook | None = None
    remedies: Remedies | None = None
    breaches: dict[str, int]
    notes: dict[str, float]
    not_assessed: dict[str, str]
    checked_for_harm: list[str] = field(default_factory=list)
    """The attributes that were left out of the advice. Any that it exposes someone on is in `residual`."""
    residual: dict[str, ResidualSummary]
    audits: dict[str, int] = field(default_factory=dict)
    """By attribute, the number of the audit that it was made on."""
    outdated: bool = False
    release: ReleaseSummary | None = None
    """Of the latest package that was written from it."""

    @property
    def covered(self) -> list[str]:
        """The attributes that it was to protect."""
        return [name for name in self.residual if name not in self.checked_for_harm]


@dataclass(frozen=True)
class EarlierRun:
    """Advice from before a snapshot. It has no number and no snapshot once that has been dropped or replaced."""

    run: int | None
    snapshot: str | None

    def __str__(self) -> str:
        if self.run is None:
            return "Advice was given on a snapshot that has since been dropped or replaced"
        return f"Advice was given on the snapshot {self.snapshot}, as run {self.run}"


@dataclass(frozen=True)
class ResidualRow:
    """One user's row of a residual."""

    status: str
    advised: bool
    risk: float | None
    named_by: list[str]

    def exposed(self, min_risk: float) -> bool:
        return self.status != "hidden" if self.risk is None else is_exposed(self.risk, min_risk)
