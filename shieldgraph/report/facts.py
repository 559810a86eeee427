"""All that the page may say. A figure about too few users never gets into these records."""

from dataclasses import dataclass, field
from typing import Literal

from shieldgraph.options import AuditOptions
from shieldgraph.readers.summary import ImportSettings
from shieldgraph.report.communities import CommunityMap
from shieldgraph.report.groups import MIN_USERS, Group
from shieldgraph.report.people import People
from shieldgraph.risk.audit.summary import AuditSummary, CalibrationPoint
from shieldgraph.risk.by_value import worth_a_headline
from shieldgraph.risk.release.summary import ReleaseSummary
from shieldgraph.risk.residual.summary import EarlierRun, Outlook, Remedies, ResidualSummary, RunSettings, RunSummary
from shieldgraph.risk.share import Share, Verdict

type Finding = Literal["leaks", "unclear", "near blind"]
type Obstacle = Literal["none public", "all public", "unaudited"]
NEAR = 0.1  # How far above the baseline an interval may reach, for an attack to count as near a blind guess.
NOTICEABLE = 0.05  # A smaller fall in a share is not called a gain, however many users it is measured on.


@dataclass(frozen=True)
class Accuracies:
    """How the attackers fare on one group of users."""

    shares: dict[str, Share]
    """By attacker, the strongest first."""
    baseline: float
    reversed_share: float | None
    """With two values, the most that betting against a guess would name, if that beats every attacker."""

    @classmethod
    def from_shares(cls, shares: dict[str, Share], baseline: float, wrong: float) -> Accuracies:
        ranked = dict(sorted(shares.items(), key=lambda item: -item[1].share))
        return cls(ranked, baseline, wrong if wrong > max(baseline, *(s.share for s in shares.values())) else None)

    @property
    def strongest(self) -> Share:
        return next(iter(self.shares.values()))

    @property
    def finding(self) -> Finding:
        """A wide interval is never good news."""
        if self.strongest.low > self.baseline or (self.reversed_share or 0) > self.baseline + NEAR:
            return "leaks"
        return "near blind" if self.strongest.high <= self.baseline + NEAR < 1 else "unclear"


@dataclass(frozen=True)
class AuditFacts:
    """One attribute's audit. A part is `None` if there are too few users for it."""

    private: Group | None
    unknown: Group | None
    has_private: bool
    attack: Accuracies | None
    calibrated: bool
    evidence: dict[str, Share]
    flags: bool
    """Whether anyone is exposed."""
    suspects: bool
    """Whether anyone appears exposed whose value is not on record."""
    ranges: list[str]
    settings: AuditOptions
    outdated: bool
    exposes_a_value: bool = False
    """Whether most who keep some one value private are surely exposed. A mean may not show that."""
    by_hiding: bool = False
    """Whether hiding itself is the commonest cause."""
    too_fine: bool = False
    calibration_error: float | None = None

    @classmethod
    def from_summary(cls, audit: AuditSummary) -> AuditFacts:
        private, unknown = (
            Group(kind, tally.users, tally.exposed) if tally.users >= MIN_USERS else None
            for kind, tally in (("private", audit.private), ("unknown", audit.unknown))
        )
        attack, tried = None, audit.accuracy
        if tried.users >= MIN_USERS:
            shares = audit.attackers
            attack = Accuracies.from_shares(shares, audit.baseline, 0)
        has_private = bool(audit.private.users)
        return cls(
            private,
            unknown,
            has_private,
            attack,
            audit.calibrated,
            audit.evidence,
            bool(audit.exposed),
            bool(audit.unknown.exposed),
            audit.ranges,
            audit.settings,
            audit.outdated,
            any(each.surely_exposed_share > 0.5 for each in worth_a_headline(audit.by_value)),
            audit.causes.get("hiding", 0) >= max([MIN_USERS, *audit.causes.values()]),
            audit.too_fine,
            audit.calibration_error,
        )

    @property
    def counted(self) -> Group | None:
        """Unknown users are flagged on a guess, so they lead only where no value is private."""
        return self.private if self.has_private else self.unknown

    @property
    def finding(self) -> Finding:
        """Definite only where the flags and the attackers' accuracy agree."""
        if not self.attack:
            return "unclear"
        if self.counted and not self.flags:
            sure = self.calibrated and not self.too_fine
            return "near blind" if self.attack.finding == "near blind" and sure else "unclear"
        return "leaks" if self.attack.finding == "leaks" or self.exposes_a_value else "unclear"

    @property
    def quiet(self) -> bool:
        """Whether there is nothing to chart: next to nobody is exposed, and no attacker is far above a blind guess."""
        attack, counted = self.attack, self.counted
        if not (attack and counted) or self.exposes_a_value or counted.hits >= MIN_USERS or counted.share >= NOTICEABLE:
            return False
        return attack.finding != "leaks" or attack.strongest.high <= attack.baseline + NEAR


