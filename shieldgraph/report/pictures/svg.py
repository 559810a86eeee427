"""Figures as SVG for use inside a page: no ids, links, namespaces or dates."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from xml.etree import ElementTree

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

INK, GREY, FAINT, BLUE, RUST = "#1d2733", "#566270", "#e1e5ea", "#2b5f8e", "#a8401c"
WIDTH = 288
"""In points. The narrowest phone leaves as many pixels, so text is never shown smaller than it is drawn."""
_SETTINGS = frozendict(
    {"svg.fonttype": "none", "font.size": 12, "text.color": INK, "xtick.color": GREY, "ytick.color": GREY}
)
_LABEL = "label"
_TEXT = "{http://www.w3.org/2000/svg}text"


@contextmanager
def canvas(height: float) -> Iterator[Figure]:
    with matplotlib.rc_context():
        matplotlib.rcdefaults()  # The page must not depend on anyone's matplotlibrc.
        matplotlib.rcParams.update(_SETTINGS)  # type: ignore[arg-type]
        yield Figure((WIDTH / 72, height / 72), frameon=False)


def in_points(axes: Axes, height: float) -> Axes:
    """With no frame, and its origin at the top left."""
    axes.set(xlim=(0, WIDTH), ylim=(height, 0), aspect="equal")
    axes.set_axis_off()
    return axes


@contextmanager
def drawing(height: float) -> Iterator[Axes]:
    with canvas(height) as figure:
        yield in_points(figure.add_axes((0, 0, 1, 1)), height)


def label(axes: Axes, x: float, y: float, text: str, **style: Any) -> None:
    """For any text that came from the input."""
    axes.text(x, y, text, gid=_LABEL, parse_math=False, **style)


def inline(axes: Axes, title: str) -> Markup:
    """Labels go in only after the drawing, so that matplotlib never seeks their glyphs."""
    labels = [each for each in axes.findobj(Text) if each.get_gid() == _LABEL]
    texts = [each.get_text() for each in labels]
    for at, each in enumerate(labels):
        each.set(text=_LABEL, gid=f"{_LABEL}-{at}")
    for artist in axes.findobj():
        artist.set_clip_on(False)
    drawn = io.BytesIO()
    axes.figure.canvas.print_figure(drawn, format="svg")
    root = ElementTree.fromstring(drawn.getvalue())
    for at, text in enumerate(texts):
        for element in root.iterfind(f".//*[@id='{_LABEL}-{at}']/{_TEXT}"):
            element.text = text
    root[:] = root.findall("{*}g")
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib.pop("id", None)
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": title}
    return Markup(" ".join(ElementTree.tostring(root, "unicode").split()))
