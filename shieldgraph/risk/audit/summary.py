"""An audit, in figures."""

from dataclasses import dataclass, field

from shieldgraph.options import AuditOptions
from shieldgraph.risk.by_value import ValueExposure
from shieldgraph.risk.share import Share


@dataclass(frozen=True)
class Headcount:
    users: int


@dataclass(frozen=True)
class Tally(Headcount):
    named: int
    exposed: int
    at_risk_unnamed: int
    no_evidence: int


@dataclass(frozen=True)
class CalibrationPoint:
    confidence: float
    accuracy: float
    users: int


@dataclass(frozen=True)
class AuditSummary:
    """Of one attribute."""

    values: int
    calibrated: bool
    private: Tally
    unknown: Tally
    public: Headcount
    exposed: int
    exposed_share: float
    measured_on: str
    baseline: float
    accuracy: Share
    attackers: dict[str, Share]
    calibration_error: float | None
    calibration_curve: list[CalibrationPoint]
    settings: AuditOptions
    beats_blind_guess: bool | None = None
    """On users whom it was not trained on; None if that could not be tried."""
    evidence: dict[str, Share] = field(default_factory=dict)
    """By cause, the accuracy of that kind of evidence alone."""
    causes: dict[str, int] = field(default_factory=dict)
    """The exposed users by cause."""
    by_value: list[ValueExposure] = field(default_factory=list)
    """Of the private users, the most exposed first."""
    ranges: list[str] = field(default_factory=list)
    numeric_codes: bool = False
    """Whether its values are many numbers, each assessed on its own."""
    too_fine: bool = False
    """If so, more may be exposed than it found, and the attribute counts as not assessed."""
    audit: int = 0
    """Its number, once it is stored."""
    outdated: bool = False


@dataclass(frozen=True)
class Audits:
    attributes: dict[str, AuditSummary]
    not_assessed: dict[str, str]
    settings: AuditOptions
