"""Results: NumPy arrays that know which vertex each element belongs to.

They subclass `ndarray`, because pandas, Polars and compiled extensions accept nothing else as
a mask or a buffer. Ids are kept only where an operation is known to be elementwise. Every
other operation gives a plain array, so values are never paired with the wrong ids.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from graphcore.arguments import whole_number
from graphcore.errors import InputError
from graphcore.graph.display import ROWS_SHOWN, html_table
from graphcore.graph.ids import Ids, as_id_column
from graphcore.graph.index import Key, VertexIndex
from graphcore.graph.tables import as_series, keyed, rows_at
from graphcore.kernels.arrays import Array
from graphcore.kernels.hashing import MISSING

if TYPE_CHECKING:
    from graphcore.graph.graph import Graph

_ELEMENTWISE_FUNCTIONS = frozenset(
    getattr(np, name)
    for name in (
        *("where", "select", "clip", "round", "around", "isclose", "isin", "nan_to_num", "copy"),
        *("digitize", "interp", "isposinf", "isneginf", "real", "imag", "astype"),
        *("zeros_like", "ones_like", "full_like", "empty_like"),
    )
)
# Only the first argument of these pairs up with the result; the others are tables to look in.
_LOOKUP_FUNCTIONS = frozenset((np.isin, np.digitize, np.interp))
# These pair up their arguments element by element, but the result has another shape.
_PAIRING_FUNCTIONS = frozenset(
    getattr(np, name)
    for name in (
        *("dot", "vdot", "inner", "average", "corrcoef", "cov", "allclose", "array_equal"),
        *("bincount", "histogram", "histogram2d", "polyfit", "lexsort", "extract", "compress"),
        *("stack", "vstack", "column_stack", "copyto", "putmask", "sum", "mean", "max", "min"),
    )
)


class VertexValues(np.ndarray[Any, np.dtype[Any]]):
    """A NumPy array in vertex order that knows the ids.

    ``[]`` is by position and ``.loc[]`` by id. Elementwise results keep their ids; slices,
    sorts and reductions are plain arrays. Values from another graph align by id.

    Parameters
    ----------
    graph : Graph
    values : array_like
        One value, or one row, for each vertex.
    name : str
        The name of the value column in `to_frame` and `top`.

    Attributes
    ----------
    info : dict
        What the algorithm did: the weight that it used, its iterations, and so on.

    Examples
    --------
    >>> g = gx.Graph.from_edges(["a", "b"], ["b", "c"])
    >>> size = gx.VertexValues(g, [10, 30, 20], name="size")
    >>> print((size / 10).loc["b"], size[0], size.sum())
    3.0 10 60
    """

    _index: VertexIndex | None
    name: str
    info: dict[str, Any]

    def __new__(cls, graph: "Graph", values: Any, name: str = "value") -> Self:
        """Pair values with the vertices of a graph."""
        if isinstance(values, Mapping):
            values = np.array(graph.per_vertex(values, name))
        return cls.on(graph.index, align(values, graph.index, "values"), name)

    @classmethod
    def on(cls, index: VertexIndex, values: Array, name: str, **info: Any) -> Self:
        """Wrap an array that is known to be in the order of an index."""
        wrapped = values.view(cls)
        wrapped._index, wrapped.name, wrapped.info = index, name, info
        return wrapped

    def __array_finalize__(self, _: object) -> None:
        self._index, self.name, self.info = None, "value", {}

    def __array_wrap__(self, array: Any, _: Any = None, return_scalar: bool = False, /) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self), np.asarray(self), self.__dict__)

    def __reduce_ex__(self, _: Any) -> tuple[Any, ...]:
        return self.__reduce__()

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, _: object) -> Self:
        return self.copy()

    def copy(self, order: Any = "C") -> Self:
        """Copy the values, keeping their ids."""
        copied: Self = _restore(type(self), np.array(self, order=order), self.__dict__)
        return copied

    def astype(self, *args: Any, **kwargs: Any) -> Any:
        """Convert the values, keeping their ids."""
        return self._like(np.asarray(self).astype(*args, **kwargs))

    def round(self, *args: Any, **kwargs: Any) -> Any:
        """Round the values, keeping their ids."""
        return np.round(self, *args, **kwargs)

    def sort(self, *args: Any, **kwargs: Any) -> None:
        """Sort in place, which drops the ids. `top` sorts and keeps them."""
        np.asarray(self).sort(*args, **kwargs)
        self._index = None

    def partition(self, *args: Any, **kwargs: Any) -> None:
        """Partition in place, which drops the ids."""
        np.asarray(self).partition(*args, **kwargs)
        self._index = None

    def dot(self, *args: Any, **kwargs: Any) -> Any:
        """Take the dot product, aligning by id."""
        return np.dot(self, *args, **kwargs)

    def __getitem__(self, key: Any) -> Any:
        chosen = np.asarray(self)[self._as_subscript(key)]
        match key:
            case tuple((slice(start=None, stop=None, step=None), int() | np.integer())):
                return self._like(chosen, self.ndim - 1)
        return chosen

    def __setitem__(self, key: Any, value: Any) -> None:
        whole = key is Ellipsis or (isinstance(key, slice) and key == slice(None))
        np.asarray(self)[self._as_subscript(key)] = self._unwrap(value) if whole else value

    def __iter__(self) -> Any:
        return iter(np.asarray(self))

    def _as_subscript(self, key: Any) -> Any:
        if isinstance(key, str):
            raise InputError(f"[] is by position; write .loc[{key!r}] to look up an id")
        if isinstance(key, tuple):
            return tuple(map(self._as_subscript, key))
        # A mask pairs up with these values. Integers are positions, whichever graph they are on.
        return self._unwrap(key) if isinstance(key, VertexValues) and key.dtype == bool else key

    def _unwrap(self, value: Any, *, aligned: bool = True) -> Any:
        if isinstance(value, VertexValues):
            if aligned and self._index is not None and value._index is not None:
                return align(value, self._index, value.name)
            return np.asarray(value)
        if type(value) in (list, tuple):
            return type(value)(self._unwrap(item, aligned=aligned) for item in value)
        return value

    def _like(self, result: Any, rank: int | None = None) -> Any:
        """Give the ids to an elementwise result, unless broadcasting moved the vertex axis."""
        if isinstance(result, tuple):
            return tuple(self._like(part, rank) for part in result)
        same_axes = type(result) is np.ndarray and result.ndim == (rank or self.ndim)
        if self._index is None or not same_axes or len(result) != len(self._index):
            return result
        return VertexValues.on(self._index, result, self.name)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        out = kwargs.get("out", ())
        with_ids = [x for x in (*out, *inputs) if getattr(x, "_index", None) is not None]
        leader = next((x for x in with_ids if isinstance(x, VertexValues)), self)
        # A matrix's columns need not be this graph's vertices, but two vectors pair up.
        vectors = all(np.ndim(x) == 1 for x in inputs) if ufunc.signature else True
        aligned = method in ("__call__", "reduce") and vectors
        result = getattr(ufunc, method)(
            *leader._unwrap(inputs, aligned=aligned),
            **{name: leader._unwrap(value, aligned=aligned) for name, value in kwargs.items()},
        )
        if out and all(target is not None for target in out):
            return out[0] if len(out) == 1 else out
        return leader._like(result) if method == "__call__" and not ufunc.signature else result

    def __array_function__(
        self, function: Callable[..., Any], types: Any, args: Any, kwargs: Mapping[str, Any]
    ) -> Any:
        elementwise = function in _ELEMENTWISE_FUNCTIONS
        lookup = function in _LOOKUP_FUNCTIONS
        aligned = (elementwise and not lookup) or function in _PAIRING_FUNCTIONS
        plain = self._unwrap(tuple(args), aligned=aligned)
        options = {name: self._unwrap(value, aligned=aligned) for name, value in kwargs.items()}
        result = super().__array_function__(function, (np.ndarray,), plain, options)
        if not elementwise or (lookup and not (args and args[0] is self)):
            return result
        return result if function is np.where and len(args) == 1 else self._like(result)

    @property
    def vertex_index(self) -> VertexIndex:
        """The vertices that the values belong to."""
        if self._index is None:
            raise InputError(
                "these values were reordered or reshaped, so they have no ids; "
                "use .top() or .to_frame() to sort with ids"
            )
        return self._index

    @property
    def T(self) -> Array:  # type: ignore[override]
        """The transpose, as a plain array."""
        return np.asarray(self).T

    @property
    def ids(self) -> Array:
        """The id of each value.

        Examples
        --------
        >>> gx.Graph.from_edges([7], [3]).degrees().ids.tolist()
        [3, 7]
        """
        return self.vertex_index.array

    @property
    def loc(self) -> "_ById":
        """Read or write by id: one id gives a value, and several give an array.

        Examples
        --------
        >>> degree = gx.Graph.from_edges(["a", "a"], ["b", "c"]).degrees("out")
        >>> print(degree.loc["a"], degree.loc[["c", "a"]])
        2 [0 2]
        """
        return _ById(self.vertex_index, np.asarray(self))

    def to_frame(self, name: str | None = None) -> pl.DataFrame:
        """Give a Polars frame of ids and values.

        Examples
        --------
        >>> gx.Graph.from_edges([7], [3]).degrees("out").to_frame().rows()
        [(3, 0), (7, 1)]
        """
        return self._rows(None, name)

    def top(self, k: int = 10, *, largest: bool = True) -> pl.DataFrame:
        """Give the `k` largest or smallest values as a frame. Ties go by vertex order, NaN last.

        Examples
        --------
        >>> gx.Graph.from_edges([1, 2, 2], [3, 3, 1]).degrees("in").top(2).rows()
        [(3, 2), (1, 1)]
        """
        k = whole_number("k", k)
        if self.ndim > 1:
            raise InputError("each vertex has a row of values; choose a column, as in [:, 0].top()")
        values = self._column("value")
        if self.ndim == 1 and self.dtype.kind in "if" and not values.null_count():
            return self._rows(_first_places(np.asarray(self), k, largest))
        values = values.fill_nan(None) if values.dtype.is_float() else values
        ranked = values.to_frame().with_row_index("position").lazy()
        ranked = ranked.sort("value", "position", descending=[largest, False], nulls_last=True)
        return self._rows(ranked.head(min(k, len(self))).collect()["position"].to_numpy())

    def _column(self, name: str) -> pl.Series:
        return as_series(np.asarray(self), name)

    def _rows(self, positions: Array | None, name: str | None = None) -> pl.DataFrame:
        keys = self.vertex_index.frame(positions)
        column = self._column(name or self.name).to_frame()
        column = column if positions is None else rows_at(column, positions)
        return keyed(keys, column)

    def to_dict(self) -> dict[Key, Any]:
        """Give a dict from id to value.

        Examples
        --------
        >>> gx.Graph.from_edges(["a"], ["b"]).degrees("out").to_dict()
        {'a': 1, 'b': 0}
        """
        keys = self.vertex_index.keys(np.arange(len(self)))
        return dict(zip(keys.tolist(), self.tolist(), strict=True))

    def reindex(self, graph: "Graph | VertexValues", fill: Any = np.nan) -> "VertexValues":
        """Give the values in the vertex order of another graph, with `fill` for new vertices.

        Examples
        --------
        >>> degree = gx.Graph.from_edges([1], [2]).degrees("out")
        >>> degree.reindex(gx.Graph.from_edges([1], [5]), fill=-1).to_dict()
        {1: 1, 5: -1}
        """
        index = graph.vertex_index if isinstance(graph, VertexValues) else graph.index
        positions = self.vertex_index.find_all(index)
        known = positions != MISSING
        numeric = self.dtype.kind in "biuf" and isinstance(fill, int | float | np.number)
        dtype = np.result_type(self.dtype, fill) if numeric else object
        values = np.empty((len(positions), *self.shape[1:]), self.dtype if known.all() else dtype)
        values[known] = np.asarray(self)[positions[known]]
        if not known.all():
            values[~known] = fill
        return VertexValues.on(index, values, self.name)

    def __repr__(self) -> str:
        if self._index is None:
            return repr(np.asarray(self))
        count, edge = len(self), ROWS_SHOWN
        shown = np.arange(count) if count <= 2 * edge else np.r_[:edge, count - edge : count]
        keys = [str(key) for key in self._index.keys(shown).tolist()]
        width = max(map(len, keys), default=0)
        lines = [f"{key:<{width}}  {self[i]}" for key, i in zip(keys, shown, strict=True)]
        if count > len(shown):
            lines.insert(edge, "...")
        return "\n".join([f"VertexValues {self.name!r}: {count:,} vertices, {self.dtype}", *lines])

    def _repr_html_(self) -> str | None:
        if self._index is None:
            return None
        first = np.arange(min(len(self), 2 * ROWS_SHOWN))
        keys, values = self._index.frame(first), pl.Series(self.name, self[first].tolist())
        rows = keyed(keys, values.to_frame())
        return html_table(repr(self).partition("\n")[0], rows, len(self))

    def __str__(self) -> str:
        return repr(self) if self._index is not None else str(np.asarray(self))


def _first_places(values: Array, k: int, largest: bool) -> Array:
    """Sort only the numbers that are as good as the `k`-th."""
    keys = values if not largest else -values if values.dtype.kind == "f" else ~values
    last = np.partition(keys, k - 1)[k - 1] if 0 < k < len(keys) else np.nan
    near = np.flatnonzero(~(keys > last))
    return near[np.argsort(keys[near], kind="stable")[:k]]


def _plain_method(name: str) -> Callable[..., Any]:
    def method(self: VertexValues, *args: Any, **kwargs: Any) -> Any:
        return getattr(np.asarray(self), name)(*args, **kwargs)

    method.__name__, method.__doc__ = name, f"As `numpy.ndarray.{name}`, giving a plain array."
    return method


for _name in (
    *("argsort", "argpartition", "compress", "cumprod", "cumsum", "flatten", "ravel", "repeat"),
    *("reshape", "squeeze", "swapaxes", "take", "transpose", "std", "var"),
):
    setattr(VertexValues, _name, _plain_method(_name))


def _restore(cls: type[VertexValues], values: Array, state: dict[str, Any]) -> Any:
    restored = values.view(cls)
    restored.__dict__.update(state, info=dict(state["info"]))
    return restored


class _ById:
    def __init__(self, index: VertexIndex, values: Array) -> None:
        self._index, self._values = index, values

    def _positions(self, keys: Any) -> Any:
        return (
            self._index.locate(keys) if self._index.is_one_key(keys) else select(keys, self._index)
        )

    def __getitem__(self, keys: Any) -> Any:
        return self._values[self._positions(keys)]

    def __setitem__(self, keys: Any, value: Any) -> None:
        self._values[self._positions(keys)] = value


def align(values: Any, index: VertexIndex, what: str) -> Array:
    """Give one value for each vertex of an index: `VertexValues` by id, arrays by position."""
    array = np.asarray(values)
    theirs = values._index if isinstance(values, VertexValues) else None
    if index.is_by_id(values):
        theirs = VertexIndex([Ids.from_column(as_id_column(values.index, what), what)])
    if theirs is None:
        if array.ndim == 0 or len(array) != len(index):
            given = f"{len(array):,} values" if array.ndim else f"{values!r:.60}"
            raise InputError(
                f"{what} needs a value for each of {len(index):,} vertices: got {given}"
            )
        return array
    return array if theirs.equals(index) else array[theirs.find_same(index, what)]


def select(keys: Any, index: VertexIndex, what: str = "vertex", *, lenient: bool = False) -> Array:
    """Give the positions of one id, of several, or of the vertices that a mask marks."""
    if str(getattr(keys, "dtype", "")).lower() in ("bool", "boolean") and np.ndim(keys) == 1:
        return np.flatnonzero(align(keys, index, "the mask")).astype(np.int32)
    if isinstance(keys, VertexValues):
        raise InputError(f"values that choose a {what} must be true or false, not {keys.dtype}")
    return index.locate_all(keys, what, lenient=lenient)
