"""The facts as one HTML page. Its sentences are in templates/."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from shieldgraph.attackers import ATTACKERS
from shieldgraph.defences import METHODS
from shieldgraph.defences.protocol import method_class
from shieldgraph.report import commands, release_verdict, verdict
from shieldgraph.report.facts import Report
from shieldgraph.report.groups import MIN_USERS
from shieldgraph.report.next_step import next_step
from shieldgraph.report.pictures import charts, community_map, person
from shieldgraph.report.text import legible, percent

_MOST_LISTED = 100  # Attributes; more would only swell the page.


@cache
def _templates() -> Environment:
    templates = Environment(loader=PackageLoader("shieldgraph.report"), autoescape=True, undefined=StrictUndefined)
    templates.filters |= {"count": "{:,.0f}".format, "percent": percent, "legible": legible}
    templates.filters["lookup"] = lambda key, table: table[key]
    templates.filters["lookup_in"] = lambda table, key: table[key]
    attackers = ATTACKERS.entries
    templates.filters["attacker"] = lambda name: attackers[name].title if name in attackers else name
    templates.globals |= {"ATTACKERS": attackers, "METHODS": METHODS.entries}
    templates.globals["wording"] = lambda method: method_class(method).wording
    templates.globals |= {
        "release_verdict": release_verdict,
        "charts": charts,
        "community_map": community_map.community_map,
        "person": person,
        "MIN_USERS": MIN_USERS,
        "MOST_LISTED": _MOST_LISTED,
    }
    return templates


def render(report: Report) -> str:
    now, later = verdict.as_it_is(report), verdict.after_advice(report)
    decided = {"now": now, "later": later, "step": next_step(report, now, later), "repeat": commands.to_repeat(report)}
    return rendered("page.html", **decided, report=report, run=report.run, people=report.people)


def rendered(template: str, **facts: object) -> str:
    return "".join(
        f"{line}\n" for line in _templates().get_template(template).render(facts).split("\n") if line.strip()
    )
