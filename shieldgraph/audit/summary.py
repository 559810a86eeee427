"""An audit, in figures."""

from dataclasses import dataclass

from shieldgraph.audit.share import Share
from shieldgraph.options import AuditOptions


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
    understated: bool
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
    audit: int = 0
    """Its number, once it is stored."""
    outdated: bool = False


@dataclass(frozen=True)
class Audits:
    attributes: dict[str, AuditSummary]
    not_assessed: dict[str, str]
    settings: AuditOptions
