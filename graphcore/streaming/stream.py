"""`Stream`: a sequence of batches, each a Polars frame."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import polars as pl

from graphcore.arguments import flag
from graphcore.errors import InputError
from graphcore.streaming.aggregates import check_aggregates
from graphcore.streaming.window import EdgeRules, Follower, Window
from graphcore.streaming.windowing import Windower, WindowRules


class Stream:
    """Batches of rows. `from_batches` and `replay` make one.

    Parameters
    ----------
    batches : function
        Given the name of the time column, if there is one, it gives the batches.
    directed : bool
        What the source says about its edges.
    """

    def __init__(
        self, batches: Callable[[str | None], Iterable[pl.DataFrame]], directed: bool = True
    ) -> None:
        self._batches, self._directed = batches, directed

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return iter(self._batches(None))

    def graph_windows(
        self,
        length: Any = None,
        slide: Any = None,
        *,
        time: str | None = None,
        time_unit: str | None = None,
        lateness: Any = None,
        max_skew: Any = None,
        late: Callable[[pl.DataFrame], Any] | list[pl.DataFrame] | None = None,
        empty: bool = False,
        src: str = "src",
        dst: str = "dst",
        directed: bool | None = None,
        key: str | None = None,
        sign: str | None = None,
        track: Mapping[str, Any] | None = None,
        aggregate: Mapping[str, tuple[Any, ...]] | None = None,
    ) -> Iterator[Window]:
        """Give a graph for each window of the stream, in order.

        A window is ``[start, end)``, and starts at a multiple of the slide. What comes out does
        not depend on how the rows were cut into batches.

        Parameters
        ----------
        length, slide : duration or number, optional
            Such as ``"7d"``, a timedelta, or a number in the unit of the times. With only a length
            the windows tumble, and with only a slide they grow from the first row.
        time : str, optional
            A column of datetimes or numbers. Without it, lengths count rows.
        time_unit : {"ns", "us", "ms", "s", "m", "h", "d"}, optional
            What numeric times count, which lets lengths be durations.
        lateness : duration or number, optional
            How long a window stays open after a row at its end has come.
        max_skew : duration or number, optional
            A row that is further than this ahead of all before it is treated as a late one.
        late : list or function, optional
            Where frames of late rows go. Without it a late row raises `LateDataError`.
        empty : bool
            Also give the windows between rows that have none.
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
            raise InputError(
                "sign= needs key=, the column by which a row names the edge it reverses"
            )
        if not (late is None or callable(late) or hasattr(late, "append")):
            raise InputError(f"late must be a list or a function, not {late!r:.60}")
        direction = self._directed if directed is None else flag("directed", directed)
        follower = Follower(
            EdgeRules(src, dst, direction, key, sign, check_aggregates(aggregate)), track or {}
        )
        windower = Windower(
            WindowRules(length, slide, time, time_unit, lateness, max_skew, late, empty)
        )

        def windows() -> Iterator[Window]:
            for batch in self._batches(time):
                for span in windower.push(batch):
                    yield follower.window(span, windower.ticks)  # type: ignore[arg-type]
            for span in windower.finish():
                yield follower.window(span, windower.ticks)  # type: ignore[arg-type]

        return windows()