@dataclass(frozen=True)
class ResidualFacts:
    """What a run left of one attribute, among enough advised users."""

    advised: int
    statuses: dict[str, int]
    verdicts: tuple[Verdict, ...]
    """The strongest attacker after the edits comes first."""
    attack: Accuracies
    two_values: bool
    on_a_guess: bool
    """Whether some of the advised have no known value."""

    @classmethod
    def from_summary(cls, residual: ResidualSummary, on_a_guess: bool) -> ResidualFacts | None:
        if residual.advised < MIN_USERS:
            return None
        verdicts = tuple(residual.attackers)
        shares, two_values = {each.attacker: each.after for each in verdicts}, residual.two_values
        wrong = 1 - min(each.share for each in shares.values()) if two_values else 0
        attack = Accuracies.from_shares(shares, residual.baseline or 0, wrong)
        return cls(residual.advised, residual.statuses, verdicts, attack, two_values, on_a_guess)

    @property
    def finding(self) -> Finding:
        """Against a guessed value, an attacker's failure proves nothing."""
        return "unclear" if self.on_a_guess and self.attack.finding == "near blind" else self.attack.finding

    @property
    def gained(self) -> bool:
        """Whether the strongest attacker is right clearly less often than before."""
        before, after, reversed_share = self.verdicts[0].before, self.verdicts[0].after, self.attack.reversed_share or 0
        fall = before.share - max(after.share, reversed_share)
        return fall >= NOTICEABLE and max(after.high, reversed_share) < before.low


@dataclass(frozen=True)
class Breakdowns:
    """One attribute in detail. A breakdown is empty where it cannot be had."""

    risk: tuple[Group, ...] = ()
    by_value: tuple[Group, ...] = ()
    by_friends: tuple[Group, ...] = ()
    singled_out: tuple[Group, ...] = ()
    calibration: tuple[CalibrationPoint, ...] = ()
    by_plan_length: tuple[Group, ...] = ()
    causes: dict[str, int] = field(default_factory=dict)
    """The exposed users by cause, the commonest first."""


@dataclass(frozen=True)
class Topic:
    """An attribute that was audited, covered by the run, or both."""

    name: str
    exposure: AuditFacts | None
    residual: ResidualFacts | None
    coverage: Literal["left out", "nobody", "some"]
    """Whether the run measured this attribute, and advised anyone on it."""
    exposed_after: int | None = None
    """Private users, advised or not. None if that was not measured, or may not be told."""
    unadvised: int = 0
    """Private users whom the run did not advise on it."""
    breakdowns: Breakdowns | None = None

    @property
    def leaks(self) -> bool:
        return bool(self.exposure and self.exposure.finding == "leaks")


@dataclass(frozen=True)
class Cost:
    advised: int
    additions: int
    removals: int
    hides: int
    total: float
    hidden_alone: Share | None
    budget_for_most: float | None
    larger_budget: Outlook | None
    unlisted: int = 0
    unlisting_would_help: int = 0
    remedies: Remedies | None = None
    requests_each: float | None = None
    friends_lost_each: float | None = None
    """Both for each user with a plan, where enough have one."""
    hiding_groups: int = 0

    @classmethod
    def from_summary(cls, run: RunSummary) -> Cost | None:
        if run.advised < MIN_USERS:
            return None
        alone = run.hidden_alone if run.hidden_alone and run.hidden_alone.users >= MIN_USERS else None
        most = run.notes.get("budget_for_most")
        steps, unlisting = (run.additions, run.removals, run.hides), (run.unlisted, run.unlisting_would_help)
        each = (run.requests_each, run.friends_lost_each) if run.with_plan >= MIN_USERS else (None, None)
        return cls(
            run.advised,
            *steps,
            run.cost,
            alone,
            most,
            run.larger_budget,
            *unlisting,
            run.remedies,
            *each,
            run.hiding_groups,
        )

    @property
    def edits(self) -> int:
        return self.additions + self.removals


