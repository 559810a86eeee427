"""What the reader should do next: the first rule that fits. Each kind has its sentence in next_step.html."""

from dataclasses import asdict, dataclass
from typing import Literal

from shieldgraph.defences.options import MethodSettings
from shieldgraph.defences.protocol import method_class
from shieldgraph.report import commands
from shieldgraph.report.commands import Command
from shieldgraph.report.facts import Report, Run
from shieldgraph.report.verdict import Ruling

type Kind = Literal[
    "publish",
    "renew",
    "audit",
    "watch",
    "apply",
    "send",
    "review",
    "share",
    "advise",
    "widen",
    "everyone",
    "unlist",
    "budget",
    "partial",
    "release",
]
_AUDIT, _RELEASE = ("shieldgraph audit DB",), ("shieldgraph release DB FOLDER",)


@dataclass(frozen=True)
class NextStep:
    kind: Kind
    commands: list[Command]


def next_step(report: Report, now: Ruling, later: Ruling | None) -> NextStep:
    run, last = report.run, later or now
    if report.release and (not run or run.released):
        return NextStep("publish", [])
    if last.doubt == "outdated":
        again = [_afresh(run)] if run else []
        return NextStep("renew", [*(commands.audits(report) or [_AUDIT]), *again])
    if now.answer == "yes":
        return NextStep("watch", [(*_AUDIT, "--fail-above 0")])
    if last.answer == "yes" and run and not run.settings.acceptance.certain:
        return NextStep("send", [("shieldgraph export DB advice OUT.csv",)])
    if last.answer == "yes":
        return NextStep("apply", [("shieldgraph export DB edits OUT.csv",)])
    if "unaudited" in report.unassessed.values():
        return NextStep("audit", [_AUDIT])
    if not any(each.exposure.flags or not each.exposure.attack for each in report.topics if each.exposure):
        return NextStep("review", [("shieldgraph export DB exposure OUT.csv",)])
    by_hiding = [each.exposure.by_hiding for each in report.topics if each.exposure and each.exposure.flags]
    if any(by_hiding) and (run or all(by_hiding)):
        return NextStep("share", [("shieldgraph simulate DB", f"--also-hide {share}") for share in (0.5, 1)])
    if not (run and later):
        audits = (each.exposure for each in report.topics if each.exposure and each.exposure.has_private)
        only_unknown = all(each.private and not each.private.hits for each in audits)
        return NextStep("advise", [_afresh(run, include_unknown=only_unknown)])
    return _improve(report, run, later)


def _improve(report: Report, run: Run, later: Ruling) -> NextStep:
    if not method_class(run.method).protects:
        return NextStep("advise", [_afresh(run)])
    if report.left_out or run.settings.audience == "chosen":
        return NextStep("widen", [commands.advice(run, only=None)])
    if later.doubt == "unadvised" and run.settings.audience != "everyone":
        return NextStep("everyone", [commands.advice(run, everyone=True)])
    if report.unlisting_is_best:
        return NextStep("unlist", [commands.advice(run, fallback="unlist")])
    if budget := report.better_budget:
        larger = run.cost and run.cost.larger_budget
        requests = larger.max_requests if larger and larger.max_requests else run.settings.max_requests
        return NextStep("budget", [commands.advice(run, budget=budget, max_requests=requests)])
    if later.gain == "partial" and later.answer == "no" and not run.settings.acceptance.certain:
        return NextStep("partial", [("shieldgraph export DB advice OUT.csv",), _RELEASE])
    if later.answer == "no":
        return NextStep("release", [("shieldgraph simulate DB",), _RELEASE])
    return NextStep("review", [("shieldgraph export DB residual OUT.csv",)])


def _afresh(run: Run | None, **changes: object) -> Command:
    """By the default method and for all who are exposed, within the run's limits."""
    return commands.advice(run, method=None, only=None, **asdict(MethodSettings()), **changes)
