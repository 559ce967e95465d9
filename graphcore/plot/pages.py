"""A graph as one page that needs no server and loads nothing.

Users' text is only ever in a block of JSON, from which the script shows it as text.
"""

import base64
import hashlib
import json
from importlib import resources
from typing import Any

from graphcore.graph.graph import Graph
from graphcore.io.outputs import Output
from graphcore.plot.scene import MAX_VERTICES, compose


def write_html(
    graph: Graph,
    path: Any,
    *,
    color: Any = None,
    size: Any = None,
    positions: Any = None,
    categorical: bool | None = None,
    max_vertices: int = MAX_VERTICES,
    seed: int = 0,
    title: str = "Graph",
) -> None:
    """Write a page with pan, zoom, hover and search. The other arguments are those of `draw`.

    Parameters
    ----------
    graph : Graph
        The page holds every vertex column, to show on hovering.
    path : path or file
    title : str

    Examples
    --------
    >>> g = gx.Graph.from_edges(["a", "b"], ["b", "c"])
    >>> gx.plot.write_html(g, "graph.html", size=gx.pagerank(g))
    """
    scene = compose(graph, color, size, positions, categorical, max_vertices, seed)
    data = {
        "title": str(title),
        "caption": scene.caption or f"{graph.num_vertices:,} vertices, {graph.num_edges:,} edges",
        "scope": "among the best connected members" if scene.caption else "",
        "points": scene.points.round(5).tolist(),
        "radii": scene.radii.round(5).tolist(),
        "colors": scene.coloring.colors,
        "key": [scene.coloring.name, scene.coloring.key],
        "ends": scene.ends.tolist(),
        "widths": scene.widths.round(2).tolist(),
        "directed": scene.directed,
        "columns": scene.table.columns,
        # As text, since JavaScript would round a 64-bit id.
        "rows": [list(map(_as_text, row)) for row in scene.table.iter_rows()],
    }
    files = resources.files(__package__)
    script = files.joinpath("page.js").read_text("utf-8")
    page = files.joinpath("page.html").read_text("utf-8").replace("SCRIPT", script)
    page = page.replace(
        "DIGEST", base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    )
    page = page.replace("DATA", json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"))
    with Output(path) as output, output.open() as file:
        file.write(page.encode())


def _as_text(value: Any) -> str | None:
    return value if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
