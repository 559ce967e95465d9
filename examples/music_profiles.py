"""From play counts to each user's top song, and communities of users with the same taste.

Run it with a file of (user, song, plays) rows and, if there is one, a file of bad records whose
lines read ``ERROR: <song track> title``. Without arguments it makes up some listeners.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

import graphcore as gx


def read_plays(path):
    """Users and songs may share numbers, so they are two sides."""
    return gx.read(path, columns=["user", "song", "plays"], bipartite=("User", "Song"))


def without_bad_songs(g, error_lines):
    """Drop each song that an error line names, with all its plays."""
    songs = pl.Series(error_lines, dtype=pl.String).str.extract(r"<(\S+)")
    is_bad = (pl.col("label") == "Song") & pl.col("id").cast(pl.String).is_in(songs.implode())
    return g.remove_vertices(is_bad)


def top_songs(g):
    """Give each user's most played song. The first in the file wins a tie."""
    best = g.group_neighbors(song=pl.col("neighbor").get(pl.col("plays").arg_max()))
    return best.filter(label="User").drop_nulls("song").select(user="id", song="song")


def similar_users(g, min_plays=1, max_listeners=None):
    """Join users who play the same songs, weighted by how many they share."""
    return g.filter_edges(pl.col("plays") >= min_plays).project("User", max_degree=max_listeners)


def profiles(g, error_lines=(), min_plays=1, max_listeners=None):
    """Give a row for each user: their top song and their community."""
    g = without_bad_songs(g, error_lines)
    communities = gx.leiden(similar_users(g, min_plays, max_listeners))
    return top_songs(g).join(
        communities.to_frame().select("community", user="id"), on="user", maintain_order="left"
    )


def made_up_plays():
    """Sixty users in three groups, each of which plays songs of its own."""
    random = np.random.default_rng(0)
    users = np.arange(60).repeat(8)
    table = {"src": users, "dst": users // 20 * 30 + random.integers(30, size=len(users))}
    table["plays"] = random.integers(1, 100, len(users))
    return gx.Graph.from_tables(table, bipartite=("User", "Song"))


if __name__ == "__main__":
    graph = read_plays(sys.argv[1]) if sys.argv[1:] else made_up_plays()
    errors = Path(sys.argv[2]).read_text().splitlines() if sys.argv[2:] else []
    print(profiles(graph, errors))
