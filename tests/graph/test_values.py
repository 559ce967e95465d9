import copy
import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy import sparse, special, stats

import graphcore as gx

PLAIN = np.array([3.0, 1.0, 2.0])


def graph_of(ids):
    return gx.Graph.from_tables({"src": [], "dst": []}, {"id": list(ids)})


@pytest.fixture
def x():
    return gx.VertexValues(graph_of("abc"), PLAIN.copy(), "x")


@pytest.fixture
def same_reversed():
    return gx.VertexValues(graph_of("cba"), PLAIN[::-1].copy())


ELEMENTWISE = [
    np.log,
    special.expit,
    copy.copy,
    copy.deepcopy,
    np.nan_to_num,
    np.zeros_like,
    lambda v: pickle.loads(pickle.dumps(v)),
    lambda v: -v * 2 + 1,
    lambda v: 1 / v,
    lambda v: PLAIN - v,
    lambda v: (v > 1) & ~(v > 2),
    lambda v: v / v.sum(),
    lambda v: divmod(v, 2)[1],
    lambda v: v.astype(int),
    lambda v: v.round(1),
    lambda v: v.clip(1.5, 2.5),
    lambda v: np.where(v > 1, v, 0),
    lambda v: np.isin(v, [1, 2]),
]
REARRANGING = [
    np.sort,
    np.argsort,
    np.unique,
    np.cumsum,
    np.flip,
    np.asarray,
    lambda v: np.roll(v, 1),
    lambda v: v[::-1],
    lambda v: v[:2],
    lambda v: v[[2, 0, 1]],
    lambda v: v[v > 1],
    lambda v: v[np.argsort(v)],
    lambda v: v.argsort(),
    lambda v: v.take([2, 1, 0]),
    lambda v: v.reshape(-1, 1),
    lambda v: np.concatenate([v, v]),
    lambda v: np.add.accumulate(v),
    lambda v: np.add.outer(v, v),
    lambda v: np.ones((3, 3)) * v,
    lambda v: np.ones((3, 3)) @ v,
    lambda v: np.where(v > 1)[0],
    lambda v: np.interp([1, 2, 3], [1, 2, 3], v),
    lambda v: sparse.eye_array(3).tocsr() @ v,
]
REDUCING = [
    np.sum,
    np.mean,
    np.median,
    np.std,
    np.argmax,
    np.linalg.norm,
    max,
    len,
    lambda v: v.max(),
    lambda v: v.mean(),
    lambda v: v @ v,
    lambda v: v[0],
    lambda v: np.quantile(v, 0.3),
    stats.entropy,
    lambda v: stats.spearmanr(v, v)[0],
]


@pytest.mark.parametrize("operation", ELEMENTWISE)
def test_elementwise_results_keep_their_ids(x, operation):
    assert operation(x).to_dict() == dict(zip("abc", operation(PLAIN).tolist(), strict=True))


@pytest.mark.parametrize("operation", REARRANGING)
def test_rearranged_results_are_plain_arrays(x, operation):
    assert type(operation(x)) is np.ndarray
    np.testing.assert_array_equal(operation(x), operation(PLAIN))


@pytest.mark.parametrize("operation", REDUCING)
def test_reductions_are_scalars(x, operation):
    assert type(operation(x)) is type(operation(PLAIN))
    assert operation(x) == operation(PLAIN)


def test_the_array_is_not_copied(x):
    assert np.shares_memory(np.asarray(x), x)


def test_sorting_in_place_drops_the_ids(x):
    x.sort()
    assert x.tolist() == [1, 2, 3]
    with pytest.raises(gx.InputError, match="no ids"):
        x.loc["a"]


def test_values_can_be_changed(x):
    x[x > 2] = 0
    x.loc["b"] = 5
    x += 1
    assert x.to_dict() == {"a": 1, "b": 6, "c": 3}