@dataclass(frozen=True)
class Shape:
    """The graph, before or after the edits."""

    friendships: int
    clustering: float | None
    by_friends: tuple[Group, ...]


@dataclass(frozen=True)
class Run:
    number: int
    method: str
    settings: RunSettings
    outdated: bool
    advised_anyone: bool
    breaches: tuple[str, ...]
    harmed: dict[str, int]
    """The newly exposed, by attribute that it did not cover."""
    cost: Cost | None
    shapes: tuple[Shape, Shape] | None
    released: bool = False
    """Whether a package was written from it, whose verdict then stands for the run's."""


@dataclass(frozen=True)
class Report:
    title: str
    users: int
    friendships: int
    synthetic: bool
    importing: ImportSettings | None
    """The settings of the import that shape the results."""
    topics: tuple[Topic, ...]
    """The most exposed comes first."""
    unassessed: dict[str, Obstacle]
    people: People | None
    """None if the results are outdated, or there is nobody to count."""
    run: Run | None
    superseded_run: int | None
    """The latest run, if it is left out because it was made on an earlier audit."""
    version: str
    trend: dict[str, dict[str, AuditFacts]] = field(default_factory=dict)
    """By snapshot, oldest first, and by attribute."""
    earlier_advice: EarlierRun | None = None
    release: ReleaseSummary | None = None
    """That of the run that was asked for, or else the latest that still stands."""
    follows: int = 0
    memberships: int = 0
    communities: CommunityMap | None = None
    changes: tuple[Group, ...] = ()
    """On the `worst` attribute: how many each of `simulate`'s usual product changes would leave exposed."""

    @property
    def worst(self) -> Topic | None:
        """The attribute on which the largest share is exposed, if anyone is."""
        counts = ((each, each.exposure and each.exposure.counted) for each in self.topics)
        return next((each for each, counted in counts if counted and counted.hits), None)

    @property
    def outdated(self) -> bool:
        return any(part.outdated for part in (self.run, *(each.exposure for each in self.topics)) if part)

    @property
    def attackers(self) -> set[str]:
        parts = (part for each in self.topics for part in (each.exposure, each.residual) if part)
        return {name for part in parts if part.attack for name in part.attack.shares}

    @property
    def drawn(self) -> float | None:
        """The share of the values that were made public, if that was decided at random."""
        return self.importing.public_share if self.importing else None

    @property
    def leaking(self) -> list[str]:
        return [each.name for each in self.topics if each.leaks]

    @property
    def left_out(self) -> bool:
        """Whether an attribute that leaks is not covered by the run."""
        return any(each.leaks and each.coverage == "left out" for each in self.topics)

    @property
    def unlisting_is_best(self) -> bool:
        """Whether it would protect enough more people to tell of, and more than a larger budget would."""
        remedies = self.run and self.run.cost and self.run.cost.remedies
        if not remedies or (self.run and self.run.settings.fallback):
            return False
        return remedies.unlisting >= MIN_USERS and remedies.unlisting > (remedies.larger_budget or 0)

    @property
    def better_budget(self) -> int | None:
        """A larger budget, if one is expected to make a noticeable difference."""
        if not (cost := self.run and self.run.cost):
            return None
        if larger := cost.larger_budget:
            now = {each.name: each.residual.verdicts[0].after.share for each in self.topics if each.residual}
            if any(now.get(name, 0) - share >= NOTICEABLE for name, share in larger.named_share.items()):
                return larger.budget
        return round(cost.budget_for_most) if cost.budget_for_most else None
