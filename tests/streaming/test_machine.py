"""A live graph against a list of edges in plain Python, and its trackers against static runs."""

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

import graphcore as gx
from graphcore.streaming import live_state, plan
from graphcore.streaming.trackers import communities, incremental
from tests.streaming.checks import assert_connected, assert_same, exact_rank, hops_or_nothing
from tests.support import WEIGHTS

VERTEX = st.integers(0, 11)
EDGE = st.tuples(VERTEX, VERTEX, WEIGHTS)


class Machine(RuleBasedStateMachine):
    @initialize(directed=st.booleans(), text=st.booleans(), edges=st.lists(EDGE, max_size=20))
    def begin(self, directed, text, edges):
        self.name = (lambda v: f"v{v:02}") if text else (lambda v: 7 * v - 20)
        self.directed, self.source = directed, self.name(0)
        self.edges, self.vertices = [], set()
        self.live = gx.DynamicGraph(directed=directed)
        source, track = self.source, self.live.track
        self.exact = {
            track(gx.Graph.degrees): gx.Graph.degrees,
            track(gx.Graph.degrees, "in", weight="weight"): lambda g: g.degrees(
                "in", weight="weight"
            ),
            track(gx.connected_components): gx.connected_components,
            track(gx.triangle_count): gx.triangle_count,
            track(gx.bfs, source): lambda g: hops_or_nothing(gx.bfs, g, source),
        }
        for way in ("out", "in", "both"):
            self.exact[track(gx.shortest_paths, source, direction=way)] = lambda g, way=way: (
                hops_or_nothing(gx.shortest_paths, g, source, direction=way)
            )
        self.rank, self.seeded = track(gx.pagerank), track(gx.pagerank, seeds=[source])
        self.communities = [track(gx.leiden), track(gx.label_propagation)]
        self.partitions = [*self.communities, list(self.exact)[2]]
        self.seen = {tracked: {} for tracked in (*self.exact, *self.communities)}
        self.ended = {tracked: set() for tracked in self.partitions}
        self.kept = []
        self.live.apply(add=self.table(self.add([(0, 1, 1.0), *edges])))

    def table(self, rows, names=("src", "dst", "weight")):
        return {name: [row[i] for row in rows] for i, name in enumerate(names)}

    def add(self, edges):
        named = [(self.name(u), self.name(v), weight) for u, v, weight in edges]
        self.edges += named
        self.vertices |= {end for edge in named for end in edge[:2]}
        return named

    def joins(self, edge, u, v):
        return edge[:2] == (u, v) or (not self.directed and edge[:2] == (v, u))

    def remove(self, row):
        for edge in self.edges:
            if self.joins(edge, *row[:2]) and row[2:] in ((), edge[2:]):
                self.edges.remove(edge)
                return True
        return False

    def some_edges(self, data):
        count = data.draw(st.integers(0, min(4, len(self.edges))))
        return data.draw(st.permutations(self.edges))[:count]

    @rule(data=st.data(), new=st.lists(EDGE, max_size=5), columns=st.sampled_from([2, 3]))
    def remove_and_add(self, data, new, columns):
        gone = [edge[:columns] for edge in self.some_edges(data)]
        assert all(self.remove(row) for row in gone)
        remove = self.table(gone, ("src", "dst", "weight")[:columns])
        assert self.live.apply(self.table(self.add(new)), remove) == (len(new), len(gone), 0, 0)

    @rule(data=st.data(), weight=WEIGHTS)
    def reweight(self, data, weight):
        rows = [(u, v, weight) for u, v, _ in self.some_edges(data)]
        for u, v, _ in rows:
            self.edges = [(*e[:2], weight) if self.joins(e, u, v) else e for e in self.edges]
        self.live.apply(update=self.table(rows))

    @rule(
        rows=st.lists(
            st.tuples(st.integers(0, 3), st.integers(0, 3), WEIGHTS, st.booleans()), max_size=8
        )
    )
    def signed_events(self, rows):
        skipped = 0
        for u, v, weight, adds in rows:
            if adds:
                self.add([(u, v, weight)])
            else:
                skipped += not self.remove((self.name(u), self.name(v)))
        named = [(self.name(u), self.name(v), w, 1 if adds else -1) for u, v, w, adds in rows]
        events = self.table(named, ("src", "dst", "weight", "sign"))
        assert self.live.apply(events=events, on=[], missing="skip").skipped == skipped

    @rule(
        gone=st.sets(VERTEX, max_size=3),
        come=st.sets(VERTEX, max_size=2),
        new=st.lists(EDGE, max_size=2),
    )
    def change_vertices(self, gone, come, new):
        gone, come = {*map(self.name, gone)} & self.vertices, {*map(self.name, come)}
        self.edges = [edge for edge in self.edges if not gone & {*edge[:2]}]
        self.vertices = self.vertices - gone | come
        self.live.apply(
            self.table(self.add(new)), vertices=sorted(come), remove_vertices=sorted(gone)
        )

    @rule(data=st.data())
    def refused_batch(self, data):
        gone = [*self.some_edges(data), (self.name(50), self.name(0), 1.0)]
        before = {tracked: tracked.changes() for tracked in self.seen}
        with pytest.raises(gx.NotFoundError):
            self.live.apply(self.table([(self.name(60), self.name(1), 1.0)]), self.table(gone))
        assert all(tracked.changes().equals(changes) for tracked, changes in before.items())
        self.live.apply()

    @invariant()
    def everything_agrees(self):
        graph = self.live.snapshot()
        self.kept = [*self.kept[-2:], (self.live._state.now(), list(self.edges))]
        assert self.kept[0][0].graph.edges.rows() == self.kept[0][1]
        assert graph.ids.tolist() == sorted(self.vertices)
        assert graph.edges.rows() == self.edges
        assert (self.live.num_vertices, self.live.num_edges) == (
            len(self.vertices),
            len(self.edges),
        )
        for tracked, fresh in self.exact.items():
            assert_same(tracked.result(), fresh(graph))
        assert_same(self.rank.result(), exact_rank(graph), 1e-6)
        if self.source in graph:
            assert_same(self.seeded.result(), exact_rank(graph, seeds=[self.source]), 1e-6)
        for tracked in self.communities:
            assert_connected(graph, tracked.result())
        for tracked in self.seen:
            self.check_changes(tracked)

    def check_changes(self, tracked):
        before = self.seen[tracked]
        now = (tracked.labels() if tracked in self.ended else tracked.result()).to_dict()
        rows = [(v, now.get(v), before.get(v)) for v in sorted(now | before)]
        assert tracked.changes().rows() == [row for row in rows if row[1] != row[2]]
        self.seen[tracked] = now
        if tracked in self.ended:
            old, new = set(before.values()), set(now.values())
            assert not new & self.ended[tracked]
            self.ended[tracked] |= old - new
            moves = {(before[v], now[v]) for v in now if v in before}
            assert {row[:2] for row in tracked.merges().rows()} == {
                m for m in moves if m[0] not in new
            }
            assert {row[1::-1] for row in tracked.splits().rows()} == {
                m for m in moves if m[1] not in old
            }


@pytest.mark.parametrize("style", ["following", "out of budget", "compacting", "rebuilding"])
def test_every_result_follows_every_batch(style, monkeypatch):
    monkeypatch.setattr(plan, "BULK_SHARE", 0 if style == "rebuilding" else 100)
    monkeypatch.setattr(communities, "_WARM_SHARE", 1)
    monkeypatch.setattr(communities, "_COLD_SHARE", 2)
    if style == "out of budget":
        monkeypatch.setattr(incremental, "MIN_BUDGET", 3)
    if style == "compacting":
        monkeypatch.setattr(live_state, "_MIN_WASTE", -20)
    examples = settings().max_examples // (2 if style == "following" else 6)
    run_state_machine_as_test(
        Machine, settings=settings(max_examples=examples, stateful_step_count=15)
    )
