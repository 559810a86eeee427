"""Charts as SVG for use inside a page: no ids, links, namespaces or dates."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from xml.etree import ElementTree

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from shieldgraph.report.groups import Group
from shieldgraph.risk.audit.summary import CalibrationPoint
from shieldgraph.risk.share import Share

_INK, _GREY, _FAINT, _BLUE, _RUST = "#1d2733", "#566270", "#e1e5ea", "#2b5f8e", "#a8401c"
_WIDTH, _TICKS = 400, (0, 0.25, 0.5, 0.75, 1)
_LABEL, _BAR, _GAP = 16, 10, 5  # Heights, in points.
_TEXT = "{http://www.w3.org/2000/svg}text"
_SETTINGS = frozendict(
    {"svg.fonttype": "none", "font.size": 12, "text.color": _INK, "xtick.color": _GREY, "ytick.color": _GREY}
)


def bars(title: str, labels: Sequence[str], *series: Sequence[Share | Group], mark: float | None = None) -> Markup:
    """A labelled row for each share, with a dashed line at `mark`. Of two series, the first is hollow."""
    pitch = _LABEL + len(series) * (_BAR + 2) + _GAP
    tops = pitch * np.arange(len(labels))
    with _axes(pitch * len(labels), left=12, below=22) as axes:
        axes.set(ylim=(pitch * len(labels), 0), yticks=[])
        for row, top in enumerate(tops):
            axes.text(0.008, float(top) + _LABEL - 4, "label", gid=f"label-{row}")
        for at, shares in enumerate(series):
            middles, fill = tops + _LABEL + at * (_BAR + 2) + _BAR / 2, _BLUE if at == len(series) - 1 else "white"
            axes.barh(middles, [each.share for each in shares], _BAR, color=fill, edgecolor=_BLUE, linewidth=1)
            for middle, each in zip(middles, shares, strict=True):
                if isinstance(each, Share):
                    _whisker(axes, each, middle)
        if mark is not None:  # In pieces, so that it crosses no label.
            down = (tops[:, None] + [_LABEL - 1, pitch - 2, np.nan]).ravel()
            axes.plot([mark] * len(down), down, color="white", linewidth=4, solid_capstyle="butt")
            axes.plot([mark] * len(down), down, color=_RUST, linewidth=2, dashes=(2, 1))
        return _svg(axes, title, labels)


def calibration(title: str, points: Sequence[CalibrationPoint]) -> Markup:
    stated, seen = [point.confidence for point in points], [point.accuracy for point in points]
    with _axes(320, left=60, below=40) as axes:
        axes.set(ylim=(0, 1), xlabel="Stated confidence", ylabel="Guesses that were right")
        axes.set_yticks(_TICKS, [f"{tick:.0%}" for tick in _TICKS])
        axes.plot([0, 1], [0, 1], color=_RUST, dashes=(3, 2))
        axes.plot(stated, seen, color=_BLUE)
        for point in zip(stated, seen, strict=True):
            axes.add_patch(Circle(point, 0.012, color=_BLUE, zorder=3))
        return _svg(axes, title)


def _whisker(axes: Axes, share: Share, middle: float) -> None:
    across, down = [share.low] * 3 + [share.high] * 3, middle + np.array([-3, 3, 0, 0, -3, 3])
    for colour, width in (("white", 2.8), (_INK, 1.2)):  # The halo keeps it visible on a solid bar.
        axes.plot(across, down, color=colour, linewidth=width, zorder=5)


@contextmanager
def _axes(height: float, left: float, below: float) -> Iterator[Axes]:
    """Margins are fixed, as a layout engine would take longer than the drawing."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()  # The page must not depend on anyone's matplotlibrc.
        matplotlib.rcParams.update(_SETTINGS)  # type: ignore[arg-type]
        total = height + below + 8
        figure = Figure((_WIDTH / 72, total / 72), frameon=False)
        axes = figure.add_axes((left / _WIDTH, below / total, 1 - (left + 20) / _WIDTH, height / total), frameon=False)
        axes.set(xlim=(0, 1), axisbelow=True)
        axes.set_xticks(_TICKS, [f"{tick:.0%}" for tick in _TICKS])
        axes.tick_params(bottom=False, left=False, length=0, pad=6, labelsize=11)
        axes.grid(color=_FAINT)
        yield axes


def _svg(axes: Axes, title: str, labels: Sequence[str] = ()) -> Markup:
    """Labels are set only now, so matplotlib never reads the input's text as mathematics or seeks its glyphs."""
    for artist in axes.findobj():
        artist.set_clip_on(False)
    drawn = io.BytesIO()
    axes.figure.canvas.print_figure(drawn, format="svg")
    root = ElementTree.fromstring(drawn.getvalue())
    for row, label in enumerate(labels):
        for text in root.iterfind(f".//*[@id='label-{row}']/{_TEXT}"):
            text.text = label
    root[:] = root.findall("{*}g")
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib.pop("id", None)
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": title}
    return Markup(" ".join(ElementTree.tostring(root, "unicode").split()))
