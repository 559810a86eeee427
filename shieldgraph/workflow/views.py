"""A result at a prompt or in a notebook: as a line, as a table, and as a plot."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import singledispatch

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter
lazy from matplotlib import pyplot

from shieldgraph.defences.self_check import SelfCheck
from shieldgraph.readers.remarks import counted, listed, printable
from shieldgraph.readers.summary import ImportSummary
from shieldgraph.report import release_verdict
from shieldgraph.report.letter import Letter
from shieldgraph.report.page import rendered
from shieldgraph.report.pictures import person, svg
from shieldgraph.report.text import legible, percent
from shieldgraph.risk.audit.changes import Diff
from shieldgraph.risk.audit.scenarios import Simulation
from shieldgraph.risk.audit.summary import Audits
from shieldgraph.risk.by_value import worth_a_headline
from shieldgraph.risk.residual.explanation import Explanation
from shieldgraph.risk.residual.summary import RunSummary
from shieldgraph.runtime.errors import Refusal
from shieldgraph.store.summaries import Status
from shieldgraph.workflow.outputs import Job, Written
from shieldgraph.workflow.releasing import Released

_LONGEST_TEXT, _MOST_BARS = 300, 12
_OUTDATED = "These results are outdated."


@dataclass(frozen=True)
class Bars:
    title: str
    labels: Sequence[str]
    series: Mapping[str, Sequence[float]]
    """Shares, by their name in the legend."""


@dataclass(frozen=True)
class View:
    headline: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    bars: Bars | None = None
    remarks: Sequence[str] = field(default_factory=list)


def short_text(record: object) -> str:
    return f"<{type(record).__name__}: {textwrap.shorten(printable(_view(record).headline), _LONGEST_TEXT)}>"


def html(record: object) -> str:
    if isinstance(record, Explanation):
        return rendered("person.html", explanation=record)
    return rendered("view.html", view=_view(record))


def plot(record: object, axes: Axes | None) -> Axes:
    if isinstance(record, Explanation) and record.circles:
        return _plot_person(record, axes)
    if not ((bars := _view(record).bars) and bars.labels):
        raise Refusal(f"{short_text(record)} has no figures to plot.")
    labels, thickness = bars.labels[:_MOST_BARS], 0.8 / len(bars.series)
    axes = axes or pyplot.subplots(figsize=(7, 1.4 + 0.2 * len(labels) * (1 + len(bars.series))), layout="tight")[1]
    for at, (name, shares) in enumerate(bars.series.items()):
        axes.barh(np.arange(len(labels)) + at * thickness, shares[:_MOST_BARS], thickness, label=name)
    axes.set_yticks(np.arange(len(labels)) + 0.4 - thickness / 2, [*map(legible, labels)], parse_math=False)
    axes.set_title(legible(bars.title, 90), parse_math=False)
    axes.set(xlim=(0, 1))
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    if len(bars.series) > 1:
        for text in axes.legend(loc="upper left", bbox_to_anchor=(1, 1)).get_texts():
            text.set_parse_math(False)
    return axes


def _plot_person(explanation: Explanation, axes: Axes | None) -> Axes:
    """On their most exposed attribute. New axes show before and after; given ones, only before."""
    name = max(explanation.circles, key=lambda each: explanation.attributes[each].risk or 0)
    circle, count = explanation.circles[name], 1 + bool(explanation.plan)
    size = count * svg.WIDTH / 62, person.height_of(circle) / 62 + 1
    panels = [axes] if axes else pyplot.subplots(1, count, figsize=size, squeeze=False, layout="tight")[1][0]
    for after, (panel, title) in enumerate(zip(panels, ("Now", "After the plan"), strict=False)):
        person.draw_person(svg.in_points(panel, person.height_of(circle)), circle, bool(after))
        panel.set_title(title)
    colours = person.colours_of(circle) | {"shows nothing": "white"}
    dots = [Line2D([], [], marker="o", linestyle="", color=svg.GREY, markerfacecolor=each) for each in colours.values()]
    key = panels[0].legend(dots, map(legible, colours), loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3)
    for text in key.get_texts():
        text.set_parse_math(False)
    return panels[0]


@singledispatch
def _view(record: object) -> View:
    return View(", ".join(f"{name.replace('_', ' ')} {value}" for name, value in vars(record).items()))


@_view.register
def _(record: ImportSummary) -> View:
    names, counts = [*record.attributes], record.attributes.values()
    ties = counted(record.follows, "follow") if record.directed else counted(record.friendships, "friendship")
    shares = {
        kind: [getattr(each, kind) / record.users for each in counts] for kind in ("public", "private", "unknown")
    }
    return View(
        f"{counted(record.users, 'user')} and {ties}"
        + (f", with {listed(names)}." if names else ".")
        + f" Read its {counted(len(record.warnings), 'warning')}." * bool(record.warnings),
        ("attribute", "values", "public", "private", "unknown"),
        [(name, *(f"{count:,}" for count in vars(each).values())) for name, each in record.attributes.items()],
        Bars("Who shows each attribute", names, shares),
        [*map(printable, record.warnings)],
    )


@_view.register
def _(record: Audits) -> View:
    found = dict(sorted(record.attributes.items(), key=lambda item: -item[1].exposed_share))
    tallies = {name: each.private if each.private.users else each.unknown for name, each in found.items()}
    worst, *others = found
    values = [] if others else worth_a_headline(found[worst].by_value)
    return View(
        " ".join(
            [
                *[_OUTDATED] * any(each.outdated for each in found.values()),
                *([f"Not assessed: {listed(record.not_assessed)}."] if record.not_assessed else []),
                *(
                    f"{name}: {'at least ' * found[name].too_fine}{each.exposed:,} of {each.users:,} are exposed."
                    for name, each in tallies.items()
                ),
            ]
        ),
        ("attribute", "not public", "exposed", "attacker is right", "blind guess"),
        [
            (name, f"{tallies[name].users:,}", *map(percent, (each.exposed_share, each.accuracy.share, each.baseline)))
            for name, each in found.items()
        ],
        Bars(f"Exposed, by {worst}", [each.value for each in values], {"": [each.exposed_share for each in values]})
        if values
        else Bars("Exposed", [*found], {"": [each.exposed_share for each in found.values()]}),
    )


@_view.register
def _(record: RunSummary) -> View:
    shares = {
        name: (each.attackers[0].before.share, each.attackers[0].after.share, each.baseline or 0)
        for name, each in record.residual.items()
        if each.advised
    }
    header = ("named before", "named after", "blind guess")
    return View(
        f"{_OUTDATED} " * record.outdated
        + f"Run {record.run} ({record.method}): {record.advised:,} advised, {counted(record.edits, 'edit')}."
        + "".join(f" {name}: named {one:.0%} before, {two:.0%} after." for name, (one, two, _) in shares.items()),
        ("attribute", *header),
        [(name, *map(percent, each)) for name, each in shares.items()],
        Bars(
            "The strongest attacker, on the advised",
            [*shares],
            dict(zip(header, zip(*shares.values(), strict=True), strict=False)),
        ),
        [f"These figures assume that {record.settings.acceptance.in_words}."] * (record.method != "check"),
    )


@_view.register
def _(record: Simulation) -> View:
    names, scenarios = [*record.scenarios[0].attributes], record.scenarios
    best = min(scenarios, key=lambda each: sum(effect.exposed for effect in each.attributes.values()))
    return View(
        f"Of {len(scenarios)} scenarios, this leaves the fewest exposed: {best.name}.",
        ("scenario", *(f"exposed on {name}" for name in names)),
        [(each.name, *(f"{each.attributes[name].exposed:,}" for name in names)) for each in scenarios],
        Bars(
            "Exposed",
            [each.name for each in scenarios],
            {name: [each.attributes[name].exposed_share for each in scenarios] for name in names},
        ),
    )


@_view.register
def _(record: Released) -> View:
    leaks = record.attributes
    shares = {
        "strongest attacker": [each.named.share for each in leaks.values()],
        "blind guess": [each.baseline for each in leaks.values()],
    }
    return View(
        release_verdict.verdict(record),
        ("in figures", "number"),
        [(label, f"{number:,}") for label, number in release_verdict.counts(record)],
        Bars("Private values guessed from the package", [*leaks], shares),
    )


@_view.register
def _(record: Diff) -> View:
    found = record.attributes
    shares = {
        record.old: [each.exposed_before / max(each.private_before, 1) for each in found.values()],
        record.new: [each.exposed / max(each.private, 1) for each in found.values()],
    }
    return View(
        f"From {record.old} to {record.new}."
        + "".join(
            f" {name}: {each.exposed_before:,} exposed, and now {each.exposed:,}." for name, each in found.items()
        ),
        ("attribute", "newly exposed", "no longer exposed"),
        [(name, f"{each.newly_exposed:,}", f"{each.no_longer_exposed:,}") for name, each in found.items()],
        Bars("Exposed", [*found], shares),
    )


@_view.register
def _(record: SelfCheck) -> View:
    guesses = [each for each in record.fields if each.guess]
    return View(
        f"{counted(record.friends, 'contact')}."
        + "".join(f" {each.field}: a stranger would guess {each.guess}." for each in guesses),
        ("field", "guess", "confidence"),
        [(each.field, each.guess, f"{each.confidence:.0%}") for each in guesses],
        Bars(
            f"Contacts by {record.field}",
            [*record.showing],
            {"": [n / record.friends for n in record.showing.values()]},
        ),
        ["This sees only your own list, so more may be found whatever it says."],
    )


@_view.register
def _(record: Explanation) -> View:
    found = (
        f" {name} is {'exposed' if each.exposed else 'too fine to assess' if each.too_fine else 'not exposed'}."
        for name, each in record.attributes.items()
    )
    return View(f"{record.user}.{''.join(found)} The plan has {counted(len(record.plan), 'step')}.")


@_view.register
def _(record: Letter) -> View:
    """Without its status, which holds only once the plan is done."""
    return View(f"To {record.user}. The letter is in `text`.", remarks=record.text.split("\n\n"))


@_view.register
def _(record: Status) -> View:
    stored, parts = _view(record.imported), []
    if record.audit:
        parts.append(_view(Audits(record.audit, {}, next(iter(record.audit.values())).settings)))
    if record.run:
        parts.append(_view(record.run))
    return replace([stored, *parts][-1], headline=" ".join(each.headline for each in (stored, *parts)))


@_view.register
def _(record: Job) -> View:
    advice = _view(record.recommend)
    return replace(advice, headline=f"{_view(record.audit).headline} {advice.headline}")


@_view.register
def _(record: Written) -> View:
    return View(f"Wrote {record.file}.{f' {_OUTDATED}' * record.outdated}")
