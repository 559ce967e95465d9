import io
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from matplotlib import colormaps
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.figure import Figure
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform

import graphcore as gx
from tests.support import multigraphs

NASTY = ["$\\frac{$", "_hidden", "<script>alert(1)</script>", "a & b"]


def axes():
    return Figure().add_subplot()


def part(ax, kind):
    return next(own for own in ax.collections if isinstance(own, kind))


def share_beside_their_own(points, groups):
    nearest = KDTree(points).query(points, 4)[1][:, 1:]
    return (groups[nearest] == groups[:, None]).mean()


@pytest.mark.parametrize("seed", range(3))
def test_the_football_conferences_lie_apart(data, seed):
    g = gx.read(data / "graphs" / "football.gml")
    points = np.asarray(gx.plot.layout(g, seed=seed))
    assert share_beside_their_own(points, g.vertices["value"].to_numpy()) > 0.8
    assert pdist(points).min() > 0.02


def test_a_grid_unfolds():
    g = gx.generators.grid(30, 30)
    apart = squareform(pdist(gx.plot.layout(g)))
    assert np.corrcoef(apart.ravel(), gx.distance_matrix(g).ravel())[0, 1] > 0.9


def test_a_heavy_edge_is_short():
    g = gx.Graph.from_edges([0, 1, 2, 3], [1, 2, 3, 0], weight=[50, 1, 1, 1])
    points = np.asarray(gx.plot.layout(g, weight="weight"))
    assert np.hypot(*(points - np.roll(points, -1, 0)).T).argmin() == 0


def test_the_layout_does_not_depend_on_threads(on_each_thread_count):
    g = gx.generators.planted_partition(10, 60)
    first, *others = on_each_thread_count(lambda: gx.plot.layout(g, iterations=20))
    assert all(np.array_equal(first, own) for own in others)


@settings(max_examples=25)
@given(multigraphs(most_vertices=20))
def test_every_vertex_and_edge_is_drawn(graph):
    ax = gx.plot.draw(graph, color=gx.bfs(graph, 0), size=graph.degrees(), ax=axes())
    centres = part(ax, EllipseCollection).get_offsets()
    assert len(np.unique(centres, axis=0)) == graph.num_vertices
    assert np.abs(centres).max() <= 1 + 1e-12
    lines = part(ax, LineCollection).get_segments()
    assert len(lines) == graph.edges.filter(pl.col("src") != pl.col("dst")).height


def test_colours_and_sizes_follow_their_vertices():
    g = gx.Graph.from_edges(["a", "b"], ["b", "c"]).with_vertex_columns(x=[0, 1, 2], y=0)
    look = {"color": {"a": "red team", "c": "red team"}, "size": [1, 4, 2]}
    for positions in ("x", "y"), {"c": (2, 0), "a": (0, 0), "b": (1, 0)}:
        circles = part(gx.plot.draw(g, positions=positions, ax=axes(), **look), EllipseCollection)
        order = circles.get_offsets()[:, 0].argsort()
        a, b, c = map(tuple, circles.get_facecolors()[order])
        assert a == c != b
        areas = circles.get_widths()[order] ** 2
        assert areas / areas[0] == pytest.approx([1, 4, 2])


def test_partitions_get_a_legend_and_measures_a_scale():
    g = gx.generators.planted_partition(30, 30)
    legend = gx.plot.draw(g, color=gx.leiden(g), ax=axes()).get_legend()
    assert [text.get_text() for text in legend.get_texts()][18:] == ["other"]
    assert len(gx.plot.draw(g, color=gx.core_number(g), ax=axes()).figure.axes) == 2


@pytest.mark.parametrize("directed", [False, True])
def test_a_large_graph_is_drawn_as_its_communities(directed):
    g = gx.generators.planted_partition(12, 500)
    g = g.to_directed() if directed else g
    for color in (gx.leiden(g), gx.pagerank(g), np.arange(6000) % 2 == 0, None):
        ax = gx.plot.draw(g, color=color, size=g.degrees(), ax=axes())
        assert "6,000 vertices" in ax.get_title()
        assert ax.get_title().endswith("its 12 communities")
        assert len(part(ax, EllipseCollection).get_offsets()) == 12
    assert "the 5 largest of its 12" in gx.plot.draw(g, max_vertices=5, ax=axes()).get_title()


