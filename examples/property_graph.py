"""A tour of a property graph: table views, operators, joins and messages."""

import polars as pl

import graphcore as gx

people = {
    "id": [3, 7, 5, 2],
    "name": ["ana", "ben", "cleo", "dev"],
    "job": ["student", "postdoc", "prof", "prof"],
    "age": [23, 31, 52, 60],
}
follows = {
    "src": [3, 5, 2, 5, 2, 4],
    "dst": [7, 3, 5, 7, 7, 5],
    "role": ["coauthor", "advisor", "colleague", "host", "reader", "student"],
}


def build():
    """Vertex 4 is missing from the table, so it gets the defaults."""
    unknown = {"name": "unknown", "job": "missing", "age": 0}
    return gx.Graph.from_tables(follows, people, defaults=unknown)


def facts(g):
    """Read a sentence off each triplet."""
    sentence = pl.format("{} is the {} of {}", "src.name", "role", "dst.name")
    return g.triplets.select(sentence).to_series().to_list()


def components_of_known_people(g):
    """Find components on the whole graph, then keep only the people who are known."""
    labelled = g.with_vertex_columns(component=gx.connected_components(g))
    return labelled.mask(g.filter_vertices(pl.col("job") != "missing"))


def mean_age_of_older_followers(g):
    """Each older follower sends a count and an age."""
    count, total = gx.aggregate_messages(
        g, to_dst=lambda t: (1, t.src.age) if t.src.age > t.dst.age else None, merge="sum"
    )
    sums = g.with_vertex_columns(count=count, total=total).filter_vertices(count.received)
    return sums.vertices.select("name", mean_age=pl.col("total") / pl.col("count"))


if __name__ == "__main__":
    graph = build()
    print(gx.validate(follows, people))
    print("postdocs:", graph.vertices.filter(job="postdoc").height)
    print("edges with src > dst:", graph.filter_edges(pl.col("src") > pl.col("dst")).num_edges)
    print(*facts(graph), sep="\n")
    print(graph.join_vertices(graph.degrees("out"), default=0).vertices)
    print(components_of_known_people(graph).vertices)
    print(mean_age_of_older_followers(graph))
