"""Charts of a graph's degrees, and of a result as it changes."""

import numbers
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from graphcore.arguments import flag, one_of, whole_number
from graphcore.errors import InputTypeError, NotFoundError
from graphcore.graph.graph import Graph, require_graph
from graphcore.graph.values import VertexValues
from graphcore.plot.axes import LITERAL, add_legend, given_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Degrees that reach this many times the least are shown on logarithmic axes.
_WIDE_RANGE = 30


def degree_distribution(
    graph: Graph, direction: str = "both", *, cumulative: bool = False, ax: "Axes | None" = None
) -> "Axes":
    """Chart how many vertices have each degree, on logarithmic axes if the degrees vary widely.

    Parameters
    ----------
    graph : Graph
    direction : {"both", "out", "in"}
    cumulative : bool
        Count the vertices with at least each degree, which shows a heavy tail better.
    ax : Axes, optional
        By default, those of a new figure.

    Examples
    --------
    >>> ax = gx.plot.degree_distribution(gx.Graph.from_edges([1, 1], [2, 3]))
    >>> ax.lines[0].get_xydata().tolist()
    [[1.0, 2.0], [2.0, 1.0]]
    """
    degrees, counts = np.unique(
        np.asarray(require_graph(graph).degrees(direction)), return_counts=True
    )
    totals = counts[::-1].cumsum()[::-1] if flag("cumulative", cumulative) else counts
    ax, positive = given_or_new(ax), degrees[degrees > 0]
    if len(positive) and positive[-1] >= _WIDE_RANGE * positive[0]:
        ax.set(xscale="log", yscale="log")
        if not degrees[0]:
            ax.set_title(f"Not shown: {counts[0]:,} vertices of degree 0", size=10)
            degrees, totals = positive, totals[1:]
    else:
        ax.locator_params(integer=True)
    ax.plot(degrees, totals, "o", markersize=4)
    kind = "degree" if direction == "both" else f"{direction}-degree"
    ax.set(xlabel=kind, ylabel=f"vertices with {'at least ' * cumulative}that {kind}")
    return ax


def over_time(
    history: Iterable[Any] | Mapping[Any, Any],
    name: str | None = None,
    *,
    ids: Iterable[Any] | None = None,
    top: int = 5,
    ax: "Axes | None" = None,
) -> "Axes":
    """Chart a tracked result: a number, the count of a partition's parts, or some vertices' values.

    Parameters
    ----------
    history : windows, or dict
        Windows from ``graph_windows``, each charted at its end, or results by time.
    name : str, optional
        Which of the windows' results, if they have several.
    ids : ids, optional
        The vertices to follow. A line has a gap where its vertex is absent.
    top : int
        Without `ids`, follow this many: those that reach the highest values.
    ax : Axes, optional
        By default, those of a new figure.

    Examples
    --------
    >>> edges = {"src": [1, 3, 2], "dst": [2, 4, 3], "day": [0, 0, 1]}
    >>> track = {"groups": gx.connected_components}
    >>> windows = gx.streaming.from_batches([edges]).graph_windows(slide=1, time="day", track=track)
    >>> gx.plot.over_time(windows, "groups").lines[0].get_xydata().tolist()
    [[1.0, 2.0], [2.0, 1.0]]
    """
    name, times, results = _read_history(history, name, counting=ids is None)
    if all(isinstance(own, numbers.Real) for own in results):
        lines = {}
    elif all(isinstance(own, VertexValues) and own.ndim == 1 for own in results):
        followed = _leaders(results, whole_number("top", top, 1)) if ids is None else ids
        followed = [followed] if results[0].vertex_index.is_one_key(followed) else list(followed)
        lines = {str(key): [_value_of(own, key) for own in results] for key in followed}
        for key in followed:
            if not any(own.vertex_index.matches(key) for own in results):
                raise NotFoundError(f"vertex {key!r} is in none of the results")
    else:
        raise InputTypeError("each result must be a number, or have one for each vertex")
    ax = given_or_new(ax)
    handles = [ax.plot(times, own, ".-")[0] for own in list(lines.values()) or [results]]
    if lines:
        add_legend(ax, handles, list(lines), "")
    ax.set_ylabel(name or (results[0].name if lines else ""), **LITERAL)
    ax.set_xlabel("time" if isinstance(history, Mapping) else "end of window")
    if times and not isinstance(times[0], numbers.Real):
        ax.tick_params("x", labelrotation=30)
    return ax


def _read_history(
    history: Any, name: str | None, *, counting: bool
) -> tuple[str | None, list[Any], list[Any]]:
    """Give the result's name, the times and the results. If `counting`, a partition is a count."""
    times, results = [], []
    for step in sorted(history) if isinstance(history, Mapping) else history:
        if isinstance(history, Mapping):
            time, result = step, history[step]
        elif not hasattr(step, "results"):
            raise InputTypeError("pass windows, or a dict of results by time")
        else:
            only = next(iter(step.results)) if len(step.results) == 1 else None
            name = one_of("name", name or only, list(step.results))
            time, result = step.end, step.results[name]
        if counting and isinstance(result, VertexValues) and "count" in result.info:
            result = result.info["count"]
        times.append(time)
        results.append(result)
    return name, times, results


def _leaders(results: list[VertexValues], count: int) -> list[Any]:
    peaks: dict[Any, float] = {}
    for result in results:
        values = np.asarray(result, float)
        finite = np.flatnonzero(np.isfinite(values))
        for at in finite[np.argsort(-values[finite], kind="stable")[:count]]:
            key = result.vertex_index.key(at)
            peaks[key] = max(peaks.get(key, -np.inf), values[at])
    return sorted(peaks, key=peaks.__getitem__, reverse=True)[:count]


def _value_of(result: VertexValues, key: Any) -> float:
    return float(result.loc[key]) if result.vertex_index.matches(key) else np.nan
