"""`Stream`: a description of batches, each a Polars frame, and of what is done to them."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import polars as pl

from graphcore.arguments import flag, one_of
from graphcore.errors import InputError, InputTypeError
from graphcore.graph.tables import TableLike, as_frame
from graphcore.streaming.operators import keyed, windows
from graphcore.streaming.pipelines import frames
from graphcore.streaming.pipelines.flow import ancestry
from graphcore.streaming.pipelines.reducing import Key, Reduction, as_keys
from graphcore.streaming.pipelines.running import Run, RunRules
from graphcore.streaming.pipelines.steps import Batch, Node, PerBatch, Setting
from graphcore.streaming.pipelines.window_steps import Windows
from graphcore.streaming.trackers.base import Tracked
from graphcore.streaming.windowing import WindowRules


class Stream:
    """Batches of rows, from a function such as `from_socket`. Methods give new streams.

    Nothing is read until a `Context` runs it, or it is iterated, which gives each batch's rows.
    """

    def __init__(self, node: Node, window: WindowRules | None = None) -> None:
        # Straight after `window`, its rules let totals be kept by pane in place of the rows.
        self._node, self._window = node, window

    def __repr__(self) -> str:
        return f"<Stream: {', '.join(node.name for node in ancestry([self._node]))}>"

    def __iter__(self) -> Iterator[Any]:
        return (batch.rows for batch in self.batches())

    def batches(self) -> Iterator[Batch]:
        """Run the stream in this thread, and give each `Batch`, which knows its id and window.

        Examples
        --------
        >>> windows = gx.streaming.from_batches([{"t": [1, 12]}]).window(10, time="t")
        >>> [(batch.id, batch.start) for batch in windows.batches()]
        [(0, 0), (1, 10)]
        """
        return iter(Run([self._node], RunRules()))

    def _then(self, node: Node, window: WindowRules | None = None) -> "Stream":
        """Make a stream, for the operators, whose modules cannot import this one."""
        return Stream(node, window)

    def _each(
        self, name: str, function: Callable[..., Any], *others: "Stream", **about: Any
    ) -> "Stream":
        """Apply a function to each `Batch`, with the same one of some other streams."""
        if wrong := [other for other in others if not isinstance(other, Stream)]:
            raise InputTypeError(f"{name} takes streams, not {type(wrong[0]).__name__}")
        parents = tuple(stream._node for stream in (self, *others))
        return Stream(Node(name, lambda _: PerBatch(function, len(parents)), parents, about))

    def _frames(self, name: str, function: Callable[[pl.DataFrame], Any], **about: Any) -> "Stream":
        return self._each(name, frames.on_rows(name, function), **about)

    def map(self, *columns: Any, **named: Any) -> "Stream":
        """Add or replace columns, by Polars expressions.

        Examples
        --------
        >>> [b.rows() for b in gx.streaming.from_batches([{"n": [1]}]).map(twice=2 * pl.col("n"))]
        [[(1, 2)]]
        """
        frames.refuse_functions("map", *columns, *named.values())
        return self._frames(
            "map", lambda rows: rows.with_columns(*columns, **named), columns=[columns, named]
        )

    def select(self, *columns: Any, **named: Any) -> "Stream":
        """Keep only some columns or expressions.

        Examples
        --------
        >>> [b.rows() for b in gx.streaming.from_batches([{"a": [1], "b": [2]}]).select("b")]
        [[(2,)]]
        """
        frames.refuse_functions("select", *columns, *named.values())
        return self._frames(
            "select", lambda rows: rows.select(*columns, **named), columns=[columns, named]
        )

    def flat_map(self, *keep: str, **lists: pl.Expr) -> "Stream":
        """Give a row for each item of some lists, with the columns to `keep`.

        Examples
        --------
        >>> lines = gx.streaming.from_batches([{"line": ["to be", "or"]}])
        >>> [b["word"].to_list() for b in lines.flat_map(word=pl.col("line").str.split(" "))]
        [['to', 'be', 'or']]
        """
        frames.refuse_functions("flat_map", *keep, *lists.values())
        if not lists:
            raise InputError("name the list, as in flat_map(word=pl.col('line').str.split(' '))")

        def flattened(rows: pl.DataFrame) -> pl.DataFrame:
            return rows.select(*keep, **lists).explode(
                *lists, empty_as_null=False, keep_nulls=False
            )

        return self._frames("flat_map", flattened, columns=[keep, lists])

    def filter(self, *predicates: pl.Expr) -> "Stream":
        """Keep the rows for which some expressions are all true.

        Examples
        --------
        >>> [b.rows() for b in gx.streaming.from_batches([{"n": [1, 2]}]).filter(pl.col("n") > 1)]
        [[(2,)]]
        """
        frames.refuse_functions("filter", *predicates)
        if any(isinstance(own, str) for own in predicates):
            raise InputTypeError(
                "filter takes expressions, as in pl.col('n') > 1; for text use sql"
            )
        return self._frames("filter", lambda rows: rows.filter(*predicates), predicates=predicates)

    def transform(
        self, function: Callable[..., Any], *others: "Stream", with_time: bool = False
    ) -> "Stream":
        """Apply any function to each batch's rows, or to each `Window` of a graph.

        Parameters
        ----------
        function : function
            It gives a table or `VertexValues`. A restart may run it again on the same rows.
        *others : Stream
            Their rows of the same batch are its further arguments.
        with_time : bool
            Pass the batch's time last.

        Examples
        --------
        >>> numbers = gx.streaming.from_batches([{"n": [1, 3]}])
        >>> [b.item() for b in numbers.transform(lambda t: t.tail(1))]
        [3]
        """
        if not callable(function):
            raise InputTypeError(f"transform takes a function, not {function!r:.60}")
        apply = frames.transforming(function, with_time=flag("with_time", with_time))
        return self._each("transform", apply, *others, code=function)

    def sql(self, query: str, **tables: "Stream | TableLike") -> "Stream":
        """Run a query in Polars' SQL on each batch, which is the table ``batch``.

        Parameters
        ----------
        query : str
        **tables : Stream or table
            More that it may name.

        Examples
        --------
        >>> numbers = gx.streaming.from_batches([{"n": [1, 3]}])
        >>> [b.item() for b in numbers.sql("SELECT SUM(n) FROM batch")]
        [4]
        """
        streams = {name: own for name, own in tables.items() if isinstance(own, Stream)}
        fixed = {name: as_frame(own, name) for name, own in tables.items() if name not in streams}
        run = frames.querying(query, ["batch", *streams], fixed)
        return self._each("sql", run, *streams.values(), query=query, tables=fixed)

    def union(self, *others: "Stream") -> "Stream":
        """Put the rows of other streams' batches below this one's.

        Examples
        --------
        >>> one, two = (gx.streaming.from_batches([{"n": [n]}]) for n in (1, 2))
        >>> [b["n"].to_list() for b in one.union(two)]
        [[1, 2]]
        """
        return self._each("union", frames.united, *others)

    def join(self, other: "Stream | TableLike", on: Key, how: str = "inner") -> "Stream":
        """Join each batch with the same batch of another stream, or with a table.

        Parameters
        ----------
        other : Stream or table
        on : str or list of str
        how : {"inner", "left", "right", "full", "semi", "anti"}

        Examples
        --------
        >>> words = gx.streaming.from_batches([{"word": ["the", "graph"]}])
        >>> [b.rows() for b in words.join({"word": ["the"]}, "word", "anti")]
        [[('graph',)]]
        """
        keys, how = as_keys(on), one_of("how", how, frames.JOINS)
        if isinstance(other, Stream):
            return self._each("join", frames.joining(keys, how), other, on=keys, how=how)
        table = as_frame(other, "the table to join")
        return self._each("join", frames.joining(keys, how, table), table=table, on=keys, how=how)

    def _reduced(self, name: str, keys: list[str], totals: Mapping[str, Any]) -> "Stream":
        reduction, rules = Reduction(keys, totals), self._window
        if rules is None or not reduction.mergeable:
            return self._frames(
                name, lambda rows: reduction.final(reduction.partial(rows)), key=keys, totals=totals
            )
        node = self._node

        def by_panes(setting: Setting) -> Windows:
            step = Windows(setting, rules, reduction)
            step.firm = {**step.firm, "key": keys, "totals": totals}
            return step

        return Stream(Node(f"window with {name}", by_panes, node.parents, node.about, node.time))

    def reduce_by_key(self, key: Key, /, **totals: Any) -> "Stream":
        """Give a row of totals for each key in a batch or a window, in order of first row.

        Parameters
        ----------
        key : str or list of str
        **totals
            ``"count"``; ``"sum"``, ``"mean"``, ``"min"`` or ``"max"`` of the column of that name;
            ``(rule, column)``; or any Polars aggregation. Straight after `window`, named rules
            merge the totals of its panes and keep no rows.

        Examples
        --------
        >>> paid = gx.streaming.from_batches([{"who": ["a", "b", "a"], "amount": [1, 2, 3]}])
        >>> [b.rows() for b in paid.reduce_by_key("who", amount="sum", most=("max", "amount"))]
        [[('a', 4, 3), ('b', 2, 2)]]
        """
        return self._reduced("reduce_by_key", as_keys(key), totals)

    def reduce(self, **totals: Any) -> "Stream":
        """Give one row of totals, as in `reduce_by_key`, or none for an empty batch.

        Examples
        --------
        >>> [b.rows() for b in gx.streaming.from_batches([{"n": [1, 2]}]).reduce(n="mean")]
        [[(1.5,)]]
        """
        return self._reduced("reduce", [], totals)

    def count_by_value(self, key: Key) -> "Stream":
        """Give the ``count`` of each value of some columns.

        Examples
        --------
        >>> words = gx.streaming.from_batches([{"w": ["a", "b", "a"]}])
        >>> [b.rows() for b in words.count_by_value("w")]
        [[('a', 2), ('b', 1)]]
        """
        return self._reduced("count_by_value", as_keys(key), {"count": "count"})

    def count(self) -> "Stream":
        """Give one row with the ``count`` of rows, which for an empty batch is 0.

        Examples
        --------
        >>> [b.item() for b in gx.streaming.from_batches([{"n": [7, 7]}, {"n": []}]).count()]
        [2, 0]
        """
        if self._window is None:
            return self._each("count", frames.counted)
        return self.reduce(count="count")._each("count", frames.count_or_zero)

    def tracked(self, tracked: Tracked, what: str = "changes") -> "Stream":
        """Straight after `Context.feed`, give what a tracked result of its graph is at each batch.

        Parameters
        ----------
        tracked : what `DynamicGraph.track` gave
        what : {"changes", "result", "labels", "merges", "splits"}

        Examples
        --------
        >>> context, live = gx.streaming.Context(), gx.DynamicGraph()
        >>> degrees = live.track(gx.Graph.degrees)
        >>> fed = context.feed(gx.streaming.from_batches([{"src": [1], "dst": [2]}]), live)
        >>> context.for_each_batch(fed.tracked(degrees), lambda batch: print(batch.rows.rows()))
        >>> context.run()
        [(1, 1, None), (2, 1, None)]
        """
        if self._node.name != "feed" or not isinstance(tracked, Tracked):
            raise InputError(
                "tracked() goes straight after Context.feed, and takes what track gave"
            )
        offered = [
            name
            for name in ("changes", "result", "labels", "merges", "splits")
            if hasattr(tracked, name)
        ]
        read = getattr(tracked, one_of("what", what, offered))
        return self._each("tracked", lambda _: frames.as_rows(read()), what=what)

    window = windows.window
    graph_windows = windows.graph_windows
    update_state = keyed.update_state
    map_with_state = keyed.map_with_state
    snapshots = keyed.snapshots
