"""The facts as one HTML page. Its sentences are in templates/."""

import shlex

from jinja2 import Environment, PackageLoader, StrictUndefined

from shieldgraph.attackers import ATTACKERS
from shieldgraph.defences import METHODS
from shieldgraph.report import charts
from shieldgraph.report.facts import Report
from shieldgraph.report.groups import MIN_USERS

_MOST_LISTED = 100  # Attributes; more would only swell the page.


def render(report: Report) -> str:
    templates = Environment(loader=PackageLoader("shieldgraph.report"), autoescape=True, undefined=StrictUndefined)
    templates.filters |= {"count": "{:,.0f}".format, "percent": percent, "legible": legible, "quoted": shlex.quote}
    templates.filters["lookup"] = lambda key, table: table[key]
    attackers = ATTACKERS.entries
    templates.filters["attacker"] = lambda name: attackers[name].title if name in attackers else name
    templates.globals |= {"ATTACKERS": attackers, "METHODS": METHODS.entries}
    templates.globals |= {"charts": charts, "MIN_USERS": MIN_USERS, "MOST_LISTED": _MOST_LISTED}
    page = templates.get_template("page.html").render(report=report, run=report.run)
    return "".join(f"{line}\n" for line in page.split("\n") if line.strip())


def percent(share: float) -> str:
    """Rounding never turns some into none, or most into all."""
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def legible(text: str, most: int = 60) -> str:
    """Without characters that could reverse a line. A long text keeps both ends, where names tend to differ."""
    text = "".join(each if each.isprintable() else " " for each in text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
