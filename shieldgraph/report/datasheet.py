"""What a published package says about itself: figures in all, and no id or value."""

from dataclasses import dataclass

from shieldgraph.report.analyses import analyses
from shieldgraph.report.page import rendered
from shieldgraph.report.usefulness import Usefulness
from shieldgraph.risk.release.summary import ReleaseSummary
from shieldgraph.risk.residual.summary import RunSettings


@dataclass(frozen=True, kw_only=True)
class Datasheet(ReleaseSummary):
    version: str
    method: str
    settings: RunSettings
    original: Usefulness
    released: Usefulness
    without_private_users: Usefulness

    def page(self) -> str:
        holding = {key: analyses(self.original, getattr(self, key)) for key in ("released", "without_private_users")}
        return rendered(
            "datasheet.html", sheet=self, holding=holding["released"], plain=holding["without_private_users"]
        )
