"""What is given of each window: a row of a live table, a line of JSON, or all its values."""

import collections
import contextlib
import json
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from graphcore.cli.analysis import part_sizes
from graphcore.cli.messages import say
from graphcore.cli.outputs import rich_table

if TYPE_CHECKING:
    import polars as pl

    from graphcore.streaming.window import Window

_LEADERS_SHOWN = 3
# The table's heading, and the lines around it.
_MARGIN_LINES = 6


def values_of(window: "Window") -> "pl.DataFrame":
    """Give a row for each vertex, with each tracked value. Partitions have their stable labels."""
    values = {
        name: (window.labels if name in window.labels else window.results)[name]
        for name in window.results
    }
    frames: list[pl.DataFrame] = [own.to_frame() for own in values.values()]
    frames = frames or [window.graph.vertices]
    return frames[0].select(
        "id", **{name: frame[:, -1] for name, frame in zip(values, frames, strict=False)}
    )


def summary(window: "Window", top: int) -> dict[str, Any]:
    """Describe a window and the leaders of each of its results, in types that JSON has."""
    bounds = {"start": window.start, "end": window.end}
    facts = {
        name: time.isoformat() if hasattr(time, "isoformat") else time
        for name, time in bounds.items()
    }
    facts |= {"partial": window.partial, "vertices": window.num_vertices, "edges": window.num_edges}
    return facts | {
        name: _leaders(window, name, top or window.num_vertices) for name in window.results
    }


def _leaders(window: "Window", name: str, top: int) -> dict[str, Any]:
    if name in window.labels:
        sizes = part_sizes(window.labels[name])
        events = {"merges": window.merges[name].height, "splits": window.splits[name].height}
        return {"count": sizes.height, **events, "top": sizes.head(top).to_dicts()}
    result = window.results[name]
    if hasattr(result, "path_to"):
        reached = int((result < float("inf")).sum())
        return {"reached": reached, "top": result.top(min(top, reached), largest=False).to_dicts()}
    total = {"total": result.info["total"]} if "total" in result.info else {}
    return total | {"top": result.top(top).to_dicts()}


def _cell(fact: Any) -> Any:
    if not isinstance(fact, dict):
        return fact
    if "count" in fact:
        return f"{fact['count']:,}, largest {fact['top'][0]['size'] if fact['top'] else 0:,}"
    if "reached" in fact:
        return f"{fact['reached']:,} reached"
    if "total" in fact:
        return f"{fact['total']:,}"
    return ", ".join("{} ({:.3g})".format(*entry.values()) for entry in fact["top"])


def _row(window: "Window") -> dict[str, Any]:
    facts = summary(window, _LEADERS_SHOWN)
    facts["end"] = f"{facts['end']}{'*' * facts.pop('partial')}"
    return {name: _cell(fact) for name, fact in facts.items()}


@contextlib.contextmanager
def reporting(top: int) -> Iterator[Callable[["Window"], None]]:
    """Give a function that shows one window."""
    if not sys.stdout.isatty():
        yield lambda window: print(json.dumps(summary(window, top)), flush=True)
        return
    import polars as pl
    from rich.live import Live

    rows: collections.deque[dict[str, Any]] = collections.deque()
    count = 0

    def show(window: "Window") -> None:
        nonlocal count
        count += 1
        rows.append(_row(window))
        if len(rows) > max(1, live.console.height - _MARGIN_LINES):
            rows.popleft()

    with Live(get_renderable=lambda: rich_table(pl.DataFrame(rows.copy()))) as live:
        yield show
    say(f"Windows: {count:,}; * marks one that overhangs the data. A pipe gets them all, as JSON.")
