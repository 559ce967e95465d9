"""Windows of rows, and of graphs."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from graphcore.arguments import flag
from graphcore.errors import InputError
from graphcore.streaming.aggregates import check_aggregates
from graphcore.streaming.follower import Follower
from graphcore.streaming.pipelines.flow import ancestry
from graphcore.streaming.pipelines.steps import Node, Setting
from graphcore.streaming.pipelines.window_steps import Windows
from graphcore.streaming.window import EdgeRules
from graphcore.streaming.windowing import WindowRules

if TYPE_CHECKING:
    from graphcore.streaming.stream import Stream


def window(
    stream: "Stream",
    length: Any = None,
    slide: Any = None,
    *,
    time: str | None = None,
    time_unit: str | None = None,
    lateness: Any = None,
    max_skew: Any = None,
    late: Any = None,
    empty: bool = False,
) -> "Stream":
    """Give a batch with the rows of each window.

    By event time a window is ``[start, end)``, and starts at a multiple of the slide. What
    comes out then does not depend on how the rows were cut into batches.

    Parameters
    ----------
    length, slide : duration or number, optional
        Such as ``"7d"``, a timedelta, or a number in the unit of the times. With only a length
        the windows tumble, and with only a slide they grow from the first row.
    time : str, optional
        A column of datetimes or numbers. Without it, durations are in batch time and
        numbers count rows.
    time_unit : {"ns", "us", "ms", "s", "m", "h", "d"}, optional
        What numeric times count, which lets lengths be durations.
    lateness : duration or number, optional
        How long a window stays open after a row at its end has come.
    max_skew : duration or number, optional
        A row that is further than this ahead of all before it is treated as a late one.
    late : list, function or "reject", optional
        Where frames of late rows go; "reject" is the context's dead letters. Without it a
        late row raises `LateDataError`.
    empty : bool
        Also give the windows between rows that have none.

    Examples
    --------
    >>> rows = gx.streaming.from_batches([{"t": [1, 6, 12]}])
    >>> [b["t"].to_list() for b in rows.window(10, 5, time="t")]
    [[1], [1, 6], [6, 12], [12]]
    """
    rules = _checked(WindowRules(length, slide, time, time_unit, lateness, max_skew, late, empty))
    return stream._then(
        _node("window", stream, rules, lambda setting: Windows(setting, rules)), rules
    )


def graph_windows(
    stream: "Stream",
    length: Any = None,
    slide: Any = None,
    *,
    time: str | None = None,
    time_unit: str | None = None,
    lateness: Any = None,
    max_skew: Any = None,
    late: Any = None,
    empty: bool = False,
    src: str = "src",
    dst: str = "dst",
    directed: bool | None = None,
    key: str | None = None,
    sign: str | None = None,
    track: Mapping[str, Any] | None = None,
    aggregate: Mapping[str, tuple[Any, ...]] | None = None,
) -> "Stream":
    """Give a stream with a `Window` for each window, in order.

    Parameters
    ----------
    length, slide, time, time_unit, lateness, max_skew, late, empty
        As in `window`.
    src, dst : str
        The columns that hold the ids.
    directed : bool, optional
        By default what a replayed file declares, or else true.
    key, sign : str, optional
        A row with a negative `sign` reverses the edge with its `key`, from its own time on.
    track : dict, optional
        By name, an algorithm, or a pair of one and a dict of its options.
    aggregate : dict, optional
        By column name, such as ``("out", "sum", "amount")`` or ``("in", "distinct")``.

    Examples
    --------
    >>> rows = {"src": [1, 2, 3], "dst": [2, 3, 4], "t": [0, 5, 12]}
    >>> events = gx.streaming.from_batches([rows])
    >>> for w in events.graph_windows(10, time="t", track={"hops": (gx.bfs, {"source": 1})}):
    ...     print(w.start, w.end, w.results["hops"].to_dict())
    0 10 {1: 0.0, 2: 1.0, 3: 2.0}
    10 20 {3: inf, 4: inf}
    """
    if sign is not None and key is None:
        raise InputError("sign= needs key=, the column by which a row names the edge it reverses")
    declared = all(node.directed for node in ancestry([stream._node]))
    direction = declared if directed is None else flag("directed", directed)
    edges = EdgeRules(src, dst, direction, key, sign, check_aggregates(aggregate))
    rules = _checked(WindowRules(length, slide, time, time_unit, lateness, max_skew, late, empty))

    def make(setting: Setting) -> Windows:
        follower = Follower(edges, track or {}, saving=setting.progress.checkpointing)
        step = Windows(setting, rules, follower=follower)
        step.firm = {**step.firm, **edges._asdict(), "track": follower.description}
        return step

    return stream._then(_node("graph_windows", stream, rules, make, algorithms=track))


def _node(
    name: str, stream: "Stream", rules: WindowRules, make: Callable[[Setting], Windows], **more: Any
) -> Node:
    about = {"lateness": rules.lateness, "max_skew": rules.max_skew, "empty": rules.empty}
    return Node(name, make, (stream._node,), about | more, rules.time)


def _checked(rules: WindowRules) -> WindowRules:
    """Refuse what no stream's windows could mean."""
    if rules.length is None and rules.slide is None:
        raise InputError("windows need a length, or for growing windows a slide")
    if rules.time is None and (rules.lateness or rules.max_skew or rules.time_unit):
        raise InputError("windows by time need time=, the name of the column that holds it")
    late = rules.late
    if not (late is None or callable(late) or hasattr(late, "append") or late == "reject"):
        raise InputError(f"late must be a list, a function or 'reject', not {late!r:.60}")
    return rules
