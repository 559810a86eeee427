"""One person in the middle, and their friends around them."""

from collections import Counter

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.patches import Circle as Dot

from shieldgraph.model import Floats
from shieldgraph.report.pictures.svg import FAINT, GREY, INK, RUST, WIDTH, drawing, inline, label
from shieldgraph.report.text import legible
from shieldgraph.risk.residual.circle import Circle

_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#6b4c9a", "#8a6d1f")  # Mostly Okabe and Ito's.
_OTHER, _NEW = "#9aa3ad", "#23663f"
_PITCH, _LEAST_HEIGHT, _REACH, _DOT = 17, 170, 52, 5.5
_NAME_LENGTH = 12


def colours_of(circle: Circle) -> dict[str, str]:
    """For the values that are shown most. The others share a grey."""
    counts = Counter(each.shows for each in circle.friends if each.shows is not None)
    return dict(zip(sorted(counts, key=lambda value: (-counts[value], value)), _COLOURS, strict=False))


def height_of(circle: Circle) -> float:
    return max(_PITCH * ((len(circle.friends) + 1) // 2 + 1), _LEAST_HEIGHT)


def person(title: str, circle: Circle, after: bool) -> Markup:
    with drawing(height_of(circle)) as axes:
        draw_person(axes, circle, after)
        return inline(axes, title)


def draw_person(axes: Axes, circle: Circle, after: bool) -> None:
    """Everyone has the same place before and after."""
    middle, colours = np.array([WIDTH, height_of(circle)]) / 2, colours_of(circle)
    places = middle + _offsets(len(circle.friends), middle[1])
    present = [after or each.change != "added" for each in circle.friends]
    gone = [after and (circle.unlists or each.change == "dropped") for each in circle.friends]
    for one, other in circle.ties:
        if present[one] and present[other] and not (gone[one] or gone[other]):
            axes.plot(*places[[one, other]].T, color=FAINT, linewidth=0.7, zorder=0)
    for at in np.flatnonzero(present):
        friend, (x, y), left = circle.friends[at], places[at], places[at, 0] < middle[0]
        tells, new = friend.tells and not after, friend.change == "added"
        colour, width = (RUST, 2.5) if tells else (_NEW, 1.5) if new else (_OTHER, 1)
        axes.plot([middle[0], x], [middle[1], y], color=colour, linewidth=width, linestyle=":" if gone[at] else "-")
        fill = "white" if friend.shows is None else colours.get(friend.shows, _OTHER)
        axes.add_patch(Dot((x, y), _DOT, facecolor=fill, edgecolor=GREY, alpha=0.35 if gone[at] else 1, zorder=3))
        mark = "+" if new else "−" if after and friend.change == "dropped" else ""
        style = {"color": GREY if gone[at] else colour if tells or new else INK, "ha": "right" if left else "left"}
        label(axes, x + (-9 if left else 9), y + 4, mark + legible(friend.name, _NAME_LENGTH), **style)
    axes.add_patch(Dot(tuple(middle), 15, color=INK, zorder=4))
    axes.text(middle[0], middle[1] + 4, "You", ha="center", color="white", zorder=5)


def _offsets(count: int, half_height: float) -> Floats:
    """Down the left of an oval and up its right, evenly in height, so that the names can be level."""
    sides = []
    for size, side in (((count + 1) // 2, -1), (count // 2, 1)):
        down = np.linspace(-1, 1, size + 2)[1:-1]
        sides.append(np.column_stack([side * _REACH * np.sqrt(1 - 0.9 * down**2), -side * down * half_height]))
    return np.vstack(sides)
