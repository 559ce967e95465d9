import csv
import itertools
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import graphcore as gx
from examples import (
    kafka_components,
    music_profiles,
    property_graph,
    rank_and_components,
    shortest_paths,
    social_feed,
    word_count,
)
from tests.support import MEDIUM, by_first_member, medium

EXAMPLES = sorted((Path(__file__).parent.parent / "examples").glob("*.py"))


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda path: path.name)
def test_each_runs_as_a_script(script, tmp_path):
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, bool(done.stdout)) == (0, True), done.stderr


def test_the_tour():
    g = property_graph.build()
    assert property_graph.facts(g)[1] == "cleo is the advisor of ana"
    assert property_graph.components_of_known_people(g).ids.tolist() == [3, 7, 5, 2]
    assert property_graph.mean_age_of_older_followers(g).rows() == [
        ("ana", 52),
        ("ben", 56),
        ("cleo", 60),
    ]


@pytest.mark.parametrize("style", ["as_vertex_program", "as_scatter_gather", "as_gather_sum_apply"])
@pytest.mark.parametrize("name", ["kronecker", "directed", "communities", "road", "star"])
def test_shortest_paths_in_each_style(style, name):
    g = medium(name)
    source = int(g.ids[g.topology.src[g.num_edges // 3]])
    np.testing.assert_array_equal(
        getattr(shortest_paths, style)(g, source), gx.shortest_paths(g, source)
    )


@pytest.mark.parametrize("name", MEDIUM)
def test_pagerank_as_programs_on_any_threads(name, on_each_thread_count):
    g = medium(name)
    first, *rest = on_each_thread_count(lambda: rank_and_components.pagerank_by_supersteps(g, 5))
    assert all(np.array_equal(first, other) for other in rest)
    np.testing.assert_allclose(first, gx.pagerank(g, iterations=5, weight=None), rtol=1e-9)
    gathered = rank_and_components.pagerank_by_gathering(g, 120)
    assert np.abs(gathered - gx.pagerank(g, weight=None)).sum() < 2e-6


@pytest.mark.parametrize("name", ["directed", "road"])
@pytest.mark.parametrize("text", [False, True])
def test_components_as_a_program(name, text):
    edges = medium(name).edges.select(pl.col("src", "dst").cast(pl.String if text else pl.Int64))
    g = gx.Graph.from_tables(edges)
    labels = rank_and_components.components(g)
    assert by_first_member(labels) == gx.connected_components(g).tolist()
    assert labels[0] == g.ids[0]


def test_music_profiles_on_lastfm(data):
    path, bad = data / "temporal" / "lastfm" / "user_artists.dat", {89, 289}
    errors = [f"ERROR: <{song} TRACK> a title" for song in bad]
    with path.open() as file:
        rows = [tuple(map(int, row)) for row in list(csv.reader(file, delimiter="\t"))[1:]]
    rows = [row for row in rows if row[1] not in bad]
    best, listeners = {}, defaultdict(list)
    for user, song, plays in rows:
        best[user] = max(best.get(user, (0, 0)), (plays, song), key=lambda pair: pair[0])
        if plays >= 1000:
            listeners[song].append(user)
    shared = Counter(
        pair for users in listeners.values() for pair in itertools.combinations(sorted(users), 2)
    )

    g = music_profiles.read_plays(path)
    assert (g.num_vertices, g.num_edges) == (1892 + 17_632, 92_834)
    users = music_profiles.similar_users(music_profiles.without_bad_songs(g, errors), 1000)
    assert {(a, b): n for a, b, n in users.edges.select("src", "dst", "weight").rows()} == shared
    table = music_profiles.profiles(g, errors, min_plays=1000, max_listeners=20)
    assert dict(table.select("user", "song").rows()) == {
        user: song for user, (_, song) in best.items()
    }
    assert table["community"].value_counts().filter(pl.col("count") > 10).height > 1


def test_the_words_are_counted_in_five_ways(capsys):
    word_count.demonstrate()
    printed = capsys.readouterr().out
    assert printed.count("word='be', count=2") == 5
    assert printed.count("word='to', count=2") == 4


def test_components_from_kafka_keep_their_labels_over_a_restart(capsys):
    kafka_components.demonstrate()
    printed = capsys.readouterr().out
    assert "label=1, into=0, size=2" in printed
    assert printed.endswith("{'ann': 0, 'bob': 0, 'cy': 0, 'dee': 0}\n")


def test_a_source_of_ones_own():
    assert social_feed.count_hashtags() == ({"#graphs": 3, "#fun": 1, "#streams": 2}, ["post 2"])