def test_values_from_another_graph_align_by_id(x, same_reversed):
    y = same_reversed
    assert (x - y).to_dict() == {"a": 0, "b": 0, "c": 0}
    assert (y * x).ids.tolist() == ["c", "b", "a"]
    assert x[y > 2].tolist() == [3]
    assert np.where(y > 2, x, 0).loc["a"] == 3
    assert x @ y == np.dot(x, y) == x.dot(y) == 14
    assert np.corrcoef(x, y)[0, 1] == pytest.approx(1)
    assert graph_of("abc").with_vertex_columns(y=y).vertices["y"].to_list() == [3, 1, 2]
    x -= y
    assert not x.any()


@pytest.mark.parametrize("ids", ["abd", "ab", "abcd", [1, 2, 3]])
def test_differing_ids_name_reindex(x, ids):
    other = graph_of(ids)
    for clash in (lambda: x + other.degrees(), lambda: other.with_vertex_columns(x=x)):
        with pytest.raises(gx.InputError, match=r"\.reindex\(g, fill="):
            clash()
    assert x.reindex(other, fill=0).to_dict() == {i: x.to_dict().get(i, 0) for i in ids}


def test_a_bare_array_is_checked_for_length():
    with pytest.raises(gx.InputError, match="3 vertices: got 2"):
        gx.VertexValues(graph_of("abc"), [1, 2])


def test_pandas_takes_values_and_masks(x):
    frame = pd.DataFrame({"x": x}, index=x.ids)
    frame["log"] = np.log(x)
    assert frame[x > 1].index.tolist() == frame.loc[x > 1].index.tolist() == ["a", "c"]
    assert frame.sort_values("log").index.tolist() == ["b", "c", "a"]
    assert pd.Series(x).rank().tolist() == (pd.Series(PLAIN) * x / x).tolist()
    assert frame.groupby(x > 1)["x"].sum().tolist() == [1, 5]
    assert pd.Series(x).describe()["50%"] == 2
    assert "3.0" in repr(pd.Series(x))


def test_a_pandas_series_of_ids_aligns_by_id():
    g, series = graph_of("cab"), pd.Series({"a": 1, "b": 2, "c": 3})
    assert g.with_vertex_columns(k=series).vertices["k"].to_list() == [3, 1, 2]
    assert (
        gx.VertexValues(g, series).tolist()
        == gx.VertexValues(g, dict(series)).tolist()
        == [3, 1, 2]
    )
    assert gx.bfs(g, series == 1).loc["a"] == 0


def test_polars_takes_values_and_masks(x):
    frame = pl.DataFrame({"id": x.ids, "x": x}).with_columns(y=x * 2).filter(x > 1)
    assert frame.rows() == [("a", 3, 6), ("c", 2, 4)]


def test_matplotlib_draws_values(x):
    figure = Figure()
    axes = figure.subplots()
    (line,) = axes.plot(x)
    axes.scatter(x, x, c=x, s=x * 10)
    axes.bar(x.ids, x)
    counts, _, _ = axes.hist(x, bins=3)
    figure.savefig(io.BytesIO())
    assert line.get_ydata().tolist() == [3, 1, 2]
    assert counts.tolist() == [1, 1, 1]


def test_top_breaks_ties_by_vertex_order_and_puts_nan_last():
    values = gx.VertexValues(graph_of("dcba"), [1, np.nan, 2, 1])
    assert values.top(9)["id"].to_list() == ["b", "d", "a", "c"]
    assert values.top(2, largest=False)["id"].to_list() == ["d", "a"]


def test_many_ids_are_looked_up_at_once():
    ids = [f"v{i}" for i in range(500)]
    values = gx.VertexValues(graph_of(ids), np.arange(500))
    assert values.loc[ids[::-1]].tolist() == list(range(499, -1, -1))
    with pytest.raises(KeyError, match="'w'"):
        values.loc[[*ids, "w"]]
    with pytest.raises(gx.InputError, match=r"\.loc\['v1'\]"):
        values["v1"]


def test_the_repr_shows_ids(x):
    assert repr(x).splitlines() == [
        "VertexValues 'x': 3 vertices, float64",
        "a  3.0",
        "b  1.0",
        "c  2.0",
    ]
