"""`Stream`: a description of batches, each a Polars frame, and of what is done to them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from graphcore.arguments import flag, one_of
from graphcore.errors import InputError, InputTypeError
from graphcore.graph.tables import TableLike, as_frame
from graphcore.streaming.aggregates import check_aggregates
from graphcore.streaming.follower import Follower
from graphcore.streaming.pipelines import frames
from graphcore.streaming.pipelines.flow import ancestry
from graphcore.streaming.pipelines.reducing import Reduction, as_keys
from graphcore.streaming.pipelines.running import Run, RunRules
from graphcore.streaming.pipelines.state import EveryKey, EveryRow, RunningTotals, StateRules
from graphcore.streaming.pipelines.state_functions import EveryKeyFunction, EveryRowFunction
from graphcore.streaming.pipelines.steps import Batch, Node, PerBatch, Setting
from graphcore.streaming.pipelines.window_steps import Windows, check_rules
from graphcore.streaming.trackers.base import Tracked
from graphcore.streaming.window import EdgeRules
from graphcore.streaming.windowing import WindowRules

Key = str | Sequence[str]


class Stream:
    """Batches of rows, from a function such as `from_socket`. Methods give new streams.

    Nothing is read until a `Context` runs it, or it is iterated, which gives each batch's rows.
    """

    def __init__(self, node: Node, window: WindowRules | None = None) -> None:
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

    def window(
        self,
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
        rules = check_rules(
            WindowRules(length, slide, time, time_unit, lateness, max_skew, late, empty)
        )
        return Stream(
            self._windowed("window", rules, lambda setting: Windows(setting, rules)), rules
        )

    def _windowed(self, name: str, rules: WindowRules, make: Callable[[Setting], Windows]) -> Node:
        about = {"lateness": rules.lateness, "max_skew": rules.max_skew, "empty": rules.empty}
        return Node(name, make, (self._node,), about, rules.time)

    def graph_windows(
        self,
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
            raise InputError(
                "sign= needs key=, the column by which a row names the edge it reverses"
            )
        declared = all(node.directed for node in ancestry([self._node]))
        direction = declared if directed is None else flag("directed", directed)
        edges = EdgeRules(src, dst, direction, key, sign, check_aggregates(aggregate))
        rules = check_rules(
            WindowRules(length, slide, time, time_unit, lateness, max_skew, late, empty)
        )

        def make(setting: Setting) -> Windows:
            follower = Follower(edges, track or {}, saving=setting.progress.checkpointing)
            step = Windows(setting, rules, follower=follower)
            step.firm = {**step.firm, **edges._asdict(), "track": follower.description}
            return step

        node = self._windowed("graph_windows", rules, make)
        node.about = {**node.about, "algorithms": track}
        return Stream(node)

    def _stateful(self, name: str, kind: Any, key: Key, update: Any, *rest: Any) -> "Stream":
        default, initial, remove, timeout = rest
        table = None if initial is None else as_frame(initial, "initial=")
        rules = StateRules(as_keys(key), update, default or {}, table, remove, timeout)
        about = {"update": update, "default": default, "remove": remove, "timeout": timeout}
        return Stream(Node(name, lambda setting: kind(setting, rules), (self._node,), about))

    def update_state(
        self,
        key: Key,
        update: Mapping[str, Any] | Callable[[list[dict[str, Any]], Any], Any],
        *,
        default: Mapping[str, Any] | None = None,
        initial: TableLike | None = None,
        remove: pl.Expr | None = None,
        timeout: Any = None,
    ) -> "Stream":
        """Keep a state for each key, update every key at every batch, and give them all.

        Parameters
        ----------
        key : str or list of str
        update : dict or function
            By state column: a named rule of `reduce_by_key`, for a running total; or an expression
            of the state and the key's one row, whose columns are null if it has none. Or else
            ``function(rows, state)``, which gives the next state, or None to forget the key.
        default : dict, optional
            For expressions, the state of a new key.
        initial : table, optional
            Keys and their states at the start.
        remove : expression, optional
            Forgets the keys for whose state it is true.
        timeout : duration or int, optional
            Forgets a key that has had no row for longer than this time, or number of batches.

        Examples
        --------
        >>> words = gx.streaming.from_batches([{"word": ["a", "b"]}, {"word": ["a"]}])
        >>> [b.rows() for b in words.update_state("word", {"seen": "count"})]
        [[('a', 1), ('b', 1)], [('a', 2), ('b', 1)]]
        """
        kinds = {"function": EveryKeyFunction, "expressions": EveryKey, "rules": RunningTotals}
        kind = kinds[frames.form_of(update, kinds)]
        return self._stateful("update_state", kind, key, update, default, initial, remove, timeout)

    def map_with_state(
        self,
        key: Key,
        update: Mapping[str, pl.Expr] | Callable[..., dict[str, Any] | None],
        *,
        default: Mapping[str, Any] | None = None,
        initial: TableLike | None = None,
        remove: pl.Expr | None = None,
        timeout: Any = None,
    ) -> "Stream":
        """Keep a state for each key, and give a row for each row.

        Parameters
        ----------
        key : str or list of str
        update : dict or function
            By state column, an expression over one key's rows of the batch and its state before
            it. Each row is given with those columns, and the last is the next state. Or else
            ``function(key, row, state)``, with a `State`, which gives a dict or None.
        default, initial, remove
            As in `update_state`.
        timeout : duration or int, optional
            A key that expires gets a last row with ``timed_out`` true, or a last call without one.

        Examples
        --------
        >>> tables = [{"who": ["a", "a"], "n": [1, 2]}, {"who": ["a"], "n": [4]}]
        >>> paid = gx.streaming.from_batches(tables)
        >>> update = {"total": pl.col("total") + pl.col("n").cum_sum()}
        >>> [b["total"].to_list() for b in paid.map_with_state("who", update, default={"total": 0})]
        [[1, 3], [7]]
        """
        kinds = {"function": EveryRowFunction, "expressions": EveryRow}
        kind = kinds[frames.form_of(update, kinds)]
        return self._stateful(
            "map_with_state", kind, key, update, default, initial, remove, timeout
        )

    def snapshots(self) -> "Stream":
        """Straight after `map_with_state`, give every key and its state at each batch.

        Examples
        --------
        >>> rows = gx.streaming.from_batches([{"who": ["a"], "n": [1]}, {"who": ["b"], "n": [2]}])
        >>> [b.rows() for b in rows.map_with_state("who", {"last": pl.col("n")}).snapshots()]
        [[('a', 1)], [('a', 1), ('b', 2)]]
        """
        if self._node.name not in ("map_with_state", "update_state"):
            raise InputError("snapshots() goes straight after map_with_state or update_state")
        return self._each("snapshots", lambda batch: batch.state())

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