def test_labelled_and_empty_graphs():
    g = gx.Graph.from_tables({"src": [1, 2], "dst": [1, 1]}, bipartite=("User", "Song"))
    assert len(gx.plot.draw(g, color="label", ax=axes()).get_legend().get_texts()) == 2
    assert "1 communities" in gx.plot.draw(g, color="label", max_vertices=2, ax=axes()).get_title()
    empty = gx.Graph.from_edges([], [])
    for plot in (gx.plot.draw, gx.plot.degree_distribution):
        plot(empty, ax=axes()).figure.savefig(io.BytesIO())
    gx.plot.write_html(empty, io.BytesIO(), color=gx.leiden(empty), size=empty.degrees())


def test_text_is_never_read_as_mathematics():
    g = gx.Graph.from_edges(NASTY, NASTY[::-1]).with_vertex_columns(**{"$^$": pl.col("id")})
    ax = gx.plot.draw(g, color="$^$", ax=axes())
    ax.figure.savefig(io.BytesIO())
    for texts in (ax.texts, ax.get_legend().get_texts()):
        assert sorted(text.get_text() for text in texts) == sorted(NASTY)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"color": "colour"}, "colour"),
        ({"size": [1, -1]}, "negative for 'b'"),
        ({"size": "id"}, "must be numbers"),
        ({"color": [1, 2, 3]}, "color"),
        ({"color": "id", "categorical": False}, "needs numbers"),
        ({"positions": {"a": (0, 1)}}, "for 'b'"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(gx.GraphError, match=message):
        gx.plot.draw(gx.Graph.from_edges(["a"], ["b"]), ax=axes(), **options)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(gx.MissingLibraryError, match=r"\[plot\]"):
        gx.plot.draw(gx.Graph.from_edges([1], [2]))


def test_a_heavy_tail_gets_logarithmic_axes():
    star = gx.Graph.from_edges([0] * 40, range(1, 41), num_vertices=43)
    ax = gx.plot.degree_distribution(star, cumulative=True, ax=axes())
    assert ax.lines[0].get_xydata().tolist() == [[1, 41], [40, 1]]
    assert (ax.get_xscale(), ax.get_title()) == ("log", "Not shown: 2 vertices of degree 0")


def test_a_vertex_is_followed_by_id_over_time():
    edges = {"src": ["b", "b", "a", "b"], "dst": ["c", "d", "b", "e"], "day": [0, 0, 1, 2]}
    track = {"degree": gx.Graph.degrees, "size": lambda g: g.num_edges}
    windows = list(gx.streaming.from_batches([edges]).graph_windows(1, time="day", track=track))
    ax = gx.plot.over_time(windows, "degree", top=1, ax=axes())
    assert (ax.get_legend().get_texts()[0].get_text(), *ax.lines[0].get_ydata()) == ("b", 2, 1, 1)
    ax = gx.plot.over_time(windows, "degree", ids=["a"], ax=axes())
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), [np.nan, 1, np.nan])
    assert list(gx.plot.over_time(windows, "size", ax=axes()).lines[0].get_ydata()) == [2, 1, 1]
    with pytest.raises(gx.InputError, match="'degree', 'size'"):
        gx.plot.over_time(windows)


def test_a_notebook_gets_escaped_tables():
    g = gx.Graph.from_edges(NASTY * 3, NASTY[::-1] * 3, **{"<b>": "<i>"})
    for shown in (g._repr_html_(), gx.plot.layout(g)._repr_html_()):
        assert "&lt;script&gt;" in shown
        assert not any(tag in shown for tag in ("<script", "<b>", "<i>"))
    assert "and 7 more" in g._repr_html_()


def test_a_constant_lies_in_the_middle_of_its_scale():
    ax = gx.plot.draw(gx.Graph.from_edges([1], [2]), color=[5.0, 5.0], ax=axes())
    assert np.mean(ax.figure.axes[1].get_ylim()) == 5
    assert part(ax, EllipseCollection).get_facecolors()[0] == pytest.approx(
        colormaps["viridis"](0.5), abs=0.01
    )


def test_a_page_keeps_columns_and_digits():
    g, page = gx.Graph.from_edges([1], [2]).with_vertex_columns(color="mine"), io.StringIO()
    gx.plot.write_html(g, page, color=[2020.1, 2020.5])
    assert '["1","mine","2020.1"]' in page.getvalue()
    assert '"2020.3"' in page.getvalue()


def test_results_by_time_are_sorted_and_checked():
    assert list(gx.plot.over_time({3: 30, 1: 10}, ax=axes()).lines[0].get_ydata()) == [10, 30]
    degrees = gx.Graph.from_edges([1], [2]).degrees()
    for history, options in (([degrees], {}), ({0: degrees}, {"ids": ["1"]})):
        with pytest.raises(gx.GraphError):
            gx.plot.over_time(history, **options)
