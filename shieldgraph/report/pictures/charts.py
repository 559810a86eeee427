"""Bars and curves."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Rectangle

from shieldgraph.report.groups import Group
from shieldgraph.report.people import RiskBands
from shieldgraph.report.pictures.svg import BLUE, FAINT, INK, RUST, WIDTH, canvas, drawing, inline, label
from shieldgraph.risk.audit.summary import CalibrationPoint
from shieldgraph.risk.share import Share

_TICKS = (0, 0.25, 0.5, 0.75, 1)
_LABEL, _BAR, _GAP = 16, 9, 4  # Heights, in points.
_SAFE, _RISKS = "#c9d8e6", ("#f0b48a", "#d2723f", "#8c2f12")
_ROW, _KEY_ROW = 46, 17


def risk_bands(title: str, bands: RiskBands) -> Markup:
    """All the private users in one bar, the most at risk first; and again after the advice."""
    rows = [("As it is", bands.before), *([("After the advice", bands.after)] if bands.after else [])]
    colours = [*_RISKS[::-1][: len(bands.labels) - 1], _SAFE]
    with drawing(_ROW * len(rows) + _KEY_ROW * len(colours) + 4) as axes:
        for row, (when, counts) in enumerate(rows):
            top, widths = row * _ROW, WIDTH * np.array(counts) / sum(counts)
            axes.text(0, top + 12, when, weight="bold")
            axes.text(WIDTH, top + 12, f"{sum(counts[:-1]):,} exposed", ha="right")
            for left, width, colour in zip(widths.cumsum() - widths, widths, colours, strict=True):
                axes.add_patch(Rectangle((left, top + 17), width, 22, color=colour, linewidth=0))
        for row, (text, colour) in enumerate(zip(bands.labels, colours, strict=True)):
            top = _ROW * len(rows) + row * _KEY_ROW
            axes.add_patch(Rectangle((0, top + 2), 16, 11, color=colour, linewidth=0))
            axes.text(22, top + 12, text)
            axes.text(WIDTH, top + 12, " → ".join(f"{counts[row]:,}" for _, counts in rows), ha="right")
        return inline(axes, title)


def bars(title: str, labels: Sequence[str], *series: Sequence[Share | Group], mark: float | None = None) -> Markup:
    """A labelled row for each share, with a dashed line at `mark`. Of two series, the first is hollow."""
    pitch = _LABEL + len(series) * (_BAR + 2) + _GAP
    tops = pitch * np.arange(len(labels))
    with _axes(pitch * len(labels), left=12, below=22) as axes:
        axes.set(ylim=(pitch * len(labels), 0), yticks=[])
        for text, top in zip(labels, tops, strict=True):
            label(axes, 0.008, float(top) + _LABEL - 4, text)
        for at, shares in enumerate(series):
            middles, fill = tops + _LABEL + at * (_BAR + 2) + _BAR / 2, BLUE if at == len(series) - 1 else "white"
            axes.barh(middles, [each.share for each in shares], _BAR, color=fill, edgecolor=BLUE, linewidth=1)
            for middle, each in zip(middles, shares, strict=True):
                if isinstance(each, Share):
                    _whisker(axes, each, middle)
        if mark is not None:  # In pieces, so that it crosses no label.
            down = (tops[:, None] + [_LABEL - 1, pitch - 2, np.nan]).ravel()
            axes.plot([mark] * len(down), down, color="white", linewidth=4, solid_capstyle="butt")
            axes.plot([mark] * len(down), down, color=RUST, linewidth=2, dashes=(2, 1))
        return inline(axes, title)


def calibration(title: str, points: Sequence[CalibrationPoint]) -> Markup:
    stated, seen = [point.confidence for point in points], [point.accuracy for point in points]
    with _axes(210, left=60, below=40) as axes:
        axes.set(ylim=(0, 1), xlabel="Stated confidence", ylabel="Guesses that were right")
        axes.set_yticks(_TICKS, [f"{tick:.0%}" for tick in _TICKS])
        axes.plot([0, 1], [0, 1], color=RUST, dashes=(3, 2))
        axes.plot(stated, seen, color=BLUE)
        for point in zip(stated, seen, strict=True):
            axes.add_patch(Circle(point, 0.012, color=BLUE, zorder=3))
        return inline(axes, title)


def _whisker(axes: Axes, share: Share, middle: float) -> None:
    across, down = [share.low] * 3 + [share.high] * 3, middle + np.array([-3, 3, 0, 0, -3, 3])
    for colour, width in (("white", 2.8), (INK, 1.2)):  # The halo keeps it visible on a solid bar.
        axes.plot(across, down, color=colour, linewidth=width, zorder=5)


@contextmanager
def _axes(height: float, left: float, below: float) -> Iterator[Axes]:
    """Margins are fixed, as a layout engine would take longer than the drawing."""
    total = height + below + 8
    with canvas(total) as figure:
        axes = figure.add_axes((left / WIDTH, below / total, 1 - (left + 18) / WIDTH, height / total), frameon=False)
        axes.set(xlim=(0, 1), axisbelow=True)
        axes.set_xticks(_TICKS, [f"{tick:.0%}" for tick in _TICKS])
        axes.tick_params(bottom=False, left=False, length=0, pad=6)
        axes.grid(color=FAINT)
        yield axes
