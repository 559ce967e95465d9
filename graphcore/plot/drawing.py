"""A graph on Matplotlib axes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from graphcore.graph.graph import Graph
from graphcore.plot.axes import LITERAL, add_legend, given_or_new, shortened
from graphcore.plot.colors import SCALE, Coloring
from graphcore.plot.scene import MAX_VERTICES, Scene, column_for, compose

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Up to so many vertices are named, and so many edges get arrows.
_FEW_VERTICES, _FEW_EDGES = 50, 1000


def draw(
    graph: Graph,
    *,
    color: Any = None,
    size: Any = None,
    labels: Any = None,
    positions: Any = None,
    categorical: bool | None = None,
    max_vertices: int = MAX_VERTICES,
    seed: int = 0,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw a graph by a force-directed `layout`. Loops are not drawn.

    Parameters
    ----------
    graph : Graph
    color, size : VertexValues, array_like, dict, column name or expression, optional
        A value for each vertex. A circle's area is proportional to its size.
    labels : bool, or values as for `color`, optional
        What to write at each vertex. True writes the ids, as is the default up to 50 vertices.
    positions : array_like, dict or (x, y), optional
        Two numbers for each vertex instead of the layout, or two columns such as
        ``("longitude", "latitude")``.
    categorical : bool, optional
        Whether `color` names kinds or is a scale. By default partitions, text and columns of up
        to 18 different integers are kinds.
    max_vertices : int
        A larger graph without `positions` is drawn as its communities, and the title says so.
        They are those of `color`, if that is the result of `leiden` or the like.
    seed : int
    ax : Axes, optional
        By default, those of a new figure.

    Examples
    --------
    >>> g = gx.generators.planted_partition(4, 20)
    >>> ax = gx.plot.draw(g, color=gx.leiden(g), size=gx.pagerank(g))
    >>> ax.figure.savefig("graph.png")
    """
    scene = compose(graph, color, size, positions, categorical, max_vertices, seed)
    if labels is None or isinstance(labels, bool) or scene.caption:
        is_few = scene.table.height <= _FEW_VERTICES and not scene.caption
        is_wanted = is_few if labels is None else labels is not False
        texts = scene.table["id"].to_list() if is_wanted else []
    else:
        texts = column_for(graph, labels, "labels").to_list()
    ax = given_or_new(ax, (8, 7))
    _add_edges(ax, scene)
    _add_vertices(ax, scene)
    for (x, y), radius, text in zip(scene.points, scene.radii, texts, strict=False):
        if text is not None:
            ax.text(x, y + radius, shortened(text), ha="center", va="bottom", size=8, **LITERAL)
    _add_key(ax, scene.coloring)
    reach = np.abs(scene.points).max(axis=0, initial=0.3) + 0.1
    ax.set(xlim=(-reach[0], reach[0]), ylim=(-reach[1], reach[1]), aspect="equal")
    ax.set_axis_off()
    ax.set_title(scene.caption, size=10)
    return ax


def _add_edges(ax: "Axes", scene: Scene) -> None:
    from matplotlib.collections import LineCollection, PolyCollection

    is_drawn = scene.ends[0] != scene.ends[1]
    ends = scene.ends[:, is_drawn]
    lines, count = scene.points[ends.T], max(ends.shape[1], 1)
    style: dict[str, Any] = {"color": "#555555", "alpha": np.clip(7 / np.sqrt(count), 0.04, 0.6)}
    ax.add_collection(LineCollection(list(lines), linewidths=0.7 * scene.widths[is_drawn], **style))
    if scene.directed and count <= _FEW_EDGES:
        along = lines[:, 1] - lines[:, 0]
        along /= np.maximum(np.hypot(*along.T), 1e-9)[:, None]
        tips, across = lines[:, 1] - along * scene.radii[ends[1], None], along[:, ::-1] * [1, -1]
        corners = [tips, tips - 0.03 * along + 0.009 * across, tips - 0.03 * along - 0.009 * across]
        ax.add_collection(PolyCollection(list(np.stack(corners, axis=1)), linewidths=0, **style))


def _add_vertices(ax: "Axes", scene: Scene) -> None:
    from matplotlib.collections import EllipseCollection

    order = np.argsort(-scene.radii, kind="stable")
    widths = 2 * scene.radii[order]
    circles = EllipseCollection(
        widths,
        widths,
        np.zeros(len(order)),
        units="xy",
        offsets=scene.points[order],
        offset_transform=ax.transData,
        facecolors=np.array(scene.coloring.colors)[order].tolist(),
        edgecolors="white",
        linewidths=np.minimum(0.6, 15 * widths),
        zorder=3,
    )
    ax.add_collection(circles)


def _add_key(ax: "Axes", coloring: Coloring) -> None:
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import Normalize
    from matplotlib.lines import Line2D

    if coloring.limits is not None:
        scale = ScalarMappable(Normalize(*coloring.limits), SCALE)
        ax.figure.colorbar(scale, ax=ax, shrink=0.5).set_label(coloring.name, **LITERAL)
    elif coloring.key:
        dots = [Line2D([], [], color=own, marker="o", linestyle="") for _, own in coloring.key]
        add_legend(ax, dots, [text for text, _ in coloring.key], coloring.name)
