"""Communities as circles, near those with which they share friendships."""

import numpy as np
from markupsafe import Markup
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Circle, Rectangle
lazy import networkx as nx

from shieldgraph.model import Floats
from shieldgraph.report.communities import CommunityMap
from shieldgraph.report.pictures.svg import FAINT, GREY, INK, WIDTH, drawing, inline

_HEIGHT, _KEY = 230, 38
_LEAST_RADIUS, _FILLED = 10, 0.3
_COLOURS = LinearSegmentedColormap.from_list("exposure", ["#c9d8e6", "#f6dcc4", "#e2935e", "#8c2f12"])
_STEPS = 10


def community_map(title: str, found: CommunityMap, after: bool) -> Markup:
    sizes = np.array([each.users for each in found.communities])
    radii = np.clip(np.sqrt(_FILLED * WIDTH * _HEIGHT / np.pi * sizes / sizes.sum()), _LEAST_RADIUS, _HEIGHT / 4)
    places, links = _places(found, radii), found.links[: 2 * len(sizes)]
    with drawing(_HEIGHT + _KEY) as axes:
        for one, other, weight in links:
            axes.plot(*places[[one, other]].T, color=FAINT, linewidth=1 + 5 * weight / links[0][2], zorder=0)
        for number, (each, (x, y), radius) in enumerate(zip(found.communities, places, radii, strict=True), 1):
            share = (each.exposed_after or 0 if after else each.exposed) / each.private
            axes.add_patch(Circle((x, y), radius, facecolor=_COLOURS(share), edgecolor="white"))
            axes.text(x, y + 4, str(number), ha="center", color="white" if share > 0.72 else INK)
        for step in range(_STEPS):
            corner = step * WIDTH / _STEPS, _HEIGHT + 8
            axes.add_patch(Rectangle(corner, WIDTH / _STEPS, 9, color=_COLOURS(step / (_STEPS - 1)), linewidth=0))
        for x, text, side in ((0, "None exposed", "left"), (WIDTH, "All exposed", "right")):
            axes.text(x, _HEIGHT + 32, text, ha=side, color=GREY)
        return inline(axes, title)


def _places(found: CommunityMap, radii: Floats) -> Floats:
    """A spring layout, in which circles that overlap are then pushed apart."""
    graph = nx.complete_graph(len(radii))
    nx.set_edge_attributes(graph, 0.02, "weight")  # It keeps communities with no links in the picture.
    graph.add_weighted_edges_from(
        (one, other, (weight / found.links[0][2]) ** 0.5) for one, other, weight in found.links
    )
    box = np.array([WIDTH, _HEIGHT])
    places = box / 2 + 0.4 * box * np.array([*nx.spring_layout(graph, seed=0).values()]).round(3)
    for _ in range(300):
        apart = places[:, None] - places
        distances = np.hypot(*apart.T) + np.eye(len(radii)) + 1e-9
        overlaps = np.maximum(radii[:, None] + radii + 4 - distances, 0)
        places += (apart * (overlaps / distances / 3)[..., None]).sum(axis=1)
        places = np.clip(places, radii[:, None] + 1, box - radii[:, None] - 1)
    return places.round(1)
